//! What is stated about a function or a call.

use std::sync::Arc;

use crate::{CarriedAttribute, CarriedAttributes, Type};

const NO_BUILTIN: &str = "nobuiltin";
const GOES_TO_C: &str = "sidle.goes-to-c";

/// What a call may do to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryUse {
    None,
    Read,
    #[default]
    ReadWrite,
}

/// The memory that a call's [`MemoryUse`] is confined to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemoryReach {
    #[default]
    Anywhere,
    /// What its pointer arguments point into.
    Arguments,
    /// State that no load or store of the module can touch.
    Inaccessible,
    ArgumentsOrInaccessible,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// `"gc-leaf-function"`: reaches no safepoint, so a call to it is none.
    pub gc_leaf: bool,
    pub no_return: bool,
    pub cold: bool,
    pub no_inline: bool,
    pub always_inline: bool,
    pub memory: MemoryUse,
    pub reach: MemoryReach,
    pub no_unwind: bool,
    /// Returns or unwinds: it neither runs forever nor exits.
    pub will_return: bool,
    /// May not be moved to where other branches decide whether it runs.
    pub convergent: bool,
    pub returns_twice: bool,
    /// Harmless to run where the program would not have.
    pub speculatable: bool,
    /// May read or change the floating-point environment.
    pub strict_fp: bool,
    /// The result points to memory that no other pointer reaches.
    pub no_alias_result: bool,
    /// Bit `n` is set if parameter `n` is `noalias`; see [`Attributes::is_no_alias_parameter`].
    pub no_alias_parameters: u64,
    /// `"statepoint-id"`.
    pub statepoint_id: Option<u64>,
    /// `"statepoint-num-patch-bytes"`.
    pub statepoint_patch_bytes: Option<u32>,
    /// `"deopt-lowering"="live-in"`.
    pub deopt_live_in: bool,
    pub carried: Option<Arc<CarriedAttributes>>,
}

impl Attributes {
    pub fn is_no_alias_parameter(&self, position: usize) -> bool {
        position < 64 && self.no_alias_parameters >> position & 1 == 1
    }

    /// Whether the function is not the C library's, even if it has the name of one.
    pub fn is_no_builtin(&self) -> bool {
        self.has_word(NO_BUILTIN)
    }

    /// Whether it carries a function attribute of one word, such as `optnone`.
    pub fn has_word(&self, word: &str) -> bool {
        self.of_function().iter().any(|other| other == word)
    }

    /// The value of the function attribute `"key"="value"`; empty if it has none.
    pub fn string_value(&self, key: &str) -> Option<&str> {
        self.of_function().iter().find_map(|text| {
            let mut strings = text.strip_prefix('"')?.split('"').step_by(2);
            (strings.next()? == key).then(|| strings.next().unwrap_or(""))
        })
    }

    /// Such as `fastcc`; `None` for C's.
    pub fn convention(&self) -> Option<&str> {
        self.carried.as_ref()?.convention.as_deref()
    }

    /// The type of which the callee gets its own copy, if the parameter is `byval`.
    pub fn by_value(&self, position: usize) -> Option<Type> {
        self.of_parameter(position, "byval")?.ty
    }

    /// The type that the callee fills in, if the parameter is `sret`.
    pub fn struct_return(&self, position: usize) -> Option<Type> {
        self.of_parameter(position, "sret")?.ty
    }

    /// What a parameter's `align` promises, in bytes.
    pub fn parameter_alignment(&self, position: usize) -> Option<u64> {
        self.of_parameter(position, "align")?.number
    }

    /// The carried attributes of the function itself, as they are written.
    pub fn of_function(&self) -> &[String] {
        self.carried.as_ref().map_or(&[], |carried| &carried.function)
    }

    /// The carried attributes of all the parameters, each with its position.
    pub fn of_parameters(&self) -> &[(usize, CarriedAttribute)] {
        self.carried.as_ref().map_or(&[], |carried| &carried.parameters)
    }

    pub(crate) fn of_parameter(&self, position: usize, name: &str) -> Option<&CarriedAttribute> {
        self.of_parameters().iter().find(|(at, it)| *at == position && it.name == name).map(|(_, it)| it)
    }

    /// Whether this is an indirect leaf call that may go only to C, since it passes what no other function may be given.
    pub fn goes_to_c(&self) -> bool {
        self.string_value(GOES_TO_C).is_some()
    }

    pub fn set_goes_to_c(&mut self) {
        self.gc_leaf = true;
        if !self.goes_to_c() {
            Arc::make_mut(self.carried.get_or_insert_default()).function.push(format!("\"{GOES_TO_C}\""));
        }
    }

    pub fn set_no_builtin(&mut self) {
        Arc::make_mut(self.carried.get_or_insert_default()).function.push(NO_BUILTIN.into());
    }
}
