//! What is live at each statepoint, what it derives from, and where the stack map has it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use sidle_ir::analysis::{Cfg, Liveness};
use sidle_ir::{BundleTag, Function, Op, Value};
use sidle_jit::{Listed, Listing};

use super::history::History;
use super::rows::{Describer, Row};

#[derive(Serialize)]
pub struct Safepoint {
    /// Its text is the callee.
    #[serde(flatten)]
    row: Row,
    /// Of the call that has the map. None where an allocation shares an earlier one's test for room.
    offset: Option<u32>,
    pointers: Vec<Pointer>,
    /// The roots that lie in allocas.
    allocas: Vec<String>,
}

#[derive(Serialize)]
struct Pointer {
    value: String,
    /// What it derives from, or is recomputed from.
    from: Option<String>,
    /// If it is recomputed, the offset that is added.
    recomputed: Option<i64>,
    places: Vec<String>,
}

/// A pointer that the rewrite computes again after a statepoint, instead of relocating it.
#[derive(Clone, Copy)]
struct Recomputed {
    value: Value,
    root: Value,
    offset: i64,
}

pub fn describe(
    function: &Function,
    describer: &Describer<'_>,
    history: &History,
    listing: &Listing<'_>,
) -> Vec<Safepoint> {
    let name = |value| describer.text.value(value);
    // The prologue's check has a map too, and shares its origin with the first instruction.
    let is_safepoint =
        |listed: &&Listed| listed.map.is_some_and(|map| !map.leaf) && listed.text != "call <StackOverflow>";
    let calls: FxHashMap<Value, &Listed> =
        listing.instructions.iter().filter(is_safepoint).map(|listed| (listed.origin, listed)).collect();
    let (bases, recomputed) = (bases(function), recomputed_across(function, history));

    let describe = |statepoint: Value| {
        let (data, call) = (&function[statepoint], calls.get(&statepoint));
        let holders = call.map_or(&[][..], |call| call.holders);
        let live = data.bundle(&BundleTag::GcLive);
        let relocated = live.iter().map(|&value| {
            let first = holders.partition_point(|&(held, _)| held < value);
            let places = holders[first..].iter().take_while(|&&(held, _)| held == value);
            Pointer {
                value: name(value),
                from: bases.get(&(statepoint, value)).map(|&base| name(base)),
                recomputed: None,
                places: places.map(|(_, place)| place.to_string()).collect(),
            }
        });
        let copies: FxHashMap<Value, Value> = live.iter().map(|&copy| (history.names.original(copy), copy)).collect();
        let recomputed = recomputed.get(&statepoint).into_iter().flatten().filter_map(|each| {
            let from = Some(name(*copies.get(&each.root)?));
            Some(Pointer { value: name(each.value), from, recomputed: Some(each.offset), places: Vec::new() })
        });
        let held: FxHashSet<_> = holders.iter().map(|&(_, place)| place).collect();
        let roots = call.and_then(|call| call.map).into_iter().flat_map(|map| &map.bases);
        Some(Safepoint {
            row: describer.row(describer.text.callee(data, data.call()?), Some(statepoint)),
            offset: call.map(|call| call.offset),
            pointers: relocated.chain(recomputed).collect(),
            allocas: roots.filter(|root| !held.contains(root)).map(ToString::to_string).collect(),
        })
    };
    function.instructions().filter(|&value| function[value].is_statepoint()).filter_map(describe).collect()
}

/// The base of each derived pointer at each statepoint.
fn bases(function: &Function) -> FxHashMap<(Value, Value), Value> {
    let cfg = Cfg::new(function);
    let pair = |relocate: Value| {
        let (base, derived) = function.relocated_pair_in(&cfg, relocate)?;
        (base != derived).then_some(((function.statepoint_of(&cfg, function[relocate].operands[0]), derived), base))
    };
    function.instructions().filter_map(pair).collect()
}

/// For each statepoint, the recomputed pointers that were live across its call before the rewrite.
fn recomputed_across(function: &Function, history: &History) -> FxHashMap<Value, Vec<Recomputed>> {
    let mut across: FxHashMap<Value, Vec<Recomputed>> = FxHashMap::default();
    let Some(before) = &history.before_rewrite else { return across };
    let recomputation = |copy: Value| {
        let (Op::Gep { .. }, &[root, offset]) = (&function[copy].op, &function[copy].operands[..]) else { return None };
        let value = *history.names.originals.get(&copy)?;
        Some((value, Recomputed { value, root: history.names.original(root), offset: function.as_int(offset)? }))
    };
    let recomputed: FxHashMap<Value, Recomputed> = function.instructions().filter_map(recomputation).collect();
    let cfg = Cfg::new(before);
    let mut liveness = Liveness::new(before, &cfg, |value| recomputed.contains_key(&value));
    for value in liveness.used_values() {
        for segment in liveness.trace(value).segments() {
            let crossed = before[segment.block].instructions.iter().take(segment.last as usize);
            for &call in crossed.skip(segment.first as usize).filter(|&&call| before[call].call().is_some()) {
                let data = &function[call];
                let statepoint = if data.op == Op::StatepointResult { data.operands[0] } else { call };
                across.entry(statepoint).or_default().push(recomputed[&value]);
            }
        }
    }
    across
}
