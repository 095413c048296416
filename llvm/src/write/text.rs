//! Writes the instructions of one function. No aggregate is ever an operand, so the module's data layout does not matter.

use std::fmt::{self, Display, Write};
use std::mem;
use std::rc::Rc;

use sidle_ir::vocabulary::Keyword;
use sidle_ir::{Scalar, Type};

use super::Unit;

/// Writes an instruction that has a result of this type, and gives that.
macro_rules! def {
    ($writer:expr, $ty:expr, $($format:tt)+) => {{
        let (ty, text) = ($ty, format!($($format)+));
        $writer.define(ty, &text)
    }};
}

/// Writes an instruction that has no result.
macro_rules! put {
    ($writer:expr, $($format:tt)+) => {{
        let text = format!($($format)+);
        $writer.instruction(&text)
    }};
}

/// The offset of a field of the thread context.
macro_rules! context {
    ($field:ident) => {
        std::mem::offset_of!(ThreadContext, $field)
    };
}
pub(super) use {context, def, put};

/// It is displayed after its type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub text: Rc<str>,
}

#[derive(Clone, Copy, Default)]
pub struct Label(u32);

/// A type as LLVM spells it.
pub struct Spelt(pub Type);

/// Bytes between quotes, with LLVM's escapes.
pub struct Quoted<'a>(pub &'a [u8]);

/// Which way a branch goes.
#[derive(Clone, Copy)]
pub enum Odds {
    Unknown,
    Unlikely,
    Rare,
    Usual,
}

pub struct Writer<'a, 'u> {
    pub(super) unit: &'a mut Unit<'u>,
    pub out: String,
    /// The block that is being written.
    pub block: Label,
    /// The `!DILocation` of what is written next.
    pub place: Option<u32>,
    names: u32,
}

impl Operand {
    pub fn new(ty: Type, text: impl Display) -> Operand {
        Operand { ty, text: text.to_string().into() }
    }

    pub fn word(value: impl Display) -> Operand {
        Operand::new(Type::I64, value)
    }

    pub fn is_constant(&self) -> bool {
        !self.text.starts_with('%')
    }
}

impl<'a, 'u> Writer<'a, 'u> {
    pub(super) fn new(unit: &'a mut Unit<'u>) -> Self {
        Writer { unit, out: String::new(), block: Label(0), place: None, names: 0 }
    }

    /// A name that nothing defines yet.
    pub fn fresh(&mut self, ty: Type) -> Operand {
        self.names += 1;
        Operand::new(ty, format_args!("%v{}", self.names))
    }

    pub fn label(&mut self) -> Label {
        self.names += 1;
        Label(self.names)
    }

    pub fn start(&mut self, label: Label) {
        self.block = label;
        _ = writeln!(self.out, "b{}:", label.0);
    }

    pub fn instruction(&mut self, text: &str) {
        _ = match self.place {
            Some(place) => writeln!(self.out, "  {text}, !dbg !{place}"),
            None => writeln!(self.out, "  {text}"),
        };
    }

    pub fn define(&mut self, ty: Type, text: &str) -> Operand {
        let result = self.fresh(ty);
        put!(self, "{} = {text}", result.text);
        result
    }

