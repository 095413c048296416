//! Sampled allocations, charged to the innermost line that the user wrote.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use sidle_abi::source_map::SourceFrame;
use sidle_driver::input::Input;
use sidle_gc::Sample;
use sidle_vm::Code;

const MAX_SITES: usize = 50;
const MAX_ROUTES: usize = 8;
/// How far up the stack the user's code is looked for.
const MAX_CALLS: usize = 64;
/// A line of source is cut after this many characters.
const MAX_QUOTED: usize = 200;

#[derive(Default)]
pub struct Sites {
    /// The source of each address seen, innermost first.
    frames: FxHashMap<usize, Vec<SourceFrame>>,
    tallies: FxHashMap<Calls, Tally>,
}

/// The addresses on a stack that tell a site and a route apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Calls {
    /// In the function that the user's code called, or the same as `user`.
    entered: usize,
    user: usize,
}

/// Estimates, from the samples.
#[derive(Clone, Copy, Default, Serialize)]
struct Tally {
    bytes: u64,
    objects: f64,
}

#[derive(Serialize)]
pub struct Site<'a> {
    file: &'a str,
    line: u32,
    function: &'a str,
    text: Option<String>,
    #[serde(flatten)]
    tally: Tally,
    routes: Vec<Route<'a>>,
}

/// One way in which a line allocates.
#[derive(Serialize)]
struct Route<'a> {
    column: u32,
    /// The prelude's function that the line calls; none if it allocates by itself.
    callee: Option<&'a str>,
    #[serde(flatten)]
    tally: Tally,
}

fn is_users(frame: &SourceFrame) -> bool {
    !frame.file.starts_with("<prelude>") && frame.file != "<generated>"
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.bytes += other.bytes;
        self.objects += other.objects;
    }
}

impl Sites {
    pub fn add(&mut self, sample: Sample, code: &Code, calls: &mut dyn Iterator<Item = usize>) {
        let mut found: Option<Calls> = None;
        for user in calls.take(MAX_CALLS) {
            found = Some(Calls { entered: found.map_or(user, |inner| inner.user), user });
            if self.frames.entry(user).or_insert_with(|| code.source_frames(user)).iter().any(is_users) {
                break;
            }
        }
        if let Some(calls) = found {
            let objects = sample.weight as f64 / sample.bytes as f64;
            self.tallies.entry(calls).or_default().add(Tally { bytes: sample.weight as u64, objects });
        }
    }

    pub fn bytes(&self) -> u64 {
        self.tallies.values().map(|tally| tally.bytes).sum()
    }

    pub fn top<'a>(&'a self, input: &Input) -> Vec<Site<'a>> {
        // A line may hold several functions, such as a closure and the one that makes it.
        let mut lines: BTreeMap<_, BTreeMap<_, Tally>> = BTreeMap::new();
        for (calls, &tally) in &self.tallies {
            let Some((frame, callee)) = self.charged(calls) else { continue };
            let routes = lines.entry((&*frame.file, frame.line, &*frame.function)).or_default();
            routes.entry((frame.column, callee)).or_default().add(tally);
        }
        let site = |((file, line, function), routes): (_, BTreeMap<_, Tally>)| {
            let mut tally = Tally::default();
            routes.values().for_each(|&route| tally.add(route));
            let routes = routes.into_iter().map(|((column, callee), tally)| Route { column, callee, tally });
            Site { file, line, function, text: None, tally, routes: largest(routes, MAX_ROUTES, |route| route.tally) }
        };
        let mut sites = largest(lines.into_iter().map(site), MAX_SITES, |site| site.tally);
        for site in sites.iter_mut().filter(|site| site.file == input.name) {
            let text = input.text.trim_start_matches('\u{feff}').lines().nth((site.line as usize).wrapping_sub(1));
            site.text = text.map(|text| match text.char_indices().nth(MAX_QUOTED) {
                Some((end, _)) => format!("{}…", &text[..end]),
                None => text.to_owned(),
            });
        }
        sites
    }

    /// The user's frame or else the outermost, and the function that it calls.
    fn charged(&self, &Calls { entered, user }: &Calls) -> Option<(&SourceFrame, Option<&str>)> {
        let frames = &self.frames[&user];
        let position = frames.iter().position(is_users).or(frames.len().checked_sub(1))?;
        let callee = frames[..position].last().or_else(|| self.frames[&entered].last().filter(|_| entered != user));
        Some((&frames[position], callee.map(|frame| frame.function.as_str())))
    }
}

fn largest<T>(items: impl Iterator<Item = T>, count: usize, tally: impl Fn(&T) -> Tally) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| Reverse(tally(item).bytes));
    items.truncate(count);
    items
}
