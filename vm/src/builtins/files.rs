//! Reading and writing whole files.
//!
//! A pipe or a device may keep a thread waiting for ever, so files are opened non-blocking, and the program can end
//! meanwhile. An ordinary file never waits, so none is left half written.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use libc::{O_NONBLOCK, POLLOUT, STDERR_FILENO, STDIN_FILENO, STDOUT_FILENO};
use parking_lot::Mutex;

use super::reader::{Access, Reader, Until, gather, longest_string, too_long};
use super::streams::{descriptor_named, inherited, is_ready, must_retry};
use super::{Machine, System, Word, blocking, in_pieces, output};
use crate::stop::Stop;

/// The system refuses a path that is cut short here, as it would the whole.
fn path_in(machine: &dyn Machine, string: Word) -> Result<PathBuf, Stop> {
    let bytes = machine.bytes(string)?;
    Ok(OsStr::from_bytes(&bytes[..bytes.len().min(libc::PATH_MAX as usize)]).into())
}

pub fn read_file(machine: &mut dyn Machine, path: Word) -> Result<Word, Stop> {
    let path = path_in(machine, path)?;
    let replaying = machine.system().journal().filter(|journal| journal.is_replaying());
    let replayed = replaying.map(|mut journal| journal.replay_read(&path));
    let contents = match replayed {
        Some(contents) => contents?,
        None => {
            let contents = contents_of(machine, &path)?.ok();
            machine.system().journal().iter_mut().for_each(|journal| journal.record_read(&path, contents.as_deref()));
            contents
        }
    };
    contents.map_or(Ok(0), |contents| machine.string_from(contents))
}

fn contents_of(machine: &mut dyn Machine, path: &Path) -> Access<Vec<u8>> {
    let open = |_: &System| match descriptor_named(path) {
        Some(STDIN_FILENO) => Ok(None),
        descriptor => {
            let file = match descriptor.filter(|&descriptor| descriptor > STDERR_FILENO) {
                Some(descriptor) => inherited(descriptor)?,
                None => File::options().read(true).custom_flags(O_NONBLOCK).open(path)?,
            };
            Ok(Some((file.metadata()?, file)))
        }
    };
    let (what, most) = (path.display().to_string(), longest_string(machine));
    match blocking(machine, open) {
        Ok(None) => gather(machine, None, Until::End, &what),
        Ok(Some((kind, _))) if kind.is_file() && kind.len() > most as u64 => Err(too_long(&what, most)),
        Ok(Some((_, file))) => gather(machine, Some(&Mutex::new(Reader::of_file(file, None))), Until::End, &what),
        Err(error) => Ok(Err(error)),
    }
}

pub fn write_file(machine: &mut dyn Machine, path: Word, mut string: Word) -> Result<Word, Stop> {
    let path = path_in(machine, path)?;
    let mut descriptor = None;
    machine.bytes(string)?;
    string = machine.blocking_with(string, &mut |_| descriptor = descriptor_named(&path));
    match descriptor {
        Some(STDOUT_FILENO) => return output::print_at_once(machine, string, b"").map(|_| 1),
        Some(STDERR_FILENO) => return output::print_error(machine, string, b""),
        _ => {}
    }
    let replayed = match machine.system().journal() {
        Some(mut journal) => journal.begin_write(&path, machine.bytes(string)?)?,
        None => None,
    };
    if let Some(was_written) = replayed {
        return Ok(was_written.into());
    }

    machine.system().output.guard.inspect(|guard| guard());
    machine.system().files_being_written.fetch_add(1, SeqCst);
    let mut file = None;
    let written = in_pieces(machine, string, |system, piece, is_last| {
        let mut open = match (file.take(), descriptor) {
            (Some(open), _) => Ok(open),
            // It may lead to the same place as standard output.
            (None, Some(descriptor)) => system.flush_pending().map(|()| inherited(descriptor))?,
            (None, None) => create(&path, system)?,
        };
        let written = open.as_mut().map_or(Ok(false), |open| write_all(open, piece, system))?;
        file = open.ok().filter(|_| written && !is_last);
        Ok(written)
    });
    machine.system().files_being_written.fetch_sub(1, SeqCst);
    let was_written = written?;
    machine.system().journal().iter_mut().for_each(|journal| journal.end_write(was_written));
    Ok(was_written.into())
}

/// A named pipe cannot be opened before it has a reader.
fn create(path: &Path, system: &System) -> Access<File> {
    let open = || File::options().write(true).create(true).truncate(true).custom_flags(O_NONBLOCK).open(path);
    let lacks_reader = |opened: &io::Result<File>| {
        opened.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::ENXIO))
            && path.metadata().is_ok_and(|file| file.file_type().is_fifo())
    };
    let mut opened = open();
    if lacks_reader(&opened) {
        system.wait_until(|patience| {
            thread::sleep(patience);
            opened = open();
            !lacks_reader(&opened)
        })?;
    }
    Ok(opened)
}

/// Returns whether it could.
fn write_all(file: &mut File, mut bytes: &[u8], system: &System) -> Result<bool, Stop> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(count @ 1..) => bytes = &bytes[count..],
            Err(error) if must_retry(&error) => {
                system.wait_until(|patience| is_ready(&*file, POLLOUT, Some(patience)))?
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}
