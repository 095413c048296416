//! The process's own streams: waiting for one that is non-blocking, and knowing one by any of its names.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::time::Duration;

use libc::{POLLIN, POLLOUT, STDERR_FILENO, STDOUT_FILENO};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Waits for one of `events`, by default for ever. An error or a hang-up counts, since the next access reports it.
pub fn is_ready(stream: impl AsFd, events: libc::c_short, patience: Option<Duration>) -> bool {
    let mut wanted = libc::pollfd { fd: stream.as_fd().as_raw_fd(), events, revents: 0 };
    // SAFETY: there is one valid entry.
    unsafe { libc::poll(&mut wanted, 1, patience.map_or(-1, |patience| patience.as_millis() as libc::c_int)) > 0 }
}

/// Waits where a non-blocking stream would fail. Other processes share that flag, so it must not be cleared.
pub struct Blocking<S>(pub S);

impl<S: AsFd> Blocking<S> {
    pub fn retry<T>(
        &mut self,
        events: libc::c_short,
        mut access: impl FnMut(&mut S) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match access(&mut self.0) {
                Err(error) if must_retry(&error) => _ = is_ready(&self.0, events, None),
                result => return result,
            }
        }
    }
}

pub fn must_retry(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

impl<S: AsFd + Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(POLLIN, |stream| stream.read(buffer))
    }
}

impl<S: AsFd + Write> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(POLLOUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry(POLLOUT, Write::flush)
    }
}

/// Results are not lost because nobody reads the messages. So this fails only if it is the pipe of standard output too,
/// as after `2>&1`, and that is closed. Only a flush tells of any other failure of the last write.
#[derive(Default)]
pub struct StandardError {
    last_failure: Option<io::Error>,
}

impl Write for StandardError {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match Blocking(io::stderr().lock()).write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe && inode(STDERR_FILENO) == inode(STDOUT_FILENO) => {
                Err(error)
            }
            written => {
                self.last_failure = written.err();
                Ok(bytes.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.last_failure.take().map_or(Ok(()), Err)
    }
}

fn inode(descriptor: RawFd) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: the status is read only once it is filled in.
    let status = unsafe { (libc::fstat(descriptor, status.as_mut_ptr()) == 0).then(|| status.assume_init()) };
    status.map(|status| (status.st_dev, status.st_ino))
}

/// The descriptor of this process that a path such as `/dev/stdout` or `/dev/fd/0` leads to. Opening that anew would
/// empty a file that the shell has opened, lose the position in it, and fail on a socket.
pub fn descriptor_named(path: &Path) -> Option<RawFd> {
    if let Some(standard) = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| path == Path::new(name))
    {
        return Some(standard as RawFd);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let (target, folder) = (fs::read_link(&path).ok()?, Path::new(".").join(path.parent()?));
        let folder = folder.canonicalize().ok()?;
        if folder.ends_with("fd") && Path::new("/proc/self").canonicalize().is_ok_and(|own| folder.starts_with(own)) {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(target);
    }
    None
}

/// A copy of a descriptor that the process was started with. Those that it opens itself are closed on `exec`.
pub fn inherited(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: the descriptor is borrowed only if it is open, and only to be duplicated.
    unsafe {
        match libc::fcntl(descriptor, libc::F_GETFD) {
            0 => BorrowedFd::borrow_raw(descriptor).try_clone_to_owned().map(File::from),
            _ => Err(io::Error::from_raw_os_error(libc::EBADF)),
        }
    }
}
