//! Where C expects a call's arguments and results: section 3.2.3 of the System V ABI for x86-64.
//!
//! A front end has already taken small structs apart, as clang does. What is left is what LLVM's code generator does
//! with each type.

use std::sync::Arc;

use crate::{Attributes, Call, Callee, Context, Function, Scalar, Signature, Type, Types, Value};

const INT_REGISTERS: u32 = 6;
const FLOAT_REGISTERS: u32 = 8;
/// Of each class.
const RESULT_REGISTERS: u32 = 2;

/// In the ABI's *register save area* the integer registers come first, and the float ones start here.
pub const FIRST_FLOAT: u32 = 8 * INT_REGISTERS;
pub const SAVE_AREA_BYTES: u32 = FIRST_FLOAT + 16 * FLOAT_REGISTERS;

/// The fields of a `va_list`: the offsets of the next unused registers in the save area, the address of the next argument
/// on the stack, and that of the save area.
pub const LIST_NEXT_INT: u32 = 0;
pub const LIST_NEXT_FLOAT: u32 = 4;
pub const LIST_STACK: u32 = 8;
pub const LIST_SAVE_AREA: u32 = 16;
pub const LIST_BYTES: u32 = 24;

/// What a `byval` parameter keeps once its callee makes the copy: its size and its alignment.
const IN_MEMORY: &str = "\"sidle.in-memory\"";
/// On a last parameter or argument that the compiler has added: the `va_list` of the variable arguments. C never sees it.
const LIST: &str = "\"sidle.va-list\"";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// An offset into the register save area.
    Register(u32),
    /// An offset into the arguments on the stack.
    Stack(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manner {
    /// Alone in its register or its word.
    Whole,
    /// The same, and extended with its sign.
    Signed,
    /// Beside the other lanes of a vector of this many bytes.
    Lane(u32),
    /// It is a pointer to this many bytes, which are passed in its stead.
    Copied(u32),
}

/// One scalar, or one limb of a wide integer, of an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub scalar: Scalar,
    pub place: Place,
    pub manner: Manner,
}

/// All of a call's arguments, or its result, whose registers are the first two of each class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passing {
    /// One for each scalar, in order.
    pub pieces: Vec<Piece>,
    /// How many registers of each class are used.
    pub ints: u32,
    pub floats: u32,
    pub stack_bytes: u32,
    /// The largest that anything on the stack needs.
    pub stack_alignment: u32,
}

/// How C would make a call, or receive it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prototype {
    pub arguments: Passing,
    /// `None` if C has no such result.
    pub result: Option<Passing>,
    /// The IR has a further, last argument: the list of the variable ones.
    pub has_list: bool,
}

impl Prototype {
    pub fn of_function(types: &Types, signature: &Signature) -> Prototype {
        Prototype::new(types, &signature.parameters, signature.result, &[&signature.attributes])
    }

    pub fn of_call(context: &Context, function: &Function, call: Value) -> Prototype {
        let data = &function[call];
        let arguments = Vec::from_iter(data.arguments().iter().map(|&argument| function[argument].ty));
        let stated = attributes_of(context, data.call().expect("it is a call"));
        Prototype::new(&context.types, &arguments, data.result_type(), &stated)
    }

    fn new(types: &Types, parameters: &[Type], result: Type, stated: &[&Attributes]) -> Prototype {
        let has_list = stated.iter().any(|it| it.has_list());
        let (mut arguments, mut returned) = <(Passing, Passing)>::default();
        for (position, &ty) in parameters[..parameters.len() - usize::from(has_list)].iter().enumerate() {
            arguments.add_argument(types, ty, position, stated);
        }
        let is_signed = |it: &&Attributes| it.carried.iter().flat_map(|it| &it.result).any(|it| it.name == "signext");
        returned.add(types, result, stated.iter().any(is_signed));
        let fits = returned.ints.max(returned.floats) <= RESULT_REGISTERS && returned.stack_bytes == 0;
        Prototype { arguments, result: fits.then_some(returned), has_list }
    }
}

/// What the call states, and then what its callee does.
pub fn attributes_of<'a>(context: &'a Context, call: &'a Call) -> Vec<&'a Attributes> {
    let declared = if let Callee::Direct(symbol) = call.callee { context.signature(symbol) } else { None };
    std::iter::once(&call.attributes).chain(declared.map(|it| &it.attributes)).collect()
}

impl Passing {
    /// Passes one more argument.
    pub fn add_argument(&mut self, types: &Types, ty: Type, position: usize, stated: &[&Attributes]) {
        if let Some((bytes, alignment)) = stated.iter().find_map(|it| it.in_memory(types, position)) {
            let place = self.on_stack(bytes, alignment);
            return self.pieces.extend(ty.lane().map(|scalar| Piece { scalar, place, manner: Manner::Copied(bytes) }));
        }
        self.add(types, ty, stated.iter().any(|it| it.of_parameter(position, "signext").is_some()));
    }

