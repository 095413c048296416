//! The functions that the prelude declares `builtin`, which expand where they are called.

use sidle_ir::{BinaryOp, CastOp, Intrinsic, Type, Value};
use smallvec::smallvec;

use super::emitter::{Emitter, STRING_BYTES, Values};
use crate::report::error;
use crate::types::{Head, Ty};

/// Not zero, so that leading zeroes and first variants change a hash.
const HASH_SEED: i64 = 0x243f_6a88_85a3_08d3;

impl Emitter<'_, '_, '_> {
    pub fn builtin(&mut self, name: &str, types: &[Ty], arguments: &[Value], result: Ty) -> Values {
        if result == Ty::UNIT {
            self.builtin_effect(name, types, arguments);
            return Values::new();
        }
        smallvec![match (name, arguments) {
            ("hash", _) => {
                let seed = self.int(HASH_SEED);
                self.mix(seed, types[0], arguments)
            }
            ("abs", &[number]) => {
                let least_is_poison = self.bool(false);
                self.ir.intrinsic(Intrinsic::Abs, Type::I64, &[number, least_is_poison])
            }
            ("ushr", &[number, count]) => self.shift(BinaryOp::LShr, number, count),
            ("slice_length", &[_, length]) => length,
            ("unset_array", &[length]) => self.allocate_array(types[0], length),
            ("no_elements", []) => self.string(""),
            ("word", &[string, index]) => {
                let address = self.ir.element_address(Type::I64, string, index);
                self.ir.load(Type::I64, address, STRING_BYTES)
            }
            _ => {
                let named = Intrinsic::NAMES.into_iter().find(|&(_, other)| other == name);
                let (intrinsic, _) = named.expect("every other builtin is an intrinsic of the IR");
                self.ir.intrinsic(intrinsic, self.unit.result_type(result), arguments)
            }
        }]
    }

    /// A `Weak`'s target must have an identity, since other values may be copied, shared or static.
    fn require_object(&mut self, ty: Ty) {
        if !matches!(self.unit.head(ty), Head::Struct(_) | Head::Array) {
            let message = format!("`Weak::new` takes a struct or an array, not `{}`", self.unit.program.show(ty, &[]));
            self.unit.program.errors.add(error(self.unit.site, message).with_help("wrap the value in a struct"));
        }
    }

    fn builtin_effect(&mut self, name: &str, types: &[Ty], arguments: &[Value]) {
        match (name, arguments) {
            ("keep_alive", _) => {
                for &scalar in arguments {
                    if self.ir.function[scalar].ty == Type::REF {
                        self.ir.intrinsic(Intrinsic::KeepAlive, Type::Void, &[scalar]);
                    }
                }
            }
            ("require_object", _) => self.require_object(types[0]),
            ("unset", &[array, index]) => {
                if self.unit.layout(types[0]).cell() == Some(Type::REF) {
                    let (slot, null) = (self.element_slot(types[0], array, index), self.zero(Type::REF));
                    self.store_cell(slot, &[null]);
                }
            }
            ("move_elements", &[array, to, from, count]) => self.move_elements(types[0], array, [to, from], count),
            ("set_byte", &[string, index, number]) => {
                let byte = self.ir.cast(CastOp::Trunc, number, Type::I8);
                let address = self.ir.element_address(Type::I8, string, index);
                self.ir.store(byte, address, STRING_BYTES);
            }
            ("copy_bytes", &[target, at, source, from, count]) => self.copy_bytes([target, at], [source, from], count),
            _ => unreachable!("the prelude names no builtin `{name}`"),
        }
    }
}
