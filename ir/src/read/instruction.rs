//! Reads instructions, but for calls and those that touch memory. It works out only a result's type, and leaves the
//! rules to the well-formedness checker.

use std::sync::Arc;

use super::tokens::fail;
use super::{Parsed, Reader};
use crate::vocabulary::Kind;
use crate::vocabulary::keywords::Keyword;
use crate::{BinaryOp, CarriedAlloca, CarriedAttribute, CastOp, Op, Scalar, Type, Value, ValueData};

/// What an instruction states that is kept in a side table.
pub enum Extra {
    Nothing,
    Alloca(CarriedAlloca),
    InlineLiveStart(u32),
    ResultAttributes(Vec<CarriedAttribute>),
}

impl Reader<'_> {
    /// `None` for an instruction that is dropped.
    pub fn instruction(&mut self) -> Parsed<Option<(ValueData, Extra)>> {
        let data = match self.word() {
            "call" | "invoke" | "tail" | "musttail" | "notail" => return self.call(),
            "alloca" => return self.advance_then(Self::alloca).map(Some),
            "load" => self.advance_then(Self::load)?,
            "store" => self.advance_then(Self::store)?,
            "fence" => self.advance_then(Self::fence)?,
            "atomicrmw" => self.advance_then(Self::atomic_update)?,
            "cmpxchg" => self.advance_then(Self::compare_exchange)?,
            "br" => self.advance_then(Self::branch)?,
            "ret" => self.advance_then(Self::ret)?,
            "switch" => self.advance_then(Self::switch)?,
            "indirectbr" => self.advance_then(Self::indirect_branch)?,
            "resume" => self.advance_then(|reader| reader.operation(Op::Resume, |[_]| Type::Void))?,
            "unreachable" => self.advance_then(|_| Ok(ValueData::new(Op::Unreachable, Type::Void, &[])))?,
            "landingpad" => self.advance_then(Self::landing_pad)?,
            word => self.computation(word)?,
        };
        Ok(Some((data, Extra::Nothing)))
    }

    pub fn record(&mut self, value: Value, extra: Extra) {
        match extra {
            Extra::Alloca(carried) if carried != CarriedAlloca::default() => {
                self.body.function.carried_allocas.insert(value, carried);
            }
            Extra::InlineLiveStart(start) => drop(self.body.inline_live_starts.insert(value, start)),
            Extra::ResultAttributes(attributes) => self.body.result_attributes.push((value, attributes)),
            Extra::Alloca(_) | Extra::Nothing => {}
        }
    }

    fn computation(&mut self, word: &str) -> Parsed<ValueData> {
        let opcode = self.lexer;
        self.advance();
        self.skip_flags()?;
        let boolean = |ty: Type| ty.with_lane(Scalar::Int { bits: 1 });
        match word {
            "phi" => self.phi(),
            "getelementptr" => self.gep(),
            "icmp" => self.keyword("a predicate").and_then(|predicate| self.pair(Op::IntCompare(predicate), boolean)),
            "fcmp" => self.keyword("a predicate").and_then(|predicate| self.pair(Op::FloatCompare(predicate), boolean)),
            "select" => self.operation(Op::Select, |[_, ty, _]| ty),
            "freeze" => self.operation(Op::Freeze, |[ty]| ty),
            "va_arg" => {
                let list = self.typed_operand()?;
                self.expect(b',')?;
                Ok(ValueData::new(Op::VariableArgument, self.value_type()?, &[list]))
            }
            "fneg" => self.operation(Op::FloatNegate, |[ty]| ty),
            "extractelement" => self.operation(Op::ExtractElement, |[ty, _]| ty.lane().map_or(ty, Type::Scalar)),
            "insertelement" => self.operation(Op::InsertElement, |[ty, _, _]| ty),
            "extractvalue" => {
                let (whole, path) = (self.typed_operand()?, self.path()?);
                let ty = self.context.types.member_at(self.type_of(whole), &path).unwrap_or(self.type_of(whole));
                Ok(ValueData::new(Op::ExtractValue { path }, ty, &[whole]))
            }
            "insertvalue" => {
                let operands = self.typed_operands::<2>()?;
                Ok(ValueData::new(Op::InsertValue { path: self.path()? }, self.type_of(operands[0]), &operands))
            }
            "shufflevector" => {
                let operands = self.typed_operands::<2>()?;
                let (mask, ty) = self.shuffle_mask(self.type_of(operands[0]))?;
                Ok(ValueData::new(Op::Shuffle { mask }, ty, &operands))
            }
            _ => match (BinaryOp::from_word(word), cast_named(word)) {
                (Some(op), _) => self.pair(Op::Binary(op), |ty| ty),
                (_, Some(op)) => {
                    let operand = self.typed_operand()?;
                    self.expect_word("to")?;
                    Ok(ValueData::new(Op::Cast(op), self.value_type()?, &[operand]))
                }
                _ => self.elsewhere(opcode, |reader| {
                    reader.treatment(Kind::Instruction).and_then(|_| reader.expected("an instruction"))
                }),
            },
        }
    }

    /// Skips the flags that only allow more undefined behaviour.
    pub fn skip_flags(&mut self) -> Parsed {
        while Kind::Flag.row(self.word()).is_some() {
            if self.word() == "inrange" { self.skip_applied()? } else { self.advance() }
        }
        Ok(())
    }

    pub fn typed_operands<const COUNT: usize>(&mut self) -> Parsed<[Value; COUNT]> {
        let mut operands = [self.typed_operand()?; COUNT];
        for operand in &mut operands[1..] {
            self.expect(b',')?;
            *operand = self.typed_operand()?;
        }
        Ok(operands)
    }

    /// Typed operands, whose types decide the result's.
    fn operation<const COUNT: usize>(&mut self, op: Op, result: fn([Type; COUNT]) -> Type) -> Parsed<ValueData> {
        let operands = self.typed_operands()?;
        Ok(ValueData::new(op, result(operands.map(|operand| self.type_of(operand))), &operands))
    }

    /// One type, and two operands of it.
    fn pair(&mut self, op: Op, result: impl FnOnce(Type) -> Type) -> Parsed<ValueData> {
        let ty = self.value_type()?;
        let left = self.operand(ty)?;
        self.expect(b',')?;
        Ok(ValueData::new(op, result(ty), &[left, self.operand(ty)?]))
    }

    fn gep(&mut self) -> Parsed<ValueData> {
        let element = self.value_type()?;
        self.expect(b',')?;
        let mut data = self.operation(Op::Gep { element }, |[ty]| ty)?;
        while self.accept_operand_comma() {
            data.operands.push(self.typed_operand()?);
        }
        data.ty = address_type(data.ty, data.operands.iter().map(|&operand| self.type_of(operand)));
        Ok(data)
    }

    fn path(&mut self) -> Parsed<Arc<[u32]>> {
        let mut path = Vec::new();
        while self.accept_operand_comma() {
            path.push(self.number()?);
        }
        Ok(path.into())
    }

    /// LLVM has an entry for each edge; we keep one for each predecessor.
    fn phi(&mut self) -> Parsed<ValueData> {
        let mut data = ValueData::new(Op::Phi, self.value_type()?, &[]);
        let mut more = self.at(b'[');
        while more {
            let start = self.lexer.start;
            self.expect(b'[')?;
            let input = self.operand(data.ty)?;
            self.expect(b',')?;
            let from = self.block_operand()?;
            self.expect(b']')?;
            let slot = &mut self.body.phi_slots[from];
            if data.blocks.get(*slot) != Some(&from) {
                *slot = data.blocks.len();
                data.blocks.push(from);
                data.operands.push(input);
            } else if data.operands[*slot] != input {
                return fail(self.span_from(start), "the phi has another value for this block");
            }
            more = self.accept_operand_comma();
        }
        Ok(data)
    }

    fn landing_pad(&mut self) -> Parsed<ValueData> {
        let ty = self.value_type()?;
        let mut data = ValueData::new(Op::LandingPad { cleanup: self.accept_word("cleanup") }, ty, &[]);
        while self.accept_any(&["catch", "filter"]).is_some() {
            data.operands.push(self.typed_operand()?);
        }
        Ok(data)
    }

    fn branch(&mut self) -> Parsed<ValueData> {
        if self.word() == "label" {
            return Ok(ValueData::jump(self.label_operand()?));
        }
        let mut data = self.operation(Op::Branch, |[_]| Type::Void)?;
        self.next_target(&mut data)?;
        self.next_target(&mut data).map(|()| data)
    }

    /// `, label %block`
    fn next_target(&mut self, terminator: &mut ValueData) -> Parsed {
        self.expect(b',')?;
        self.label_operand().map(|target| terminator.blocks.push(target))
    }

    fn ret(&mut self) -> Parsed<ValueData> {
        let mut data = ValueData::new(Op::Return, Type::Void, &[]);
        match self.result_type()? {
            Type::Void => {}
            ty => data.operands.push(self.operand(ty)?),
        }
        Ok(data)
    }

    fn switch(&mut self) -> Parsed<ValueData> {
        let mut data = self.operation(Op::Switch, |[_]| Type::Void)?;
        self.next_target(&mut data)?;
        self.expect(b'[')?;
        while !self.accept(b']') {
            data.operands.push(self.typed_operand()?);
            self.next_target(&mut data)?;
        }
        Ok(data)
    }

    fn indirect_branch(&mut self) -> Parsed<ValueData> {
        let mut data = self.operation(Op::IndirectBranch, |[_]| Type::Void)?;
        self.expect(b',')?;
        self.expect(b'[')?;
        self.list(b']', |reader| reader.label_operand().map(|target| data.blocks.push(target))).map(|()| data)
    }
}

/// `ptrtoaddr` is `ptrtoint` without the right to turn the integer back.
pub fn cast_named(word: &str) -> Option<CastOp> {
    CastOp::from_word(word).or((word == "ptrtoaddr").then_some(CastOp::PtrToInt))
}

/// A `getelementptr` gives a vector of pointers if any operand is a vector.
pub fn address_type(pointer: Type, mut operands: impl Iterator<Item = Type>) -> Type {
    operands.find(|ty| ty.is_vector()).zip(pointer.lane()).map_or(pointer, |(vector, lane)| vector.with_lane(lane))
}
