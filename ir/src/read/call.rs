//! Reads calls and invokes, and decides what they call.

use super::attributes::AttributeList;
use super::instruction::Extra;
use super::intrinsics::{Known, known};
use super::lexer::{Lexer, Name, Token, unescape_text};
use super::symbols::GlobalName;
use super::tokens::fail;
use super::types::Written;
use super::{Parsed, Reader};
use crate::print::mangled_name;
use crate::vocabulary::{Kind, Treatment};
use crate::{
    Blocks, Bundle, BundleTag, Call, Callee, Constant, Op, Operands, Signature, Symbol, TailCall, Type, Value,
    ValueData,
};

/// Which of a statepoint's arguments it calls.
const TARGET_POSITION: usize = 2;

/// A callee as written.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Known(Known),
    Symbol(Symbol),
    /// An `llvm.*` function, which needs no declaration.
    Undeclared(Lexer<'a>),
    Assembly(Value),
    Address(Value),
}

/// A call as written.
pub struct CallSite<'a> {
    pub start: usize,
    pub target: Target<'a>,
    /// What a statepoint calls. It is left out of the arguments.
    pub wrapped: Option<Target<'a>>,
    pub result: Type,
    /// The callee's type, if the call spells it out.
    pub stated: Option<Box<Signature>>,
    pub arguments: Operands,
    pub attributes: AttributeList,
    pub bundles: Vec<(BundleTag, Vec<Value>)>,
    pub blocks: Blocks,
    pub tail: Option<TailCall>,
}

impl<'a> Reader<'a> {
    pub fn call(&mut self) -> Parsed<Option<(ValueData, Extra)>> {
        let mut site = self.call_site()?;
        self.upgrade_call(&mut site);
        let data = match site.target {
            Target::Known(Known::Annotation) if site.result == Type::Void && site.blocks.is_empty() => return Ok(None),
            Target::Known(Known::Statepoint) => return self.statepoint(site).map(Some),
            Target::Known(known @ (Known::Relocate | Known::Result)) => return self.projection(known, site).map(Some),
            _ => self.plain_call(site)?,
        };
        Ok(Some((data, Extra::Nothing)))
    }

