//! Wraps calls in statepoints and edits their `gc-live` bundles.

use std::sync::Arc;

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, remove_unreachable_blocks};
use sidle_ir::{
    Attributes, Bundle, BundleTag, Call, Callee, Context, Function, Op, Statepoint, Type, Value, ValueData,
};

use crate::statepoints::callees::Callees;
use crate::statepoints::insertions::Insertions;

// The bits of a statepoint's flags.
const GC_TRANSITION: u32 = 1;
const DEOPT_LIVE_IN: u32 = 2;

/// Each bare safepoint becomes a statepoint with nothing live yet, followed by its result.
pub fn wrap_safepoints(context: &Context, callees: &Callees, function: &mut Function) {
    let (mut insertions, mut invokes) = (Insertions::default(), Vec::new());
    let calls: Vec<Value> = function.instructions().filter(|&call| callees.needs_statepoint(&function[call])).collect();
    for call in calls {
        let mut statepoint = function[call].clone();
        let result = std::mem::replace(&mut statepoint.ty, Type::Token);
        mark_as_statepoint(context, statepoint.call_mut().expect("a safepoint is a call"), result);
        if result == Type::Void {
            function[call] = statepoint;
            continue;
        }
        // The call's value lives on as the result, so that its users need no change.
        let token = insertions.add(function, call, call, statepoint);
        let data = &mut function[call];
        (data.op, data.operands) = (Op::StatepointResult, [token][..].into());
        if let Some(&normal) = std::mem::take(&mut data.blocks).first() {
            invokes.push((call, normal));
        }
    }
    insertions.apply(function);
    for (result, normal) in invokes {
        let from = std::mem::replace(&mut function[result].block, normal.into()).unwrap();
        function[from].instructions.pop();
        function[normal].instructions.insert(0, result);
    }
}

fn mark_as_statepoint(context: &Context, call: &mut Call, result: Type) {
    let transitions = call.bundle_range(&BundleTag::Other("gc-transition".into())).is_some();
    let deopt_live_in = context.call_has(call, |attributes| attributes.deopt_live_in);
    call.tail = None;
    if let Callee::Direct(symbol) = call.callee
        && let Some(declared) = context.signature(symbol)
    {
        inherit(&mut call.attributes, &declared.attributes);
    }
    let attributes = &mut call.attributes;
    call.statepoint = Some(Statepoint {
        result,
        id: attributes.statepoint_id.take().unwrap_or(Statepoint::DEFAULT_ID),
        patch_bytes: attributes.statepoint_patch_bytes.take().unwrap_or(0),
        flags: (u32::from(transitions) * GC_TRANSITION) | (u32::from(deopt_live_in) * DEOPT_LIVE_IN),
    });
    allow_for_collection(attributes);
}

/// LLVM reads how a direct call passes its values from the callee's declaration too, but not through a statepoint.
fn inherit(call: &mut Attributes, declared: &Attributes) {
    call.returns_twice |= declared.returns_twice;
    call.convergent |= declared.convergent;
    let Some(declared) = declared.carried.as_ref().filter(|it| !it.result.is_empty() || !it.parameters.is_empty())
    else {
        return;
    };
    let own = Arc::make_mut(call.carried.get_or_insert_default());
    for &attribute in &declared.result {
        own.result.extend(own.result.iter().all(|other| other.name != attribute.name).then_some(attribute));
    }
    for &(position, attribute) in &declared.parameters {
        let is_new = own.parameters.iter().all(|&(at, other)| (at, other.name) != (position, attribute.name));
        own.parameters.extend(is_new.then_some((position, attribute)));
    }
    own.parameters.sort_by_key(|&(position, _)| position);
}

/// Drops the attributes that a collection makes untrue: it writes memory, and reaches every object by pointers of its
/// own.
pub fn allow_for_collection(attributes: &mut Attributes) {
    (attributes.memory, attributes.reach) = Default::default();
    (attributes.no_alias_result, attributes.no_alias_parameters, attributes.speculatable) = (false, 0, false);
}

/// Replaces a statepoint's `gc-live` bundle.
pub fn set_live(statepoint: &mut ValueData, live: &[Value]) {
    let call = statepoint.call_mut().expect("a statepoint is a call");
    let old = call.bundle_range(&BundleTag::GcLive).unwrap_or(0..0);
    call.bundles.retain(|bundle| bundle.tag != BundleTag::GcLive);
    let end = call.bundle_ranges().last().map_or(call.argument_count as usize, |(_, range)| range.end);
    if !live.is_empty() {
        call.bundles.push(Bundle { tag: BundleTag::GcLive, operand_count: live.len() as u32 });
    }
    statepoint.operands.drain(old);
    statepoint.operands.insert_from_slice(end, live);
}

/// Takes a function that has statepoints back to where no reference moves.
pub fn forget_relocates(function: &mut Function) {
    let lists_live = |value: &Value| !function[*value].bundle(&BundleTag::GcLive).is_empty();
    let statepoints: Vec<Value> = function.instructions().filter(lists_live).collect();
    if statepoints.is_empty() {
        return;
    }
    remove_unreachable_blocks(function);
    let cfg = Cfg::new(function);
    let mut originals = Substitution::default();
    for relocate in function.instructions() {
        if let Some(original) = function.relocated(&cfg, relocate) {
            originals.replace(relocate, original);
        }
    }
    statepoints.into_iter().for_each(|statepoint| set_live(&mut function[statepoint], &[]));
    originals.apply(function);
}
