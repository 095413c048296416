//! Model-checks the end of marking: real markers, beside a program that moves the only reference to an object about.

use std::sync::atomic::Ordering::Relaxed;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use sidle_abi::{Header, WORD};

use super::*;
use crate::address::KIB;
use crate::memory::{Area, Pages};
use crate::object::StoppedWorld;
use crate::sync::contested;
use crate::sync::model::{check, contest};

/// Each object's two children. The root is the first, and the last is hidden with its parent.
const GRAPH: [[Option<usize>; 2]; 6] =
    [[Some(1), Some(2)], [None, None], [Some(3), None], [None, Some(4)], [Some(5), None], [None, None]];
const NODE: Header = Header::record(0, 2, 2);

/// Returns whether every object was marked when a stop found marking at an end.
fn marks_all(has_barrier: bool) -> bool {
    let [small, large] = Area::reserve([64 * KIB; 2], Pages::Small).unwrap();
    // SAFETY: the areas outlive the token, which only lays the objects out.
    let world = &unsafe { StoppedWorld::new(small.reservation(), Default::default()) };
    let mut old = Old::new(small, large, 32 * KIB, false).unwrap();
    // Far apart, so that each has a block of marks to itself.
    let objects = GRAPH.map(|_| old.regions.take_chunk(0, 4 * KIB).start + WORD);
    let slot = |object: usize, index: usize| world.slot_at(objects[object] + index * WORD);
    for (object, children) in GRAPH.iter().enumerate() {
        world.slot_at(objects[object] - WORD).store(Address(NODE.0 as usize));
        for (index, child) in children.iter().enumerate() {
            slot(object, index).store(child.map_or(Address::NULL, |child| objects[child]));
            contest(slot(object, index).cell());
        }
    }
    // SAFETY: nothing is moved or freed, and the marks are read only at the end.
    let marking = &unsafe { Marking::new(&mut old, world.shared_layouts(), Arc::default()) };
    let store = |slot: Slot<'_>, value: Address| contested(slot.cell()).store(value.0 as u64, Relaxed);
    marking.shade([objects[0]].into_iter());

    shuttle::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (0..4).for_each(|_| _ = marking.take_turn(3)));
        }
        for (from, to) in [(slot(3, 1), slot(1, 0)), (slot(1, 0), slot(0, 0))] {
            store(to, objects[4]);
            store(from, if from.address() == slot(1, 0).address() { objects[1] } else { Address::NULL });
        }
        store(slot(4, 1), objects[1]);
        // The stop takes in the barrier's log, and then tries to end marking while the markers go on.
        let log = [slot(1, 0), slot(0, 0), slot(4, 1)].map(Slot::load_contested);
        marking.shade(log.into_iter().filter(|_| has_barrier));
        while !marking.work(Budget::Units(1)) {
            shuttle::thread::yield_now();
        }
        let marks = marking.marks();
        objects.iter().all(|&object| marks.get(object - WORD))
    })
}

#[test]
fn marking_ends_with_every_object_marked() {
    check(PctScheduler::new_from_seed(1, 4, 1000), || assert!(marks_all(true)));
    check(RandomScheduler::new_from_seed(2, 1000), || assert!(marks_all(true)));
}

#[test]
fn some_schedule_needs_the_barrier() {
    static MISSES: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    check(PctScheduler::new_from_seed(1, 4, 1000), || _ = MISSES.fetch_add(usize::from(!marks_all(false)), Relaxed));
    assert!((1..1000).contains(&MISSES.load(Relaxed)));
}
