//! Turns a phi of small aggregates into a phi for each member, so that `extractvalue` meets its `insertvalue`.

use std::sync::Arc;

use sidle_ir::{Block, Constant, Context, Function, Op, Type, Value, ValueData};

const MAX_LEAVES: u64 = 16;

pub fn split_phis(context: &Context, function: &mut Function) {
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if function.phis(block).iter().any(|&phi| can_split(context, function, phi)) {
            split_phis_of(context, function, block);
        }
    }
}

/// Nothing may come before a landing pad, or after an `invoke`.
fn can_split(context: &Context, function: &Function, phi: Value) -> bool {
    let data = &function[phi];
    matches!(data.ty, Type::Aggregate(_))
        && context.types.leaf_count(data.ty).max(context.types.member_count(data.ty)) <= MAX_LEAVES
        && data.blocks.iter().all(|&from| function[function.terminator(from)].call().is_none())
}

fn split_phis_of(context: &Context, function: &mut Function, block: Block) {
    let mut pending = function.phis(block).to_vec();
    let old_count = pending.len();
    let (mut phis, mut rebuilt) = (Vec::new(), Vec::new());
    while let Some(phi) = pending.pop() {
        let ty = function[phi].ty;
        let count = context.types.member_count(ty) as u32;
        if count == 0 || !can_split(context, function, phi) {
            phis.push(phi);
            continue;
        }
        // The phi itself becomes the last `insertvalue`, so its users need no change.
        let original = function[phi].clone();
        let mut link = phi;
        for index in (0..count).rev() {
            let member = member_phi(context, function, &original, index);
            let partial = match index {
                0 => function.constant(ty, Constant::Poison),
                _ => function.create(block, original.clone()),
            };
            let insert = ValueData::new(Op::InsertValue { path: Arc::new([index]) }, ty, &[partial, member]);
            function[link] = ValueData { block: block.into(), ..insert };
            rebuilt.push(std::mem::replace(&mut link, partial));
            pending.push(member);
        }
    }
    function[block].instructions.splice(..old_count, phis.into_iter().rev().chain(rebuilt.into_iter().rev()));
}

fn member_phi(context: &Context, function: &mut Function, whole: &ValueData, index: u32) -> Value {
    let ty = context.types.member(whole.ty, index.into()).expect("the index is below the member count");
    let extract = |(from, input)| {
        function
            .insert_before_terminator(from, ValueData::new(Op::ExtractValue { path: Arc::new([index]) }, ty, &[input]))
    };
    let operands = whole.incoming().map(extract).collect();
    function.values.push(ValueData { ty, operands, ..whole.clone() })
}
