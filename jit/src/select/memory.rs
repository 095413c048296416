//! Addresses, loads, stores and allocas.

use std::sync::Arc;

use sidle_abi::WORD;
use sidle_abi::stack_map::RootTable;
use sidle_ir::{Constant, Scalar, Type, Value};
use smallvec::smallvec;

use super::{Selector, class_of, lane_of};
use crate::lir::{self, Address, AluOp, Base, Virtual, Virtuals};
use crate::registers::Class;

/// An addressing mode and the registers that it reads.
#[derive(Clone)]
pub(super) struct Place {
    address: Address,
    registers: Virtuals,
}

impl Place {
    pub fn new(base: Base, registers: &[Virtual]) -> Place {
        Place { address: Address { base, scale: None, displacement: 0 }, registers: Virtuals::from_slice(registers) }
    }

    pub fn word_of(array: Virtual, index: Virtual) -> Place {
        let address = Address { base: Base::Register, scale: Some(WORD as u8), displacement: 0 };
        Place { address, registers: smallvec![array, index] }
    }

    pub fn plus(&self, bytes: i32) -> Place {
        let address = Address { displacement: self.address.displacement + bytes, ..self.address };
        Place { address, registers: self.registers.clone() }
    }
}

/// How many `getelementptr`s one addressing mode absorbs.
const MAX_FOLDED_STEPS: usize = 4;
/// Leaves room in 32 bits for a frame offset and a member's.
const MAX_DISPLACEMENT: u64 = 1 << 28;
/// An alloca with more references gets a table, which its maps share.
const MAX_LISTED_ROOTS: usize = 64;
const BYTE: Scalar = Scalar::Int { bits: 8 };

