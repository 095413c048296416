//! Runs another compiler's code, which has no artifact and knows nothing of the thread context.
//!
//! Such code runs on its threads' own stacks, among frames of C's, and calls the runtime there. So it is never entered
//! or unwound: a thread is a [`Guest`] for as long as it is attached, and whoever made the runtime walks its frames.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use sidle_abi::builtins::{BUILTINS, Kind};
use sidle_abi::crossing::LEAF_TAG;
use sidle_abi::{Artifact, BarrierSpec, Header, Shape, ThreadContext, WORD};
use sidle_gc::{Address, RootVisitor, Slot};

use crate::builtins::{Machine, ON_WORDS, Word};
use crate::c::KeptErrno;
use crate::code::Code;
use crate::signals::Access;
use crate::stop::Stop;
use crate::thread::Thread;
use crate::thread_group::ThreadGroup;
use crate::{LoadError, Runtime, entry_points, layouts, loader, stack};

/// What must be left of a thread's stack for the runtime and the collector, or for the report of a trap.
const RESERVE: usize = 64 << 10;

/// Takes the addresses of one frame's bases, and of each of its derived pointers with its base.
pub type Visit<'a> = &'a mut dyn FnMut(&[usize], &[(usize, usize)]);

/// Visits each frame of a stopped thread, from the one whose callee has its return address at the link.
pub type Walk = unsafe fn(link: usize, Visit);

pub(crate) struct Foreign {
    walk: Walk,
    /// The addresses of the words that the program has made roots.
    roots: Mutex<BTreeSet<usize>>,
}

/// # Safety
/// The code has this barrier, and `walk` finds every reference on its stacks.
pub unsafe fn load(barrier: BarrierSpec, walk: Walk) -> Result<Code, LoadError> {
    let mut code = loader::load(Artifact { barrier, ..Artifact::default() })?;
    code.foreign = Some(Foreign { walk, roots: Mutex::default() });
    [&code.uses_c, &code.may_have_visitors].iter().for_each(|flag| flag.store(true, Relaxed));
    Ok(code)
}

impl Foreign {
    pub fn global_roots(&self, visitor: &mut RootVisitor<'_>) {
        // SAFETY: whoever added a root keeps it valid.
        self.roots.lock().iter().for_each(|&root| _ = visitor.base(unsafe { Slot::new(Address(root)) }));
    }

    pub fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) {
        // SAFETY: the walk gives places on the thread's stack, and the thread is stopped.
        let slot = |address: usize| unsafe { Slot::new(Address(address)) };
        let mut visit = |bases: &[usize], derived: &[(usize, usize)]| {
            let derived = derived.iter().map(|&(derived, base)| (slot(derived), slot(base)));
            visitor.frame(bases.iter().copied().map(slot), derived);
        };
        // SAFETY: a stopped thread is in a call of the runtime, so its link is current.
        unsafe { (self.walk)(thread.exit_stack.get(), &mut visit) };
    }
}

/// An attached thread. Collections wait for it, unless it is in a call of the runtime that is no leaf.
///
/// Its methods serve one [call](Self::call). They take the references that they are given on trust, as C is trusted.
pub struct Guest(Thread<'static, 'static>);

impl Guest {
    /// The runtime's code came from [`load`].
    pub fn attach(runtime: &'static Runtime) -> Result<Box<Guest>, Stop> {
        let _errno = KeptErrno::new();
        runtime.system.monitors.thread_starts(usize::MAX)?;
        Ok(Box::new(Guest(Thread::attach(ThreadGroup::lasting(runtime), 0..0))))
    }

    /// Runs `work` for the call that has its return address at `link`.
    ///
    /// # Safety
    /// The runtime's [`Walk`] can start there, and `work` keeps to what `sidle.h` says of the function that it serves.
    #[inline]
    pub unsafe fn call<T>(
        &mut self,
        link: usize,
        is_leaf: bool,
        work: impl FnOnce(&mut Guest) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if self.0.is_outside() {
            return Err(Stop::Trap("the work of `sidle_blocking` called the runtime".into()));
        }
        if stack::native_bytes_left() < RESERVE {
            return Err(Stop::Trap("stack overflow".into()));
        }
        let _errno = KeptErrno::new();
        self.0.context().exit_stack.set(link | if is_leaf { LEAF_TAG } else { 0 });
        work(self)
    }

    /// Runs the built-in of this row of the table.
    pub fn builtin(&mut self, row: usize, arguments: &[Word]) -> Result<Word, Stop> {
        let value = ON_WORDS[row](&mut self.0, arguments)?;
        if BUILTINS[row].result != Kind::Ref && self.0.is_at_statepoint() {
            self.poll()?;
        }
        Ok(value)
    }

