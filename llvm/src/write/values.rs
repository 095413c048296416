//! A value of Sidle's IR is a list of *parts*: the scalars and vectors in it. Calls take those apart to *leaves*.

use sidle_abi::ThreadContext;
use sidle_abi::artifact::Import;
use sidle_ir::{Constant, Scalar, Symbol, Type, Types};
use sidle_jit::shared::{Immediate, Storage, for_each_scalar};

use super::data::{DATA, TABLE};
use super::displaced;
use super::text::{Operand, Spelt, Writer, context, def, list};

/// Each with its offset in memory.
pub fn parts_of(types: &Types, ty: Type) -> Vec<(u64, Type)> {
    let (mut pending, mut parts) = (vec![(0, ty)], Vec::new());
    while let Some((offset, part)) = pending.pop() {
        match part {
            _ if types.leaf_count(part) == 0 => {}
            Type::Aggregate(_) => pending.extend(
                (0..types.member_count(part))
                    .rev()
                    .filter_map(|index| Some((offset + types.member_offset(part, index), types.member(part, index)?))),
            ),
            _ => parts.push((offset, part)),
        }
    }
    parts
}

pub fn leaf_types(types: &Types, ty: Type) -> Vec<Type> {
    types.leaves(ty).iter().map(|leaf| Type::Scalar(leaf.scalar)).collect()
}

impl Writer<'_, '_> {
    pub fn lanes(&mut self, part: &Operand) -> Vec<Operand> {
        let Type::Vector { element, lanes, .. } = part.ty else { return vec![part.clone()] };
        (0..lanes).map(|lane| def!(self, Type::Scalar(element), "extractelement {part}, i64 {lane}")).collect()
    }

    pub fn of_lanes(&mut self, ty: Type, lanes: Vec<Operand>) -> Operand {
        match ty {
            Type::Vector { lanes: count, .. }
                if lanes.len() == count.into() && lanes.iter().all(Operand::is_constant) =>
            {
                Operand::new(ty, format_args!("<{}>", list(lanes)))
            }
            Type::Vector { .. } => {
                (0..).zip(lanes).fold(Operand::new(ty, "zeroinitializer"), |vector, (index, lane)| {
                    def!(self, ty, "insertelement {vector}, {lane}, i64 {index}")
                })
            }
            _ => lanes[0].clone(),
        }
    }

    pub fn leaves(&mut self, parts: &[Operand]) -> Vec<Operand> {
        let mut leaves = Vec::new();
        for lane in Vec::from_iter(parts.iter().flat_map(|part| self.lanes(part))) {
            for (shift, limb) in (0..).step_by(64).zip(lane.ty.lane().expect("it is a scalar").limbs()) {
                let shifted = if shift == 0 { lane.clone() } else { self.binary("lshr", &lane, shift) };
                leaves.push(self.cast("trunc", &shifted, Type::Scalar(limb)));
            }
        }
        leaves
    }

    /// Takes as many leaves as the type has, and gives its parts.
    pub fn of_leaves(&mut self, ty: Type, leaves: &mut impl Iterator<Item = Operand>) -> Vec<Operand> {
        let mut parts = Vec::new();
        for (_, part) in parts_of(&self.unit.context.types, ty) {
            let (scalar, mut lanes) = (part.lane().expect("a part has lanes"), Vec::new());
            for _ in 0..self.unit.context.types.member_count(part).max(1) {
                let mut whole: Option<Operand> = None;
                for (shift, limb) in (0..).step_by(64).zip(leaves.by_ref().take(scalar.limbs().len())) {
                    let limb = self.cast("zext", &limb, Type::Scalar(scalar));
                    whole = Some(match whole {
                        None => limb,
                        Some(lower) => {
                            let shifted = self.binary("shl", &limb, shift);
                            self.binary("or", &lower, shifted.text)
                        }
                    });
                }
                lanes.extend(whole);
            }
            parts.push(self.of_lanes(part, lanes));
        }
        parts
    }

    /// As in the JIT, what is undefined is zero. So no root ever holds what was last in a register.
    pub fn constant(&mut self, ty: Type, constant: &Constant) -> Vec<Operand> {
        let (types, mut leaves) = (&self.unit.context.types, Vec::new());
        for_each_scalar(types, ty, constant, false, &|_, _| None, |scalar, _, it| {
            leaves.push(self.immediate(scalar, it))
        })
        .expect("`check` refuses constants of unknown value");
        self.of_leaves(ty, &mut leaves.into_iter())
    }

    fn immediate(&mut self, scalar: Scalar, Immediate { symbol, bits }: Immediate) -> Operand {
        let (ty, spelt) = (Type::Scalar(scalar), Spelt(Type::Scalar(scalar)));
        let Some(symbol) = symbol else {
            return match scalar {
                Scalar::Int { .. } => Operand::new(ty, bits),
                Scalar::Float(_) => Operand::new(ty, format_args!("bitcast (i{} {bits} to {spelt})", scalar.bits())),
                Scalar::Pointer { .. } if bits == 0 => Operand::new(ty, "null"),
                Scalar::Pointer { .. } => Operand::new(ty, format_args!("inttoptr (i64 {bits} to {spelt})")),
            };
        };
        let address = self.address(symbol, bits);
        match scalar {
            Scalar::Float(_) => {
                let word = self.convert(&address, Type::I64);
                self.cast("bitcast", &word, ty)
            }
            _ if ty == Type::PTR || !address.is_constant() => self.convert(&address, ty),
            Scalar::Pointer { .. } => Operand::new(ty, format_args!("addrspacecast ({address} to {spelt})")),
            Scalar::Int { .. } => Operand::new(ty, format_args!("ptrtoint ({address} to {spelt})")),
        }
    }

    pub fn address(&mut self, symbol: Symbol, offset: i64) -> Operand {
        let (context, layout) = (self.unit.context, self.unit.layout);
        let in_segment = offset.wrapping_add(layout.offsets[symbol] as i64);
        if layout.is_from_c(symbol) {
            let word = self.unit.import(Import::C(context.symbols[symbol].name.clone()));
            let address = self.load_table(Type::PTR, word);
            self.offset(&address, offset)
        } else if context.signature(symbol).is_some() {
            Operand::new(Type::PTR, self.unit.address_of(symbol, offset))
        } else if layout.storage(symbol) == Storage::ThreadLocal {
            let start = self.load_context(Type::PTR, context!(thread_locals));
            self.offset(&start, in_segment)
        } else {
            Operand::new(Type::PTR, displaced(DATA, in_segment))
        }
    }

    pub fn load_table(&mut self, ty: Type, offset: u32) -> Operand {
        def!(self, ty, "load {}, ptr {}, align 8, !invariant.load !{{}}", Spelt(ty), displaced(TABLE, offset.into()))
    }
}
