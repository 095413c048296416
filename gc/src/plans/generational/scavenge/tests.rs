//! Model-checks the race for a header: real copiers, with shuttle choosing which of them runs.

#![expect(unsafe_code)]

use std::collections::{HashMap, HashSet};

use shuttle::scheduler::{DfsScheduler, PctScheduler, RandomScheduler};
use sidle_abi::{Header, WORD};

use super::copier::{Bounds, Copier};
use super::supply::Supply;
use super::{LargeObjects, Regions, Scavenger, Young};
use crate::address::{Address, KIB};
use crate::memory::{Area, Pages};
use crate::object::{Slot, StoppedWorld};
use crate::sync::Mutex;
use crate::sync::model::{RACY, check, contest};

const REGION_BYTES: usize = 32 * KIB;

/// An object's children by their index, and how many untraced words follow them. Each of those holds its own index.
type Node = (&'static [usize], u64);

/// The object that a copier starts from, and whether it ages that or promotes it.
type Start = (usize, bool);

fn header_of((children, words): Node) -> Header {
    Header::object(children.len() as u64, words * WORD as u64).unwrap()
}

/// Lays the graph out in the nursery, with every header contested.
fn build(world: &StoppedWorld, young: &mut Young, graph: &[Node]) -> Vec<Address> {
    young.nursery.set_capacity(usize::MAX / 2);
    let place = |&node| young.nursery.take(0, header_of(node).allocation_bytes()).unwrap().start + WORD;
    let originals: Vec<Address> = graph.iter().map(place).collect();
    for (index, (&node, &original)) in graph.iter().zip(&originals).enumerate() {
        let payload = node.0.iter().map(|&child| originals[child]).chain((0..node.1).map(|_| Address(index)));
        world.slot_at(original - WORD).store(Address(header_of(node).0 as usize));
        payload.enumerate().for_each(|(word, value)| world.slot_at(original + word * WORD).store(value));
        contest(world.objects(young.condemned()).of(original).unwrap().header_cell());
    }
    originals
}

/// One thread's part, as in `work`. Returns how many objects it moved.
fn copy_from<'w>(bounds: Bounds<'w>, supply: &Mutex<Supply<'_>>, root: Slot<'w>, ages: bool) -> u64 {
    let mut copier = Copier::new(bounds);
    if ages { &mut copier.aging } else { &mut copier.promoting }.far.push(root);
    copier.drain::<true>(|copier, destination, bytes| {
        copier.refill(&mut supply.lock(), destination, bytes);
        true
    });
    copier.tally.objects
}

/// Whatever the schedule, each object has one copy, which is whole.
fn race(graph: &[Node], starts: &[Start]) {
    let [roots, small, large, low, nursery, high] = Area::reserve([256 * KIB; 6], Pages::Small).unwrap();
    // SAFETY: the areas outlive the token, and there is no mutator.
    let world = &unsafe { StoppedWorld::new(roots.reservation(), Default::default()) };
    let (mut regions, mut large) = (Regions::new(small, REGION_BYTES), LargeObjects::new(large, false));
    let mut young = Young::new(low, nursery, high);
    let originals = build(world, &mut young, graph);
    let Scavenger { copier, supply, .. } = Scavenger::new(world, &mut young, &mut regions, &mut large);
    supply.survivors.set_capacity(128 * KIB);
    let (bounds, supply, roots) = (copier.bounds, &Mutex::new(supply), world.slots(roots.span()));
    let moved: u64 = shuttle::thread::scope(|scope| {
        let start = |(&(index, ages), root): (&Start, _)| {
            Slot::store(root, originals[index]);
            scope.spawn(move || copy_from(bounds, supply, root, ages))
        };
        let threads: Vec<_> = starts.iter().zip(roots.clone()).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });

    let mut pending: Vec<_> = starts.iter().zip(roots).map(|(&(index, _), root)| (index, root.load())).collect();
    let mut copies = HashMap::new();
    while let Some((index, copy)) = pending.pop() {
        if let Some(known) = copies.insert(index, copy) {
            assert_eq!(known, copy, "one object is in two places");
            continue;
        }
        assert!(!bounds.condemned.span().contains(copy));
        let ((children, words), word) = (graph[index], |word| world.slot_at(copy + word * WORD).load());
        assert_eq!(world.header_at(copy - WORD), header_of(graph[index]), "a header was read without an atomic");
        assert_eq!(world.header_at(originals[index] - WORD).0, RACY, "a header was written without an atomic");
        assert!((0..words as usize).all(|data| word(children.len() + data) == Address(index)));
        pending.extend(children.iter().enumerate().map(|(slot, &child)| (child, word(slot))));
    }
    assert_eq!(copies.values().collect::<HashSet<_>>().len(), graph.len());
    assert_eq!(moved, graph.len() as u64);
}

#[test]
fn every_schedule_of_two_copiers_that_meet_at_an_object() {
    let schedules = check(DfsScheduler::new(None, false), || race(&[(&[], 3)], &[(0, true), (0, false)]));
    assert!(schedules > 100, "only {schedules} schedules");
}

#[test]
fn three_copiers_meet_all_over_a_graph() {
    // A cycle, payloads of each length that is copied in its own way, and large objects that do and do not fit a chunk.
    const GRAPH: [Node; 7] =
        [(&[1, 2, 4], 0), (&[2, 3, 5], 2), (&[0, 6], 0), (&[], 0), (&[], 1), (&[3, 4], 600), (&[1, 5], 5000)];
    let scenario = || race(&GRAPH, &[(0, true), (1, false), (6, false)]);
    check(PctScheduler::new_from_seed(1, 4, 500), scenario);
    check(RandomScheduler::new_from_seed(2, 500), scenario);
}
