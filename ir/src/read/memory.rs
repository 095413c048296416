//! Reads allocas, loads, stores and atomic operations.

use super::instruction::Extra;
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::vocabulary::Kind;
use crate::{Access, CarriedAlloca, Op, Ordering, Scalar, Type, ValueData};

impl Reader<'_> {
    /// The base-2 logarithm of the number after `align`.
    pub fn alignment(&mut self) -> Parsed<u8> {
        let span = self.lexer.span();
        match self.number::<u64>()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(bytes.ilog2() as u8),
            _ => fail(span, "an alignment must be a power of two, at most 2^32"),
        }
    }

    pub fn alloca(&mut self) -> Parsed<(ValueData, Extra)> {
        let mut carried = CarriedAlloca { marker: self.accept_any(&["inalloca", "swifterror"]), align_log2: None };
        let element = self.value_type()?;
        let (mut count, mut space) = (None, 0);
        while self.accept_operand_comma() {
            match self.word() {
                "align" => carried.align_log2 = Some(self.advance_then(Self::alignment)?),
                "addrspace" => space = self.address_space()?,
                _ if count.is_none() => count = Some(self.typed_operand()?),
                _ => return self.expected("`align` or `addrspace`"),
            }
        }
        let count = count.unwrap_or_else(|| self.body.function.int(Type::I32, 1));
        let data = ValueData::new(Op::Alloca { element }, Type::Scalar(Scalar::Pointer { space }), &[count]);
        Ok((data, Extra::Alloca(carried)))
    }

    pub fn load(&mut self) -> Parsed<ValueData> {
        let (atomic, volatile) = (self.accept_word("atomic"), self.accept_word("volatile"));
        let ty = self.value_type()?;
        self.expect(b',')?;
        let pointer = self.typed_operand()?;
        let ordering = atomic.then(|| self.ordering()).transpose()?;
        Ok(ValueData::new(Op::Load(self.access(volatile, ordering)?), ty, &[pointer]))
    }

    pub fn store(&mut self) -> Parsed<ValueData> {
        let (atomic, volatile) = (self.accept_word("atomic"), self.accept_word("volatile"));
        let operands = self.typed_operands::<2>()?;
        let ordering = atomic.then(|| self.ordering()).transpose()?;
        Ok(ValueData::new(Op::Store(self.access(volatile, ordering)?), Type::Void, &operands))
    }

    pub fn fence(&mut self) -> Parsed<ValueData> {
        Ok(ValueData::new(Op::Fence(self.ordering()?), Type::Void, &[]))
    }

    pub fn atomic_update(&mut self) -> Parsed<ValueData> {
        let volatile = self.accept_word("volatile");
        let Some(operation) = self.accept_term(Kind::AtomicOperation)? else {
            return self.expected("an atomic operation");
        };
        let operands = self.typed_operands::<2>()?;
        let ordering = self.ordering()?;
        let op = Op::AtomicUpdate { operation, access: self.access(volatile, Some(ordering))? };
        Ok(ValueData::new(op, self.type_of(operands[1]), &operands))
    }

    pub fn compare_exchange(&mut self) -> Parsed<ValueData> {
        let (weak, volatile) = (self.accept_word("weak"), self.accept_word("volatile"));
        let operands = self.typed_operands::<3>()?;
        let (ordering, on_failure) = (self.ordering()?, self.ordering()?);
        let op = Op::CompareExchange { access: self.access(volatile, Some(ordering))?, on_failure, weak };
        let old = self.type_of(operands[1]);
        Ok(ValueData::new(op, self.context.types.structure(&[old, Type::I1]), &operands))
    }

    fn ordering(&mut self) -> Parsed<Ordering> {
        if self.accept_word("syncscope") {
            self.body.sync_scope = Some(self.parenthesized(Self::string)?);
        }
        self.keyword("an ordering, such as `seq_cst`")
    }

    /// Reads the optional `, align N`.
    fn access(&mut self, volatile: bool, ordering: Option<Ordering>) -> Parsed<Access> {
        let mut access = Access { volatile, ordering, ..Access::default() };
        if self.accept_operand_comma() {
            self.expect_word("align")?;
            access.align_log2 = Some(self.alignment()?);
        }
        Ok(access)
    }
}
