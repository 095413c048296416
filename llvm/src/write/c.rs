//! Calls of C and from it. C runs on the native stack, so LLVM cannot pass what goes on a stack; each piece is put where
//! its [`Prototype`] says.

use sidle_abi::artifact::{Helper, Signature};
use sidle_abi::stack_map::StackMap;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::system_v::{self, FIRST_FLOAT, Manner, Passing, Piece, Place, Prototype};
use sidle_ir::{Scalar, Type};

use super::Unit;
use super::convention::{ARGUMENTS, CONVENTION, Machine, RESULTS, STRATEGY, Site, in_registers};
use super::stubs::{C_STACK, SPILLED_BYTES, Stub};
use super::text::{Operand, Writer, context, def, list, put, result_type};

/// A function that is called as one of the module's is, and calls the C function in `r10`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Adapter {
    pub prototype: Prototype,
    pub is_leaf: bool,
    /// The leaves of the call's result.
    pub results: Vec<Type>,
}

/// Where `sidle.call_back` has C's arguments on the stack, from its save area.
const STACK_ARGUMENTS: u32 = SPILLED_BYTES + 2 * WORD as u32;

fn type_of(piece: &Piece) -> Type {
    Type::Scalar(piece.scalar)
}

/// The pieces that share each register, and each that is on the stack.
fn groups(passing: &Passing) -> impl Iterator<Item = &[Piece]> {
    let shares = |piece: &Piece| match piece.place {
        Place::Register(offset @ FIRST_FLOAT..) => !(offset - FIRST_FLOAT).is_multiple_of(16),
        Place::Register(_) | Place::Stack(_) => false,
    };
    passing.pieces.chunk_by(move |_, next| shares(next))
}

/// What a register is passed as.
fn register_type(piece: &Piece) -> Type {
    match (piece.manner, piece.scalar) {
        (Manner::Lane(_), element) => Type::Vector { element, lanes: 128 / element.bits() as u16, scalable: false },
        (_, Scalar::Float(_)) => type_of(piece),
        _ => Type::I64,
    }
}

impl Writer<'_, '_> {
    /// Puts the arguments in their places.
    pub fn prepare_c_call(&mut self, adapter: &Adapter, address: Operand, mut leaves: &[Operand]) -> Machine {
        let Prototype { arguments, result: Some(result), .. } = &adapter.prototype else {
            let callee = self.unit.stub(Stub::Helper(Helper::ResultNotOfC));
            return self.prepare_call(callee, Vec::new(), &[]);
        };
        let mut stack = self.load_context(Type::I64, context!(host_stack));
        if arguments.stack_bytes > 0 {
            let lowered = self.binary("sub", &stack, arguments.stack_bytes);
            stack = self.binary("and", &lowered, -i64::from(arguments.stack_alignment.max(16)));
        }
        self.store_context(&stack, C_STACK);
        let (stack, mut registers) = (self.convert(&stack, Type::PTR), Vec::new());
        for group in groups(arguments) {
            let own = leaves.split_off(..group.len()).expect("each piece is a leaf");
            match (group[0].place, group[0].manner) {
                (Place::Stack(offset), Manner::Copied(bytes)) => {
                    let to = self.offset(&stack, offset.into());
                    self.copy_bytes(&to, &own[0], bytes.into());
                }
                (Place::Stack(offset), _) => {
                    let value = self.widened(&group[0], &own[0]);
                    self.store(&value, &stack, offset.into());
                }
                (Place::Register(_), Manner::Lane(_)) => {
                    registers.push(self.of_lanes(register_type(&group[0]), own.into()))
                }
                (Place::Register(_), _) => registers.push(self.widened(&group[0], &own[0])),
            }
        }
        let callee = self.unit.stub(Stub::CallC { is_leaf: adapter.is_leaf });
        let results = groups(result).map(|group| register_type(&group[0])).collect();
        Machine { convention: CONVENTION, callee, nest: Some(address), arguments: registers, results }
    }

    /// The leaves of what such a call has returned. One that C cannot answer never returns.
    pub fn c_results(&mut self, adapter: &Adapter, returned: &[Operand]) -> Vec<Operand> {
        let Some(result) = &adapter.prototype.result else {
            return adapter.results.iter().map(|&ty| Operand::new(ty, "zeroinitializer")).collect();
        };
        let mut leaves = Vec::new();
        for (group, register) in groups(result).zip(returned) {
            let lanes = self.lanes(register);
            leaves.extend(group.iter().zip(lanes).map(|(piece, lane)| self.convert(&lane, type_of(piece))));
        }
        leaves
    }

    fn widened(&mut self, piece: &Piece, leaf: &Operand) -> Operand {
        match piece.manner {
            Manner::Signed => self.cast("sext", leaf, Type::I64),
            Manner::Whole => self.convert(leaf, register_type(piece)),
            Manner::Lane(_) | Manner::Copied(_) => leaf.clone(),
        }
    }

