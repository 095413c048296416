//! What runs are compared by: how each ends, and its output, which is kept in little room.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_vm::Stop;
use sidle_vm::builtins::{Reader, System, Word};

/// Of any more output, only the length and a digest are kept.
pub const KEPT_BYTES: usize = 16 << 20;

/// Of a longer line, only the part around the difference is shown.
const SHOWN_BYTES: usize = 200;

/// The exit status, or the message of the trap.
pub type Ending = Result<u8, String>;

/// For a run that has no host functions, and was not interrupted.
pub fn ending_of(result: Result<Word, Stop>) -> Ending {
    match result {
        Ok(status) => Ok(status as u8),
        Err(Stop::Exit(status)) => Ok(status as u8),
        Err(Stop::Trap(message) | Stop::Fault(message)) => Err(message),
        Err(Stop::Output(_, error)) => Err(error.to_string()),
        Err(Stop::Ended | Stop::Host(_)) => unreachable!("only an interrupt or a host function ends a run so"),
    }
}

#[derive(Clone, Default)]
pub struct Captured(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    further_bytes: u64,
    digest: DefaultHasher,
}

impl Captured {
    /// A system with no input, whose output goes here.
    pub fn system(&self, arguments: Vec<Vec<u8>>) -> System {
        self.system_with_errors(arguments, io::sink())
    }

    pub fn system_with_errors(&self, arguments: Vec<Vec<u8>>, errors: impl Write + Send + 'static) -> System {
        System::new(arguments, Reader::empty(), Box::new(self.clone()), Box::new(errors))
    }

    /// A last line stands for what was not kept.
    pub fn take(&self) -> Vec<u8> {
        let Kept { mut start, further_bytes, digest } = std::mem::take(&mut *self.0.lock());
        if further_bytes > 0 {
            start.extend(format!("\n{further_bytes} more bytes, with the digest {:016x}", digest.finish()).bytes());
        }
        start
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.0.lock();
        let (start, further) = bytes.split_at(bytes.len().min(KEPT_BYTES - kept.start.len()));
        kept.start.extend_from_slice(start);
        kept.further_bytes += further.len() as u64;
        kept.digest.write(further);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Words that say where an output is first wrong.
pub fn first_difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').map(Some).chain([None]);
    let (number, (wanted, printed)) =
        (1..).zip(lines(expected).zip(lines(actual))).find(|(_, (wanted, printed))| wanted != printed)?;
    let alike = wanted.unwrap_or_default().iter().zip(printed.unwrap_or_default()).take_while(|(a, b)| a == b).count();
    let from = alike.saturating_sub(SHOWN_BYTES / 2);
    let show = |line: &[u8]| {
        let to = line.len().min(from + SHOWN_BYTES);
        let [before, after] = [from > 0, to < line.len()].map(|is_cut| if is_cut { "..." } else { "" });
        format!("{before}{:?}{after}", String::from_utf8_lossy(&line[from..to]))
    };
    let [printed, wanted] = [printed, wanted].map(|line| line.map_or("nothing".to_owned(), show));
    Some(format!("prints {printed} on line {number}, instead of {wanted}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_beyond_what_is_kept_still_counts_however_it_is_cut_up() {
        let capture = |parts: &[&[u8]]| {
            let mut captured = Captured::default();
            captured.write_all(&vec![b'x'; KEPT_BYTES - 2]).unwrap();
            parts.iter().for_each(|part| captured.write_all(part).unwrap());
            captured.take()
        };
        let whole = capture(&[b"abcdefghijklmnop"]);
        assert!(whole == capture(&[b"a", b"bcd", b"efghijklmno", b"p"]));
        let difference = first_difference(&whole, &capture(&[b"abcdefghijklmnoq"])).unwrap();
        assert!(difference.contains("14 more bytes") && difference.len() < 200, "{difference}");
    }
}
