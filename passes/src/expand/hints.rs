//! The intrinsics that ask or tell an optimiser something, which may always get the most cautious answer.

use sidle_ir::{Constant, Op, Type, Value, ValueData};

use super::Sequence;

/// These give their first argument. The name of its type may follow.
const IDENTITIES: [&str; 4] = ["expect", "annotation", "ptr.annotation", "ssa.copy"];

impl Sequence<'_> {
    /// The call's result, if it is one of these.
    pub fn of_hints(&mut self, name: &str) -> Option<Value> {
        let (ty, arguments) = (self.type_of(self.current), self.function[self.current].arguments());
        let is_number = ty.int_bits().is_some();
        Some(match (name, arguments) {
            (_, &[value, ..]) if IDENTITIES.iter().any(|stem| name.starts_with(stem)) && self.type_of(value) == ty => {
                value
            }
            (
                "var.annotation" | "codeview.annotation" | "fake.use" | "invariant.end" | "pseudoprobe" | "clear_cache",
                _,
            ) if ty == Type::Void => self.nothing(),
            ("is.constant", &[value]) if ty == Type::I1 => {
                let is_known = matches!(self.function.as_constant(value), Some(Constant::Int(_) | Constant::Float(_)));
                self.function.int(ty, is_known.into())
            }
            ("objectsize", &[_, is_least, ..]) if is_number => self.function.int(ty, !self.function.as_int(is_least)?),
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) if ty == Type::I1 => {
                self.function.int(ty, 1)
            }
            // Something in this frame, which is all that a test of the stack's depth needs.
            ("frameaddress", &[level]) if ty == Type::PTR && self.function.as_int(level) == Some(0) => {
                let one = self.function.int(Type::I32, 1);
                let (entry, alloca) =
                    (self.function.entry(), ValueData::new(Op::Alloca { element: Type::I64 }, ty, &[one]));
                let alloca = self.function.create(entry, alloca.with_origin(&self.function[self.current]));
                self.function[entry].instructions.insert(0, alloca);
                alloca
            }
            // LLVM lets these give zero where the answer is not known.
            ("invariant.start" | "returnaddress" | "frameaddress", _) if ty == Type::PTR => {
                self.function.constant(ty, Constant::NULL)
            }
            ("readcyclecounter" | "readsteadycounter", []) if is_number => self.function.int(ty, 0),
            // No scalable vector runs, so any answer will do.
            ("vscale", []) if is_number => self.function.int(ty, 1),
            _ => return None,
        })
    }
}
