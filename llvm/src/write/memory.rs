//! Addresses, loads, stores and allocas.

use std::sync::Arc;

use sidle_abi::artifact::Helper;
use sidle_abi::stack_map::{Root, RootTable};
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::vocabulary::Keyword;
use sidle_ir::{Access, Op, Scalar, Type, Value};

use super::function::Lowering;
use super::text::{Operand, Spelt, context, def, put};
use super::values::parts_of;

/// That of a frame.
const FRAME_ALIGNMENT: u64 = 16;
/// An alloca with more references gets a table, which its maps share.
const MAX_LISTED_ROOTS: usize = 64;

impl Lowering<'_, '_> {
    pub fn element_address(&mut self) -> Operand {
        let (ty, [mut pointer]) = (self.function[self.current].ty, self.operands());
        let offset = self.context.types.offset_of(self.function, self.current).expect("a well-formed getelementptr");
        if pointer.ty != ty {
            let zeroes = Spelt(ty.with_lane(Scalar::Int { bits: 64 }));
            pointer = def!(self.w, ty, "getelementptr i8, {pointer}, {zeroes} zeroinitializer");
        }
        for (index, scale) in offset.scaled {
            let index = self.operand(index);
            pointer = def!(self.w, ty, "getelementptr [{} x i8], {pointer}, {index}", scale as u64);
        }
        self.w.offset(&pointer, offset.constant)
    }

    /// The words before an access's operands, and those after them.
    fn manner(&self, access: Access, ty: Type) -> (String, String) {
        let volatile = if access.volatile { "volatile " } else { "" };
        match access.ordering {
            Some(ordering) => (
                format!("atomic {volatile}"),
                format!(" {}, align {}", ordering.word(), self.context.types.store_size(ty)),
            ),
            None => (volatile.into(), ", align 1".into()),
        }
    }

    pub fn load(&mut self, access: Access) -> Vec<Operand> {
        let ([pointer], parts) = (self.operands(), parts_of(&self.context.types, self.function[self.current].ty));
        let load = |(offset, ty): (u64, Type)| {
            let ((before, after), address) = (self.manner(access, ty), self.w.offset(&pointer, offset as i64));
            def!(self.w, ty, "load {before}{}, {address}{after}", Spelt(ty))
        };
        parts.into_iter().map(load).collect()
    }

    pub fn store(&mut self, access: Access) {
        let &[value, pointer] = &self.function[self.current].operands[..] else { unreachable!("a store has two") };
        let (pointer, offsets) = (self.operand(pointer), parts_of(&self.context.types, self.function[value].ty));
        for ((offset, ty), part) in offsets.into_iter().zip(self.parts(value)) {
            let ((before, after), address) = (self.manner(access, ty), self.w.offset(&pointer, offset as i64));
            put!(self.w, "store {before}{part}, {address}{after}");
        }
    }

    /// On x86-64 every ordering takes the same locked instruction.
    pub fn atomic_update(&mut self, operation: &str) -> Vec<Operand> {
        let [pointer, value] = self.operands();
        vec![def!(self.w, value.ty, "atomicrmw volatile {operation} {pointer}, {value} seq_cst")]
    }

    pub fn compare_exchange(&mut self) -> Vec<Operand> {
        let [pointer, expected, new] = self.operands();
        self.w.results(&[new.ty, Type::I1], &format!("cmpxchg volatile {pointer}, {expected}, {new} seq_cst seq_cst"))
    }