    #[inline]
    pub fn poll(&mut self) -> Result<(), Stop> {
        Ok(self.0.mutator.poll()?)
    }

    /// Goes to where the thread counts as stopped, or comes back. Only the first needs a [call](Self::call).
    pub fn cross(&mut self, is_leaving: bool) -> Result<(), Stop> {
        self.0.cross(is_leaving)
    }

    /// Calls one of the slow paths of compiled code.
    #[inline]
    fn slow_path(&mut self, path: impl FnOnce(&ThreadContext) -> usize) -> Result<Word, Stop> {
        let result = path(self.0.context_for_call().0);
        self.0.stop.take().map_or(Ok(result as Word), |stopped| Err(stopped.stop))
    }

    #[inline]
    pub fn allocate_object(&mut self, refs: u64, bytes: u64) -> Result<Word, Stop> {
        self.slow_path(|context| entry_points::allocate_object(context, refs, bytes))
    }

    pub fn allocate_tagged(&mut self, tag: u64, refs: u64, bytes: u64) -> Result<Word, Stop> {
        let message = "`sidle_alloc_tagged` takes a tag of 16 bits, and at most 255 words";
        let header = Header::tagged(tag, refs, bytes).ok_or_else(|| Stop::Trap(message.into()))?;
        Ok(self.0.mutator.allocate(header)?.0 as Word)
    }

    pub fn allocate_array(&mut self, shape: Shape, length: u64) -> Result<Word, Stop> {
        self.0.allocate_array(shape, length as usize).map(|array| array as Word)
    }

    pub fn allocate_laid_out(&mut self, layout: Word, length: u64) -> Result<Word, Stop> {
        self.0.context().extra_words[0].set(layout);
        self.slow_path(|context| layouts::allocate_laid_out(context, length as usize))
    }

    pub fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        if self.0.runtime.heap.contains(Address(bytes.as_ptr() as usize)) {
            return self.0.string_from(bytes.to_vec());
        }
        self.0.new_string(bytes)
    }

    /// `None` for an immediate.
    pub fn header(&self, reference: Word) -> Result<Option<Header>, Stop> {
        // SAFETY: `object` has probed the header.
        Ok(self.0.object(reference)?.map(|object| unsafe { crate::objects::header_of(object.address) }))
    }

    /// Zero for what has none.
    pub fn first_word(&self, reference: Word) -> Result<Word, Stop> {
        let object = self.0.object(reference)?.filter(|object| object.bytes >= WORD);
        // SAFETY: `object` has probed the payload.
        Ok(object.map_or(0, |object| unsafe { *(object.address as *const Word) }))
    }

    /// Null for an object that has none.
    pub fn layout(&self, header: Header) -> Word {
        let entry = header.is_laid_out().then(|| self.0.runtime.heap.layouts().get(header.layout_number()));
        entry.flatten().map_or(0, |entry| entry.address as Word)
    }

    /// Stores a reference, with whichever barrier the collector needs.
    ///
    /// # Safety
    /// The slot is a traced one of a current object, or any word outside the heap.
    #[inline]
    pub unsafe fn store(&mut self, slot: usize, value: Word) -> Result<(), Stop> {
        if !self.0.runtime.heap.contains(Address(slot)) {
            // SAFETY: the caller vouches for the word.
            unsafe { (slot as *mut Word).write_volatile(value) };
            return Ok(());
        }
        self.0.check_access(slot, WORD, Access::Write)?;
        // SAFETY: the caller vouches for the slot.
        unsafe { self.0.mutator.store(Address(slot), Address(value as usize)) };
        Ok(())
    }

    /// The same for a range of `object`, as by `memmove`.
    ///
    /// # Safety
    /// The program may use both ranges.
    pub unsafe fn copy(&mut self, object: Word, to: usize, from: usize, bytes: usize) -> Result<(), Stop> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.0.move_words(to, from, bytes, object as usize) }
    }

    /// Makes so many words roots, or ordinary memory again.
    ///
    /// # Safety
    /// For as long as they are roots, they can be written, and hold only bases and immediates.
    pub unsafe fn set_roots(&mut self, start: usize, count: usize, are_roots: bool) -> Result<(), Stop> {
        if !start.is_multiple_of(WORD) || self.0.runtime.heap.contains(Address(start)) {
            return Err(Stop::Trap("a root must be an aligned word outside the heap".into()));
        }
        self.0.check_access(start, count.saturating_mul(WORD), Access::Write)?;
        let mut roots = self.0.runtime.code().foreign.as_ref().expect("only such code has guests").roots.lock();
        for word in (start..).step_by(WORD).take(count) {
            _ = if are_roots { roots.insert(word) } else { roots.remove(&word) };
        }
        Ok(())
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.0.runtime.system.monitors.thread_ends();
    }
}