    fn call_c_for(&mut self, adapter: &Adapter) -> (String, Vec<Type>) {
        let types = Vec::from_iter(adapter.prototype.arguments.pieces.iter().map(type_of));
        let passed = Vec::from_iter(in_registers(&types, ARGUMENTS).into_iter().map(|ty| self.fresh(ty)));
        let parameters = list(["ptr nest %callee".into()].into_iter().chain(passed.iter().map(Operand::to_string)));
        let leaves = self.receive(&types, ARGUMENTS, passed);
        let call = self.prepare_c_call(adapter, Operand::new(Type::PTR, "%callee"), &leaves);
        let site = Site { map: StackMap { leaf: adapter.is_leaf, ..StackMap::default() }, ..Site::default() };
        let (_, returned) = self.statepoint(&call, &site);
        let results = self.c_results(adapter, &returned);
        self.return_leaves(results);
        (parameters, in_registers(&adapter.results, RESULTS))
    }

    /// Calls a function with the arguments that C has left in a save area. The result overwrites the first of them, so a
    /// function with none gives back its first, as `sret` asks. The call has no stack map, so every walk ends at it.
    fn answer_c(&mut self, prototype: &Prototype, result: &Passing) -> (String, Vec<Type>) {
        let area = Operand::new(Type::PTR, "%area");
        let offset_of = |place| match place {
            Place::Register(offset) => i64::from(offset),
            Place::Stack(offset) => i64::from(STACK_ARGUMENTS + offset),
        };
        let leaf = |piece: &Piece| match piece.manner {
            Manner::Copied(_) => self.offset(&area, offset_of(piece.place)),
            Manner::Whole | Manner::Signed if !piece.scalar.bits().is_multiple_of(8) => {
                let word = self.load(Type::I64, &area, offset_of(piece.place));
                self.convert(&word, type_of(piece))
            }
            _ => self.load(type_of(piece), &area, offset_of(piece.place)),
        };
        let leaves = prototype.arguments.pieces.iter().map(leaf).collect();
        if prototype.has_list {
            let (fixed, list) =
                (&prototype.arguments, def!(self, Type::PTR, "alloca [{} x i8], align 8", system_v::LIST_BYTES));
            let fields = [
                (system_v::LIST_NEXT_INT, Operand::new(Type::I32, 8 * fixed.ints)),
                (system_v::LIST_NEXT_FLOAT, Operand::new(Type::I32, FIRST_FLOAT + 16 * fixed.floats)),
                (system_v::LIST_STACK, self.offset(&area, offset_of(Place::Stack(fixed.stack_bytes)))),
                (system_v::LIST_SAVE_AREA, area.clone()),
            ];
            fields.into_iter().for_each(|(offset, value)| self.store(&value, &list, offset.into()));
            self.store_context(&list, context!(variable_arguments));
        }
        let types = Vec::from_iter(result.pieces.iter().map(type_of));
        let call = self.prepare_call("%function".into(), leaves, &types);
        let returned = self.results(&call.results, &call.plain("notail call"));
        for (piece, leaf) in result.pieces.iter().zip(self.receive(&types, RESULTS, returned)) {
            let value = self.widened(piece, &leaf);
            self.store(&value, &area, offset_of(piece.place));
        }
        put!(self, "ret void");
        ("ptr %area, ptr %function".into(), Vec::new())
    }
}

impl Unit<'_> {
    /// As an operand.
    pub(super) fn adapter(&mut self, adapter: Adapter) -> String {
        format!("@sidle.to_c_{}", self.to_c.insert_full(adapter).0)
    }

    /// The definitions of all the functions between the two conventions.
    pub(super) fn adapters(&mut self) -> String {
        let mut text = String::new();
        for adapter in self.to_c.clone() {
            let name = self.adapter(adapter.clone());
            text += &self.define_adapter(&name, |writer| writer.call_c_for(&adapter));
        }
        for stub in self.stubs.clone() {
            if let Stub::Builtin(symbol) = stub {
                self.c_entry(symbol);
            }
        }
        for (number, prototype) in self.from_c.clone().iter().enumerate() {
            if let Some(result) = &prototype.result {
                text += &self.define_adapter(&format!("@sidle.answer_c_{number}"), |it| it.answer_c(prototype, result));
            }
        }
        text
    }

    /// `write` gives the parameters and the results.
    fn define_adapter(&mut self, name: &str, write: impl FnOnce(&mut Writer) -> (String, Vec<Type>)) -> String {
        self.add_function(name, &name[1..], Signature { parameters: Vec::new(), results: Vec::new() });
        let mut writer = Writer::new(self);
        let (parameters, results) = write(&mut writer);
        let (result, body) = (result_type(&results), writer.out);
        format!("define internal {CONVENTION} {result} {name}({parameters}) #0 {STRATEGY} {{\n{body}}}\n\n")
    }
}
