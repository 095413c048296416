//! What a module shows of its objects' [`Layout`]s: those in constant globals, and those that static objects name.

use sidle_abi::{Layout, Malformed};

use crate::metadata::{Hole, NodeData};
use crate::vocabulary::keywords::LAYOUT_METADATA;
use crate::{Allocation, Attachment, Constant, Context, Function, Linkage, Scalar, Symbol, Type, Types, Value};

/// Passes read a layout again for each question, so they leave one with more slots to the runtime. No object that is
/// allocated inline has more.
const MAX_KNOWN_SLOTS: u32 = (sidle_abi::MAX_INLINE_BYTES / sidle_abi::WORD) as u32;

/// A place in a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutAddress {
    pub symbol: Symbol,
    pub offset: i64,
}

impl LayoutAddress {
    pub fn of(constant: &Constant) -> Option<LayoutAddress> {
        let &Constant::Address { symbol, offset } = constant else { return None };
        Some(LayoutAddress { symbol: symbol?, offset })
    }
}

impl From<LayoutAddress> for Constant {
    fn from(LayoutAddress { symbol, offset }: LayoutAddress) -> Constant {
        Constant::Address { symbol: Some(symbol), offset }
    }
}

impl Context {
    /// The layout that a global starts with at this address. `None` if the module does not say what is there.
    pub fn initial_layout(&self, address: LayoutAddress) -> Option<Result<Layout, Malformed>> {
        self.read_layout(address, u32::MAX)
    }

    /// Whether what lies at the address never changes.
    pub fn is_constant_layout(&self, address: LayoutAddress) -> bool {
        self.global(address.symbol).is_some_and(|global| global.constant)
    }

    /// The layout at this address, if it is constant, well formed, and short enough for passes to work with.
    pub fn known_layout(&self, address: LayoutAddress) -> Option<Layout> {
        self.is_constant_layout(address).then(|| self.read_layout(address, MAX_KNOWN_SLOTS)?.ok())?
    }

    /// The known layout of the object that `value` allocates, and its length if that is a constant that one can have.
    pub fn allocated_layout(&self, function: &Function, value: Value) -> Option<(Layout, Option<u32>)> {
        let Allocation::LaidOut { layout, length } = function[value].allocation()? else { return None };
        let layout = self.known_layout(LayoutAddress::of(function.as_constant(layout)?)?)?;
        Some((layout, function.as_int(length).and_then(|length| length.try_into().ok())))
    }

    /// Whether the symbol has a `!sidle.layout`, be it well formed or not.
    pub fn names_layout(&self, symbol: Symbol) -> bool {
        self.symbols[symbol].carried.metadata.iter().any(|attachment| &*attachment.kind == LAYOUT_METADATA)
    }

    /// The address in a static object's `!sidle.layout`.
    pub fn static_layout(&self, symbol: Symbol) -> Option<LayoutAddress> {
        let mut attachments = self.symbols[symbol].carried.metadata.iter().filter(|it| &*it.kind == LAYOUT_METADATA);
        let node = &self.metadata.nodes[attachments.next().filter(|_| attachments.next().is_none())?.node];
        match (node.text.trim_start_matches("distinct "), &node.holes[..]) {
            ("!{}", [(_, Hole::Constant(typed))]) if typed.0 == Type::PTR => LayoutAddress::of(&typed.1),
            _ => None,
        }
    }

    /// Gives a static object a `!sidle.layout`.
    pub fn name_layout(&mut self, symbol: Symbol, layout: LayoutAddress) {
        let holes = [(2, Hole::Constant(Box::new((Type::PTR, layout.into()))))].into();
        let node = self.metadata.nodes.push(NodeData { text: "!{}".into(), holes });
        self.symbols[symbol].carried.metadata.push(Attachment { kind: LAYOUT_METADATA.into(), node });
    }

    /// The layout that a static object names, if the module shows it, and the length that follows from the object's type.
    pub fn static_object_layout(&self, symbol: Symbol) -> Option<(Layout, u32)> {
        let layout = self.initial_layout(self.static_layout(symbol)?)?.ok()?;
        let length = layout.length_within(self.types.unpadded_size(self.global(symbol)?.ty));
        Some((layout, length.try_into().ok()?))
    }

    fn read_layout(
        &self,
        LayoutAddress { symbol, offset }: LayoutAddress,
        most_slots: u32,
    ) -> Option<Result<Layout, Malformed>> {
        let (data, global) = (&self.symbols[symbol], self.global(symbol)?);
        let may_differ = matches!(data.linkage, Linkage::Other(_))
            || data.carried.is_externally_initialized()
            || data.carried.is_thread_local();
        let initializer = global.initializer.as_ref().filter(|_| !may_differ)?;
        let (size, mut is_known) = (self.types.size(global.ty), true);
        let layout = Layout::read(offset as u64, |distance| {
            let start = u64::try_from(offset).ok().map(|start| start + distance).filter(|start| start + 4 <= size)?;
            let word =
                self.types.word_at(global.ty, initializer, start).filter(|&it| distance != 8 || it <= most_slots);
            is_known = word.is_some();
            word
        });
        is_known.then_some(layout)
    }
}

impl Types {
    /// Where a value's last field ends. An array's last element keeps its padding.
    pub fn unpadded_size(&self, mut ty: Type) -> u64 {
        let mut start = 0u64;
        while self.is_struct(ty)
            && let Some(last) = self.member_count(ty).checked_sub(1)
            && let Some(member) = self.member(ty, last)
        {
            (start, ty) = (start.saturating_add(self.member_offset(ty, last)), member);
        }
        start.saturating_add(self.store_size(ty))
    }

    /// The 32 bits at an offset into a constant, if they are a number's.
    fn word_at(&self, ty: Type, constant: &Constant, offset: u64) -> Option<u32> {
        let (mut word, mut filled) = (0u64, 0);
        while filled < 4 {
            let (bits, bytes) = self.bytes_at(ty, constant, offset + filled)?;
            word |= (bits & !(u64::MAX << (8 * bytes.min(4)))) << (8 * filled);
            filled += bytes;
        }
        Some(word as u32)
    }

    /// Some bytes from an offset into a constant, and how many. Padding and undefined values are zero, as when they run.
    fn bytes_at(&self, mut ty: Type, mut constant: &Constant, mut offset: u64) -> Option<(u64, u64)> {
        loop {
            let rest = self.store_size(ty).saturating_sub(offset);
            match (constant, ty) {
                _ if rest == 0 => return Some((0, 1)),
                (Constant::Zero | Constant::Undef | Constant::Poison, _) => return Some((0, rest.min(4))),
                (Constant::Bytes(bytes), _) => return Some(((*bytes.get(offset as usize)?).into(), 1)),
                (&Constant::Int(bits), Type::Scalar(Scalar::Int { bits: 8 | 16 | 32 | 64 })) => {
                    return Some((bits as u64 >> (8 * offset), rest));
                }
                (Constant::Members(members), _) if ty.lane().is_none_or(|lane| lane.bits() % 8 == 0) => {
                    let index = self.member_around(ty, offset);
                    offset -= self.member_offset(ty, index);
                    (ty, constant) = (self.member(ty, index)?, members.get(index as usize)?);
                }
                _ => return None,
            }
        }
    }

    /// The last member that starts at or before the offset.
    fn member_around(&self, ty: Type, offset: u64) -> u64 {
        let (mut low, mut high) = (0, self.member_count(ty));
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if self.member_offset(ty, middle) <= offset { &mut low } else { &mut high } = middle;
        }
        low
    }
}
