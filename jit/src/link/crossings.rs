//! Which functions get a C entry, and which stubs between the two conventions a module needs.

use std::hash::Hash;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::system_v::Prototype;
use sidle_ir::{Linkage, Module, Symbol};

use crate::emit::Emitted;
use crate::layout::Layout;
use crate::target::{Adapter, Target};

#[derive(Default)]
pub struct Crossings {
    /// For each function that has a C entry, the stub that it jumps to.
    pub entries: SecondaryMap<Symbol, Option<Target>>,
    /// By the index in a [`Target::FromC`].
    pub prototypes: Vec<Prototype>,
    /// By the index in a [`Target::Adapter`].
    pub adapters: Vec<Adapter>,
    /// What the module uses of C's.
    pub imports: Vec<Symbol>,
}

impl Crossings {
    /// Also renumbers each function's adapters, so that equal ones are shared.
    pub fn new(module: &Module, emitted: &mut [Emitted], layout: &Layout) -> Crossings {
        let (context, mut crossings) = (&module.context, Crossings::default());
        if context.calls_only_itself {
            return crossings;
        }
        let (mut taken, mut adapters, mut prototypes) = (EntitySet::new(), FxHashMap::default(), FxHashMap::default());
        for initializer in context.globals().filter_map(|(_, global)| global.initializer.as_ref()) {
            initializer.each_symbol(&mut |symbol| _ = taken.insert(symbol));
        }
        for Emitted { relocations, adapters: own, .. } in emitted {
            for (_, target) in relocations {
                match target {
                    Target::Address(symbol) | Target::Import(symbol) => _ = taken.insert(*symbol),
                    Target::Adapter(index) => {
                        *index = number(&mut adapters, &mut crossings.adapters, own[*index as usize].clone());
                    }
                    Target::Symbol(_) | Target::Helper(_) | Target::Stub(_) | Target::FromC(_) => {}
                }
            }
        }
        for (symbol, data) in context.symbols.iter().filter(|&(it, _)| !context.additions.earlier.contains(it)) {
            // Code that is added later may take the address of any function that is not hidden.
            let is_exported = layout.is_defined(symbol) && data.linkage != Linkage::Internal;
            if layout.is_from_c(symbol) {
                crossings.imports.extend(taken.contains(symbol).then_some(symbol));
            } else if let Some(signature) = context.signature(symbol).filter(|_| is_exported || taken.contains(symbol))
                && super::can_be_passed(context, signature)
            {
                let prototype = Prototype::of_function(&context.types, signature);
                let index = number(&mut prototypes, &mut crossings.prototypes, prototype);
                crossings.entries[symbol] = Some(Target::FromC(index));
            }
        }
        crossings
    }
}

/// The item's index in the list, to which it is added if it is new.
fn number<T: Clone + Eq + Hash>(known: &mut FxHashMap<T, u32>, list: &mut Vec<T>, item: T) -> u32 {
    *known.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() as u32 - 1
    })
}
