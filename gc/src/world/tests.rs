//! Model-checks the stop protocol: a real heap and real mutators, with shuttle choosing which thread runs.
//!
//! Shuttle fails a schedule that deadlocks. The host fails one in which a thread is collected while it uses the heap.

#![expect(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use shuttle::scheduler::{DfsScheduler, PctScheduler, RandomScheduler};
use shuttle::thread::{self, JoinHandle};

use crate::address::{Address, KIB, MIB};
use crate::sync::model::check;
use crate::{Collection, Config, Error, Heap, Host, Mutator, RootVisitor};
use sidle_abi::{Header, ThreadContext};

/// One thread's root, and whether it holds addresses that no collection would update.
#[derive(Default)]
struct Frame {
    root: AtomicUsize,
    is_using_heap: AtomicBool,
}

struct Frames;

// SAFETY: an actor keeps its one reference in its frame.
unsafe impl Host for Frames {
    fn global_roots(&self, _: &mut RootVisitor<'_>) {}

    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) {
        // SAFETY: an actor sets its frame before its first safepoint, and the frame outlives its mutator.
        let frame = unsafe { (thread.owner.get() as *const Frame).as_ref() }.expect("the thread is at a safepoint");
        assert!(!frame.is_using_heap.load(Relaxed), "a running thread was collected");
        let mut root = Address(frame.root.load(Relaxed));
        let is_young = visitor.variable(&mut root);
        frame.root.store(root.0, Relaxed);
        if !is_young {
            visitor.settle();
        }
    }

    fn describe_root(&self, _: Address) -> Option<String> {
        None
    }

    fn collected(&self, _: &Collection) {}
}

struct Actor {
    mutator: Mutator,
    frame: Box<Frame>,
}

const MARK: usize = 0x5eed;

impl Actor {
    fn first() -> Actor {
        let config = Config { heap_limit: Some(MIB), nursery: Some(16 * KIB), ..Config::default() };
        Actor::attach(&Heap::new(config, Arc::new(Frames)).unwrap())
    }

    fn attach(heap: &Arc<Heap>) -> Actor {
        let mut actor = Actor::holding(Mutator::attach(heap, 0), 0);
        let object = actor.mutator.allocate(Header::record(0, 0, 1)).unwrap();
        // SAFETY: the object is new, and has one word.
        unsafe { object.as_ptr::<usize>().write(MARK) };
        actor.frame.root.store(object.0, Relaxed);
        actor
    }

    fn holding(mutator: Mutator, object: usize) -> Actor {
        let frame = Box::new(Frame { root: object.into(), ..Frame::default() });
        // SAFETY: the owner is no field of the collector's.
        unsafe { mutator.context() }.owner.set(&raw const *frame as usize);
        Actor { mutator, frame }
    }

    /// Hands the root's address to a new thread, with nothing but the protocol to keep it right meanwhile.
    fn fork(&self, work: impl FnOnce(Actor) + Send + 'static) -> JoinHandle<()> {
        let (mutator, object) = (self.mutator.fork(0), self.frame.root.load(Relaxed));
        thread::spawn(move || work(Actor::holding(mutator, object)))
    }

    fn use_heap(&self) {
        let object = Address(self.frame.root.load(Relaxed));
        self.frame.is_using_heap.store(true, Relaxed);
        assert!(!self.mutator.heap().is_vacated(object));
        // SAFETY: the object is in the heap.
        assert_eq!(unsafe { object.as_ptr::<usize>().read() }, MARK);
        self.frame.is_using_heap.store(false, Relaxed);
    }

    /// Like compiled code, this takes the lock only if its limit has been lowered.
    fn poll_until(&mut self, is_done: impl Fn() -> bool) -> Result<(), Error> {
        while !is_done() {
            self.mutator.poll()?;
            thread::yield_now();
        }
        Ok(())
    }

