//! Reads aliases, and the other names that a linker may bind to something else than this module's definition.

use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::symbols::symbol_name;
use super::tokens::fail;
use super::types::Written;
use super::{Parsed, Reader};
use crate::binding::bound;
use crate::metadata::Hole;
use crate::print::symbol_text;
use crate::{AliasType, Constant, Linkage, Symbol, Type};

impl<'a> Reader<'a> {
    /// The type after `alias`, and its comma.
    pub fn alias_type(&mut self) -> Parsed<AliasType> {
        let aliased = match self.written_type()? {
            Written::Value(ty) | Written::FunctionPointer(ty, _) => AliasType::Data(ty),
            Written::Function(signature) => AliasType::Code(signature),
        };
        self.expect(b',').map(|()| aliased)
    }

    /// The address that an alias has in this module.
    pub fn alias_target(&mut self) -> Parsed<(Type, Constant)> {
        let start = self.lexer.start;
        let is_untyped = matches!(self.word(), "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr");
        let (ty, target) = if is_untyped { self.self_typed_constant()? } else { self.typed_constant()? };
        match bound(&self.context, ty, &target).unwrap_or(target) {
            target @ Constant::Address { symbol: Some(_), .. } => Ok((ty, target)),
            _ => fail(self.span_from(start), "an alias of anything but a symbol plus an offset is not supported"),
        }
    }

    /// What a use of the alias, whose target stands at `place`, is. An alias names this module's definition, even if the
    /// target's own name comes to mean another.
    pub fn alias_address(&mut self, alias: Symbol, place: Lexer<'a>) -> Parsed<(Type, Constant)> {
        let (ty, target) = self.elsewhere(place, Self::alias_target)?;
        let may_be_replaced = |symbol: Symbol| matches!(self.context.symbols[symbol].linkage, Linkage::Other(_));
        let is_final = matches!(target, Constant::Address { symbol: Some(symbol), .. } if !may_be_replaced(symbol))
            && !may_be_replaced(alias);
        Ok((ty, if is_final { target } else { self.unbound(symbol_text(&self.context, alias), target) }))
    }

    /// `dso_local_equivalent @f` or `no_cfi @f`, which ask the linker for a particular stub.
    pub fn stub_address(&mut self) -> Parsed<(Type, Constant)> {
        let word = self.word();
        self.advance();
        let (name, (ty, address)) = (self.token(), self.global_address()?);
        let address = bound(&self.context, ty, &address).unwrap_or(address);
        let symbol = match name {
            Token::Global(spelling) => self.context.lookup(&symbol_name(&spelling.name())),
            _ => None,
        };
        let text = format!("{word} {}", symbol_text(&self.context, symbol.expect("it has an address")));
        Ok((ty, self.unbound(text, address)))
    }

    /// A constant of which the passes know nothing, until [`crate::Module::bind_names`] makes it `address`.
    fn unbound(&mut self, text: String, address: Constant) -> Constant {
        let text: Arc<str> = text.into();
        self.context.unbound_names.insert(text.clone(), address);
        Constant::Opaque(text)
    }

    /// Under the module flag `"SemanticInterposition"`, a dynamic linker may replace any definition that it can see.
    pub fn allow_for_interposition(&mut self, defined: impl Iterator<Item = Symbol>) {
        let metadata = &self.context.metadata;
        let lists = metadata.named.iter().filter(|list| &*list.kind == "llvm.module.flags");
        let is_set = lists.flat_map(|list| &metadata.nodes[list.node].holes).any(|(_, flag)| {
            let &Hole::Node(flag) = flag else { return false };
            let flag = &metadata.nodes[flag];
            flag.text.contains("!\"SemanticInterposition\"")
                && matches!(flag.holes.last(), Some((_, Hole::Constant(value))) if value.1 != Constant::Int(0))
        });
        for symbol in defined.filter(|_| is_set) {
            let data = &mut self.context.symbols[symbol];
            let is_local = |word: &String| matches!(&word[..], "dso_local" | "hidden" | "protected");
            if data.linkage == Linkage::External && !data.carried.qualifiers.iter().any(is_local) {
                data.linkage = Linkage::INTERPOSABLE;
            }
        }
    }
}