impl Selector<'_> {
    /// Folds the offsets that lead to `pointer` into an addressing mode. This reads their base later than the IR does,
    /// but past no safepoint: there the pointer would be a relocate, which is not looked through.
    pub(super) fn place(&mut self, pointer: Value) -> Place {
        let (start, index, displacement) = self.fold_offsets(pointer);
        let mut place = match (self.function.as_constant(start), self.alloca_offsets.get(&start)) {
            (Some(&Constant::Address { symbol: Some(symbol), offset: 0 }), _) => Place::new(Base::Symbol(symbol), &[]),
            (_, Some(&offset)) => Place::new(Base::Frame, &[]).plus(offset),
            _ => Place::new(Base::Register, &[self.scalar(start)]),
        };
        if let Some((index, scale)) = index {
            place.address.scale = Some(scale);
            place.registers.push(self.scalar(index));
        }
        place.plus(displacement)
    }

    fn fold_offsets(&self, mut pointer: Value) -> (Value, Option<(Value, u8)>, i32) {
        let (mut index, mut displacement) = (None, 0i64);
        for _ in 0..MAX_FOLDED_STEPS {
            let Some(offset) = self.context.types.offset_of(self.function, pointer) else { break };
            let total = displacement.saturating_add(offset.constant);
            match offset.scaled[..] {
                _ if total.unsigned_abs() > MAX_DISPLACEMENT => break,
                [] => {}
                [(scaled, scale @ (1 | 2 | 4 | 8))] if index.is_none() && self.function[scaled].ty == Type::I64 => {
                    index = Some((scaled, scale as u8));
                }
                _ => break,
            }
            displacement = total;
            pointer = self.function[pointer].operands[0];
        }
        (pointer, index, displacement as i32)
    }

    pub(super) fn element_address(&mut self, gep: Value) -> Virtuals {
        let data = &self.function[gep];
        if !data.ty.is_vector() && self.fold_offsets(gep).0 != gep {
            let place = self.place(gep);
            return smallvec![self.address_of(&place)];
        }
        let offset = self.context.types.offset_of(self.function, gep).expect("a well-formed getelementptr");
        let operands: Vec<Value> =
            data.operands[..1].iter().copied().chain(offset.scaled.iter().map(|term| term.0)).collect();
        let mut pointers = self.lanewise(&operands, |this, lanes| {
            let start = this.alu_constant(AluOp::Add, lanes[0], offset.constant);
            lanes[1..].iter().zip(&offset.scaled).fold(start, |sum, (&lane, &(index, scale))| {
                let signed = this.sign_extend(lane, lane_of(this.function[index].ty).bits());
                let bytes = this.alu_constant(AluOp::Multiply, signed, scale);
                this.alu(AluOp::Add, sum, bytes)
            })
        });
        // Constant indices can be all that makes the result a vector.
        pointers.resize(self.context.types.leaf_count(data.ty) as usize, pointers[0]);
        pointers
    }

    fn address_of(&mut self, place: &Place) -> Virtual {
        self.compute(lir::Op::AddressOf(place.address), Class::Int, &place.registers)
    }

    pub(super) fn alloca(&mut self, element: Type, count: Value) -> Virtuals {
        let types = &self.context.types;
        let (start, stride) = (self.body.alloca_bytes, types.size(element) as u32);
        let count = self.function.as_unsigned(count).expect("any other alloca is dynamic") as u32;
        let alignment = self.function.stated_alignment(self.current).max(types.align(element)).max(WORD as u64) as u32;
        // A frame is aligned only to a word.
        let padding = alignment - WORD as u32;
        self.body.alloca_bytes += padding + (stride * count).max(1).next_multiple_of(WORD as u32);
        let within: Vec<u32> = types.reference_offsets(element).map(|offset| offset as u32).collect();
        let elements = 0..if within.is_empty() { 0 } else { count };
        let roots: Vec<u32> = elements.flat_map(|index| within.iter().map(move |at| index * stride + at)).collect();
        if roots.len() > if padding == 0 { MAX_LISTED_ROOTS } else { 0 } {
            self.body.root_tables.push(RootTable { start, alignment, offsets: Arc::new(roots) });
        } else {
            self.body.alloca_roots.extend(roots.iter().map(|offset| start + offset));
        }
        let place = Place::new(Base::Frame, &[]).plus(start as i32);
        if padding > 0 {
            let beyond = self.address_of(&place.plus(padding as i32));
            return smallvec![self.alu_constant(AluOp::And, beyond, -i64::from(alignment))];
        }
        self.alloca_offsets.insert(self.current, start as i32);
        smallvec![self.address_of(&place)]
    }

    pub(super) fn load(&mut self, ty: Type, pointer: Value, volatile: bool) -> Virtuals {
        let place = self.place(pointer);
        // References come first in an object, so this is once for each node.
        if self.is_tree_walk
            && ty == Type::REF
            && matches!(place.address, Address { base: Base::Register, scale: None, displacement: 0 })
        {
            self.effect(lir::Op::Prefetch(place.plus(super::walks::PREFETCH_BYTES).address), &place.registers);
        }
        let mut leaves = Virtuals::new();
        for (offset, part) in self.context.types.stored_parts(ty) {
            let (place, scalar) = (place.plus(offset as i32), lane_of(part));
            let bytes = self.context.types.store_size(part) as i32;
            if has_own_instruction(part) {
                let loaded = self.load_word(&place, bytes as u8, class_of(scalar), volatile);
                leaves.push(if scalar.bits() % 8 == 0 { loaded } else { self.cut(loaded, scalar.bits()) });
            } else {
                let pieces: Virtuals =
                    (0..bytes).map(|at| self.load_word(&place.plus(at), 1, Class::Int, volatile)).collect();
                leaves.extend(self.reinterpret(&pieces, BYTE, scalar, self.context.types.leaf_count(part) as usize));
            }
        }
        leaves
    }

    pub(super) fn store(&mut self, value: Value, pointer: Value) {
        let (place, leaves) = (self.place(pointer), self.leaves(value));
        let mut remaining = &leaves[..];
        for (offset, part) in self.context.types.stored_parts(self.function[value].ty) {
            let (place, bytes) = (place.plus(offset as i32), self.context.types.store_size(part) as usize);
            let stored = remaining.split_off(..self.context.types.leaf_count(part) as usize).expect("the parts add up");
            if has_own_instruction(part) {
                self.store_word(&place, bytes as u8, stored[0]);
            } else {
                for (at, piece) in (0..).zip(self.reinterpret(stored, lane_of(part), BYTE, bytes)) {
                    self.store_word(&place.plus(at), 1, piece);
                }
            }
        }
    }

    pub(super) fn load_word(&mut self, place: &Place, bytes: u8, class: Class, volatile: bool) -> Virtual {
        let result = self.fresh(class);
        self.load_word_into(result, place, bytes, volatile);
        result
    }

    pub(super) fn load_word_into(&mut self, result: Virtual, place: &Place, bytes: u8, volatile: bool) {
        self.push(lir::Op::Load { bytes, address: place.address, volatile }, &[result], &place.registers);
    }

    pub(super) fn move16(&mut self, to: &Place, from: &Place) {
        self.effect(lir::Op::Move16(to.address, from.address), &[&to.registers[..], &from.registers].concat());
    }

    pub(super) fn store_word(&mut self, place: &Place, bytes: u8, value: Virtual) {
        let immediate = self.small(value);
        let uses: Virtuals =
            immediate.is_none().then_some(value).into_iter().chain(place.registers.iter().copied()).collect();
        self.effect(lir::Op::Store { bytes, address: place.address, immediate }, &uses);
    }
}

fn has_own_instruction(part: Type) -> bool {
    matches!(part, Type::Scalar(scalar) if scalar.bits().div_ceil(8).is_power_of_two())
}
