//! Which calls are safepoints.

use cranelift_entity::EntitySet;
use sidle_ir::{Callee, Context, Function, Module, Symbol, ValueData};

use super::c_library;

/// The `llvm.*` intrinsics that are safepoints. Each becomes a call into the language's runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CollectingIntrinsic {
    Deoptimize,
    /// Holds `memcpy` or `memmove`.
    AtomicCopy(&'static str),
}

impl CollectingIntrinsic {
    pub fn named(name: &str) -> Option<CollectingIntrinsic> {
        let name = name.strip_prefix("llvm.")?;
        if name.starts_with("experimental.deoptimize") {
            return Some(Self::Deoptimize);
        }
        let (operation, _) = name.split_once(".element.unordered.atomic")?;
        ["memcpy", "memmove"].into_iter().find(|&copy| copy == operation).map(Self::AtomicCopy)
    }
}

/// What a module's function symbols mean for their callers.
pub struct Callees {
    defined: EntitySet<Symbol>,
    /// No call to one of these is a safepoint.
    leaves: EntitySet<Symbol>,
    /// C's functions, which are leaves unless a call says that it means another by the name.
    library: EntitySet<Symbol>,
    /// Some call that is marked as a leaf names one of these.
    called_as_leaves: EntitySet<Symbol>,
}

impl Callees {
    pub fn new(module: &Module) -> Callees {
        let (defined, mut leaves, mut called_as_leaves) = (module.defined(), EntitySet::new(), EntitySet::new());
        for function in &module.functions {
            for call in function.instructions().filter_map(|value| function[value].call()) {
                if let (Callee::Direct(symbol), true) = (call.callee, call.attributes.gc_leaf) {
                    called_as_leaves.insert(symbol);
                }
            }
        }
        let mut library = EntitySet::new();
        for (symbol, data) in &module.context.symbols {
            let Some(signature) = module.context.signature(symbol) else { continue };
            let name = &data.name;
            // A definition is the program's own function, whatever its name.
            let is_declared = !defined.contains(symbol);
            if signature.attributes.gc_leaf || (name.starts_with("llvm.") && CollectingIntrinsic::named(name).is_none())
            {
                leaves.insert(symbol);
            } else if is_declared
                && !signature.attributes.is_no_builtin()
                && c_library::declares(&module.context.types, name, signature)
                && !is_disowned(module, name)
            {
                library.insert(symbol);
            }
        }
        Callees { defined, leaves, library, called_as_leaves }
    }

    /// Whether this is a call during which objects may move, and that is not a statepoint.
    pub fn is_bare_safepoint(&self, instruction: &ValueData) -> bool {
        instruction.call().is_some_and(|call| match call.callee {
            _ if call.statepoint.is_some() => false,
            Callee::Intrinsic(intrinsic) => intrinsic.is_safepoint(),
            Callee::Direct(symbol) if self.library.contains(symbol) && !call.attributes.is_no_builtin() => false,
            Callee::Direct(symbol) => !call.attributes.gc_leaf && !self.leaves.contains(symbol),
            Callee::Indirect => !call.attributes.gc_leaf,
        })
    }

    /// A tail call needs none, since no frame remains to be relocated. An intrinsic runs in its caller's frame.
    pub fn needs_statepoint(&self, instruction: &ValueData) -> bool {
        self.is_bare_safepoint(instruction) && (!instruction.is_tail_call() || instruction.intrinsic().is_some())
    }

    /// Whether this is a safepoint that may enter compiled code, and so may recurse.
    pub fn may_recurse(&self, instruction: &ValueData) -> bool {
        let enters_compiled_code = instruction.callee().is_some_and(|callee| match callee {
            Callee::Intrinsic(_) => false,
            Callee::Direct(symbol) => self.defined.contains(symbol),
            Callee::Indirect => true,
        });
        enters_compiled_code && self.is_bare_safepoint(instruction)
    }

    pub fn is_declared(&self, symbol: Symbol) -> bool {
        !self.defined.contains(symbol)
    }

    /// Whether some caller counts on this function reaching no safepoint.
    pub fn must_be_leaf(&self, symbol: Symbol) -> bool {
        self.leaves.contains(symbol) || self.called_as_leaves.contains(symbol)
    }
}

/// Whether some function says that it means no library function by this name, as under `-fno-builtin`.
fn is_disowned(module: &Module, name: &str) -> bool {
    let own_key = format!("no-builtin-{name}");
    let mut signatures = module.functions.iter().filter_map(|function| module.context.signature(function.symbol));
    signatures.any(|caller| ["no-builtins", &own_key].iter().any(|key| caller.attributes.string_value(key).is_some()))
}

/// Whether the function names a collector that uses statepoints.
pub fn is_collected(context: &Context, function: &Function) -> bool {
    context.signature(function.symbol).is_some_and(|signature| signature.uses_statepoints())
}
