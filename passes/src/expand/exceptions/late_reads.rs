//! Refuses a `@sidle_caught` that control can reach from the entry, or from a safepoint, without passing a landing pad.

use cranelift_entity::SecondaryMap;
use sidle_ir::{Block, Function, Intrinsic, Module, Value, ValueData};

use crate::statepoints::{Callees, Violation};

const HELP: &str = "call it directly after the `landingpad`, and keep its result; if LLVM has inlined a cleanup there, \
                    mark that function `noinline`";

/// Why there is no thrown value to read.
#[derive(Clone, Copy)]
enum Gap {
    NoPad,
    Safepoint(Value),
}

pub fn check(callees: &Callees, function: &Function) -> Vec<Violation> {
    // LLVM's rewrite makes a statepoint of any call that has no mark, this intrinsic's too.
    let is_safepoint = |data: &ValueData| match data.intrinsic() {
        Some(intrinsic) => intrinsic.is_safepoint(),
        None => data.is_statepoint() || callees.is_bare_safepoint(data),
    };
    let first_safepoint = |block: Block| function[block].instructions.iter().find(|&&it| is_safepoint(&function[it]));
    let leaving = function.layout.iter().filter_map(|&block| Some((block, Gap::Safepoint(*first_safepoint(block)?))));
    let mut pending: Vec<(Block, Gap)> = leaving.chain([(function.entry(), Gap::NoPad)]).collect();
    let mut on_entry: SecondaryMap<Block, Option<Gap>> = SecondaryMap::new();
    on_entry[function.entry()] = Some(Gap::NoPad);
    while let Some((block, gap)) = pending.pop() {
        for &next in function.successors(block) {
            if on_entry[next].is_none() && function.landing_pad(next).is_none() {
                on_entry[next] = Some(gap);
                pending.push((next, gap));
            }
        }
    }
    let mut refused = Vec::new();
    for &block in &function.layout {
        let mut gap = on_entry[block];
        for &value in &function[block].instructions {
            refused.extend(gap.filter(|_| function[value].is_caught()).map(|gap| describe(function, value, gap)));
            gap = gap.or(is_safepoint(&function[value]).then_some(Gap::Safepoint(value)));
        }
    }
    refused
}

pub fn check_address(module: &Module) -> Option<Violation> {
    let symbol = module.context.lookup(Intrinsic::Caught.name()).filter(|&it| module.address_taken().contains(it))?;
    let position = module.context.symbols[symbol].position;
    Some(Violation { position, message: "`@sidle_caught` has no address".into(), help: HELP.into() })
}

fn describe(function: &Function, caught: Value, gap: Gap) -> Violation {
    let message = match gap {
        Gap::NoPad => "`@sidle_caught` can be reached without a landing pad".to_owned(),
        Gap::Safepoint(call) => {
            format!("`@sidle_caught` comes after the safepoint on line {}", function[call].position.line)
        }
    };
    Violation { position: function[caught].position, message, help: HELP.into() }
}
