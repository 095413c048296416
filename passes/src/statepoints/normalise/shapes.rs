//! Which words of an object are traced, where a function shows it: by the allocation, by the type of a static object, or
//! by a test of the layout.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use sidle_abi::Layout;
use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::{
    Allocation, Block, Constant, Context, Function, IntPredicate, Intrinsic, LayoutAddress, Op, Type, Value,
};

use crate::word::{WORD, common_stride};

/// How far to look for the start of an object, and for a test of it.
const MAX_STEPS: usize = 32;

pub struct Shapes<'a> {
    context: &'a Context,
    function: &'a Function,
    /// Found when the first is asked for.
    tests: OnceCell<Option<Tests>>,
}

struct Tests {
    dominators: Dominators,
    /// The layout that an object has in a block, and in those that this dominates.
    layouts: FxHashMap<(Value, Block), LayoutAddress>,
}

impl<'a> Shapes<'a> {
    pub fn new(context: &'a Context, function: &'a Function) -> Self {
        Shapes { context, function, tests: OnceCell::new() }
    }

    /// Whether `pointer` is to a traced slot, where `user` is.
    pub fn is_traced(&self, mut pointer: Value, user: Value) -> Option<bool> {
        let (context, function) = (self.context, self.function);
        let (mut offset, mut stride) = (0i64, 0);
        for _ in 0..MAX_STEPS {
            let Some(step) = context.types.offset_of(function, pointer) else { break };
            offset = offset.wrapping_add(step.constant);
            stride = step.scaled.iter().fold(stride, |stride, &(_, scale)| common_stride(stride, scale));
            pointer = function[pointer].operands[0];
        }
        (stride % WORD == 0).then_some(())?;
        let layout = match (function[pointer].allocation(), function.as_constant(pointer)) {
            (Some(Allocation::Array { element, .. }), _) => return Some(element == Type::REF && offset % WORD == 0),
            (Some(Allocation::Record { references, .. }), _) => {
                let slots = function.as_int(references).filter(|_| stride == 0)?;
                return Some(offset % WORD == 0 && (0..slots).contains(&(offset / WORD)));
            }
            (Some(Allocation::LaidOut { .. }), _) => context.allocated_layout(function, pointer)?.0,
            (_, Some(&Constant::Address { symbol, offset: start })) => {
                let (ty, wanted) = (context.global(symbol?)?.ty, start.wrapping_add(offset) as u64);
                let mut slots = context.types.reference_offsets(ty).take(MAX_STEPS);
                return (stride == 0 && slots.any(|slot| slot == wanted)).then_some(true);
            }
            _ => self.tested_layout(pointer, function[user].block.expand()?)?,
        };
        layout.are_traced(offset, stride as u64)
    }

    fn tested_layout(&self, object: Value, block: Block) -> Option<Layout> {
        let tests = self.tests.get_or_init(|| Tests::find(self.function)).as_ref()?;
        let mut blocks = tests.dominators.ancestors(block).take(MAX_STEPS);
        self.context.known_layout(*blocks.find_map(|block| tests.layouts.get(&(object, block)))?)
    }
}

impl Tests {
    fn find(function: &Function) -> Option<Tests> {
        function.instructions().find(|&value| function[value].intrinsic() == Some(Intrinsic::Layout))?;
        let cfg = Cfg::new(function);
        let test = |&from: &Block| {
            let exit = Some(&function[function.terminator(from)]).filter(|exit| exit.op == Op::Branch)?;
            let (to, sides) = match &function[exit.operands[0]] {
                data if data.op == Op::IntCompare(IntPredicate::Eq) => (exit.blocks[0], &data.operands),
                data if data.op == Op::IntCompare(IntPredicate::Ne) => (exit.blocks[1], &data.operands),
                _ => return None,
            };
            let asked =
                sides.iter().map(|&side| &function[side]).find(|side| side.intrinsic() == Some(Intrinsic::Layout))?;
            let layout = sides.iter().find_map(|&side| LayoutAddress::of(function.as_constant(side)?))?;
            (cfg.predecessors(to) == [from] && exit.blocks[0] != exit.blocks[1])
                .then_some(((asked.operands[0], to), layout))
        };
        Some(Tests {
            layouts: cfg.reverse_postorder().iter().filter_map(test).collect(),
            dominators: Dominators::new(&cfg),
        })
    }
}
