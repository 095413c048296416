//! Refuses well-formed IR that the JIT cannot run, so that nothing after this has to.

mod c_calls;
mod nearest;

use std::fmt::Display;

use sidle_abi::artifact::MAX_ADDED_ALIGNMENT;
use sidle_abi::{MAX_EXTRA_WORDS, builtins};
use sidle_ir::analysis::Cfg;
use sidle_ir::{
    Attributes, BundleTag, Call, Callee, Constant, Context, FloatKind, Function, Global, Intrinsic, IntrinsicKind,
    Module, Op, Scalar, Symbol, TextPosition, Type, Value,
};

use crate::constants::for_each_scalar;
use crate::dynamic_allocas::kept_roots;
use crate::layout::{Layout, Storage};
use crate::options::Host;
use crate::select::{Hint, shape};

/// The most bytes in all of a module's globals, and in all of a function's allocas.
pub const MAX_STATIC_BYTES: u64 = 1 << 30;

/// The most whole limbs that a type can have.
const MAX_INTEGER_BITS: u32 = u16::MAX as u32 / 64 * 64;

const KEPT_ALLOCA: &str = "an `alloca` of references in a loop cannot run if its address is stored or kept for the next \
                           iteration, here or by a callee; move it to the entry block, or allocate an object";

const WIDE_PRODUCT: &str =
    "a product or quotient cannot run on more than the limit of 4,096 bits; compute it in a loop over words";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    pub position: TextPosition,
    pub message: String,
}

type Verdict = Result<(), String>;

fn refuse_if(condition: bool, message: impl Display) -> Verdict {
    if condition { Err(message.to_string()) } else { Ok(()) }
}

/// Everything in the module that cannot run. Dead blocks may hold anything.
pub fn check(module: &Module, host: &Host) -> Vec<Unsupported> {
    let layout = Layout::of_symbols(module, host);
    let captures = layout.find_captures(module, |data| module.context.is_root(data));
    let checker = Checker { context: &module.context, layout, host, advice: Default::default() };
    let mut found: Vec<_> =
        sidle_ir::unrunnable(module).into_iter().map(|(position, message)| Unsupported { position, message }).collect();
    let mut report =
        |position, verdict: Verdict| found.extend(verdict.err().map(|message| Unsupported { position, message }));
    for data in module.context.symbols.values().filter(|_| !host.earlier.is_empty()) {
        let is_too_large = data.carried.stated_alignment() > MAX_ADDED_ALIGNMENT as u64;
        report(data.position, refuse_if(is_too_large, "added code cannot ask for an alignment above 2 MiB"));
    }
    for (symbol, global) in module.context.globals() {
        report(module.context.symbols[symbol].position, checker.global(symbol, global));
    }
    for function in &module.functions {
        report(module.context.symbols[function.symbol].position, checker.signature(function));
        let mut function = function.clone();
        shape::drop_needless_edges(&module.context, &mut function);
        let mut alloca_bytes = 0;
        let cfg = Cfg::new(&function);
        let kept = kept_roots(&module.context, &captures, &function, &cfg);
        for value in cfg.instructions(&function) {
            report(function[value].position, refuse_if(kept.contains(value), KEPT_ALLOCA));
            report(function[value].position, checker.instruction(&function, value, &mut alloca_bytes));
        }
    }
    found
}

struct Checker<'a> {
    context: &'a Context,
    layout: Layout,
    host: &'a Host,
    advice: nearest::Advice,
}

