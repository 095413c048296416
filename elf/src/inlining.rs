//! The tree of calls that were inlined into one function, and the code of each.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sidle_abi::source_map::{Location, SourceMap};

/// The index of the function itself.
pub const ROOT: usize = 0;

pub struct Tree<'a> {
    map: &'a SourceMap,
    /// Each after its caller.
    pub calls: Vec<Call<'a>>,
    /// A call that was duplicated, as by unrolling, is still one to a debugger.
    known: FxHashMap<(usize, &'a str, u32, u32), usize>,
    /// For each location that has been met: the one that is shown for it, and the call that this is in.
    placed: FxHashMap<u32, (Location, usize)>,
}

pub struct Call<'a> {
    pub name: &'a str,
    pub caller: usize,
    pub site: Option<Location>,
    /// With that of the calls inlined into it. It starts in the first.
    pub code: Vec<Range<u32>>,
}

impl<'a> Tree<'a> {
    pub fn new(map: &'a SourceMap, name: &'a str) -> Tree<'a> {
        let calls = vec![Call { name, caller: ROOT, site: None, code: Vec::new() }];
        Tree { map, calls, known: FxHashMap::default(), placed: FxHashMap::default() }
    }

    /// The location to show for this one, and its call.
    ///
    /// A file whose name starts with `<`, as the prelude's do, is not on any disk. What is inlined from there counts as
    /// the line that called it, or that line would have no code to stop at.
    pub fn place(&mut self, innermost: u32) -> (Location, usize) {
        let chain = std::iter::successors(Some(innermost), |&inner| self.map.locations[inner as usize].inlined_at);
        for new in Vec::from_iter(chain.take_while(|it| !self.placed.contains_key(it))).into_iter().rev() {
            let location = self.map.locations[new as usize];
            let scope = &self.map.scopes[location.scope as usize];
            let placed = match location.inlined_at.map(|site| self.placed[&site]) {
                None => (location, ROOT),
                Some(site) if scope.file.starts_with('<') => site,
                Some((site, caller)) => (location, self.call(caller, &scope.function, Some(site))),
            };
            self.placed.insert(new, placed);
        }
        self.placed[&innermost]
    }

    pub fn call(&mut self, caller: usize, name: &'a str, site: Option<Location>) -> usize {
        let (line, column) = site.map_or((0, 0), |site| (site.line, site.column));
        *self.known.entry((caller, name, line, column)).or_insert_with(|| {
            self.calls.push(Call { name, caller, site, code: Vec::new() });
            self.calls.len() - 1
        })
    }

    /// Gives a call more code, and its callers too. Returns the sites of those that start with it, innermost first.
    pub fn cover(&mut self, mut call: usize, code: Range<u32>) -> Vec<Location> {
        let mut started = Vec::new();
        loop {
            let Call { caller, site, code: ranges, .. } = &mut self.calls[call];
            started.extend(site.filter(|_| ranges.is_empty()));
            match ranges.last_mut() {
                Some(last) if (last.start..=last.end).contains(&code.start) => last.end = last.end.max(code.end),
                _ => ranges.push(code.clone()),
            }
            if call == ROOT {
                return started;
            }
            call = *caller;
        }
    }
}
