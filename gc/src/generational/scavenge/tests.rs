//! Model-checks the race for a header: real copiers, with shuttle choosing which of them runs.

use std::collections::{HashMap, HashSet};

use shuttle::scheduler::{DfsScheduler, PctScheduler, RandomScheduler};

use super::copier::{Bounds, Copier};
use super::supply::Supply;
use super::{LargeObjects, Regions, Scavenger, Young};
use crate::memory::{KIB, Reservation, load, store};
use crate::object;
use crate::sync::Mutex;
use crate::sync::model::{RACY, check, contest};
use sidle_abi::{Header, WORD};

const REGION_BYTES: usize = 32 * KIB;

/// An object's children by their index, and how many untraced words follow them. Each of those holds its own index.
type Node = (&'static [usize], u64);

/// The object that a copier starts from, and whether it ages that or promotes it.
type Start = (usize, bool);

fn header_of((children, words): Node) -> Header {
    Header::object(children.len() as u64, words * WORD as u64).unwrap()
}

/// Lays the graph out in the nursery, with every header contested.
fn build(young: &mut Young, graph: &[Node]) -> Vec<usize> {
    young.nursery.set_capacity(usize::MAX / 2);
    let place = |&node| young.nursery.take(0, header_of(node).allocation_bytes()).unwrap().start + WORD;
    let originals: Vec<usize> = graph.iter().map(place).collect();
    for (index, (&node, &original)) in graph.iter().zip(&originals).enumerate() {
        let payload = node.0.iter().map(|&child| originals[child]).chain((0..node.1).map(|_| index));
        // SAFETY: the object has room for its header and these words.
        unsafe {
            store(original - WORD, header_of(node).0 as usize);
            payload.enumerate().for_each(|(word, value)| store(original + word * WORD, value));
            contest(original - WORD);
        }
    }
    originals
}

/// One thread's part, as in `work`. Returns its root, and how many objects it moved.
fn copy_from(bounds: Bounds, supply: &Mutex<Supply<'_>>, original: usize, ages: bool) -> (usize, u64) {
    let (mut copier, mut root) = (Copier::new(bounds), original);
    if ages { &mut copier.aging } else { &mut copier.promoting }.far.push(&raw mut root as usize);
    let on_full = |copier: &mut Copier, destination, bytes| {
        copier.refill(&mut supply.lock(), destination, bytes);
        true
    };
    // SAFETY: the objects are sound, and the root is this copier's alone.
    unsafe { copier.drain::<true>(on_full) };
    (root, copier.tally.objects)
}

/// Whatever the schedule, each object has one copy, which is whole.
fn race(graph: &[Node], starts: &[Start]) {
    let (_memory, [small, large, low, nursery, high]) = Reservation::with_areas([256 * KIB; 5], false).unwrap();
    let (mut regions, mut large) = (Regions::new(small, REGION_BYTES), LargeObjects::new(large, false));
    let mut young = Young::new(low, nursery, high);
    let originals = build(&mut young, graph);
    let mut scavenger = Scavenger::new(&mut young, &mut regions, &mut large);
    scavenger.age_up_to(128 * KIB);
    let (bounds, supply) = (scavenger.copier.bounds, &Mutex::new(scavenger.supply));
    let parts: Vec<(usize, u64)> = shuttle::thread::scope(|scope| {
        let start = |&(index, ages): &Start| {
            let original = originals[index];
            scope.spawn(move || copy_from(bounds, supply, original, ages))
        };
        let threads: Vec<_> = starts.iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let mut pending: Vec<_> = starts.iter().zip(&parts).map(|(&(index, _), &(root, _))| (index, root)).collect();
    let mut copies = HashMap::new();
    while let Some((index, copy)) = pending.pop() {
        if let Some(known) = copies.insert(index, copy) {
            assert_eq!(known, copy, "one object is in two places");
            continue;
        }
        assert!(!bounds.condemned.contains(copy));
        let (children, words) = graph[index];
        // SAFETY: both are objects with this layout.
        unsafe {
            assert_eq!(object::header(copy), header_of(graph[index]), "a header was read without an atomic");
            assert_eq!(load(originals[index] - WORD), RACY, "a header was written without an atomic");
            assert!((0..words as usize).all(|word| load(copy + (children.len() + word) * WORD) == index));
            pending.extend(children.iter().enumerate().map(|(slot, &child)| (child, load(copy + slot * WORD))));
        }
    }
    assert_eq!(copies.values().collect::<HashSet<_>>().len(), graph.len());
    assert_eq!(parts.iter().map(|&(_, moved)| moved).sum::<u64>(), graph.len() as u64);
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