    fn add(&mut self, types: &Types, ty: Type, is_signed: bool) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match ty {
                _ if types.leaf_count(ty) == 0 => {}
                Type::Scalar(scalar) => {
                    let place = self.place_scalar(scalar);
                    let manner = if is_signed && scalar.bits() < 64 { Manner::Signed } else { Manner::Whole };
                    let limbs = (0..).step_by(8).zip(scalar.limbs());
                    self.pieces.extend(limbs.map(|(at, scalar)| Piece { scalar, place: place.plus(at), manner }));
                }
                Type::Vector { element, lanes: lanes @ 2.., .. } if matches!(element.bits(), 8 | 16 | 32 | 64) => {
                    self.add_vector(element, u32::from(lanes) * element.bits() / 8);
                }
                _ => pending.extend((0..types.member_count(ty)).rev().filter_map(|index| types.member(ty, index))),
            }
        }
    }

    /// Baseline x86-64 has no register of more than 16 bytes.
    fn add_vector(&mut self, scalar: Scalar, bytes: u32) {
        for start in (0..bytes).step_by(16) {
            let place = self.float_register().unwrap_or_else(|| self.on_stack(16, 16));
            let lanes = (0..(bytes - start).min(16)).step_by(scalar.bits() as usize / 8);
            self.pieces.extend(lanes.map(|at| Piece { scalar, place: place.plus(at), manner: Manner::Lane(bytes) }));
        }
    }

    fn place_scalar(&mut self, scalar: Scalar) -> Place {
        let words = scalar.bits().div_ceil(64);
        let register =
            if matches!(scalar, Scalar::Float(_)) { self.float_register() } else { self.int_registers(words) };
        register.unwrap_or_else(|| self.on_stack(8 * words, 8 * words.min(2)))
    }

    fn int_registers(&mut self, count: u32) -> Option<Place> {
        let place = (self.ints + count <= INT_REGISTERS).then_some(Place::Register(8 * self.ints))?;
        self.ints += count;
        Some(place)
    }

    fn float_register(&mut self) -> Option<Place> {
        let place = (self.floats < FLOAT_REGISTERS).then_some(Place::Register(FIRST_FLOAT + 16 * self.floats))?;
        self.floats += 1;
        Some(place)
    }

    fn on_stack(&mut self, bytes: u32, alignment: u32) -> Place {
        let start = self.stack_bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
        self.stack_bytes = start.saturating_add(bytes).checked_next_multiple_of(8).unwrap_or(u32::MAX);
        self.stack_alignment = self.stack_alignment.max(alignment);
        Place::Stack(start)
    }
}

impl Place {
    fn plus(self, bytes: u32) -> Place {
        match self {
            Place::Register(offset) => Place::Register(offset + bytes),
            Place::Stack(offset) => Place::Stack(offset.saturating_add(bytes)),
        }
    }
}

impl Attributes {
    /// The size and the alignment of what C passes on the stack in the stead of this pointer.
    pub fn in_memory(&self, types: &Types, position: usize) -> Option<(u32, u32)> {
        let narrow = |number: u64| number.try_into().unwrap_or(u32::MAX);
        if let Some(ty) = self.by_value(position) {
            let alignment = self.parameter_alignment(position).unwrap_or(types.align(ty));
            return Some((narrow(types.size(ty)), narrow(alignment.max(8))));
        }
        let value = self.marks().find_map(|(at, text)| text.strip_prefix(IN_MEMORY).filter(|_| at == position))?;
        let (bytes, alignment) = value.trim_matches(['=', '"']).split_once(' ')?;
        Some((bytes.parse().ok()?, alignment.parse().ok().filter(|it: &u32| it.is_power_of_two())?))
    }

    pub fn set_in_memory(&mut self, position: usize, (bytes, alignment): (u32, u32)) {
        self.mark(position, format!("{IN_MEMORY}=\"{bytes} {alignment}\""));
    }

    /// Whether the last parameter is the list of the variable arguments.
    pub fn has_list(&self) -> bool {
        self.marks().any(|(_, text)| text == LIST)
    }

    pub fn set_list(&mut self, position: usize) {
        self.mark(position, LIST.into());
    }

    fn marks(&self) -> impl Iterator<Item = (usize, &str)> {
        self.carried.iter().flat_map(|it| &it.strings).filter_map(|(position, text)| Some(((*position)?, &text[..])))
    }

    fn mark(&mut self, position: usize, text: String) {
        Arc::make_mut(self.carried.get_or_insert_default()).strings.push((Some(position), text));
    }
}
