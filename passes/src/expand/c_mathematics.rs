//! The functions of C's maths library that are a few instructions.

use sidle_ir::{Intrinsic, Type, Types, Value};

use super::Sequence;

/// Each with how many arguments it takes.
const INTRINSICS: [(&str, Intrinsic, usize); 11] = [
    ("sqrt", Intrinsic::Sqrt, 1),
    ("fabs", Intrinsic::Fabs, 1),
    ("floor", Intrinsic::Floor, 1),
    ("ceil", Intrinsic::Ceil, 1),
    ("sin", Intrinsic::Sin, 1),
    ("cos", Intrinsic::Cos, 1),
    ("exp", Intrinsic::Exp, 1),
    ("log", Intrinsic::Log, 1),
    ("pow", Intrinsic::Pow, 2),
    ("fmin", Intrinsic::MinNum, 2),
    ("fmax", Intrinsic::MaxNum, 2),
];

impl Sequence<'_> {
    /// The call's result, if it is one of these.
    pub fn c_mathematics(&mut self, types: &Types, name: &str) -> Option<Value> {
        let ty = self.type_of(self.current);
        let name = if ty == Type::F32 { name.strip_suffix('f')? } else { Some(name).filter(|_| ty == Type::F64)? };
        let arguments = self.function[self.current].arguments().to_vec();
        match INTRINSICS.iter().find(|row| row.0 == name && row.2 == arguments.len()) {
            _ if arguments.iter().any(|&argument| self.type_of(argument) != ty) => None,
            Some(&(_, intrinsic, _)) => Some(self.intrinsic(intrinsic, ty, &arguments)),
            None if matches!(name, "trunc" | "copysign") => self.arithmetic(types, name),
            None => None,
        }
    }
}
