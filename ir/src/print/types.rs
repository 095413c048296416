//! Prints types, as they are written and as they are mangled into the names of intrinsics.

use rustc_hash::FxHashMap;

use super::pieces::{Piece, put};
use super::{Numbered, Writer};
use crate::vocabulary::keywords::Keyword;
use crate::{Aggregate, AggregateData, Scalar, Type};

/// A struct that spells out more types than this gets a name, or nested ones could print in exponential space.
const MAX_LITERAL_STRUCT_WEIGHT: u32 = 32;

#[derive(Default)]
pub struct Structs {
    /// Those that are printed by name.
    named: Numbered<Aggregate>,
    weights: FxHashMap<Aggregate, u32>,
}

impl Writer<'_> {
    /// Defines each struct that was printed by name.
    pub fn type_definitions(&mut self) {
        let mut number = 0;
        while let Some(&aggregate) = self.structs.named.get_index(number) {
            put!(self, "%struct.", number, " = type ");
            self.literal_aggregate(aggregate);
            put!(self, "\n");
            number += 1;
        }
    }

    fn aggregate(&mut self, aggregate: Aggregate) {
        if !self.is_named(aggregate) {
            return self.literal_aggregate(aggregate);
        }
        let (number, _) = self.structs.named.insert_full(aggregate);
        put!(self, "%struct.", number);
    }

    fn literal_aggregate(&mut self, aggregate: Aggregate) {
        match self.context.types.aggregate(aggregate) {
            AggregateData::Array { element, length } => put!(self, "[", *length, " x ", *element, "]"),
            AggregateData::Struct { fields, packed } => {
                self.braced(*packed, fields, |writer, &field| put!(writer, field));
            }
        }
    }

    /// The fields of a struct type or constant.
    pub fn braced<T>(
        &mut self,
        packed: bool,
        fields: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        write: impl FnMut(&mut Self, T),
    ) {
        let fields = fields.into_iter();
        let padding = if fields.len() == 0 { "" } else { " " };
        put!(self, if packed { "<{" } else { "{" }, padding);
        self.list(fields, write);
        put!(self, padding, if packed { "}>" } else { "}" });
    }

    fn is_named(&mut self, aggregate: Aggregate) -> bool {
        self.context.types.is_struct(Type::Aggregate(aggregate)) && self.weight(aggregate) > MAX_LITERAL_STRUCT_WEIGHT
    }

    /// How many types the aggregate's literal form spells out.
    fn weight(&mut self, aggregate: Aggregate) -> u32 {
        if let Some(&known) = self.structs.weights.get(&aggregate) {
            return known;
        }
        let members = self.context.types.aggregate(aggregate).member_types();
        let weight = members.iter().fold(1u32, |sum, &member| match member {
            Type::Aggregate(inner) if !self.is_named(inner) => sum.saturating_add(self.weight(inner)),
            _ => sum.saturating_add(1),
        });
        self.structs.weights.insert(aggregate, weight);
        weight
    }
}

impl Piece for Scalar {
    fn put(self, writer: &mut Writer) {
        match self {
            Scalar::Int { bits } => put!(writer, "i", bits),
            Scalar::Float(kind) => put!(writer, kind.word()),
            Scalar::Pointer { space: 0 } => put!(writer, "ptr"),
            Scalar::Pointer { space } => put!(writer, "ptr addrspace(", space, ")"),
        }
    }
}

impl Piece for Type {
    fn put(self, writer: &mut Writer) {
        match self {
            Type::Void => put!(writer, "void"),
            Type::Token => put!(writer, "token"),
            Type::I64 => put!(writer, "i64"),
            Type::REF => put!(writer, "ptr addrspace(1)"),
            Type::METADATA => put!(writer, "metadata"),
            Type::Scalar(scalar) => put!(writer, scalar),
            Type::Vector { element, lanes, scalable } => {
                put!(writer, if scalable { "<vscale x " } else { "<" }, lanes, " x ", element, ">");
            }
            Type::Aggregate(aggregate) => writer.aggregate(aggregate),
        }
    }
}

/// A type as the suffix of an overloaded intrinsic's name.
pub struct Mangled(pub Type);

impl Piece for Mangled {
    fn put(self, writer: &mut Writer) {
        use crate::FloatKind::{BFloat, PpcFp128};
        match self.0 {
            Type::Void => put!(writer, "isVoid"),
            Type::Token => put!(writer, "token"),
            Type::Scalar(Scalar::Int { bits }) => put!(writer, "i", bits),
            Type::Scalar(Scalar::Pointer { space }) => put!(writer, "p", space),
            Type::Scalar(Scalar::Float(BFloat)) => put!(writer, "bf16"),
            Type::Scalar(Scalar::Float(PpcFp128)) => put!(writer, "ppcf128"),
            Type::Scalar(float @ Scalar::Float(_)) => put!(writer, "f", float.bits()),
            Type::Vector { element, lanes, scalable } => {
                put!(writer, if scalable { "nxv" } else { "v" }, lanes, Mangled(Type::Scalar(element)));
            }
            Type::Aggregate(aggregate) => match writer.context.types.aggregate(aggregate) {
                AggregateData::Array { element, length } => put!(writer, "a", *length, Mangled(*element)),
                AggregateData::Struct { .. } if writer.is_named(aggregate) => {
                    let name = writer.capture(|writer| writer.aggregate(aggregate));
                    put!(writer, "s_", &name[1..], "s");
                }
                // LLVM spells a packed struct like a plain one. It renames ours, which must differ until then.
                AggregateData::Struct { fields, packed } => {
                    put!(writer, if *packed { "sl_packed_" } else { "sl_" });
                    fields.iter().for_each(|&field| put!(writer, Mangled(field)));
                    put!(writer, "s");
                }
            },
        }
    }
}
