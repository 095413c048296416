//! A small embedder: each thread has a stack of frames, and does by hand what compiled code does.
//!
//! Its functions are not marked unsafe, to keep the tests readable. They take references that the heap still holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use sidle_abi::{Header, MAX_INLINE_BYTES, ThreadContext, WORD};
use sidle_gc::{Address, Collection, Collector, Config, Error, Heap, Host, Mutator, RootVisitor, Slot, Stress};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const COLLECTORS: [Collector; 3] = [Collector::GENERATIONAL, Collector::SEMISPACE, Collector::CONCURRENT];
pub const ALWAYS: Option<Stress> = Some(Stress { every: 1, from: 0 });

/// Two references and a number.
pub const NODE: Header = Header::record(0, 2, 3);

#[derive(Default)]
pub struct Frame {
    pub base: usize,
    /// A pointer derived from `base`.
    pub derived: Option<usize>,
    /// The last visit found nothing young, and the frame has not been written since.
    settled: bool,
}

type Stack = Mutex<Vec<Frame>>;

#[derive(Default)]
pub struct Embedder {
    pub globals: [AtomicUsize; 8],
    pub log: Mutex<Vec<Collection>>,
    pub frames_visited: AtomicUsize,
    pub threads_visited: AtomicUsize,
}

fn slot<'a>(root: *mut usize) -> Slot<'a> {
    // SAFETY: roots are reported while the world is stopped, and under their stack's lock if they are in a frame.
    unsafe { Slot::new(Address(root as usize)) }
}

// SAFETY: the tests keep references in the globals and the frames alone, except where they mean to be caught.
unsafe impl Host for Embedder {
    fn global_roots(&self, visitor: &mut RootVisitor<'_>) {
        self.globals.iter().for_each(|global| _ = visitor.base(slot(global.as_ptr())));
    }

    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) {
        // SAFETY: the owner is null or the stack of a `Program`, which outlives its mutator.
        let Some(stack) = (unsafe { (thread.owner.get() as *const Stack).as_ref() }) else { return };
        self.threads_visited.fetch_add(usize::from(visitor.young_only()), Relaxed);
        let mut stack = stack.lock();
        for frame in stack.iter_mut() {
            if !(frame.settled && visitor.young_only()) {
                let base = slot(&raw mut frame.base);
                let derived = frame.derived.as_mut().map(|derived| (slot(derived), base));
                let is_needed = visitor.frame([base].into_iter(), derived.into_iter());
                frame.settled = if visitor.young_only() { !is_needed } else { frame.settled };
                self.frames_visited.fetch_add(usize::from(visitor.young_only()), Relaxed);
            }
        }
        if stack.iter().all(|frame| frame.settled) {
            visitor.settle();
        }
    }

    fn describe_root(&self, slot: Address) -> Option<String> {
        let index = self.globals.iter().position(|global| global.as_ptr() == slot.as_ptr())?;
        Some(format!("global {index}"))
    }

    fn collected(&self, event: &Collection) {
        self.log.lock().push(event.clone());
    }
}

/// One thread of a program.
pub struct Program {
    pub mutator: Mutator,
    pub heap: Arc<Heap>,
    pub host: Arc<Embedder>,
    pub stack: Box<Stack>,
}

impl Program {
    pub fn new(config: Config) -> Program {
        let host = Arc::new(Embedder::default());
        Program::attach(&Heap::new(config, host.clone()).unwrap(), &host)
    }

    pub fn attach(heap: &Arc<Heap>, host: &Arc<Embedder>) -> Program {
        let (mutator, stack) = (Mutator::attach(heap, 0), Box::<Stack>::default());
        let program = Program { mutator, heap: heap.clone(), host: host.clone(), stack };
        program.context().owner.set(&raw const *program.stack as usize);
        program
    }

    fn context(&self) -> &ThreadContext {
        // SAFETY: only `allocate_inline` changes a field of the collector's, and it follows the ABI.
        unsafe { self.mutator.context() }
    }

    pub fn root(&self, index: usize) -> usize {
        self.stack.lock().get(index).map_or(0, |frame| frame.base)
    }

