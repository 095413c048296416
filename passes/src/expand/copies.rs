//! The inline and element-atomic forms of the memory intrinsics, as the plain ones.

use sidle_ir::{Attributes, Callee, Context, Intrinsic, Type, Value};

use super::Sequence;

impl Sequence<'_> {
    /// Also takes the runtime call that a statepoint rewrite makes of an element-atomic copy.
    pub fn copy(&mut self, context: &Context, name: &str) {
        let is_one_of = |stems: [&str; 2]| stems.iter().any(|stem| name.starts_with(stem));
        let data = &self.function[self.current];
        let (arguments, call) = (data.arguments().to_vec(), data.call().expect("only calls are expanded"));
        if data.result_type() != Type::Void {
            return;
        }
        let is_safepoint = call.statepoint.is_some() || !context.call_has(call, |attributes| attributes.gc_leaf);
        let is_plain = call.statepoint.is_none();
        let shape: String = arguments.iter().map(|&argument| letter(self.type_of(argument))).collect();
        match (&shape[..], &arguments[..]) {
            ("pbii", &[to, byte, length, _])
                if is_plain && is_one_of(["llvm.memset.inline", "llvm.memset.element"]) =>
            {
                self.become_plain(Intrinsic::Memset, [to, byte, length]);
            }
            ("ppii", &[to, from, length, _]) if is_plain && name.starts_with("llvm.memcpy.inline") => {
                self.become_plain(Intrinsic::Memcpy, [to, from, length]);
            }
            ("ppii", &[to, from, length, _]) if is_one_of(["llvm.memcpy.element", "llvm.memmove.element"]) => {
                match is_safepoint {
                    true => self.copy_and_poll([to, from, length]),
                    false => self.become_plain(Intrinsic::Memmove, [to, from, length]),
                }
            }
            ("pipii", &[to, to_offset, from, from_offset, length])
                if is_one_of(["__llvm_memcpy_element", "__llvm_memmove_element"]) =>
            {
                let [to, from] =
                    [[to, to_offset], [from, from_offset]].map(|[object, offset]| self.offset(object, offset));
                self.copy_and_poll([to, from, length]);
            }
            _ => {}
        }
    }

    /// The call is a safepoint, and stays one, with its bundles.
    fn copy_and_poll(&mut self, range: [Value; 3]) {
        let arguments = self.not_volatile(range);
        self.intrinsic(Intrinsic::Memmove, Type::Void, &arguments);
        self.redirect(Intrinsic::Poll, &[]);
    }

    fn become_plain(&mut self, intrinsic: Intrinsic, range: [Value; 3]) {
        let arguments = self.not_volatile(range);
        self.redirect(intrinsic, &arguments);
    }

    fn not_volatile(&mut self, [to, source, length]: [Value; 3]) -> [Value; 4] {
        [to, source, length, self.function.int(Type::I1, 0)]
    }

    fn redirect(&mut self, intrinsic: Intrinsic, arguments: &[Value]) {
        self.function[self.current].retarget(Callee::Intrinsic(intrinsic), arguments).attributes =
            Attributes::default();
    }
}

/// `p` for a pointer, `b` for a byte and `i` for any other integer.
fn letter(ty: Type) -> char {
    match ty {
        Type::PTR | Type::REF => 'p',
        Type::I8 => 'b',
        _ if ty.int_bits().is_some() && !ty.is_vector() => 'i',
        _ => '?',
    }
}