    fn call_site(&mut self) -> Parsed<CallSite<'a>> {
        let start = self.lexer.start;
        let is_invoke = self.accept_word("invoke");
        let mut marker = None;
        if !is_invoke {
            marker = self.accept_any(&["tail", "musttail", "notail"]);
            self.expect_word("call")?;
        }
        self.skip_flags()?;
        let mut attributes = self.leading_attributes()?;
        attributes.carried.no_tail = marker == Some("notail");
        let tail = match marker {
            Some("musttail") => Some(TailCall::Must),
            Some("tail") if self.guarantees_tail_calls(attributes.carried.convention.as_deref()) => {
                Some(TailCall::Convention)
            }
            _ => None,
        };
        self.body.has_tail_calls |= tail.is_some();
        self.code_address_space()?;
        let (result, stated) = match self.written_type()? {
            Written::Value(result) | Written::FunctionPointer(result, _) => (result, None),
            Written::Function(signature) => (signature.result, Some(signature)),
        };
        let target = self.target(Type::PTR)?;
        let (wrapped, arguments, bundles, blocks) = Default::default();
        let mut site =
            CallSite { start, target, wrapped, result, stated, arguments, attributes, bundles, blocks, tail };
        if matches!(target, Target::Known(Known::Annotation)) && self.at(b'(') {
            self.skip_tree()?;
        } else {
            self.expect(b'(')?;
            self.list(b')', |reader| reader.argument(&mut site))?;
        }
        self.function_attributes(&mut site.attributes)?;
        if self.accept(b'[') {
            self.list(b']', |reader| reader.bundle().map(|bundle| site.bundles.push(bundle)))?;
        }
        for word in ["to", "unwind"].into_iter().filter(|_| is_invoke) {
            self.expect_word(word)?;
            site.blocks.push(self.label_operand()?);
        }
        Ok(site)
    }

    /// Whether a `tail call` of this convention, from the function being read, must use no stack.
    fn guarantees_tail_calls(&self, convention: Option<&str>) -> bool {
        let caller = self.context.signature(self.body.function.symbol);
        matches!(convention, Some("tailcc" | "swifttailcc"))
            && caller.is_some_and(|caller| caller.attributes.convention() == convention)
    }

    fn target(&mut self, ty: Type) -> Parsed<Target<'a>> {
        let named = match self.token() {
            Token::Word("asm") => return self.assembly(),
            Token::Global(spelling) if ty == Type::PTR => match (self.globals.get(&spelling.name()), spelling.name()) {
                (Some(&GlobalName::Symbol(symbol)), _) if self.context.address_type(symbol) == ty => {
                    Some(Target::Symbol(symbol))
                }
                (Some(&GlobalName::Known(known, _)), _) => Some(Target::Known(known)),
                (None, Name::Text(name)) if name.starts_with("llvm.") => {
                    Some(known(&name).map_or(Target::Undeclared(self.lexer), Target::Known))
                }
                _ => None,
            },
            _ => None,
        };
        if let Some(Target::Known(Known::Refused)) = named {
            return self.unsupported(&format!("the intrinsic {:.80}", &self.lexer.text[self.lexer.span()]));
        }
        if let Some(target) = named {
            return self.advance_then(|_| Ok(target));
        }
        let address = self.operand(ty)?;
        Ok(self.body.function.as_symbol(address).map_or(Target::Address(address), Target::Symbol))
    }

    fn assembly(&mut self) -> Parsed<Target<'a>> {
        let start = self.lexer.start;
        self.advance();
        while self.accept_term(Kind::Assembly)?.is_some() {}
        self.string()?;
        self.expect(b',')?;
        self.string()?;
        let text = Constant::Opaque(self.text_from(start).into());
        Ok(Target::Assembly(self.body.function.constant(Type::PTR, text)))
    }

    fn argument(&mut self, site: &mut CallSite<'a>) -> Parsed {
        if self.word() == "..." {
            return self.unsupported("passing on `...`");
        }
        let position = site.arguments.len() + usize::from(site.wrapped.is_some());
        if position == TARGET_POSITION && matches!(site.target, Target::Known(Known::Statepoint)) {
            let ty = match self.written_type()? {
                Written::Value(ty) if ty.is_pointer() => ty,
                Written::FunctionPointer(ty, signature) => {
                    site.attributes.wrapped_type = Some(signature);
                    ty
                }
                _ => return self.fail("a statepoint's third argument must be a pointer to what it calls"),
            };
            self.value_attributes(&mut site.attributes, Some(position))?;
            return self.target(ty).map(|target| site.wrapped = Some(target));
        }
        let ty = self.value_type()?;
        self.value_attributes(&mut site.attributes, Some(position))?;
        self.operand(ty).map(|argument| site.arguments.push(argument))
    }

    fn bundle(&mut self) -> Parsed<(BundleTag, Vec<Value>)> {
        let span = self.lexer.span();
        let tag = match &*unescape_text(self.string()?) {
            tag if Kind::Bundle.treatment(tag) == Some(Treatment::Refused) => {
                return fail(span, format!("a \"{tag}\" bundle is not supported"));
            }
            "deopt" => BundleTag::Deopt,
            "sidle.barrier" => BundleTag::Barrier,
            "gc-live" => BundleTag::GcLive,
            other => BundleTag::Other(other.into()),
        };
        let mut operands = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |reader| reader.typed_operand().map(|operand| operands.push(operand)))?;
        Ok((tag, operands))
    }

    pub fn plain_call(&mut self, mut site: CallSite<'a>) -> Parsed<ValueData> {
        let fixed = site.stated.as_ref().filter(|stated| stated.variadic).map(|stated| stated.parameters.len());
        if site.stated.as_ref().is_some_and(|stated| !self.call_matches(&site, fixed, stated)) {
            let message = "the arguments do not match the function type that the call states";
            return fail(self.span_from(site.start), message);
        }
        let (callee, address) = self.callee(&site, fixed)?;
        // A statepoint cannot wrap inline assembly.
        site.attributes.understood.gc_leaf |= match site.target {
            Target::Symbol(symbol) if self.declared_leaves.contains(symbol) => true,
            Target::Symbol(symbol) if address.is_some() => {
                self.context.signature(symbol).is_some_and(|callee| callee.attributes.gc_leaf)
            }
            target => matches!(target, Target::Assembly(_)),
        };
        site.attributes.carried.fixed_arguments = address.and(fixed);
        let mut call =
            Call { attributes: site.attributes.finish(), tail: site.tail, ..Call::new(callee, site.arguments.len()) };
        let mut operands = site.arguments;
        for (tag, bundled) in site.bundles {
            call.bundles.push(Bundle { tag, operand_count: bundled.len() as u32 });
            operands.extend(bundled);
        }
        operands.extend(address);
        Ok(ValueData { operands, blocks: site.blocks, ..ValueData::new(Op::Call(Box::new(call)), site.result, &[]) })
    }

    /// Whether the call's type, which is variadic after `fixed` arguments, is `signature`.
    fn call_matches(&self, site: &CallSite, fixed: Option<usize>, signature: &Signature) -> bool {
        let types = site.arguments.iter().take(fixed.unwrap_or(usize::MAX)).map(|&argument| self.type_of(argument));
        signature.result == site.result
            && signature.variadic.then_some(signature.parameters.len()) == fixed
            && types.eq(signature.parameters.iter().copied())
    }

    /// The callee, and its address if it is indirect. LLVM lets a call's type differ from that of the function it
    /// names. Such a call is made indirect, so that a direct one always matches.
    fn callee(&mut self, site: &CallSite<'a>, fixed: Option<usize>) -> Parsed<(Callee, Option<Value>)> {
        let symbol = match site.target {
            Target::Known(Known::Intrinsic(intrinsic)) => return Ok((Callee::Intrinsic(intrinsic), None)),
            Target::Known(_) => return fail(self.span_from(site.start), "this intrinsic cannot be called that way"),
            Target::Assembly(address) | Target::Address(address) => return Ok((Callee::Indirect, Some(address))),
            Target::Symbol(symbol) => symbol,
            Target::Undeclared(place) => self.undeclared_intrinsic(place, site, fixed),
        };
        if self.is_call_of(site, fixed, symbol) || self.context.symbols[symbol].name.starts_with("llvm.") {
            return Ok((Callee::Direct(symbol), None));
        }
        let address = self.body.function.constant(self.context.address_type(symbol), Constant::address_of(symbol));
        Ok((Callee::Indirect, Some(address)))
    }

    fn is_call_of(&self, site: &CallSite, fixed: Option<usize>, symbol: Symbol) -> bool {
        self.context.signature(symbol).is_some_and(|signature| self.call_matches(site, fixed, signature))
    }

    /// One name may be called at several types. Each needs a declaration, whose suffix LLVM corrects.
    fn undeclared_intrinsic(&mut self, place: Lexer, site: &CallSite, fixed: Option<usize>) -> Symbol {
        let arguments = site.arguments.iter().take(fixed.unwrap_or(usize::MAX));
        let types: Vec<_> = arguments.map(|&argument| self.type_of(argument)).collect();
        let mut name = place.text[place.span()].trim_matches(['@', '"']).to_owned();
        if self.context.lookup(&name).is_some_and(|symbol| !self.is_call_of(site, fixed, symbol)) {
            name = mangled_name(&self.context, &name, &[&[site.result], &types[..]].concat());
        }
        let signature = Signature { variadic: fixed.is_some(), ..Signature::new(&types, site.result) };
        self.implicit_declaration(place, &name, signature)
    }
}