    /// Gives each alloca of fixed size its place. Those with references are parts of one, which every statepoint names.
    pub fn place_allocas(&mut self) {
        let (types, roots, mut root_bytes) = (&self.context.types, self.w.fresh(Type::PTR), 0);
        for value in self
            .cfg
            .instructions(self.function)
            .filter(|&value| !self.dynamic_allocas.contains(value))
            .collect::<Vec<_>>()
        {
            let Op::Alloca { element } = self.function[value].op else { continue };
            let count =
                self.function.as_unsigned(self.function[value].operands[0]).expect("any other alloca is dynamic");
            let (stride, alignment) = (types.size(element), self.alignment_of(value, element));
            let padding = alignment.saturating_sub(FRAME_ALIGNMENT);
            let bytes = padding + (stride * count).max(1).next_multiple_of(WORD as u64);
            let within = Vec::from_iter(types.reference_offsets(element));
            let mut address = if within.is_empty() || count == 0 {
                def!(self.w, Type::PTR, "alloca [{bytes} x i8], align {}", alignment.min(FRAME_ALIGNMENT))
            } else {
                let start = u64::next_multiple_of(root_bytes, alignment.clamp(WORD as u64, FRAME_ALIGNMENT));
                root_bytes = start + bytes;
                let offsets = (0..count).flat_map(|index| within.iter().map(move |at| (index * stride + at) as u32));
                let table = RootTable {
                    start: start as u32,
                    alignment: alignment as u32,
                    offsets: Arc::new(offsets.collect()),
                };
                self.add_roots(&roots, table, bytes)
            };
            if padding > 0 {
                let (beyond, mask) = (self.w.offset(&address, padding as i64), Operand::word(-(alignment as i64)));
                address = self
                    .w
                    .intrinsic("llvm.ptrmask", &[Type::PTR, Type::I64], &[Type::PTR], &[beyond, mask])
                    .swap_remove(0);
            }
            self.parts[value] = Some(vec![self.w.convert(&address, self.function[value].ty)]);
        }
        if root_bytes > 0 {
            self.entry += &format!("  {} = alloca [{root_bytes} x i8], align {FRAME_ALIGNMENT}\n", roots.text);
            (self.roots, self.map.has_alloca_roots) = (Some(roots), true);
        }
        self.stack_on_entry =
            (!self.dynamic_allocas.is_empty()).then(|| self.w.load_context(Type::I64, context!(dynamic_bytes)));
    }

    fn alignment_of(&self, alloca: Value, element: Type) -> u64 {
        self.function.stated_alignment(alloca).max(self.context.types.align(element))
    }

    /// Zeroes an alloca's references, adds them to the map, and gives where its room starts.
    fn add_roots(&mut self, roots: &Operand, table: RootTable, bytes: u64) -> Operand {
        let address = self.w.offset(roots, table.start.into());
        if table.offsets.len() <= MAX_LISTED_ROOTS && u64::from(table.alignment) <= FRAME_ALIGNMENT {
            table.offsets.iter().for_each(|&offset| self.w.store(&Operand::word(0), &address, offset.into()));
            self.map.bases.extend(table.offsets.iter().map(|offset| Root::Slot(table.start + offset)));
        } else {
            let arguments = [address.clone(), Operand::word(bytes / WORD as u64), Operand::word(0)];
            self.w.assembly("rep stosq", "={rdi},={rcx},0,1,{rax},~{memory}", &[Type::PTR, Type::I64], &arguments);
            self.map.tables.push(table);
        }
        address
    }

    /// `None` for an alloca that has its place already. The others come from the second stack, as in the JIT.
    pub fn dynamic_alloca(&mut self, element: Type) -> Option<Vec<Operand>> {
        self.dynamic_allocas.contains(self.current).then(|| {
            let [count] = self.operands().map(|count| self.w.convert(&count, Type::I64));
            let [stride, alignment] =
                [self.context.types.size(element), self.alignment_of(self.current, element)].map(Operand::word);
            self.call_helper(Helper::AllocateDynamic, vec![count, stride, alignment], &[self.function[self.current].ty])
        })
    }

    /// Before a return or a tail call. After a throw, the unwinder does it.
    pub fn release_dynamic_allocas(&mut self) {
        self.stack_on_entry.iter().for_each(|saved| self.w.store_context(saved, context!(dynamic_bytes)));
    }
}
