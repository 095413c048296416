//! A wrong stack map must end in a fault, never in a wrong answer.

use sidle_abi::stack_map::StackMap;
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, Level, Lowered};
use sidle_jit::Layout;

use crate::{compile, run, start};

const RIGHT_ANSWER: i64 = 33;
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

/// Drops each entry of one kind in turn, and counts the drops that are caught. Any other must be of a spare copy that is
/// not read again, and so leave the answer right.
fn expect_each_drop_caught<T>(entries: impl Fn(&mut StackMap) -> &mut Vec<T>) -> usize {
    let mut intact = compile("pair.sid", PROGRAM, Level::O0);
    let mut caught = 0;
    for map in 0..intact.stack_maps.len() {
        for entry in 0..entries(&mut intact.stack_maps[map]).len() {
            let mut damaged = intact.clone();
            entries(&mut damaged.stack_maps[map]).remove(entry);
            match run(&start(damaged)) {
                Ok(status) => assert_eq!(status, RIGHT_ANSWER),
                Err(fault) => {
                    assert!(fault.contains("stale") && fault.contains("pair.sid:"), "{fault}");
                    caught += 1;
                }
            }
        }
    }
    caught
}

#[test]
fn intact_maps_give_the_right_answer() {
    assert_eq!(run(&start(compile("pair.sid", PROGRAM, Level::O0))), Ok(RIGHT_ANSWER));
}

/// Only the handler uses `%kept`, so only the unwinding edge can show that its slot is missing.
#[test]
fn the_map_checker_follows_the_unwinding_edge() {
    let text = "define i64 @f(ptr %work, ptr addrspace(1) %kept) personality ptr null {
          invoke void %work() to label %done unwind label %handler
        handler:
          %pad = landingpad token cleanup
          %word = load i64, ptr addrspace(1) %kept
          ret i64 %word
        done:
          ret i64 0
        }";
    let module = Input::new("f.ll", text, Language::Ir).checked().unwrap().unwrap();
    let Lowered { mut module, options, .. } = pipeline::lower(module, Level::O0).unwrap().checking_maps(true);
    let (layout, context, function) =
        (Layout::new(&module, &Default::default()), &module.context, &mut module.functions[0]);
    let body = sidle_jit::select(context, function, &layout, &options);
    let allocation = sidle_jit::allocate(&body);
    let check = |damage: fn(&mut StackMap)| {
        let mut emitted = sidle_jit::emit(&body, &allocation, &layout);
        let invoke = emitted.safepoints.iter_mut().find(|each| each.map.landing_pad.is_some());
        damage(&mut invoke.unwrap().map);
        sidle_jit::check_maps(context, function, &body, &allocation, &emitted, &options).map_err(|it| it.to_string())
    };
    assert_eq!(check(|_| {}), Ok(()));
    assert!(check(|map| map.bases.clear()).unwrap_err().contains("a stack map left out"));
    assert!(check(|map| map.landing_pad = None).unwrap_err().contains("must name a landing pad"));
}

#[test]
fn a_dropped_base_is_caught() {
    assert!(expect_each_drop_caught(|map| &mut map.bases) >= 5);
}

#[test]
fn a_dropped_derived_pointer_is_caught() {
    assert!(expect_each_drop_caught(|map| &mut map.derived) >= 2);
}
