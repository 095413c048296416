//! What to tell the user about a name that nothing defines.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sidle_abi::builtins::BUILTINS;
use sidle_ir::{Intrinsic, Symbol};

use super::Checker;

/// No more errors than this are shown.
const MAX_SEARCHES: usize = 50;
/// Mangled names are longer, and nobody mistypes those.
const LONGEST_COMPARED: usize = 64;
const NAME_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz_0123456789";

/// The nearest name to each missing symbol that has been searched for.
pub type Advice = RefCell<FxHashMap<Symbol, Option<String>>>;

impl Checker<'_> {
    pub(super) fn advice_on(&self, missing: Symbol) -> String {
        let (name, mut known) = (&self.context.symbols[missing].name, self.advice.borrow_mut());
        let may_search = known.len() < MAX_SEARCHES && name.len() <= LONGEST_COMPARED;
        let is_embedded = self.host.embedded_names.is_some();
        match known.entry(missing).or_insert_with(|| may_search.then(|| self.nearest(name))?) {
            Some(nearest) => format!("did you mean @{nearest}?"),
            None if name.starts_with("_Z") || name.starts_with("__cxa_") || name.starts_with("_R") => {
                let link = if is_embedded { "give `Builder::library`" } else { "`--link`" };
                format!("{link} the library that has it, such as C++'s `libstdc++.so.6` or Rust's `libstd`")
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
        nearest_among(name, own.chain(runtime).chain(of_c.iter().map(String::as_str))).map(str::to_owned)
    }
}

/// The first of the names that are most like `name`, if a slip could explain the difference.
pub fn nearest_among<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let others = others.take_while(|_| name.len() <= LONGEST_COMPARED);
    let allowed = (name.trim_start_matches("sidle_").len() / 3).max(1);
    let similar = others.filter(|&other| other != name && other.len().abs_diff(name.len()) <= allowed);
    let (distance, nearest) = similar.map(|other| (strsim::osa_distance(name, other), other)).min_by_key(|it| it.0)?;
    (distance <= allowed).then_some(nearest)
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
