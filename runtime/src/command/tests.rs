//! A wrong stack map must end in exit status 71, never in a wrong answer.

use std::io;

use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, Level};
use sidle_gc::{Collector, Config, Stress};
use sidle_jit::StackMap;
use sidle_vm::builtins::System;
use sidle_vm::{Runtime, Settings};

use super::run::exit_status;

const RIGHT_ANSWER: u8 = 33;
const PROGRAM: &str = "
    struct Pair { left: int, right: int }
    fn make(n: int) -> Pair { Pair { left: n, right: n + 1 } }
    fn main() {
        let (first, second) = (make(1), make(10));
        let view = if first.left > 0 { &first.right } else { &second.left };
        let third = Pair { left: 20, right: 0 };
        gc_collect();
        *view += third.left;
        exit(first.right + second.right)
    }";

/// A runtime for the program after `damage`, or `None` if that found nothing to do.
pub(super) fn start(heap: Config, damage: impl FnOnce(&mut [StackMap]) -> Option<()>) -> Option<Runtime> {
    let input = Input { name: "pair.sid".into(), text: PROGRAM.into(), language: Language::Source };
    let lowered = pipeline::lower(input.program().unwrap(), Level::O0).unwrap();
    let mut code = pipeline::generate(lowered, heap.collector, heap.verify).unwrap();
    damage(code.stack_maps_mut())?;
    let system =
        System::new(Vec::new(), sidle_vm::builtins::Reader::empty(), Box::new(io::sink()), Box::new(io::sink()));
    let settings = Settings { heap, stack_bytes: Some(1 << 20), on_collection: None, on_sample: None };
    Some(Runtime::new(code, system, settings).unwrap())
}

/// The exit status and message of a stress run after `damage`.
fn run_damaged(damage: impl FnOnce(&mut [StackMap]) -> Option<()>) -> Option<(u8, String)> {
    let stress = Some(Stress { every: 1, from: 0 });
    let runtime = start(Config { collector: Collector::Semispace, stress, ..Config::default() }, damage)?;
    Some(
        exit_status(runtime.run_main().unwrap().result)
            .map_or_else(|failure| (failure.status, failure.message), |status| (status, String::new())),
    )
}

/// Drops each entry of one kind in turn, and counts the drops that are caught. Any other must be of a spare copy that is
/// not read again, and so leave the answer right.
fn expect_each_drop_caught<T>(entries: impl Fn(&mut StackMap) -> &mut Vec<T>) -> usize {
    let drop_nth = |maps: &mut [StackMap], nth: usize| {
        let mut all =
            maps.iter_mut().enumerate().flat_map(|(map, each)| (0..entries(each).len()).map(move |entry| (map, entry)));
        let (map, entry) = all.nth(nth)?;
        entries(&mut maps[map]).remove(entry);
        Some(())
    };
    let outcomes = (0..).map_while(|nth| run_damaged(|maps| drop_nth(maps, nth)));
    let is_caught = |(status, message): &(u8, String)| {
        let caught = *status == 71 && message.contains("stale") && message.contains("pair.sid:");
        assert!(caught || *status == RIGHT_ANSWER, "{status} {message}");
        caught
    };
    outcomes.filter(is_caught).count()
}

#[test]
fn intact_maps_give_the_right_answer() {
    assert_eq!(run_damaged(|_| Some(())), Some((RIGHT_ANSWER, String::new())));
}

#[test]
fn a_dropped_base_is_caught() {
    assert!(expect_each_drop_caught(|map| &mut map.bases) >= 5);
}

#[test]
fn a_dropped_derived_pointer_is_caught() {
    assert!(expect_each_drop_caught(|map| &mut map.derived) >= 2);
}