    fn join(mut self, threads: impl IntoIterator<Item = JoinHandle<()>>) {
        self.mutator.blocking(|| threads.into_iter().for_each(|thread| thread.join().unwrap()));
        self.use_heap();
    }
}

fn sample_schedules(scenario: fn()) {
    check(PctScheduler::new_from_seed(1, 4, 1500), scenario);
    check(RandomScheduler::new_from_seed(2, 1500), scenario);
}

fn collect_and_use(mut actor: Actor) {
    actor.mutator.collect().unwrap();
    actor.use_heap();
}

#[test]
fn every_schedule_of_two_threads_that_both_collect() {
    let schedules = check(DfsScheduler::new(None, false), || {
        let mut first = Actor::first();
        first.fork(|mut second| second.mutator.collect().unwrap());
        first.mutator.collect().unwrap();
    });
    assert!(schedules > 100, "only {schedules} schedules");
}

#[test]
fn threads_start_block_and_end_around_collections() {
    sample_schedules(|| {
        let mut first = Actor::first();
        let heap = first.mutator.heap().clone();
        let threads = [
            first.fork(|second| {
                let third = second.fork(collect_and_use);
                second.use_heap();
                second.join([third]);
            }),
            first.fork(|brief| brief.use_heap()),
            thread::spawn(move || collect_and_use(Actor::attach(&heap))),
        ];
        first.mutator.collect().unwrap();
        first.join(threads);
    });
}

#[test]
fn no_request_to_stop_is_lost() {
    sample_schedules(|| {
        let (mut first, done) = (Actor::first(), Arc::new(AtomicBool::new(false)));
        let seen = done.clone();
        let parent = first.fork(move |mut parent| {
            parent.mutator.blocking(thread::yield_now);
            let seen_by_child = seen.clone();
            let child = parent.fork(move |mut child| child.poll_until(|| seen_by_child.load(Relaxed)).unwrap());
            parent.poll_until(|| seen.load(Relaxed)).unwrap();
            parent.join([child]);
        });
        (0..2).for_each(|_| first.mutator.collect().unwrap());
        done.store(true, Relaxed);
        first.join([parent]);
    });
}

#[test]
fn an_interrupt_reaches_every_thread() {
    sample_schedules(|| {
        let first = Actor::first();
        let spin = |mut actor: Actor| assert!(matches!(actor.poll_until(|| false), Err(Error::Interrupted)));
        let collector = first.fork(move |mut actor| {
            let child = actor.fork(spin);
            _ = actor.mutator.collect();
            actor.join([child]);
        });
        first.mutator.heap().interrupt();
        first.join([collector]);
    });
}

/// One thread stays outside until the first has collected, and another comes and goes.
fn cross_around_collections(is_quick: bool) {
    let (mut first, done) = (Actor::first(), Arc::new(AtomicBool::new(false)));
    if is_quick {
        first.mutator.heap().allow_quick_crossings();
    }
    let visit_c = |times: usize, done: Arc<AtomicBool>| {
        move |mut actor: Actor| {
            for _ in 0..times {
                actor.mutator.cross(true).unwrap();
                while !done.load(Relaxed) {
                    thread::yield_now();
                }
                actor.mutator.cross(false).unwrap();
                actor.frame.is_using_heap.store(true, Relaxed);
                thread::yield_now();
                actor.use_heap();
            }
            actor.mutator.finish_crossing().unwrap();
        }
    };
    let threads = [first.fork(visit_c(1, done.clone())), first.fork(visit_c(3, Arc::new(true.into())))];
    for _ in 0..2 {
        thread::yield_now();
        first.mutator.collect().unwrap();
    }
    done.store(true, Relaxed);
    first.join(threads);
}

#[test]
fn a_thread_in_c_neither_holds_up_a_collection_nor_comes_back_during_one() {
    sample_schedules(|| cross_around_collections(true));
}

#[test]
fn crossings_are_right_without_a_fence() {
    sample_schedules(|| cross_around_collections(false));
}
