//! Prints globals, declarations and definitions.

use super::Writer;
use super::constant::Literal;
use super::names::Names;
use super::pieces::{Quoted, put};
use crate::vocabulary::keywords::{DEBUG_METADATA, TAG_METADATA};
use crate::{AliasType, Function, Global, Linkage, Op, Signature, Symbol, Value};

impl<'a> Writer<'a> {
    pub fn global(&mut self, symbol: Symbol, global: &Global) {
        let carried = &self.context.symbols[symbol].carried;
        put!(self, symbol, " = ");
        match (self.linkage(symbol, global.initializer.is_some()), &global.initializer) {
            (Some(linkage), _) => put!(self, linkage, " "),
            (None, None) => put!(self, "external "),
            (None, Some(_)) => {}
        }
        let qualifiers = carried.qualifiers.iter().map(String::as_str);
        let follows_space = |word: &&str| *word == "externally_initialized";
        qualifiers.clone().filter(|word| !follows_space(word)).for_each(|word| put!(self, word, " "));
        if global.space != 0 {
            put!(self, "addrspace(", global.space, ") ");
        }
        qualifiers.filter(follows_space).for_each(|word| put!(self, word, " "));
        match &carried.alias_type {
            Some(aliased) => self.alias_type(aliased),
            None => put!(self, if global.constant { "constant " } else { "global " }),
        }
        put!(self, global.ty);
        if let Some(initializer) = &global.initializer {
            put!(self, " ", Literal(global.ty, initializer));
        }
        carried.placement.iter().for_each(|clause| put!(self, ", ", clause.as_str()));
        if global.tag != 0 {
            put!(self, ", !", TAG_METADATA, " !{i32 ", global.tag, "}");
        }
        carried.metadata.iter().for_each(|attachment| put!(self, ", ", attachment));
        carried.attributes.iter().for_each(|attributes| self.function_attributes(attributes, false));
        put!(self, "\n");
    }

    fn alias_type(&mut self, aliased: &AliasType) {
        match aliased {
            AliasType::Data(ty) => put!(self, "alias ", *ty),
            AliasType::Code(signature) => {
                put!(self, "alias ", signature.result, " (");
                self.list(&signature.parameters, |writer, &ty| put!(writer, ty));
                self.close_parameters(signature.variadic.then_some(signature.parameters.len()));
            }
        }
        put!(self, ", ");
    }

    /// The symbol's linkage, unless it is external or LLVM would refuse it on a declaration.
    fn linkage(&self, symbol: Symbol, defined: bool) -> Option<&'static str> {
        let data = &self.context.symbols[symbol];
        match data.linkage {
            Linkage::Internal if defined => Some(if data.carried.is_private { "private" } else { "internal" }),
            Linkage::INTERPOSABLE => None,
            Linkage::Other(word) if defined != (word == "extern_weak") => Some(word),
            _ => None,
        }
    }

    pub fn declaration(&mut self, symbol: Symbol, signature: &Signature) {
        put!(self, "declare ");
        let data = &self.context.symbols[symbol];
        // An internal one has lost its body, and that is what the metadata described.
        let metadata = data.carried.metadata.iter().filter(|_| data.linkage != Linkage::Internal);
        metadata.for_each(|attachment| put!(self, attachment, " "));
        self.header(symbol, signature, None);
        put!(self, "\n");
    }

    pub fn definition(&mut self, names: &'a Names<'a>) {
        self.names = Some(names);
        let function = names.function;
        let signature = self.context.signature(function.symbol).expect("a body belongs to a function symbol");
        put!(self, "define ");
        self.header(function.symbol, signature, Some(function));
        self.personality(function);
        let metadata = &self.context.symbols[function.symbol].carried.metadata;
        metadata.iter().for_each(|attachment| put!(self, " ", attachment));
        self.subprogram = metadata.iter().find(|it| &*it.kind == DEBUG_METADATA).map(|attachment| attachment.node);
        put!(self, " {");
        for &block in &function.layout {
            put!(self, "\n");
            self.label(block);
            put!(self, ":\n");
            for &value in &function[block].instructions {
                put!(self, "  ");
                self.instruction(value);
                self.attachments(value);
                self.relocate_comment(&function[value]);
                put!(self, "\n");
            }
        }
        put!(self, "}\n");
    }

    fn header(&mut self, symbol: Symbol, signature: &Signature, body: Option<&Function>) {
        let (carried, attributes) = (&self.context.symbols[symbol].carried, &signature.attributes);
        let qualifiers = carried.qualifiers.iter().map(String::as_str);
        let follows_parameters = |word: &&str| word.ends_with("unnamed_addr");
        let before = qualifiers.clone().filter(|word| !follows_parameters(word));
        self.linkage(symbol, body.is_some()).into_iter().chain(before).for_each(|word| put!(self, word, " "));
        self.convention(attributes);
        self.result_attributes(attributes, signature.result);
        put!(self, signature.result, " ", symbol, "(");
        self.list(signature.parameters.iter().enumerate(), |writer, (position, &ty)| {
            writer.parameter_type(ty, attributes, position);
            if let Some(&parameter) = body.and_then(|body| body.parameters.get(position)) {
                put!(writer, " ", parameter);
            }
        });
        self.close_parameters(signature.variadic.then_some(signature.parameters.len()));
        qualifiers.filter(follows_parameters).for_each(|word| put!(self, " ", word));
        self.function_attributes(attributes, false);
        let placement = carried.placement.iter().filter(|clause| body.is_some() || !clause.starts_with("comdat"));
        placement.for_each(|clause| put!(self, " ", clause.as_str()));
        if let Some(strategy) = &signature.strategy {
            put!(self, " gc ", Quoted(strategy.as_bytes()));
        }
    }

    /// LLVM wants a personality wherever there is exception handling, even if it is no function.
    fn personality(&mut self, function: &Function) {
        let handles_exceptions = |value: Value| matches!(function[value].op, Op::LandingPad { .. } | Op::Resume);
        match (function.personality, self.context.symbols[function.symbol].carried.personality.as_deref()) {
            (Some(symbol), _) => put!(self, " personality ", self.context.address_type(symbol), " ", symbol),
            (_, Some((ty, constant))) => put!(self, " personality ", *ty, " ", Literal(*ty, constant)),
            _ if function.instructions().any(handles_exceptions) => put!(self, " personality ptr poison"),
            _ => {}
        }
    }
}
