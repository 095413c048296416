//! The functions of C's maths library that are intrinsics, which the optimiser may move, merge and remove.

use sidle_ir::{Context, FloatPredicate, Intrinsic, MemoryUse, Type, Value};

use super::Sequence;

/// A module that names none of these cannot tell whether a call has set `errno`.
const READERS_OF_ERRNO: [&str; 4] = ["__errno_location", "perror", "warn", "err"];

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
    pub fn c_mathematics(&mut self, context: &Context, name: &str) -> Option<Value> {
        use Intrinsic::{Cos, Exp, Log, Pow, Sin, Sqrt};
        let ty = self.type_of(self.current);
        let name = if ty == Type::F32 { name.strip_suffix('f')? } else { Some(name).filter(|_| ty == Type::F64)? };
        let call = self.function[self.current].clone();
        let arguments = call.arguments();
        let may_set_errno = !context.call_has(call.call()?, |attributes| attributes.memory < MemoryUse::ReadWrite)
            && READERS_OF_ERRNO.iter().any(|reader| context.lookup(reader).is_some());
        match INTRINSICS.iter().find(|row| row.0 == name && row.2 == arguments.len()).map(|row| row.1) {
            _ if arguments.iter().any(|&argument| self.type_of(argument) != ty) => None,
            Some(Sqrt) if may_set_errno && !call.is_tail_call() => {
                let is_negative = self.compare_with_float(FloatPredicate::Olt, arguments[0], 0.0);
                let fail = |this: &mut Self| [this.push(call.op.clone(), ty, &call.operands)];
                Some(self.either(is_negative, fail, |this| [this.intrinsic(Sqrt, ty, arguments)])[0])
            }
            Some(Sqrt | Sin | Cos | Exp | Log | Pow) if may_set_errno => None,
            Some(intrinsic) => Some(self.intrinsic(intrinsic, ty, arguments)),
            None if matches!(name, "trunc" | "copysign") => self.arithmetic(&context.types, name),
            None => None,
        }
    }
}
