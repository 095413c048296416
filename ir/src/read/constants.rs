//! Reads constants and constant expressions.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::instruction::{address_type, cast_named};
use super::lexer::{Token, unescape};
use super::tokens::fail;
use super::{Parsed, Reader, literals};
use crate::print::{block_address, constant_text, type_name};
use crate::vocabulary::keywords::{BLOCK_ADDRESS, Keyword};
use crate::vocabulary::{Kind, Treatment};
use crate::{AggregateData, BinaryOp, CastOp, Constant, ConstantExpression, Function, Op, Symbol, Type};

/// A `blockaddress`, to be checked once every body is read.
pub struct BlockAddress {
    function: Symbol,
    label: Box<str>,
    span: Range<usize>,
}

impl Reader<'_> {
    pub fn typed_constant(&mut self) -> Parsed<(Type, Constant)> {
        let ty = self.value_type()?;
        Ok((ty, self.constant(ty)?))
    }

    pub fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.lexer.start;
        let simple = match self.token() {
            Token::Number(text) => literals::number(ty, text),
            Token::Word(text) if text.starts_with("u0x") || text.starts_with("s0x") => literals::number(ty, text),
            Token::Word("true") => (ty == Type::I1).then_some(Constant::Int(-1)),
            Token::Word("false") => (ty == Type::I1).then_some(Constant::Int(0)),
            Token::Word("null") => ty.is_pointer().then_some(Constant::NULL),
            Token::Word("none") => (ty == Type::Token).then_some(Constant::Zero),
            Token::Word("zeroinitializer") => Some(Constant::zero(ty)),
            Token::Word("undef") => Some(Constant::Undef),
            Token::Word("poison") => Some(Constant::Poison),
            Token::Word("c") => return self.advance_then(Self::string).map(|it| Constant::Bytes(unescape(it).into())),
            Token::Word("splat") => return self.nested(|reader| reader.splat(ty)),
            Token::Sign(b'[' | b'{' | b'<') => return self.nested(|reader| reader.members(ty)),
            _ => {
                let (found, constant) = self.nested(Self::self_typed_constant)?;
                return self.require_type(start, found, ty).map(|()| constant);
            }
        };
        match simple {
            Some(constant) => self.advance_then(|_| Ok(constant)),
            None => self.expected(&format!("a value of type `{}`", type_name(&self.context, ty))),
        }
    }

    /// An address or an expression: a constant whose own text decides its type.
    pub fn self_typed_constant(&mut self) -> Parsed<(Type, Constant)> {
        match self.token() {
            Token::Global(_) => self.global_address(),
            Token::Word(BLOCK_ADDRESS) => Ok((Type::PTR, self.block_address()?)),
            Token::Word(word) => match self.treatment(Kind::Constant)? {
                Some(Treatment::Carried) => self.stub_address(),
                _ => self.expression(word),
            },
            _ => self.expected("a constant"),
        }
    }

    fn splat(&mut self, ty: Type) -> Parsed<Constant> {
        let Type::Vector { element, lanes, scalable } = ty else { return self.fail("only a vector can be a `splat`") };
        self.advance();
        let lane = self.parenthesized(|reader| reader.member(Type::Scalar(element)))?;
        if !scalable {
            return Ok(Constant::Members(std::iter::repeat_n(lane, lanes.into()).collect()));
        }
        if lane == Constant::zero(Type::Scalar(element)) {
            return Ok(Constant::Zero);
        }
        let lane = constant_text(&self.context, Type::Scalar(element), &lane);
        Ok(Constant::Opaque(format!("splat ({lane})").into()))
    }

    fn member(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.lexer.start;
        let found = self.value_type()?;
        self.require_type(start, found, ty)?;
        self.constant(ty)
    }

    fn members(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.lexer.start;
        let (opening, closing): (&[u8], &[u8]) = match ty {
            Type::Vector { scalable: false, .. } => (b"<", b">"),
            Type::Aggregate(aggregate) => match self.context.types.aggregate(aggregate) {
                AggregateData::Array { .. } => (b"[", b"]"),
                AggregateData::Struct { packed: false, .. } => (b"{", b"}"),
                AggregateData::Struct { packed: true, .. } => (b"<{", b"}>"),
            },
            _ => return self.expected(&format!("a value of type `{}`", type_name(&self.context, ty))),
        };
        opening.iter().try_for_each(|&sign| self.expect(sign))?;
        let count = self.context.types.member_count(ty);
        let miscounted = |span| fail(span, format!("this constant must have {count} members"));
        let mut members = Vec::new();
        self.list(closing[0], |reader| match reader.context.types.member(ty, members.len() as u64) {
            Some(member_type) => reader.member(member_type).map(|member| members.push(member)),
            None => miscounted(reader.lexer.span()),
        })?;
        closing[1..].iter().try_for_each(|&sign| self.expect(sign))?;
        if members.len() as u64 != count {
            miscounted(self.span_from(start))?;
        }
        Ok(Constant::Members(members.into()))
    }

    fn expression(&mut self, word: &str) -> Parsed<(Type, Constant)> {
        use CastOp::{AddrSpaceCast, Bitcast, IntToPtr, PtrToInt, Trunc};
        let mut op = match (word, cast_named(word), BinaryOp::from_word(word)) {
            (_, Some(cast @ (Trunc | PtrToInt | IntToPtr | Bitcast | AddrSpaceCast)), _) => Op::Cast(cast),
            (_, _, Some(binary @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor))) => Op::Binary(binary),
            ("getelementptr", ..) => Op::Gep { element: Type::I8 },
            ("extractelement", ..) => Op::ExtractElement,
            ("insertelement", ..) => Op::InsertElement,
            ("shufflevector", ..) => Op::Shuffle { mask: Arc::new([]) },
            _ if self.lexer.peek_byte() == Some(b'(') => return self.unsupported(&format!("`{word}` in a constant")),
            _ => return self.expected("a value"),
        };
        self.advance();
        self.skip_flags()?;
        self.expect(b'(')?;
        if let Op::Gep { element } = &mut op {
            *element = self.value_type()?;
            self.expect(b',')?;
        }
        let mut operands = vec![self.typed_constant()?];
        while !(operands.len() == 2 && matches!(op, Op::Shuffle { .. })) && self.accept(b',') {
            operands.push(self.typed_constant()?);
        }
        let first = operands[0].0;
        let ty = match &mut op {
            Op::Cast(_) => self.expect_word("to").and_then(|()| self.value_type())?,
            Op::Gep { .. } => address_type(first, operands.iter().map(|&(ty, _)| ty)),
            Op::ExtractElement => first.lane().map_or(first, Type::Scalar),
            Op::Shuffle { mask } => {
                let ty;
                (*mask, ty) = self.shuffle_mask(first)?;
                ty
            }
            _ => first,
        };
        self.expect(b')')?;
        Ok((ty, Constant::expression(&self.context.types, ty, ConstantExpression { op, operands })))
    }

    /// The `, mask` of a shuffle of two `operand` vectors, and the type of its result.
    pub fn shuffle_mask(&mut self, operand: Type) -> Parsed<(Arc<[Option<u32>]>, Type)> {
        self.expect(b',')?;
        let start = self.lexer.start;
        let (ty, mask) = self.typed_constant()?;
        let lane = |index| match mask.member(index as usize, Type::I32)? {
            Constant::Int(chosen) => Some(Some(chosen as u32)),
            Constant::Undef | Constant::Poison => Some(None),
            _ => None,
        };
        let lanes = ty.is_vector().then(|| (0..self.context.types.member_count(ty)).map(lane).collect()).flatten();
        match lanes.zip(operand.lane()) {
            Some((lanes, element)) => Ok((lanes, ty.with_lane(element))),
            None => fail(self.span_from(start), "a shuffle needs two vectors, and a vector of numbers as its mask"),
        }
    }

    fn block_address(&mut self) -> Parsed<Constant> {
        let start = self.lexer.start;
        self.advance();
        self.expect(b'(')?;
        let (_, Constant::Address { symbol: Some(function), .. }) = self.global_address()? else {
            return fail(self.span_from(start), "expected a function");
        };
        self.expect(b',')?;
        let Token::Local(label) = self.token() else { return self.expected("a block") };
        let label = self.block_name(label.name()).unwrap_or_default();
        self.advance();
        self.expect(b')')?;
        let text = block_address(&self.context, function, &label);
        self.block_addresses.push(BlockAddress { function, label, span: self.span_from(start) });
        Ok(Constant::Opaque(text.into()))
    }

    pub fn check_block_addresses(&self, functions: &[Function]) -> Parsed {
        let mut labels = FxHashSet::default();
        for function in functions.iter().filter(|_| !self.block_addresses.is_empty()) {
            let names = function.layout.iter().filter_map(|&block| function[block].name.as_deref());
            labels.extend(names.map(|name| (function.symbol, name)));
        }
        match self.block_addresses.iter().find(|address| !labels.contains(&(address.function, &*address.label))) {
            Some(missing) => fail(missing.span.clone(), "the function has no such block"),
            None => Ok(()),
        }
    }
}
