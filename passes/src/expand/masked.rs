//! Loads and stores of only some lanes, as a branch around each lane's access.

use sidle_ir::{Access, Module, Op, Type, Types, Value};

use super::arithmetic::operation_name;
use super::vectors::lanes_of;
use super::{Sequence, expand_each};

/// This comes before the rules for references are checked, so that they see plain accesses.
pub fn unmask_accesses(module: &mut Module) {
    let context = &module.context;
    if !context.symbols.values().any(|symbol| symbol.name.starts_with("llvm.masked.")) {
        return;
    }
    for function in &mut module.functions {
        expand_each(function, |sequence| {
            let call = Some(&sequence.function[sequence.current]).filter(|call| !call.is_terminator())?;
            sequence.masked_access(&context.types, operation_name(context.callee_name(call))?.strip_prefix("masked.")?)
        });
    }
}

impl Sequence<'_> {
    /// Before LLVM 22, most had an alignment after the address.
    fn masked_access(&mut self, types: &Types, name: &str) -> Option<Value> {
        let loads = matches!(name, "load" | "gather" | "expandload");
        let (vector, address, mask) = match (loads, self.function[self.current].arguments()) {
            (true, &[address, .., mask, otherwise]) => (otherwise, address, mask),
            (false, &[stored, address, .., mask]) => (stored, address, mask),
            _ => return None,
        };
        let (ty, is_scattered) = (self.type_of(vector), matches!(name, "gather" | "scatter"));
        let (element, _) = lanes_of(ty).filter(|_| ty.lane().is_some_and(|lane| lane.bits() % 8 == 0))?;
        let pointer = self.type_of(address).lane().filter(|&lane| Type::Scalar(lane).is_pointer())?;
        let expected = if is_scattered { ty.with_lane(pointer) } else { Type::Scalar(pointer) };
        if self.type_of(address) != expected || self.type_of(self.current) != if loads { ty } else { Type::Void } {
            return None;
        }
        let (stride, access) = (types.store_size(element) as i64, Access { align_log2: Some(0), ..Access::default() });
        let (mut results, mut offset) = (Vec::new(), self.function.int(Type::I64, 0));
        for (index, (lane, is_on)) in self.selected_lanes(vector, mask)?.into_iter().enumerate() {
            let make_access = |this: &mut Self| {
                let pointer = if is_scattered { this.lane(address, index) } else { this.offset(address, offset) };
                if loads {
                    return [this.push(Op::Load(access), element, &[pointer])];
                }
                this.push(Op::Store(access), Type::Void, &[lane, pointer]);
                [lane]
            };
            results.extend(self.either(is_on, make_access, |_| [lane]));
            offset = if matches!(name, "expandload" | "compressstore") {
                let next = self.with_constant(sidle_ir::BinaryOp::Add, offset, stride);
                self.select(is_on, next, offset)
            } else {
                self.function.int(Type::I64, stride * (index as i64 + 1))
            };
        }
        if loads { self.vector(ty, &results) } else { Some(self.nothing()) }
    }
}
