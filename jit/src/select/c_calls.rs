//! Calls that go to C, or may.

use std::mem::offset_of;

use sidle_abi::convention::{C_FLOAT_RESULTS, C_INT_ARGUMENTS, C_INT_RESULTS, C_PRESERVED};
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::system_v::{FIRST_FLOAT, Manner, Passing, Piece, Place, Prototype};
use sidle_ir::{Call, Context, FloatKind, Scalar, Symbol};

use super::{Selector, class_of, memory};
use crate::lir::{Base, Op, Registers, Virtual, Virtuals};
use crate::registers::{C_FOURTH_ARGUMENT, Class, Register, RegisterSet, SCRATCH};
use crate::target::{Adapter, Callee, InlineCall};

const DOUBLE: Scalar = Scalar::Float(FloatKind::Double);

/// Whether the code before and after the call can put each piece in its place. An adapter does the rest.
fn is_simple(passing: &Passing) -> bool {
    passing.pieces.iter().all(|piece| match piece.manner {
        Manner::Whole | Manner::Signed => true,
        Manner::Lane(bytes) => bytes as usize <= WORD,
        Manner::Copied(_) => false,
    })
}

/// The pieces that share each register or word of the stack.
fn words_of(passing: &Passing) -> impl Iterator<Item = &[Piece]> {
    let starts_word = |piece: &Piece| {
        let (Place::Register(offset) | Place::Stack(offset)) = piece.place;
        (offset as usize).is_multiple_of(WORD)
    };
    passing.pieces.chunk_by(move |_, next| !starts_word(next))
}

/// A call that passes a reference is a leaf, since C cannot follow an object that moves.
pub fn is_leaf_in_c(context: &Context, call: &Call, prototype: &Prototype, is_tail_call: bool) -> bool {
    let is_safepoint = match is_tail_call {
        true => !context.call_has(call, |attributes| attributes.gc_leaf),
        false => call.statepoint.is_some(),
    };
    !is_safepoint || prototype.arguments.pieces.iter().any(|piece| piece.scalar == Scalar::REF)
}

impl Selector<'_> {
    /// The C function that the current call names, with its declared type or another.
    pub(super) fn c_callee(&self) -> Option<Symbol> {
        self.function.named_callee(self.current).filter(|&symbol| self.layout.is_from_c(symbol))
    }

    fn adapter_for(&self, call: &Call, is_tail_call: bool) -> Adapter {
        let prototype = Prototype::of_call(self.context, self.function, self.current);
        Adapter { is_leaf: is_leaf_in_c(self.context, call, &prototype, is_tail_call), prototype }
    }

    /// The index of an adapter for the current call.
    pub(super) fn adapter(&mut self, call: &Call, is_tail_call: bool) -> u32 {
        let adapter = self.adapter_for(call, is_tail_call);
        self.body.adapters.push(adapter);
        self.body.adapters.len() as u32 - 1
    }

    /// Makes the call with no adapter, if it is simple enough.
    pub(super) fn call_c_inline(&mut self, call: &Call, symbol: Symbol, words: &[Virtual]) -> Option<Virtuals> {
        let Adapter { prototype: Prototype { arguments, result, .. }, is_leaf } = self.adapter_for(call, false);
        let result = result.filter(|result| is_simple(result) && is_simple(&arguments))?;
        let stack_bytes = arguments.stack_bytes.next_multiple_of(16);
        let (values, registers) = self.pass_to_c(&arguments, stack_bytes, words);
        let register_of = |pieces: &[Piece]| match pieces[0].place {
            Place::Register(offset @ ..FIRST_FLOAT) => C_INT_RESULTS[offset as usize / WORD],
            Place::Register(offset) => C_FLOAT_RESULTS[(offset - FIRST_FLOAT) as usize / 16],
            Place::Stack(_) => unreachable!("no result is on the stack"),
        };
        let results: Registers = words_of(&result).map(register_of).collect();
        let returned: Virtuals = results.iter().map(|register| self.fresh(register.class())).collect();
        let allocatable = RegisterSet::allocatable(Class::Int, self.body.frame_pointers);
        // A landing pad finds every value in its slot.
        let may_keep =
            |register: &Register| allocatable.contains(*register) && !self.function[self.current].is_terminator();
        let preserved = C_PRESERVED.into_iter().filter(may_keep).collect();
        let callee = Callee::C(InlineCall { symbol, is_leaf, floats: arguments.floats, stack_bytes, preserved });
        self.open_reservation = None;
        let safepoint = call.statepoint.is_some();
        self.push(Op::Call { callee, arguments: registers, results, safepoint }, &returned, &values);
        let unpack = |(pieces, word): (&[Piece], Virtual)| match pieces[0] {
            Piece { scalar, manner: Manner::Lane(_), .. } => self.reinterpret(&[word], DOUBLE, scalar, pieces.len()),
            Piece { scalar, .. } if class_of(scalar) == Class::Int => [self.cut(word, scalar.bits())][..].into(),
            _ => [word][..].into(),
        };
        Some(words_of(&result).zip(returned).flat_map(unpack).collect())
    }

    /// Stores what goes on the native stack, and gives the rest with their registers.
    fn pass_to_c(&mut self, arguments: &Passing, stack_bytes: u32, mut words: &[Virtual]) -> (Virtuals, Registers) {
        let (mut values, mut registers, mut top) = (Virtuals::new(), Registers::new(), None);
        for pieces in words_of(arguments) {
            let leaves = words.split_off(..pieces.len()).expect("each piece is a word");
            let Piece { scalar, place, manner } = pieces[0];
            let word = match manner {
                Manner::Signed => self.sign_extend(leaves[0], scalar.bits()),
                Manner::Lane(_) => self.reinterpret(leaves, scalar, DOUBLE, 1)[0],
                Manner::Whole | Manner::Copied(_) => leaves[0],
            };
            let register = match place {
                Place::Register(offset @ ..FIRST_FLOAT) => C_INT_ARGUMENTS[offset as usize / WORD],
                Place::Register(offset) => Register::float((offset - FIRST_FLOAT) as u8 / 16),
                Place::Stack(offset) => {
                    let field =
                        memory::Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, host_stack) as i32);
                    let top = *top.get_or_insert_with(|| self.load_word(&field, WORD as u8, Class::Int, false));
                    let place = memory::Place::new(Base::Register, &[top]).plus(offset as i32 - stack_bytes as i32);
                    self.store_word(&place, WORD as u8, word);
                    continue;
                }
            };
            values.push(word);
            registers.push(if register == SCRATCH { C_FOURTH_ARGUMENT } else { register });
        }
        (values, registers)
    }
}
