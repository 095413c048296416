//! Backs memory with pages on an idle core, before the program gets there.
//!
//! The kernel takes longer to clear a fresh page than a program takes to fill it with objects. Populating never
//! changes what memory holds, so it may race with anything but the end of the reservation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super::{KIB, MIB, PAGE, Span};

/// A huge page. Less is not worth a thread.
const PIECE_BYTES: usize = 2 * MIB;

#[derive(Default)]
pub(crate) struct Prefaulter {
    helper: Option<JoinHandle<()>>,
    cancelled: Arc<AtomicBool>,
}

impl Prefaulter {
    /// Populates the span from its end, to meet whoever is filling it from its start. It goes on in the background.
    pub fn start(&mut self, span: Span) {
        if span.bytes() < PIECE_BYTES {
            return;
        }
        self.stop();
        let cancelled = self.cancelled.clone();
        let work = move || {
            for piece in pieces(span).take_while(|_| !cancelled.load(Relaxed)) {
                // SAFETY: this only faults pages in. Only speed depends on it, and an old kernel refuses it.
                unsafe { libc::madvise(piece.start as *mut _, piece.bytes(), libc::MADV_POPULATE_WRITE) };
            }
        };
        self.helper = thread::Builder::new().stack_size(64 * KIB).spawn(work).ok();
    }

    /// Returns once nothing more will be populated.
    pub fn stop(&mut self) {
        if let Some(helper) = self.helper.take() {
            self.cancelled.store(true, Relaxed);
            _ = helper.join();
            self.cancelled.store(false, Relaxed);
        }
    }
}

impl Drop for Prefaulter {
    fn drop(&mut self) {
        self.stop();
    }
}

fn pieces(span: Span) -> impl Iterator<Item = Span> {
    let start = span.start / PAGE * PAGE;
    let piece =
        move |index| Span { start: start.max(index * PIECE_BYTES), end: span.end.min((index + 1) * PIECE_BYTES) };
    (start / PIECE_BYTES..span.end.div_ceil(PIECE_BYTES)).rev().map(piece)
}
