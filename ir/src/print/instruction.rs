//! Prints instructions. Calls have a module of their own.

use super::Writer;
use super::call::call_opcode;
use super::names::Typed;
use super::pieces::put;
use crate::vocabulary::keywords::{Keyword, opcode};
use crate::{Access, Block, Op, Ordering, Scalar, Type, Value, ValueData};

impl Writer<'_> {
    /// An instruction without its indentation, metadata or comment.
    pub fn instruction(&mut self, value: Value) {
        let data = &self.names().function[value];
        if data.ty != Type::Void {
            put!(self, value, " = ");
        }
        put!(self, if let Op::Call(call) = &data.op { call_opcode(data, call) } else { opcode(&data.op) });
        let operands = &data.operands[..];
        match data.op {
            Op::Call(ref call) => self.call(data, call),
            Op::Relocate { base, derived } => self.relocate(data, base, derived),
            Op::StatepointResult => self.statepoint_result(data),
            Op::Phi => self.phi(data),
            Op::Binary(_) => self.same_typed(operands),
            Op::IntCompare(predicate) => self.comparison(predicate.word(), operands),
            Op::FloatCompare(predicate) => self.comparison(predicate.word(), operands),
            Op::Gep { element } => {
                put!(self, " ", element, ", ");
                self.typed_list(operands);
            }
            Op::Alloca { element } => self.alloca(value, element, data),
            Op::Load(access) | Op::Store(access) => {
                put!(self, if access.ordering.is_some() { " atomic" } else { "" });
                self.access(value, access, None);
            }
            Op::Fence(ordering) => self.ordering(value, ordering),
            Op::AtomicUpdate { access, .. } => self.access(value, access, None),
            Op::CompareExchange { access, on_failure, weak } => {
                put!(self, if weak { " weak" } else { "" });
                self.access(value, access, Some(on_failure));
            }
            Op::LandingPad { cleanup } => self.landing_pad(data, cleanup),
            Op::Jump | Op::Branch => {
                operands.iter().for_each(|&condition| put!(self, " ", Typed(condition), ","));
                put!(self, " ");
                self.label_list(&data.blocks);
            }
            Op::Switch => self.switch(data),
            Op::IndirectBranch => {
                put!(self, " ", Typed(operands[0]), ", [");
                self.label_list(&data.blocks);
                put!(self, "]");
            }
            Op::Return if operands.is_empty() => put!(self, " void"),
            Op::Unreachable => {}
            Op::VariableArgument => put!(self, " ", Typed(operands[0]), ", ", data.ty),
            Op::FloatNegate | Op::Cast(_) | Op::Select | Op::Freeze | Op::Return | Op::Resume => self.operands(data),
            Op::ExtractValue { .. } | Op::InsertValue { .. } => self.operands(data),
            Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. } => self.operands(data),
            Op::Parameter(_) | Op::Constant(_) => unreachable!("they are in no block"),
        }
    }

    fn operands(&mut self, data: &ValueData) {
        put!(self, " ");
        self.typed_list(&data.operands);
        self.after_operands(&data.op, data.ty);
    }

    pub fn typed_list(&mut self, values: &[Value]) {
        self.list(values, |writer, &value| put!(writer, Typed(value)));
    }

    fn label_list(&mut self, blocks: &[Block]) {
        self.list(blocks, |writer, &block| put!(writer, "label ", block));
    }

    fn same_typed(&mut self, operands: &[Value]) {
        put!(self, " ", Typed(operands[0]), ", ", operands[1]);
    }

    fn comparison(&mut self, predicate: &str, operands: &[Value]) {
        put!(self, " ", predicate);
        self.same_typed(operands);
    }

    /// LLVM wants an entry for each edge, where we keep one for each predecessor.
    fn phi(&mut self, data: &ValueData) {
        let names = self.names();
        let edges = |from| data.block.expand().map_or(1, |to| names.edge_count(from, to));
        put!(self, " ", data.ty, " ");
        let entries = data.incoming().flat_map(|entry| std::iter::repeat_n(entry, edges(entry.0)));
        self.list(entries, |writer, (from, input)| put!(writer, "[ ", input, ", ", from, " ]"));
    }

    fn alloca(&mut self, value: Value, element: Type, data: &ValueData) {
        let function = self.names().function;
        let carried = function.carried_allocas.get(&value).copied().unwrap_or_default();
        carried.marker.into_iter().for_each(|marker| put!(self, " ", marker));
        put!(self, " ", element);
        if function.as_int(data.operands[0]) != Some(1) {
            put!(self, ", ", Typed(data.operands[0]));
        }
        self.alignment(carried.align_log2);
        if let Type::Scalar(Scalar::Pointer { space: space @ 1.. }) = data.ty {
            put!(self, ", addrspace(", space, ")");
        }
    }

    fn ordering(&mut self, value: Value, ordering: Ordering) {
        if let Some(scope) = self.note(value).and_then(|note| note.sync_scope.as_deref()) {
            put!(self, " syncscope(\"", scope, "\")");
        }
        put!(self, " ", ordering.word());
    }

    fn access(&mut self, value: Value, access: Access, on_failure: Option<Ordering>) {
        let data = &self.names().function[value];
        put!(self, if access.volatile { " volatile " } else { " " });
        match data.op {
            Op::Load(_) => put!(self, data.ty, ", "),
            Op::AtomicUpdate { operation, .. } => put!(self, operation, " "),
            _ => {}
        }
        self.typed_list(&data.operands);
        access.ordering.into_iter().for_each(|ordering| self.ordering(value, ordering));
        on_failure.into_iter().for_each(|ordering| put!(self, " ", ordering.word()));
        let accessed = match data.op {
            Op::Load(_) => Some(data.ty),
            Op::Store(_) => Some(self.names().function[data.operands[0]].ty),
            _ => None,
        };
        // LLVM has no default alignment for an atomic load or store.
        let natural = access.ordering.and(accessed).map(|ty| self.context.types.align(ty).ilog2() as u8);
        self.alignment(access.align_log2.or(natural));
    }

    fn alignment(&mut self, align_log2: Option<u8>) {
        if let Some(log2) = align_log2 {
            put!(self, ", align ", 1u64 << log2);
        }
    }

    fn landing_pad(&mut self, data: &ValueData, cleanup: bool) {
        put!(self, " ", data.ty, if cleanup { " cleanup" } else { "" });
        for &clause in &data.operands {
            let is_filter = matches!(self.names().function[clause].ty, Type::Aggregate(_));
            put!(self, if is_filter { " filter " } else { " catch " }, Typed(clause));
        }
    }

    fn switch(&mut self, data: &ValueData) {
        put!(self, " ", Typed(data.operands[0]), ", label ", data.blocks[0], " [");
        for (&case, &target) in data.operands.iter().zip(&data.blocks).skip(1) {
            put!(self, "\n    ", Typed(case), ", label ", target);
        }
        put!(self, "\n  ]");
    }
}