impl Checker<'_> {
    fn global(&self, symbol: Symbol, global: &Global) -> Verdict {
        let (layout, types) = (&self.layout, &self.context.types);
        let end = (layout.offsets[symbol] as u64).saturating_add(types.size(global.ty));
        refuse_if(end > MAX_STATIC_BYTES, "the globals take more than the limit of 1 GiB")?;
        refuse_if(
            global.space != 0 && layout.storage(symbol) == Storage::ThreadLocal,
            "a static object cannot be `thread_local`; keep a reference to an object in a `thread_local` global",
        )?;
        if let Some(home) = self.context.static_layout(symbol).map(|address| address.symbol) {
            let advice = "a static object's layout must lie in a global of the program's own; define it there";
            refuse_if(global.initializer.is_some() && layout.is_from_c(home), advice)?;
            self.address(home, true)?;
        }
        global.initializer.iter().try_for_each(|value| self.constant(global.ty, value, true))
    }

    fn signature(&self, function: &Function) -> Verdict {
        let signature = self.context.signature(function.symbol).expect("a function has a signature");
        passed_plainly(&signature.attributes)?;
        self.passed(&signature.parameters)?;
        self.value_type(signature.result)
    }

    fn passed(&self, types: &[Type]) -> Verdict {
        types.iter().try_for_each(|&ty| self.value_type(ty))?;
        let words: u64 = types.iter().map(|&ty| self.context.types.leaf_count(ty)).sum();
        let too_many = words > MAX_EXTRA_WORDS as u64;
        refuse_if(too_many, format_args!("the arguments hold more than the limit of {MAX_EXTRA_WORDS} scalars"))
    }

    fn value_type(&self, ty: Type) -> Verdict {
        let too_wide = self.context.types.leaf_count(ty) > MAX_EXTRA_WORDS as u64;
        refuse_if(too_wide, format_args!("this value holds more than the limit of {MAX_EXTRA_WORDS} scalars"))?;
        let bits = ty.lane().map_or(0, Scalar::bits);
        refuse_if(bits > MAX_INTEGER_BITS, format_args!("an integer that runs has at most {MAX_INTEGER_BITS} bits"))?;
        refuse_if(
            matches!(ty, Type::Vector { scalable: true, .. }),
            "a scalable vector cannot run; use one of a fixed length",
        )?;
        self.context.types.leaves(ty).iter().try_for_each(|leaf| scalar_type(leaf.scalar))
    }

    fn constant(&self, ty: Type, constant: &Constant, is_initializer: bool) -> Verdict {
        let mut verdict = Ok(());
        let is_placed = |symbol| self.layout.is_in_image(self.context, symbol);
        let distance = |from, to| (is_initializer && is_placed(from) && is_placed(to)).then_some(0);
        let known = matches!(constant, Constant::Bytes(_))
            || for_each_scalar(&self.context.types, ty, constant, true, &distance, |scalar, _, value| {
                let address = value.symbol.map_or(Ok(()), |symbol| self.address(symbol, is_initializer));
                // Any float may lie in memory that nothing reads as one.
                let typed = if matches!(scalar, Scalar::Float(_)) { Ok(()) } else { scalar_type(scalar) };
                verdict = std::mem::replace(&mut verdict, Ok(())).and(typed).and(address);
            })
            .is_some();
        verdict?;
        refuse_if(
            !known,
            "a global can start only with numbers, addresses and distances within the module; store this value when the program starts",
        )
    }

    fn address(&self, symbol: Symbol, is_initializer: bool) -> Verdict {
        let name = &self.context.symbols[symbol].name;
        if let Some(global) = self.context.global(symbol).filter(|_| self.layout.is_from_c(symbol)) {
            self.c_global(symbol, global)?;
        }
        refuse_if(
            is_initializer && self.layout.storage(symbol) == Storage::ThreadLocal,
            format_args!("@{name} is `thread_local`, so its address is no constant that a global can start with"),
        )
    }

    fn instruction(&self, function: &Function, value: Value, alloca_bytes: &mut u64) -> Verdict {
        let data = &function[value];
        let hint = Hint::named(self.context.callee_name(data));
        if matches!(hint, Some(Hint::Ignored)) && data.result_type() == Type::Void {
            return Ok(());
        }
        self.value_type(data.ty)?;
        let assembly = function.assembly(value);
        let is_active = assembly.is_some_and(|(template, _)| !template.is_empty() || data.ty != Type::Void);
        refuse_if(
            is_active,
            "inline assembly can run only if it is empty, and each of its results is tied to an input; \
             move it to a function of a library for `--link`",
        )?;
        for &operand in if assembly.is_some() { data.arguments() } else { &data.operands } {
            if let Some(constant) = function.as_constant(operand) {
                self.value_type(function[operand].ty)?;
                self.constant(function[operand].ty, constant, false)?;
            }
        }
        self.wide_integers(function, value)?;
        match &data.op {
            Op::Call(call) => self.call(function, value, call),
            Op::Alloca { element } => {
                // `declare-roots` refuses one of variable size that holds references.
                let count = function.as_unsigned(data.operands[0]).unwrap_or(0);
                let bytes = self.context.types.size(*element).saturating_mul(count);
                let alignment = function.stated_alignment(value).max(self.context.types.align(*element));
                *alloca_bytes = alloca_bytes.saturating_add(bytes).saturating_add(alignment);
                refuse_if(*alloca_bytes > MAX_STATIC_BYTES, "the allocas take more than the limit of 1 GiB")
            }
            Op::Relocate { .. } if function[data.operands[0]].is_landing_pad() => Ok(()),
            Op::Resume => Err("`resume` can run only after the pass `expand-exceptions`".into()),
            Op::Relocate { .. } | Op::StatepointResult if !function[data.operands[0]].is_statepoint() => {
                Err("a token of no statepoint cannot run".into())
            }
            Op::Load(access) if access.ordering.is_some() => atomic_type(data.ty),
            Op::Store(access) if access.ordering.is_some() => atomic_type(function[data.operands[0]].ty),
            Op::CompareExchange { access, .. } if function[data.operands[1]].ty == Type::int(128) => {
                refuse_if(access.align_log2.is_some_and(|stated| stated < 4), "an atomic `i128` must have `align 16`")
            }
            Op::AtomicUpdate { .. } | Op::CompareExchange { .. } => atomic_type(function[data.operands[1]].ty),
            Op::VariableArgument => Err("`va_arg` can run only on a scalar or a vector of up to 16 bytes".into()),
            _ => Ok(()),
        }
    }

    /// An integer of more than 64 bits can only be moved. The pass `split-integers` replaces all else that it can.
    fn wide_integers(&self, function: &Function, value: Value) -> Verdict {
        let (data, types) = (&function[value], &self.context.types);
        let mut involved = data.operands.iter().map(|&operand| function[operand].ty).chain([data.ty]);
        let is_moved = match data.op {
            Op::Load(_) | Op::Store(_) => {
                let is_packed =
                    |ty| matches!(ty, Type::Aggregate(_)) && types.stored_parts(ty).iter().any(|it| it.1.is_wide());
                return refuse_if(
                    involved.any(is_packed),
                    "a vector of such integers cannot run in a member; access it alone",
                );
            }
            Op::Cast(op) => types.keeps_limbs(op, function[data.operands[0]].ty, data.ty),
            Op::Call(_) => data.intrinsic().is_none(),
            Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::Return | Op::StatepointResult => true,
            Op::AtomicUpdate { .. } | Op::CompareExchange { .. } => return Ok(()),
            _ => false,
        };
        refuse_if(!is_moved && involved.any(Type::is_wide), WIDE_PRODUCT)
    }

    fn call(&self, function: &Function, value: Value, call: &Call) -> Verdict {
        let types: Vec<Type> = function[value].arguments().iter().map(|&argument| function[argument].ty).collect();
        let result = function[value].result_type();
        self.passed(&types)?;
        self.value_type(result)?;
        if let Some(symbol) = self.c_callee(function, value) {
            return self.c_call(function, value, symbol);
        }
        // A function of earlier code makes its own copies too.
        if function[value].direct_callee().is_none_or(|symbol| self.layout.earlier[symbol].is_none()) {
            passed_plainly(&call.attributes)?;
        }
        let is_barrier = function[value].intrinsic_kind() == Some(IntrinsicKind::ThreadState);
        refuse_if(
            is_barrier || call.bundle_range(&BundleTag::Barrier).is_some(),
            "this is part of a write barrier, which running adds by itself: use the IR from before `barriers`",
        )?;
        match call.callee {
            Callee::Intrinsic(Intrinsic::PointerBase | Intrinsic::PointerOffset) => {
                let rewritten = self.context.signature(function.symbol).is_some_and(|own| own.uses_statepoints());
                refuse_if(
                    !rewritten || function.has_statepoints(),
                    "only the statepoint rewrite can take a pointer apart, and this function does not go through it",
                )
            }
            Callee::Direct(symbol) => {
                let name = &self.context.symbols[symbol].name;
                let built_in = builtins::find(name).map(|(_, builtin)| sidle_ir::Signature::from(builtin));
                let (parameters, returned) = match (self.context.signature(symbol), &built_in) {
                    _ if Hint::named(name).is_some_and(|hint| hint.suits(&types, result)) => return Ok(()),
                    (Some(signature), _) if self.layout.is_defined(symbol) || self.host.supplies(name) => {
                        (&signature.parameters[..], signature.result)
                    }
                    (Some(_), Some(built_in)) => (&built_in.parameters[..], built_in.result),
                    _ => {
                        c_calls::keeps_to_its_frame(name)?;
                        return Err(format!(
                            "the intrinsic @{name} cannot run; compile for baseline x86-64, or move its caller to a library for `--link`"
                        ));
                    }
                };
                let fits = parameters == types && returned == result;
                refuse_if(!fits, format_args!("@{name} is called with the wrong types"))
            }
            Callee::Indirect => self.stack_arguments(function, value),
            Callee::Intrinsic(_) => Ok(()),
        }
    }
}

