//! Backs memory with pages on an idle core, before the program gets there.
//!
//! The kernel takes longer to clear a fresh page than a program takes to fill it with objects.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super::system::Area;
use crate::address::{KIB, MIB, PAGE, Span};

/// A huge page. Less is not worth a thread.
const PIECE_BYTES: usize = 2 * MIB;

#[derive(Default)]
pub(crate) struct Prefaulter {
    helper: Option<JoinHandle<()>>,
    cancelled: Arc<AtomicBool>,
}

impl Prefaulter {
    /// Populates the span from its end, to meet whoever is filling it from its start. It goes on in the background.
    pub fn start(&mut self, area: &Area, span: Span) {
        if span.bytes() < PIECE_BYTES {
            return;
        }
        self.stop();
        let (cancelled, populate) = (self.cancelled.clone(), area.populator());
        let work = move || pieces(span).take_while(|_| !cancelled.load(Relaxed)).for_each(populate);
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
    let piece =
        move |start| Span { start: span.start.align_down(PAGE).max(start), end: span.end.min(start + PIECE_BYTES) };
    Span { start: span.start.align_down(PIECE_BYTES), ..span }.step_by(PIECE_BYTES).rev().map(piece)
}
