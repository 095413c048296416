//! What each name means to the host and to code that is added. The latest definition hides those before it.

use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use sidle_driver::input::{Language, MAX_IR_ERRORS};
use sidle_ir::additions::{Catalogue, Definition};
use sidle_ir::{Linkage, Module, TextPosition};
use sidle_jit::{Earlier, Position};
use sidle_lang::{PassedKind, Prototype};

use super::function::Export;
use super::signature::Signature;

#[derive(Clone, Default)]
pub struct Names(Arc<RwLock<FxHashMap<String, Arc<Named>>>>);

pub struct Named {
    pub position: Position,
    /// `None` for a global.
    pub export: Option<Arc<Export>>,
    /// `None` for what source defines.
    pub definition: Option<Definition>,
}

impl Names {
    pub fn define(&self, names: Vec<(String, Named)>) {
        self.0.write().extend(names.into_iter().map(|(name, named)| (name, Arc::new(named))));
    }

    pub fn find(&self, name: &str) -> Option<Arc<Named>> {
        self.0.read().get(name).cloned()
    }

    pub fn export(&self, name: &str) -> Option<Arc<Export>> {
        self.0.read().get(name)?.export.clone()
    }

    /// Those that `is_wanted`. It visits every name, so it is for the advice in an error.
    pub fn list(&self, is_wanted: impl Fn(&Named) -> bool) -> Vec<String> {
        self.0.read().iter().filter(|(_, named)| is_wanted(named)).map(|(name, _)| name.clone()).collect()
    }

    /// Makes the declarations of IR stand for the definitions so far, and gives those that do not match. A weak definition
    /// gives way too, as it does for a linker.
    pub fn bind(
        &self,
        module: &mut Module,
        catalogue: &mut Catalogue,
        earlier: &mut Earlier,
    ) -> Vec<(TextPosition, String)> {
        let (defined, context, mut refused) = (module.defined(), &mut module.context, Vec::new());
        for symbol in context.symbols.keys() {
            let data = &context.symbols[symbol];
            let is_defined =
                defined.contains(symbol) || context.global(symbol).is_some_and(|it| it.initializer.is_some());
            let is_weak = matches!(data.linkage, Linkage::Other(word) if word != "external");
            let is_open = !data.carried.is_alias && (is_weak || !is_defined);
            let Some(named) = self.find(&data.name).filter(|_| is_open) else { continue };
            let position = data.position;
            earlier.positions.insert(data.name.clone(), named.position);
            let bound = match &named.definition {
                Some(definition) => catalogue.bind(context, symbol, definition),
                None if is_defined => Ok(()),
                None => Err(format!(
                    "`@{}` was defined in source, which IR can call only through a host function",
                    data.name
                )),
            };
            refused.extend(bound.err().map(|message| (position, message)));
        }
        module.functions.retain(|function| !context.additions.earlier.contains(function.symbol));
        refused.truncate(MAX_IR_ERRORS);
        refused
    }
}

/// What to add to the message that there is no `missing`, which is nothing if none of `known` is like it.
pub fn suggestion<'a>(missing: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    let nearest = sidle_ir::nearest_name(missing, known.into_iter().map(String::as_str));
    nearest.map_or_else(String::new, |nearest| format!("; did you mean `{nearest}`?"))
}

impl Named {
    /// Whether an `extern fn` may stand for it.
    pub fn suits_source(&self, Prototype { name, parameters, results, .. }: &Prototype) -> Result<(), String> {
        let (None, Some(export)) = (&self.definition, &self.export) else {
            return Err(format!("`{name}` was defined in IR, which source can call only through a host function"));
        };
        let declared = Signature::new(parameters.clone(), results.clone(), Language::Source);
        if let Some(ty) = parameters.iter().chain(results).find(|ty| ty.kind == PassedKind::Opaque) {
            Err(format!("a `{}` cannot go to another file; only `int`, `float`, `bool` and `string` can", ty.name))
        } else if declared != export.signature {
            Err(format!("`{name}` is `{}` here, but was defined as `{}`", declared.name(), export.signature.name()))
        } else {
            Ok(())
        }
    }
}
