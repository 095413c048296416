//! Writes a global's initial value again, for a type that names more references.

use std::collections::BTreeMap;

use sidle_ir::{AggregateData, Constant, Global, Type, Types};

use super::{Run, shape};
use crate::word::WORD;

/// A constant as it lies in memory.
struct Image {
    bytes: Vec<u8>,
    /// The words that only a linker can fill in, by their offsets.
    addresses: BTreeMap<usize, (Type, Constant)>,
}

/// Fails if a reference would start as a plain address or as part of one, or if some of the value is unknown.
pub fn retype_global(types: &mut Types, global: &mut Global, runs: &[Run], packed: bool) -> Option<()> {
    let constant = global.initializer.as_ref()?;
    if matches!(constant, Constant::Zero | Constant::Undef | Constant::Poison) {
        (global.ty, global.initializer) = (shape(types, runs, packed), Some(Constant::Zero));
        return Some(());
    }
    let mut image = Image { bytes: vec![0; types.size(global.ty) as usize], addresses: BTreeMap::new() };
    image.write(types, global.ty, constant, 0)?;
    let (mut fields, mut start) = (Vec::new(), 0);
    for &run in runs {
        start = match run {
            Run::References(count) => {
                let end = start + (count * WORD) as usize;
                let words = (start..end).step_by(WORD as usize).map(|offset| image.take_reference(offset));
                fields.push((types.array(Type::REF, count as u64), Constant::Members(words.collect::<Option<_>>()?)));
                end
            }
            Run::Bytes(count) => image.take_bytes(types, start, start + count as usize, &mut fields),
        };
    }
    image.addresses.is_empty().then_some(())?;
    let (fields, members): (Vec<Type>, Vec<Constant>) = fields.into_iter().unzip();
    global.ty = types.intern(AggregateData::Struct { fields, packed });
    global.initializer = Some(Constant::Members(members.into()));
    Some(())
}

impl Image {
    fn write(&mut self, types: &Types, ty: Type, constant: &Constant, offset: usize) -> Option<()> {
        let bits = match *constant {
            Constant::Zero | Constant::Undef | Constant::Poison | Constant::Float(0) => return Some(()),
            Constant::Bytes(ref bytes) => {
                self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
                return Some(());
            }
            Constant::Members(ref members) => {
                let mut members = types.typed(ty, members);
                return members.try_for_each(|(at, ty, member)| self.write(types, ty, member, offset + at as usize));
            }
            Constant::Int(bits) | Constant::Address { symbol: None, offset: bits } => bits as u64,
            Constant::Float(bits) if ty == Type::F32 => (f64::from_bits(bits) as f32).to_bits().into(),
            Constant::Float(bits) if ty == Type::F64 => bits,
            Constant::Address { .. } | Constant::Expression(_)
                if matches!(ty, Type::PTR | Type::REF | Type::I64) && offset.is_multiple_of(WORD as usize) =>
            {
                self.addresses.insert(offset, (ty, constant.clone()));
                return Some(());
            }
            Constant::Float(_) | Constant::Address { .. } | Constant::Expression(_) | Constant::Opaque(_) => {
                return None;
            }
        };
        let bytes = Some(ty.lane()?.bits() as usize).filter(|bits| bits % 8 == 0 && *bits <= 64)? / 8;
        self.bytes[offset..][..bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
        Some(())
    }

    fn take_reference(&mut self, offset: usize) -> Option<Constant> {
        match self.addresses.remove(&offset) {
            Some((ty, address)) => (ty == Type::REF).then_some(address),
            None => Some(Constant::Address {
                symbol: None,
                offset: i64::from_le_bytes(*self.bytes[offset..].first_chunk()?),
            }),
        }
    }

    /// Adds fields for the bytes up to `end`, which it returns, and for each address that lies wholly among them.
    fn take_bytes(
        &mut self,
        types: &mut Types,
        mut start: usize,
        end: usize,
        fields: &mut Vec<(Type, Constant)>,
    ) -> usize {
        loop {
            let next =
                self.addresses.range(start..end).next().map(|(&at, _)| at).filter(|at| at + WORD as usize <= end);
            let bytes = &self.bytes[start..next.unwrap_or(end)];
            fields.push((types.array(Type::I8, bytes.len() as u64), Constant::Bytes(bytes.into())));
            let Some(at) = next else { return end };
            fields.extend(self.addresses.remove(&at));
            start = at + WORD as usize;
        }
    }
}
