//! Where a command's results go: a file, or standard output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Failure;

/// A file that the user asked for. It is opened early, so that a wrong path does not cost a long run its figures, and
/// keeps what it holds until the new text is ready.
pub struct Output<'a> {
    path: &'a Path,
    file: File,
}

impl Output<'_> {
    pub fn open<'a>(path: &'a Path, program: &Path) -> Result<Output<'a>, Failure> {
        let identity =
            |path| fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
        if identity(path).is_some_and(|output| identity(program) == Some(output)) {
            return Err(cannot_write(path, io::Error::other("it is the program")));
        }
        let file = File::options().append(true).create(true).open(path).map_err(|error| cannot_write(path, error))?;
        Ok(Output { path, file })
    }

    pub fn write(mut self, text: &str) -> Result<(), Failure> {
        // A pipe or a device has nothing to drop.
        let emptied = self.file.metadata().and_then(|file| if file.is_file() { self.file.set_len(0) } else { Ok(()) });
        emptied.and_then(|()| self.file.write_all(text.as_bytes())).map_err(|error| cannot_write(self.path, error))
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::usage(format!("cannot write {}: {error}", path.display()))
}

/// Returns the exit status.
pub fn print_listing(listing: &str) -> Result<u8, Failure> {
    let mut output = io::stdout().lock();
    output.write_all(listing.as_bytes()).and_then(|()| output.flush()).map(|()| 0).or_else(Failure::writing_output)
}
