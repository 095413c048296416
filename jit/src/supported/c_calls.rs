//! What cannot run among the uses of C's functions and globals.

use sidle_ir::system_v::{Prototype, attributes_of};
use sidle_ir::{Function, Global, Linkage, Symbol, Type, Value};

use super::{Checker, Verdict, refuse_if};
use crate::layout::Storage;

/// As for allocas.
const MAX_STACK_BYTES: u32 = 1 << 30;

/// Each moves an argument to a register of its own.
const OTHER_REGISTERS: [&str; 6] = ["nest", "swiftself", "swiftasync", "swifterror", "inalloca", "preallocated"];

/// The functions that jump out of frames or back into them, and what to do instead.
const LEAVING_FRAMES: [(&str, &str); 5] = [
    (
        "setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk \
         llvm.eh.sjlj.setjmp llvm.eh.sjlj.longjmp",
        "use `invoke` in place of `setjmp`, and `@sidle_throw` in place of `longjmp`",
    ),
    (
        "__cxa_throw __cxa_allocate_exception _Unwind_RaiseException _Unwind_ForcedUnwind",
        "throw with `@sidle_throw`, or compile with `-fno-exceptions`",
    ),
    ("getcontext setcontext makecontext swapcontext", "use threads, or tail calls of continuations"),
    ("pthread_cancel", "have the thread return from its function"),
    ("vfork", "use `posix_spawn`"),
];

pub(super) fn keeps_to_its_frame(name: &str) -> Verdict {
    let listed = LEAVING_FRAMES.iter().find(|(names, _)| names.split(' ').any(|it| it == name));
    listed.map_or(Ok(()), |(_, instead)| {
        Err(format!("@{name} cannot run, since C cannot leave or resume Sidle's frames; {instead}"))
    })
}

impl Checker<'_> {
    /// The function that a call names, with its declared type or another, if it is left to C.
    pub(super) fn c_callee(&self, function: &Function, call: Value) -> Option<Symbol> {
        let symbol = function.named_callee(call)?;
        (self.layout.is_from_c(symbol) && !self.context.symbols[symbol].name.starts_with("llvm.")).then_some(symbol)
    }

    pub(super) fn c_call(&self, function: &Function, call: Value, callee: Symbol) -> Verdict {
        let symbol = &self.context.symbols[callee];
        let name = &symbol.name;
        keeps_to_its_frame(name)?;
        // A call of a missing weak function traps, as one through its null address would.
        let is_missing = self.host.c_library(name).is_none() && symbol.linkage != Linkage::Other("extern_weak");
        if is_missing {
            let advice = self.advice_on(callee);
            return Err(format!("@{name} is called, but neither this module, the runtime nor C defines it; {advice}"));
        }
        for attributes in attributes_of(self.context, function[call].call().expect("it is a call")) {
            let convention = attributes.convention().filter(|&it| it != "x86_64_sysvcc");
            let mut of_parameters = attributes.of_parameters().iter().map(|(_, attribute)| attribute.name);
            if let Some(word) = convention.or_else(|| of_parameters.find(|it| OTHER_REGISTERS.contains(it))) {
                return Err(format!("@{name} is C's, so it cannot be called with `{word}`"));
            }
        }
        let types = function[call].arguments().iter().map(|&it| function[it].ty).chain([function[call].result_type()]);
        let has_odd_lanes =
            |ty| matches!(ty, Type::Vector { element, .. } if !matches!(element.bits(), 8 | 16 | 32 | 64));
        refuse_if(
            { types }.any(has_odd_lanes),
            "a vector can go to or from C only with lanes of 8, 16, 32 or 64 bits",
        )?;
        refuse_if(
            Prototype::of_call(self.context, function, call).result.is_none(),
            "C returns at most two integers and two floats or vectors; pass an `sret` pointer for a larger result",
        )?;
        self.stack_arguments(function, call)
    }

    pub(super) fn stack_arguments(&self, function: &Function, call: Value) -> Verdict {
        let passed = Prototype::of_call(self.context, function, call).arguments;
        let is_too_large = passed.stack_bytes.max(passed.stack_alignment) > MAX_STACK_BYTES;
        refuse_if(is_too_large, "the `byval` arguments take more than the limit of 1 GiB")
    }

    pub(super) fn c_global(&self, symbol: Symbol, global: &Global) -> Verdict {
        let name = &self.context.symbols[symbol].name;
        if self.host.c_library(name).is_none() {
            return Err(format!("@{name} is used but never defined; {}", self.advice_on(symbol)));
        }
        refuse_if(
            self.layout.storage(symbol) == Storage::ThreadLocal,
            format_args!(
                "@{name} is a `thread_local` of C's, so it must be one in its library too, and be named only by instructions"
            ),
        )?;
        refuse_if(
            global.space != 0 || self.context.types.holds_references(global.ty),
            format_args!("@{name} is C's, so it can neither be an object nor hold a reference; keep a handle in it"),
        )
    }
}
