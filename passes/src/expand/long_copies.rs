//! Makes a long `memcpy`, `memmove` or `memset` a loop over parts, which then gets a poll like any other.

use sidle_ir::BinaryOp::{Add, And, Mul, Sub, UDiv};
use sidle_ir::IntPredicate::{Eq, Ugt};
use sidle_ir::{AggregateData, CastOp, Context, Function, Intrinsic, IntrinsicKind, Module, Op, Type, Types, Value};

use super::{Sequence, expand_each};

/// About a tenth of a millisecond's work, if every page is new.
const PART_BYTES: i64 = 256 << 10;
const WORD: u64 = sidle_abi::WORD as u64;

pub fn split_long_copies(module: &mut Module) {
    let has_any = |function: &Function| function.instructions().any(|value| may_be_long(function, value));
    if !module.functions.iter().any(has_any) {
        return;
    }
    // A part must not end inside a reference. Only in globals and allocas can one be unaligned.
    let may_split_plain = !has_unaligned_roots(module);
    module.map_functions(|context: &Context, function| {
        let gets_polls =
            context.signature(function.symbol).is_some_and(|it| it.uses_statepoints() && !it.attributes.gc_leaf);
        if gets_polls && has_any(function) && !function.has_statepoints() {
            expand_each(function, |sequence| {
                let data = &sequence.function[sequence.current];
                let is_in_heap = data.arguments().iter().any(|&argument| sequence.type_of(argument) == Type::REF);
                let is_split = may_be_long(sequence.function, sequence.current) && (is_in_heap || may_split_plain);
                is_split.then(|| sequence.split(is_in_heap))
            });
        }
    });
}

fn may_be_long(function: &Function, value: Value) -> bool {
    let data = &function[value];
    matches!(data.intrinsic_kind(), Some(IntrinsicKind::Copy | IntrinsicKind::Fill))
        && !data.is_terminator()
        && !data.is_tail_call()
        && function[data.operands[2]].ty.int_bits().is_some_and(|bits| bits <= 64)
        && function.as_unsigned(data.operands[2]).is_none_or(|bytes| bytes > PART_BYTES as u64)
}

fn has_unaligned_roots(module: &Module) -> bool {
    let globals = module.context.globals().map(|(_, global)| global.ty);
    let allocas =
        module.functions.iter().flat_map(|function| function.values.values()).filter_map(|data| match data.op {
            Op::Alloca { element } => Some(element),
            _ => None,
        });
    globals.chain(allocas).any(|ty| is_unaligned(&module.context.types, ty))
}

/// Whether some reference in an array of this type does not start on a word.
fn is_unaligned(types: &Types, ty: Type) -> bool {
    let Type::Aggregate(aggregate) = ty else { return false };
    let distinct =
        if let AggregateData::Array { .. } = types.aggregate(aggregate) { 1 } else { types.member_count(ty) };
    let mut members =
        (0..distinct).filter_map(|index| Some((types.member_offset(ty, index), types.member(ty, index)?)));
    types.holds_references(ty)
        && (!types.size(ty).is_multiple_of(WORD)
            || members
                .any(|(at, member)| types.holds_references(member) && (at % WORD != 0 || is_unaligned(types, member))))
}

impl Sequence<'_> {
    /// Gives the call that is left for a short length.
    fn split(&mut self, is_in_heap: bool) -> Value {
        let call = self.function[self.current].clone();
        let [short, long, exit] = [(); 3].map(|()| self.function.add_block());
        let (length, part) =
            (self.cast(CastOp::ZExt, call.operands[2], Type::I64), self.function.int(Type::I64, PART_BYTES));
        let is_long = self.compare(Ugt, length, part);
        self.push_with_blocks(Op::Branch, Type::Void, &[is_long], &[long, short]);
        self.block = short;
        let whole = self.push(call.op, Type::Void, &call.operands);
        self.push_with_blocks(Op::Jump, Type::Void, &[], &[exit]);
        self.block = long;
        self.in_parts(length, is_in_heap, exit);
        whole
    }

    fn in_parts(&mut self, length: Value, is_in_heap: bool, exit: sidle_ir::Block) {
        let mut call = self.function[self.current].clone();
        let ([to, source], zero) = ([0, 1].map(|at| call.operands[at]), self.int_like(length, 0));
        // Parts end on a word of the destination. In the heap, a range that starts within a word holds no reference.
        let mut skew = zero;
        if !is_in_heap {
            let address = self.cast(CastOp::PtrToInt, to, Type::I64);
            skew = self.with_constant(And, address, WORD as i64 - 1);
        }
        let skewed = self.binary(Add, length, skew);
        let last = self.with_constant(UDiv, skewed, PART_BYTES);
        let may_overlap = call.intrinsic() == Some(Intrinsic::Memmove) && self.type_of(to) == self.type_of(source);
        let is_backwards = may_overlap.then(|| self.compare(Ugt, to, source));

        let done = self.open_loop(zero);
        let index = is_backwards.map_or(done, |is_backwards| {
            let from_last = self.binary(Sub, last, done);
            self.select(is_backwards, from_last, done)
        });
        let start = self.with_constant(Mul, index, PART_BYTES);
        let start = self.binary(Sub, start, skew);
        let end = self.with_constant(Add, start, PART_BYTES);
        let start = self.intrinsic(Intrinsic::SMax, Type::I64, &[start, zero]);
        let end = self.intrinsic(Intrinsic::UMin, Type::I64, &[end, length]);
        call.operands[0] = self.offset(to, start);
        if self.type_of(source).is_pointer() {
            call.operands[1] = self.offset(source, start);
        }
        call.operands[2] = self.binary(Sub, end, start);
        if let Op::Call(details) = &mut call.op {
            details.attributes.cold = true;
        }
        self.push(call.op, Type::Void, &call.operands);
        let (next, is_last) = (self.with_constant(Add, done, 1), self.compare(Eq, done, last));
        self.close_loop(done, next, is_last, exit);
    }
}
