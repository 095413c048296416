//! An `extern_weak` symbol that nothing defines has the address null.

use cranelift_entity::EntitySet;
use sidle_ir::{Constant, Linkage, Module};

use super::constants::replace_constants;

/// A linker defines these for the ends of a section. They stay undefined, and so are refused.
const SECTION_BOUNDS: [&str; 2] = ["__start_", "__stop_"];

pub fn make_missing_null(module: &mut Module, is_provided: &dyn Fn(&str) -> bool) {
    let mut missing = EntitySet::new();
    for (symbol, data) in &module.context.symbols {
        let is_bound = || SECTION_BOUNDS.iter().any(|prefix| data.name.starts_with(prefix));
        if data.linkage == Linkage::Other("extern_weak") && !is_provided(&data.name) && !is_bound() {
            missing.insert(symbol);
        }
    }
    if missing.is_empty() {
        return;
    }
    replace_constants(module, &|_, _, constant| match *constant {
        Constant::Address { symbol: Some(symbol), offset } if missing.contains(symbol) => {
            Some(Constant::Address { symbol: None, offset })
        }
        _ => None,
    });
}
