//! Where a command's results go: a file, or standard output.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sidle_vm::builtins::streams::{Blocking, descriptor_named, inherited};

use crate::{Failure, interrupts};

/// A file that the user asked for. It is opened early, so that a wrong path does not cost a long run its figures, and
/// keeps what it holds until the new text is ready. If there is never any text, no new file is left.
pub struct Output<'a> {
    path: &'a Path,
    file: File,
    kind: Kind,
}

#[derive(PartialEq, Eq)]
enum Kind {
    New,
    Existing,
    /// A pipe, a device or one of the process's own descriptors, where the text follows what is there.
    Stream,
}

impl Output<'_> {
    /// From here on an interrupt waits, so that the file is never left half written.
    pub fn open<'a>(path: &'a Path, program: &[&Path]) -> Result<Output<'a>, Failure> {
        refuse_program(path, program)?;
        let is_same_file = |&stream: &i32| {
            let stream = identity(inherited(stream).and_then(|file| file.metadata()));
            stream.is_some() && stream == identity(fs::metadata(path))
        };
        let redirected = || [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter().find(is_same_file);
        let open = || match descriptor_named(path).or_else(redirected) {
            Some(descriptor) => Ok((inherited(descriptor)?, Kind::Stream)),
            None => {
                let is_new = path.symlink_metadata().is_err();
                let file = File::options().append(true).create(true).open(path)?;
                let kind = if file.metadata()?.is_file() { Kind::Existing } else { Kind::Stream };
                Ok((file, if is_new { Kind::New } else { kind }))
            }
        };
        let (file, kind) = open().map_err(|error| cannot_write(path, error))?;
        interrupts::defer();
        Ok(Output { path, file, kind })
    }

    /// Whether writing this would wipe out `other`.
    pub fn replaces(&self, other: &Output) -> bool {
        self.kind != Kind::Stream && identity(self.file.metadata()) == identity(other.file.metadata())
    }

    pub fn write(mut self, text: impl AsRef<[u8]>) -> Result<(), Failure> {
        let emptied = if self.kind == Kind::Stream { Ok(()) } else { self.file.set_len(0) };
        match emptied.and_then(|()| Blocking(&self.file).write_all(text.as_ref())) {
            Ok(()) => self.kind = Kind::Existing,
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(Failure::writing_output(error)),
            Err(error) => return Err(cannot_write(self.path, error)),
        }
        Ok(())
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        if self.kind == Kind::New {
            _ = fs::remove_file(self.path);
        }
    }
}

/// `program` has the files that the output must not be.
pub fn refuse_program(output: &Path, program: &[&Path]) -> Result<(), Failure> {
    let is_program = |output| program.iter().any(|file| identity(fs::metadata(file)) == Some(output));
    match identity(fs::metadata(output)).is_some_and(is_program) {
        true => Err(cannot_write(output, io::Error::other("it is the program"))),
        false => Ok(()),
    }
}

fn identity(file: io::Result<Metadata>) -> Option<(u64, u64)> {
    file.ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()))
}

pub fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::usage(format!("cannot write {}: {error}", path.display()))
}

/// Returns the exit status.
pub fn print_listing(listing: &str) -> Result<u8, Failure> {
    let mut output = Blocking(io::stdout().lock());
    output.write_all(listing.as_bytes()).and_then(|()| output.flush()).map(|()| 0).map_err(Failure::writing_output)
}