    pub fn set_root(&self, index: usize, base: usize) {
        let mut stack = self.stack.lock();
        let length = stack.len().max(index + 1);
        stack.resize_with(length, Frame::default);
        stack[index] = Frame { base, ..Frame::default() };
    }

    pub fn allocate(&mut self, header: Header) -> Result<usize, Error> {
        Ok(self.mutator.allocate(header)?.0)
    }

    /// Allocates with the inline sequence of the ABI.
    pub fn allocate_inline(&mut self, header: Header) -> Result<usize, Error> {
        let (context, bytes) = (self.context(), self.heap.layouts().object_bytes(header));
        assert!(bytes <= MAX_INLINE_BYTES);
        if context.cursor.get() + bytes > context.alloc_limit.load(Relaxed) {
            // SAFETY: the bytes become an object below.
            unsafe { self.mutator.reserve(bytes) }?;
        } else {
            context.cursor.set(context.cursor.get() + bytes);
        }
        let start = self.context().cursor.get() - bytes;
        (0..bytes / WORD).for_each(|index| write(start, index, 0));
        write(start, 0, header.0 as usize);
        Ok(start + WORD)
    }

    /// Stores a reference, with the barrier.
    pub fn store(&mut self, object: usize, index: usize, value: usize) {
        // SAFETY: the tests pass a slot of a live object.
        unsafe { self.mutator.store(Address(object + index * WORD), Address(value)) }
    }

    pub fn hash(&mut self, reference: usize) -> u64 {
        // SAFETY: the tests pass a live object or a value outside the heap.
        unsafe { self.mutator.identity_hash(Address(reference)) }
    }

    pub fn set_weak(&mut self, holder: usize, target: usize) {
        // SAFETY: the tests pass a live holder with no references, and a live target or a value outside the heap.
        unsafe { self.mutator.set_weak(Address(holder), Address(target)) }
    }

    pub fn is_vacated(&self, reference: usize) -> bool {
        self.heap.is_vacated(Address(reference))
    }

    /// Puts a numbered node in front of the list in a root.
    pub fn push_node(&mut self, root: usize, number: usize) -> Result<(), Error> {
        let node = self.allocate_inline(NODE)?;
        write(node, 0, self.root(root));
        write(node, 2, number);
        self.set_root(root, node);
        Ok(())
    }

    /// Builds a list of this many bytes in a root, numbered down to zero.
    pub fn grow_list(&mut self, root: usize, bytes: usize) -> Result<(), Error> {
        (0..bytes / NODE.allocation_bytes()).try_for_each(|number| self.push_node(root, number))
    }

    /// Allocates this much garbage.
    pub fn churn(&mut self, bytes: usize) {
        let header = Header::record(0, 0, 127);
        for _ in 0..bytes / header.allocation_bytes() {
            self.allocate(header).unwrap();
        }
    }

    pub fn last_collection(&self) -> Collection {
        self.host.log.lock().last().unwrap().clone()
    }
}

pub fn read(object: usize, index: usize) -> usize {
    // SAFETY: the tests pass a word of a live object.
    unsafe { *(object as *const usize).add(index) }
}

/// Stores without the barrier.
pub fn write(object: usize, index: usize, value: usize) {
    // SAFETY: the tests pass a word of a live object.
    unsafe { *(object as *mut usize).add(index) = value }
}

pub fn header_of(object: usize) -> Header {
    Header(read(object - WORD, 0) as u64)
}

/// The nodes of a list.
pub fn nodes(head: usize) -> impl Iterator<Item = usize> {
    let non_null = |node: usize| (node != 0).then_some(node);
    std::iter::successors(non_null(head), move |&node| non_null(read(node, 0)))
}

/// Checks that a list is numbered down to zero, and returns its length.
pub fn check_list(head: usize) -> usize {
    let length = nodes(head).count();
    assert!(nodes(head).map(|node| read(node, 2)).eq((0..length).rev()));
    length
}

/// Asks the kernel, which reports a bad address where a load would raise a signal.
pub fn is_readable(address: usize) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: the call only reads, and checks the address.
    unsafe { libc::write(std::os::fd::AsRawFd::as_raw_fd(&writer), address as *const _, 1) == 1 }
}