    /// Gives what `write` writes, instead of adding it.
    pub fn capture<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let before = mem::take(&mut self.out);
        let result = write(self);
        (mem::replace(&mut self.out, before), result)
    }

    /// Ends the block, and gives its label.
    pub fn jump(&mut self, to: Label) -> Label {
        put!(self, "br label {to}");
        self.block
    }

    pub fn branch(&mut self, condition: &Operand, if_true: Label, if_false: Label, odds: Odds) {
        let weights = |taken, other| format!(", !prof !{{!\"branch_weights\", i32 {taken}, i32 {other}}}");
        let weights = match odds {
            Odds::Unknown => String::new(),
            Odds::Unlikely => weights(1, 4),
            Odds::Rare => weights(1, 1 << 16),
            Odds::Usual => weights(1 << 16, 1),
        };
        put!(self, "br {condition}, label {if_true}, label {if_false}{weights}");
    }

    /// Goes on in a new block if the condition holds, and otherwise at `exit`.
    pub fn only_if(&mut self, condition: &Operand, odds: Odds, exit: Label) {
        let next = self.label();
        self.branch(condition, next, exit, odds);
        self.start(next);
    }

    /// Starts the block at which these ways meet, and gives a phi for each of the values that they bring.
    pub fn merge(&mut self, at: Label, ways: &[(Label, Vec<Operand>)]) -> Vec<Operand> {
        self.start(at);
        let phi = |index: usize| {
            let (ty, inputs) =
                (ways[0].1[index].ty, ways.iter().map(|(from, it)| format!("[{}, {from}]", it[index].text)));
            def!(self, ty, "phi {} {}", Spelt(ty), list(inputs))
        };
        (0..ways[0].1.len()).map(phi).collect()
    }

    pub fn binary(&mut self, op: &str, left: &Operand, right: impl Display) -> Operand {
        def!(self, left.ty, "{op} {left}, {right}")
    }

    /// `op` is such as `icmp eq`.
    pub fn compare(&mut self, op: &str, left: &Operand, right: impl Display) -> Operand {
        def!(self, left.ty.with_lane(Scalar::Int { bits: 1 }), "{op} {left}, {right}")
    }

    pub fn select(&mut self, condition: &Operand, if_true: &Operand, if_false: &Operand) -> Operand {
        def!(self, if_true.ty, "select {condition}, {if_true}, {if_false}")
    }

    /// Does nothing if the value has that type already.
    pub fn cast(&mut self, op: &str, value: &Operand, to: Type) -> Operand {
        if value.ty == to { value.clone() } else { def!(self, to, "{op} {value} to {}", Spelt(to)) }
    }

    /// The lower bits of one scalar as those of another, where both go in the same kind of register.
    pub fn convert(&mut self, value: &Operand, to: Type) -> Operand {
        let pair = Type::Vector { element: Type::F32.lane().expect("it is a scalar"), lanes: 2, scalable: false };
        match (value.ty, to) {
            (Type::F32, Type::F64) => {
                let lanes = def!(self, pair, "insertelement {} poison, {value}, i64 0", Spelt(pair));
                self.cast("bitcast", &lanes, to)
            }
            (Type::F64, Type::F32) => {
                let lanes = self.cast("bitcast", value, pair);
                def!(self, to, "extractelement {lanes}, i64 0")
            }
            (from, _) if from.is_pointer() => {
                self.cast(if to.is_pointer() { "addrspacecast" } else { "ptrtoint" }, value, to)
            }
            _ if to.is_pointer() => self.cast("inttoptr", value, to),
            (from, _) => self.cast(if from.int_bits() < to.int_bits() { "zext" } else { "trunc" }, value, to),
        }
    }

    pub fn offset(&mut self, pointer: &Operand, bytes: i64) -> Operand {
        if bytes == 0 { pointer.clone() } else { def!(self, pointer.ty, "getelementptr i8, {pointer}, i64 {bytes}") }
    }

    /// Like the JIT, these rely on no alignment.
    pub fn load(&mut self, ty: Type, pointer: &Operand, offset: i64) -> Operand {
        let address = self.offset(pointer, offset);
        def!(self, ty, "load {}, {address}, align 1", Spelt(ty))
    }

    pub fn store(&mut self, value: &Operand, pointer: &Operand, offset: i64) {
        let address = self.offset(pointer, offset);
        put!(self, "store {value}, {address}, align 1");
    }

    pub fn context(&mut self) -> Operand {
        self.unit.declarations.insert("i64 @llvm.read_register.i64(metadata)".into());
        let word = def!(self, Type::I64, "call i64 @llvm.read_register.i64(metadata !{{!\"r15\"}})");
        self.convert(&word, Type::PTR)
    }

    pub fn load_context(&mut self, ty: Type, offset: usize) -> Operand {
        let context = self.context();
        self.load(ty, &context, offset as i64)
    }

    pub fn store_context(&mut self, value: &Operand, offset: usize) {
        let context = self.context();
        self.store(value, &context, offset as i64);
    }

    /// Calls an intrinsic of LLVM's, whose name has a suffix for each of the `overloads`.
    pub fn intrinsic(
        &mut self,
        stem: &str,
        overloads: &[Type],
        results: &[Type],
        arguments: &[Operand],
    ) -> Vec<Operand> {
        let name = overloads.iter().fold(format!("@{stem}"), |name, &ty| format!("{name}.{}", mangled(ty)));
        let (result, parameters) = (result_type(results), list(arguments.iter().map(|it| Spelt(it.ty))));
        self.unit.declarations.insert(format!("{result} {name}({parameters})"));
        self.results(results, &format!("call {result} {name}({})", list(arguments)))
    }

    /// Assembly that LLVM keeps in order with calls and with other such assembly.
    pub fn assembly(&mut self, code: &str, constraints: &str, results: &[Type], arguments: &[Operand]) -> Vec<Operand> {
        let (result, code) = (result_type(results), Quoted(code.as_bytes()));
        self.results(results, &format!("call {result} asm sideeffect {code}, \"{constraints}\"({})", list(arguments)))
    }

    /// Such assembly whose first result is a byte for whether the flags meet a condition, such as `b`.
    ///
    /// `llc -O0` crashes on a result in the flags, in a block that it finds unreachable only while it selects instructions.
    pub fn condition(
        &mut self,
        code: &str,
        condition: &str,
        constraints: &str,
        scratch: &[Type],
        arguments: &[Operand],
    ) -> Operand {
        let (code, constraints) = match self.unit.optimises {
            true => (code.into(), format!("={{@cc{condition}}},{constraints}")),
            false => (format!("{code}; set{condition} $0"), format!("=r,{constraints}")),
        };
        self.assembly(&code, &constraints, &[&[Type::I8], scratch].concat(), arguments).swap_remove(0)
    }

    /// Writes a call whose type is the [`result_type`] of these, and gives each of them.
    pub fn results(&mut self, types: &[Type], call: &str) -> Vec<Operand> {
        match *types {
            [] => self.instruction(call),
            [only] => return vec![self.define(only, call)],
            _ => {
                let (all, ty) = (self.define(Type::Void, call).text, result_type(types));
                return (0..)
                    .zip(types)
                    .map(|(index, &it)| def!(self, it, "extractvalue {ty} {all}, {index}"))
                    .collect();
            }
        }
        Vec::new()
    }
}

