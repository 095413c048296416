//! What to tell the user about a name that nothing defines.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sidle_abi::builtins::BUILTINS;
use sidle_ir::{Intrinsic, LONGEST_MISTYPED, Symbol, nearest_name};

use super::Checker;

/// No more errors than this are shown.
const MAX_SEARCHES: usize = 50;
const NAME_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz_0123456789";

/// The nearest name to each missing symbol that has been searched for.
pub type Advice = RefCell<FxHashMap<Symbol, Option<String>>>;

impl Checker<'_> {
    pub(super) fn advice_on(&self, missing: Symbol) -> String {
        let (name, mut known) = (&self.context.symbols[missing].name, self.advice.borrow_mut());
        let may_search = known.len() < MAX_SEARCHES && name.len() <= LONGEST_MISTYPED;
        let is_embedded = self.host.embedded_names.is_some();
        match known.entry(missing).or_insert_with(|| may_search.then(|| self.nearest(name))?) {
            Some(nearest) => format!("did you mean @{nearest}?"),
            None if name.starts_with("_Z") || name.starts_with("__cxa_") || name.starts_with("_R") => {
                let link = if is_embedded { "give `Builder::library`" } else { "`--link`" };
                format!("{link} the library that has it, such as Rust's `libstd`, or install C++'s `libstdc++.so.6`")
            }
            None if is_embedded => {
                "define it here or in an earlier `add_ir`, or supply it with `Builder::function` or `Builder::library`"
                    .into()
            }
            None => "define it, or `--link` the module or library that does".into(),
        }
    }

    fn nearest(&self, name: &str) -> Option<String> {
        let own = self.context.symbols.iter().filter(|&(symbol, _)| !self.layout.is_from_c(symbol));
        let runtime = BUILTINS.iter().map(|it| it.name).chain(Intrinsic::NAMES.iter().map(|&(_, name)| name));
        let of_c = Vec::from_iter(one_edit_from(name).filter(|other| self.host.provides(other)));
        let embedded = self.host.embedded_names.as_ref().map_or_else(Vec::new, |list| list());
        let own = own.map(|(_, data)| &data.name[..]).chain(embedded.iter().map(String::as_str));
        nearest_name(name, own.chain(runtime).chain(of_c.iter().map(String::as_str))).map(str::to_owned)
    }
}

/// A library does not list its names, but can be asked for each of these. Swaps come first, as the likeliest slips.
fn one_edit_from(name: &str) -> impl Iterator<Item = String> {
    let places = || (0..=name.len()).filter_map(|at| name.split_at_checked(at));
    let swaps = places().filter_map(|(before, after)| {
        let mut rest = after.chars();
        let (first, second) = (rest.next()?, rest.next()?);
        Some(format!("{before}{second}{first}{}", rest.as_str()))
    });
    let others = places().flat_map(|(before, after)| {
        let shorter = after.get(1..).unwrap_or_default();
        let with = move |letter| [after, shorter].map(|rest| format!("{before}{letter}{rest}"));
        NAME_LETTERS.chars().flat_map(with).chain([format!("{before}{shorter}")])
    });
    swaps.chain(others)
}
