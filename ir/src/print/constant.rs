//! Prints constants.

use super::Writer;
use super::pieces::{Piece, Quoted, put};
use crate::vocabulary::keywords::{BLOCK_ADDRESS, opcode};
use crate::{AggregateData, Constant, ConstantExpression, Node, Op, Scalar, Type};

/// A constant, without its type.
pub struct Literal<'a>(pub Type, pub &'a Constant);

impl Piece for Literal<'_> {
    fn put(self, writer: &mut Writer) {
        let Literal(ty, constant) = self;
        match *constant {
            Constant::Int(int) if ty == Type::I1 => put!(writer, if int == 0 { "false" } else { "true" }),
            Constant::Int(int) => put!(writer, int),
            Constant::Float(0) if ty != Type::F32 && ty != Type::F64 => put!(writer, "zeroinitializer"),
            Constant::Float(bits) => put!(writer, float_literal(bits).as_str()),
            Constant::Address { symbol: None, offset: 0 } => put!(writer, "null"),
            Constant::Address { symbol: None, offset } => put!(writer, "inttoptr (i64 ", offset, " to ", ty, ")"),
            Constant::Address { symbol: Some(symbol), offset: 0 } => put!(writer, symbol),
            Constant::Address { symbol: Some(symbol), offset } => {
                put!(writer, "getelementptr (i8, ", ty, " ", symbol, ", i64 ", offset, ")");
            }
            Constant::Zero => put!(writer, if ty == Type::Token { "none" } else { "zeroinitializer" }),
            Constant::Undef => put!(writer, "undef"),
            Constant::Poison => put!(writer, "poison"),
            Constant::Bytes(ref bytes) => put!(writer, "c", Quoted(bytes)),
            Constant::Members(ref members) => writer.members(ty, members),
            Constant::Expression(ref expression) => writer.expression(ty, expression),
            // What LLVM itself leaves of a deleted block's address.
            Constant::Opaque(ref text) if writer.is_lost_block(text) => put!(writer, "inttoptr (i64 1 to ptr)"),
            Constant::Opaque(ref text) => match text.strip_prefix('!').and_then(|index| index.parse().ok()) {
                Some(index) => put!(writer, Node::from_u32(index)),
                None => put!(writer, &**text),
            },
        }
    }
}

/// The shortest decimal that reads back exactly, where LLVM's grammar has one.
fn float_literal(bits: u64) -> String {
    let decimal = format!("{:?}", f64::from_bits(bits));
    if decimal.contains('.') { decimal } else { format!("0x{bits:016X}") }
}

/// The uniform masks have their own spellings, which are the only ones for a scalable vector.
fn mask_constant(mask: &[Option<u32>]) -> Constant {
    let lane = |lane: &Option<u32>| lane.map_or(Constant::Poison, |index| Constant::Int(index.into()));
    match mask {
        _ if mask.iter().all(Option::is_none) => Constant::Poison,
        _ if mask.iter().all(|&lane| lane == Some(0)) => Constant::Zero,
        _ => Constant::Members(mask.iter().map(lane).collect()),
    }
}

impl Writer<'_> {
    pub fn typed_constant(&mut self, ty: Type, constant: &Constant) {
        put!(self, ty, " ", Literal(ty, constant));
    }

    fn is_lost_block(&self, text: &str) -> bool {
        text.starts_with(BLOCK_ADDRESS) && self.block_addresses.as_ref().is_some_and(|valid| !valid.contains(text))
    }

    fn members(&mut self, ty: Type, members: &[Constant]) {
        let types = &self.context.types;
        let write = |writer: &mut Self, (index, member): (usize, &Constant)| {
            writer.typed_constant(types.member(ty, index as u64).unwrap_or(Type::Void), member);
        };
        let (open, close, shown) = match ty {
            Type::Aggregate(aggregate) => match *types.aggregate(aggregate) {
                AggregateData::Struct { packed, .. } => return self.braced(packed, members.iter().enumerate(), write),
                AggregateData::Array { .. } => ("[", "]", members),
            },
            _ if members.len() > 1 && members.iter().all(|lane| *lane == members[0]) => ("splat (", ")", &members[..1]),
            _ => ("<", ">", members),
        };
        put!(self, open);
        self.list(shown.iter().enumerate(), write);
        put!(self, close);
    }

    fn expression(&mut self, ty: Type, ConstantExpression { op, operands }: &ConstantExpression) {
        put!(self, opcode(op), " (");
        if let Op::Gep { element } = *op {
            put!(self, element, ", ");
        }
        self.list(operands, |writer, (ty, operand)| writer.typed_constant(*ty, operand));
        self.after_operands(op, ty);
        put!(self, ")");
    }

    /// What an operation states after its operands, as an instruction or as a constant.
    pub fn after_operands(&mut self, op: &Op, ty: Type) {
        match op {
            Op::Cast(_) => put!(self, " to ", ty),
            Op::ExtractValue { path } | Op::InsertValue { path } => {
                path.iter().for_each(|&index| put!(self, ", ", index));
            }
            Op::Shuffle { mask } => {
                put!(self, ", ");
                self.typed_constant(ty.with_lane(Scalar::Int { bits: 32 }), &mask_constant(mask));
            }
            _ => {}
        }
    }
}