/// With commas between the items.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// The type of a call that gives these.
pub fn result_type(types: &[Type]) -> String {
    match *types {
        [] => "void".into(),
        [only] => Spelt(only).to_string(),
        _ => format!("{{ {} }}", list(types.iter().copied().map(Spelt))),
    }
}

pub fn mangled(ty: Type) -> String {
    match ty {
        Type::Vector { element, lanes, .. } => format!("v{lanes}{}", mangled(Type::Scalar(element))),
        Type::Scalar(Scalar::Pointer { space }) => format!("p{space}"),
        Type::Scalar(float @ Scalar::Float(_)) => format!("f{}", float.bits()),
        _ => Spelt(ty).to_string(),
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", Spelt(self.ty), self.text)
    }
}

impl Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "%b{}", self.0)
    }
}

impl Display for Spelt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Type::Token => out.write_str("token"),
            Type::Scalar(Scalar::Int { bits }) => write!(out, "i{bits}"),
            Type::Scalar(Scalar::Float(kind)) => out.write_str(kind.word()),
            Type::Scalar(Scalar::Pointer { space: 0 }) => out.write_str("ptr"),
            Type::Scalar(Scalar::Pointer { space }) => write!(out, "ptr addrspace({space})"),
            Type::Vector { element, lanes, .. } => write!(out, "<{lanes} x {}>", Spelt(Type::Scalar(element))),
            Type::Void | Type::Aggregate(_) => unreachable!("no operand has such a type"),
        }
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}