/// These attributes ask for a copy of the memory behind a pointer. Only a function of the module makes one, for a `byval`
/// `ptr`.
fn passed_plainly(attributes: &Attributes) -> Verdict {
    let mut names = attributes.of_parameters().iter().map(|(_, attribute)| attribute.name);
    let copying = names.find(|name| matches!(*name, "byval" | "inalloca" | "preallocated"));
    copying.map_or(Ok(()), |name| Err(format!("a `{name}` parameter cannot run; pass the aggregate as a value")))
}

fn atomic_type(ty: Type) -> Verdict {
    let is_one_access = matches!(ty, Type::Scalar(scalar) if matches!(scalar.bits(), 8 | 16 | 32 | 64));
    refuse_if(!is_one_access, "an atomic operation can run only on one scalar of 8, 16, 32 or 64 bits, or on an `i128`")
}

fn scalar_type(scalar: Scalar) -> Verdict {
    match scalar {
        Scalar::Int { .. } | Scalar::Float(FloatKind::Float | FloatKind::Double) | Scalar::Pointer { space: 0 | 1 } => {
            Ok(())
        }
        Scalar::Float(FloatKind::X86Fp80) => {
            Err("`x86_fp80`, which is C's `long double`, cannot run; use `double`".into())
        }
        Scalar::Float(FloatKind::Half | FloatKind::BFloat) => Err("a float of 16 bits cannot run; use `float`".into()),
        Scalar::Float(FloatKind::Fp128 | FloatKind::PpcFp128) => {
            Err("a float of 128 bits cannot run; use `double`".into())
        }
        Scalar::Pointer { space } => Err(format!("a pointer in `addrspace({space})` cannot run")),
    }
}
