//! Reads an instruction's `!dbg`. It travels in the instruction's location, so that every pass keeps it, and gives
//! backtraces their functions, files and lines.

use rustc_hash::FxHashMap;

use super::lexer::unescape_text;
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::metadata::DebugLocation;
use crate::{Location, LocationData, Node, Scope, ScopeData, Symbol, ValueData};

/// What `!dbg` has become so far.
#[derive(Default)]
pub struct DebugFrames {
    /// For the code that a function has from one subprogram and one file.
    scopes: FxHashMap<(Symbol, Option<Node>, Option<Node>), Scope>,
    /// For each call that code was inlined into, with the function that has the location.
    calls: FxHashMap<Node, (Symbol, Location)>,
}

impl Reader<'_> {
    /// `None` if the node is no location, which LLVM drops too.
    pub fn debug_location(&mut self) -> Parsed<Option<Node>> {
        let start = self.lexer.start;
        let innermost = self.node()?;
        let (mut next, mut unknown) = (Some(innermost), smallvec::SmallVec::<[_; 4]>::new());
        while let Some(node) = next.filter(|node| !self.context.metadata.locations.contains_key(node)) {
            let fields = self.nodes.fields[node];
            let (true, Some(scope)) = (fields.is_location, fields.scope) else { return Ok(None) };
            if unknown.len() > self.context.metadata.nodes.len() {
                return fail(self.span_from(start), "this location is inlined into itself");
            }
            unknown.push((node, scope, fields));
            next = fields.inlined_at;
        }
        for (node, scope, fields) in unknown.into_iter().rev() {
            let (line, column, inlined_at) = (fields.line, fields.column, fields.inlined_at);
            let subprogram = match inlined_at {
                Some(call) => self.context.metadata.locations[&call].subprogram,
                None => self.subprogram_of(scope),
            };
            self.context.metadata.locations.insert(node, DebugLocation { line, column, scope, inlined_at, subprogram });
        }
        Ok(Some(innermost))
    }

    /// Compresses the path: each scope on the way then points at the subprogram, so deep nests take linear time.
    fn subprogram_of(&mut self, scope: Node) -> Option<Node> {
        let fields = &mut self.nodes.fields;
        let mut outwards = std::iter::successors(Some(scope), |&inner| fields[inner].scope);
        let found = outwards.by_ref().take(self.context.metadata.nodes.len()).find(|&node| fields[node].is_subprogram);
        let mut next = Some(scope);
        while let Some(inner) = next.filter(|&node| Some(node) != found) {
            next = std::mem::replace(&mut fields[inner].scope, found);
        }
        found
    }

    /// An instruction with no `!sidle.at` gets the frames that its `!dbg` names.
    pub fn add_debug_location(&mut self, data: &mut ValueData, node: Node) {
        let place = match data.location.expand() {
            Some(stated) => self.body.function.locations[stated],
            None => {
                let inlined_at = self.calls_around(node);
                LocationData { inlined_at, ..self.frame(node) }
            }
        };
        data.location = self.body.function.locations.push(LocationData { debug: node.into(), ..place }).into();
    }

    /// The innermost of the calls that the location was inlined into. In valid IR no two functions share a call, so a chain
    /// that leads into another's ends there, and reading stays linear.
    fn calls_around(&mut self, node: Node) -> Option<Location> {
        let (locations, known) = (&self.context.metadata.locations, &self.nodes.frames.calls);
        let mut calls =
            std::iter::successors(locations[&node].inlined_at, |call| locations[call].inlined_at).peekable();
        let unknown: Vec<Node> = std::iter::from_fn(|| calls.next_if(|call| !known.contains_key(call))).collect();
        let own = self.body.function.symbol;
        let mut inlined_at = calls.next().map(|call| known[&call]).filter(|&(home, _)| home == own).map(|(_, at)| at);
        for call in unknown.into_iter().rev() {
            let frame = LocationData { inlined_at, ..self.frame(call) };
            let location = self.body.function.locations.push(frame);
            self.nodes.frames.calls.insert(call, (own, location));
            inlined_at = Some(location);
        }
        inlined_at
    }

    fn frame(&mut self, node: Node) -> LocationData {
        let DebugLocation { line, column, scope, .. } = self.context.metadata.locations[&node];
        let subprogram = self.subprogram_of(scope);
        let [block, function] =
            [Some(scope), subprogram].map(|it| it.map(|it| self.nodes.fields[it]).unwrap_or_default());
        let file = block.file.or(function.file);
        let (context, own) = (&mut self.context, self.body.function.symbol);
        let scope = *self.nodes.frames.scopes.entry((own, subprogram, file)).or_insert_with(|| {
            let symbol = &context.symbols[own];
            let name = function.name.map_or(symbol.name[..].into(), unescape_text);
            let file = file.map(|file| self.nodes.fields[file]).unwrap_or_default();
            let folder = unescape_text(file.directory.unwrap_or_default()).into_owned();
            let file = file.name.map_or(context.file_of(symbol.position).into(), unescape_text);
            context.scopes.push(ScopeData { folder, ..ScopeData::implied(name.into_owned(), file.into_owned()) })
        });
        // Line 0 marks code that LLVM has merged from several lines. Its block or its function is what is known.
        let line = [line, block.line, function.line].into_iter().find(|&line| line > 0).unwrap_or(0);
        LocationData::new(scope, line, column)
    }
}
