//! Constants. A constant's type is kept beside it, by whatever holds it.

use std::sync::Arc;

use crate::read::{float_words, literal_words};
use crate::{BinaryOp, CastOp, Op, Scalar, Symbol, Type, Types};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// Sign-extended from its type's width, so `i1 true` is -1.
    Int(i64),
    /// The bits of a `double`, or of a `float` widened to one.
    Float(u64),
    /// A symbol's address plus an offset; without a symbol, `null` or an `inttoptr`.
    Address {
        symbol: Option<Symbol>,
        offset: i64,
    },
    /// `zeroinitializer` of a vector or aggregate, or the token `none`.
    Zero,
    Undef,
    Poison,
    /// An array of `i8`.
    Bytes(Arc<[u8]>),
    /// The fields, elements or lanes.
    Members(Arc<[Constant]>),
    /// A constant expression that is none of the above.
    Expression(Arc<ConstantExpression>),
    /// Text that is carried but not understood, such as an integer beyond 64 bits.
    Opaque(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantExpression {
    pub op: Op,
    pub operands: Vec<(Type, Constant)>,
}

impl Constant {
    pub const NULL: Constant = Constant::Address { symbol: None, offset: 0 };

    /// The low bits of `value`, as an integer of type `ty`.
    pub fn int(ty: Type, value: i64) -> Constant {
        let unused = 64u32.saturating_sub(ty.int_bits().unwrap_or(64));
        Constant::Int(value << unused >> unused)
    }

    /// Folds what only spells an address, and keeps any other expression as it is.
    pub fn expression(types: &Types, ty: Type, expression: ConstantExpression) -> Constant {
        let folded = match (&expression.op, &expression.operands[..]) {
            (Op::Cast(CastOp::Bitcast), [(from, operand)]) if *from == ty => Some(operand.clone()),
            (Op::Cast(CastOp::IntToPtr), &[(from, Constant::Int(int))]) if ty.is_pointer() => {
                let bits = from.int_bits().unwrap_or(64).min(types.pointer_layout(ty).bits);
                let offset = 64u32.checked_sub(bits).map(|unused| ((int as u64) << unused >> unused) as i64);
                offset.map(|offset| Constant::Address { symbol: None, offset })
            }
            (&Op::Gep { element }, &[(_, Constant::Address { symbol, offset }), ref indices @ ..])
                if ty.is_pointer() && indices.iter().all(|(_, index)| matches!(index, Constant::Int(_))) =>
            {
                let bytes = types.add_up(element, indices.iter().map(|(_, index)| index.as_splat_int()), |_, _| {});
                bytes.and_then(|bytes| types.displaced(ty, symbol, offset, bytes))
            }
            _ => None,
        };
        folded.unwrap_or_else(|| Constant::Expression(Arc::new(expression)))
    }

    pub fn address_of(symbol: Symbol) -> Constant {
        Constant::Address { symbol: Some(symbol), offset: 0 }
    }

    /// The value of `ty` with all bits clear.
    pub fn zero(ty: Type) -> Constant {
        match ty {
            Type::Scalar(Scalar::Int { .. }) => Constant::Int(0),
            Type::Scalar(Scalar::Float(_)) => Constant::Float(0),
            Type::Scalar(Scalar::Pointer { .. }) => Constant::NULL,
            _ => Constant::Zero,
        }
    }

    /// The bits of a number in words, lowest first, with zeroes above its width. Undefined bits are zero too.
    pub fn words(&self, scalar: Scalar) -> Option<Vec<u64>> {
        let count = scalar.bits().div_ceil(64) as usize;
        let mut words = match (self, scalar) {
            (Constant::Zero | Constant::Undef | Constant::Poison | Constant::Float(0), _) => vec![0; count],
            (&Constant::Int(int), _) => (0..count).map(|at| (if at == 0 { int } else { int >> 63 }) as u64).collect(),
            (&Constant::Float(bits), Scalar::Float(kind)) => float_words(kind, bits)?,
            (&Constant::Address { symbol: None, offset }, _) => vec![offset as u64],
            (Constant::Opaque(text), _) => literal_words(scalar, text)?,
            _ => return None,
        };
        *words.last_mut()? &= u64::MAX >> (scalar.bits().wrapping_neg() % 64);
        Some(words)
    }

    /// Whether each of its scalars is at most an address plus a number, which is all that an operand may be in code that runs.
    pub fn is_immediate(&self, types: &Types, ty: Type) -> bool {
        match self {
            Constant::Members(members) => {
                types.typed(ty, members).all(|(_, ty, member)| member.is_immediate(types, ty))
            }
            Constant::Expression(expression) => {
                let keeps_address = matches!(
                    (&expression.op, &expression.operands[..]),
                    (Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr), _)
                        | (Op::Binary(BinaryOp::Add | BinaryOp::Sub), [_, (_, Constant::Int(_))])
                );
                let (inner, operand) = &expression.operands[0];
                keeps_address
                    && (ty == Type::I64 || ty.is_pointer())
                    && !inner.is_wide()
                    && operand.is_immediate(types, *inner)
            }
            Constant::Opaque(text) => **text != *crate::additions::UNKNOWN_ADDRESS,
            _ => true,
        }
    }

    /// The value of an integer, or of a vector with that integer in each lane.
    pub fn as_splat_int(&self) -> Option<i64> {
        match self {
            Constant::Int(int) => Some(*int),
            Constant::Zero => Some(0),
            Constant::Members(lanes) if let Constant::Int(int) = lanes.first()? => {
                lanes.iter().all(|lane| *lane == lanes[0]).then_some(*int)
            }
            _ => None,
        }
    }

    /// Calls `visit` for each symbol that it names. Returns false if there may be more, in opaque text.
    pub fn each_symbol(&self, visit: &mut impl FnMut(Symbol)) -> bool {
        match self {
            Constant::Address { symbol, .. } => {
                symbol.iter().copied().for_each(visit);
                true
            }
            Constant::Members(members) => members.iter().fold(true, |all, member| member.each_symbol(visit) & all),
            Constant::Expression(it) => it.operands.iter().fold(true, |all, (_, part)| part.each_symbol(visit) & all),
            Constant::Opaque(text) => !text.contains('@'),
            _ => true,
        }
    }

    /// The member that the indices of an `extractvalue` lead to, in a constant of type `ty`.
    pub fn member_at(&self, types: &Types, mut ty: Type, path: &[u32]) -> Option<Constant> {
        path.iter().try_fold(self.clone(), |outer, &index| {
            ty = types.member(ty, index.into())?;
            outer.member(index as usize, ty)
        })
    }

    /// The field, element or lane at `index`, whose type is `member_type`.
    pub fn member(&self, index: usize, member_type: Type) -> Option<Constant> {
        match self {
            Constant::Zero => Some(Constant::zero(member_type)),
            Constant::Undef | Constant::Poison => Some(self.clone()),
            Constant::Bytes(bytes) => bytes.get(index).map(|&byte| Constant::Int((byte as i8).into())),
            Constant::Members(members) => members.get(index).cloned(),
            _ => None,
        }
    }
}
