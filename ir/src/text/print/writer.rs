//! The output buffer, and how words, numbers, names and types are put into it without allocating.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Names;
use super::nodes::Nodes;
use crate::text::keywords::{Keyword, STRAY_BYTES, is_name_byte};
use crate::{Aggregate, AggregateData, Context, Node, Scalar, Symbol, Type};

/// Appends each [`Piece`] in turn.
macro_rules! put {
    ($writer:expr, $($piece:expr),+) => {{
        $($crate::text::print::writer::Piece::put($piece, $writer);)+
    }};
}
pub(super) use put;

/// A struct that spells out more types than this gets a name, or nested ones could print in exponential space.
const LARGEST_LITERAL_STRUCT: u32 = 32;

pub struct Writer<'a> {
    pub out: String,
    pub context: &'a Context,
    /// The function being printed.
    pub names: Option<&'a Names<'a>>,
    /// Its `!DISubprogram`.
    pub subprogram: Option<Node>,
    /// The `blockaddress` constants whose block still exists; `None` to print them all as they are.
    pub block_addresses: Option<FxHashSet<String>>,
    pub used_symbols: FxHashSet<Symbol>,
    /// The declarations that calls need and the module does not hold, in order of first use.
    pub declarations: String,
    pub declared: FxHashSet<String>,
    pub nodes: Nodes,
    named_structs: Vec<Aggregate>,
    struct_numbers: FxHashMap<Aggregate, usize>,
    weights: FxHashMap<Aggregate, u32>,
}

impl<'a> Writer<'a> {
    pub fn new(context: &'a Context, names: Option<&'a Names<'a>>) -> Writer<'a> {
        let (out, block_addresses, used_symbols, declarations, declared, nodes) = Default::default();
        let (named_structs, struct_numbers, weights) = Default::default();
        Writer {
            out,
            context,
            names,
            subprogram: None,
            block_addresses,
            used_symbols,
            declarations,
            declared,
            nodes,
            named_structs,
            struct_numbers,
            weights,
        }
    }

    /// Returns what `write` puts, instead of adding it to the output.
    pub fn capture(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let start = self.out.len();
        write(self);
        self.out.split_off(start)
    }

    /// Writes the items with commas between them.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.out.push_str(", ");
            }
            write(self, item);
        }
    }

    /// Defines each struct that was printed by name.
    pub fn type_definitions(&mut self) {
        let mut number = 0;
        while let Some(&aggregate) = self.named_structs.get(number) {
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
        let number = *self.struct_numbers.entry(aggregate).or_insert_with(|| {
            self.named_structs.push(aggregate);
            self.named_structs.len() - 1
        });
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
        self.context.types.is_struct(Type::Aggregate(aggregate)) && self.weight(aggregate) > LARGEST_LITERAL_STRUCT
    }

    /// How many types the aggregate's literal form spells out.
    fn weight(&mut self, aggregate: Aggregate) -> u32 {
        if let Some(&known) = self.weights.get(&aggregate) {
            return known;
        }
        let members = self.context.types.aggregate(aggregate).member_types();
        let weight = members.iter().fold(1u32, |sum, &member| match member {
            Type::Aggregate(inner) if !self.is_named(inner) => sum.saturating_add(self.weight(inner)),
            _ => sum.saturating_add(1),
        });
        self.weights.insert(aggregate, weight);
        weight
    }
}

pub trait Piece {
    fn put(self, writer: &mut Writer);
}

impl Piece for &str {
    #[inline]
    fn put(self, writer: &mut Writer) {
        writer.out.push_str(self);
    }
}

impl Piece for u64 {
    fn put(self, writer: &mut Writer) {
        if self >= 10 {
            (self / 10).put(writer);
        }
        writer.out.push(char::from(b'0' + (self % 10) as u8));
    }
}

impl Piece for i64 {
    fn put(self, writer: &mut Writer) {
        put!(writer, if self < 0 { "-" } else { "" }, self.unsigned_abs());
    }
}

macro_rules! unsigned_pieces {
    ($($unsigned:ty),+) => {$(
        impl Piece for $unsigned {
            fn put(self, writer: &mut Writer) {
                (self as u64).put(writer);
            }
        }
    )+};
}
unsigned_pieces!(u16, u32, usize);

/// Bytes between quotes, with LLVM's `\XX` escapes.
pub struct Quoted<'a>(pub &'a [u8]);

impl Piece for Quoted<'_> {
    fn put(self, writer: &mut Writer) {
        put!(writer, "\"");
        escape(self.0, &mut writer.out);
        put!(writer, "\"");
    }
}

fn escape(bytes: &[u8], out: &mut String) {
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\' {
            out.push(byte.into());
        } else {
            let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
            out.extend(['\\', digit(byte >> 4), digit(byte & 15)]);
        }
    }
}

pub fn needs_quotes(name: &str) -> bool {
    name.as_bytes().first().is_none_or(u8::is_ascii_digit) || !name.bytes().all(is_name_byte)
}

/// What follows a sigil, quoted if it must be.
pub struct Identifier<'a>(pub &'a str);

impl Piece for Identifier<'_> {
    fn put(self, writer: &mut Writer) {
        if !needs_quotes(self.0) {
            return put!(writer, self.0);
        }
        let mut bytes = Vec::with_capacity(self.0.len());
        for character in self.0.chars() {
            match u8::try_from(u32::from(character).wrapping_sub(STRAY_BYTES)) {
                Ok(stray @ 0x80..) => bytes.push(stray),
                _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        put!(writer, Quoted(&bytes));
    }
}

impl Piece for Symbol {
    fn put(self, writer: &mut Writer) {
        writer.used_symbols.insert(self);
        put!(writer, "@", Identifier(&writer.context.symbols[self].name));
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
