//! Reads an instruction's `!dbg`. It travels in the instruction's location, so that every pass keeps it.

use super::tokens::fail;
use super::{Parsed, Reader};
use crate::metadata::DebugLocation;
use crate::{LocationData, Node, ScopeData, ValueData};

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

    /// An instruction with no `!sidle.at` is placed in the IR's text.
    pub fn add_debug_location(&mut self, data: &mut ValueData, node: Node) {
        let (body, context) = (&mut self.body, &mut self.context);
        let place = data.location.expand().map(|stated| body.function.locations[stated]).unwrap_or_else(|| {
            let scope = *body.text_scope.get_or_insert_with(|| {
                let function = context.symbols[body.function.symbol].name.clone();
                context.scopes.push(ScopeData::in_text(function, context.file_of(data.position).to_owned()))
            });
            LocationData::new(scope, data.position.line, data.position.column)
        });
        data.location = body.function.locations.push(LocationData { debug: node.into(), ..place }).into();
    }
}
