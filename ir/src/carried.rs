//! What LLVM's text states and no pass needs, kept so that a printed module means what was read.

use std::mem::Discriminant;

use crate::{Attachment, Attributes, Constant, Op, Scalar, Signature, Type};

/// The part of a function's or call's attributes that is only printed again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CarriedAttributes {
    /// Such as `fastcc`; `None` for C's.
    pub convention: Option<String>,
    pub function: Vec<String>,
    pub result: Vec<CarriedAttribute>,
    /// Each with its parameter's position, in that order.
    pub parameters: Vec<(usize, CarriedAttribute)>,
    /// String attributes of the parameter at a position, or of the result.
    pub strings: Vec<(Option<usize>, String)>,
    /// `notail`: the call must keep its caller's frame.
    pub no_tail: bool,
    /// For an indirect call of a variadic type, how many arguments come before the `...`.
    pub fixed_arguments: Option<usize>,
}

/// An attribute that says how a value is passed, such as `zeroext`, `align 8` or `byval(i64)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CarriedAttribute {
    pub name: &'static str,
    pub ty: Option<Type>,
    pub number: Option<u64>,
}

impl CarriedAttribute {
    /// Whether LLVM allows the attribute on a value of this type. A pass may have changed a call's arguments.
    pub(crate) fn suits(&self, ty: Type) -> bool {
        match self.name {
            "inreg" | "immarg" | "alignstack" => ty != Type::Void,
            "zeroext" | "signext" | "noext" | "allocalign" => ty.int_bits().is_some(),
            _ => matches!(ty.lane(), Some(Scalar::Pointer { .. })),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct CarriedSymbol {
    /// Words such as `dso_local`, `hidden` and `thread_local`.
    pub qualifiers: Vec<String>,
    /// Clauses such as `section ".data"`, `comdat($name)` and `align 8`.
    pub placement: Vec<String>,
    /// An alias is kept as a constant that holds its target's address. No use names this symbol, and it
    /// holds nothing after [`crate::Module::bind_names`].
    pub is_alias: bool,
    pub alias_type: Option<AliasType>,
    /// `private`: internal, and not even in the object file's table of symbols.
    pub is_private: bool,
    pub metadata: Vec<Attachment>,
    /// A global's attributes.
    pub attributes: Option<Box<Attributes>>,
    /// A personality that is not just a symbol.
    pub personality: Option<Box<(Type, Constant)>>,
}

/// What an alias says that it names.
#[derive(Clone, Debug)]
pub enum AliasType {
    Data(Type),
    Code(Box<Signature>),
}

impl CarriedSymbol {
    pub fn is_thread_local(&self) -> bool {
        self.qualifiers.iter().any(|word| word.starts_with("thread_local"))
    }

    /// Whether it may hold something other than its initialiser when the program starts.
    pub fn is_externally_initialized(&self) -> bool {
        self.qualifiers.iter().any(|word| word == "externally_initialized")
    }

    /// The name in the `section` clause.
    pub fn section(&self) -> Option<&str> {
        self.placement.iter().find_map(|clause| Some(clause.strip_prefix("section")?.trim().trim_matches('"')))
    }

    /// What the `align` clause asks for, in bytes.
    pub fn stated_alignment(&self) -> u64 {
        self.placement.iter().find_map(|clause| clause.strip_prefix("align")?.trim().parse().ok()).unwrap_or(1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CarriedAlloca {
    pub align_log2: Option<u8>,
    /// `inalloca` or `swifterror`.
    pub marker: Option<&'static str>,
}

/// What an instruction states that may be lost when a pass copies or replaces it.
#[derive(Clone, Debug)]
pub struct CarriedNote {
    /// The note is void once the value is another kind of instruction.
    pub operation: Discriminant<Op>,
    /// The name in `syncscope("..")`, as it is written.
    pub sync_scope: Option<Box<str>>,
    pub metadata: Vec<Attachment>,
}
