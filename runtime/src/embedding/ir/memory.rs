//! The instructions that make objects, and that read and write memory.

use std::sync::atomic::Ordering;

use sidle_ir::{AliasClass, Intrinsic, Op, ValueData};

use super::{Body, Operator, Type, Value};

/// What a [`read`](Body::read) or a [`write`](Body::write) promises or asks for.
///
#[doc = example!(
    "let object = body.allocate(0, 0, 1);" "body.write(object, body.parameter(0), Access::Immutable);"
    "let result = body.read(Type::Int, object, Access::Immutable);" => Int 5
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Nothing.
    Plain,
    /// The place is written once, by the function that allocated its object, before the object is passed or stored
    /// anywhere. So a read need not be repeated after a call.
    Immutable,
    /// No access of another class touches the place.
    Class(u32),
    /// It is atomic, with this ordering.
    Atomic(Ordering),
    /// It is never moved or removed.
    Volatile,
}

impl Access {
    fn full(self) -> sidle_ir::Access {
        let plain = sidle_ir::Access::default();
        match self {
            Access::Plain => plain,
            Access::Immutable => sidle_ir::Access { immutable: true, ..plain },
            Access::Class(class) => sidle_ir::Access { class: Some(AliasClass(class)), ..plain },
            Access::Atomic(ordering) => sidle_ir::Access { ordering: Some(full_ordering(ordering)), ..plain },
            Access::Volatile => sidle_ir::Access { volatile: true, ..plain },
        }
    }
}

fn full_ordering(ordering: Ordering) -> sidle_ir::Ordering {
    match ordering {
        Ordering::Relaxed => sidle_ir::Ordering::Monotonic,
        Ordering::Acquire => sidle_ir::Ordering::Acquire,
        Ordering::Release => sidle_ir::Ordering::Release,
        Ordering::AcqRel => sidle_ir::Ordering::AcqRel,
        // Rust may add orderings, and none is stronger.
        _ => sidle_ir::Ordering::SeqCst,
    }
}

/// Objects.
impl Body<'_> {
    /// A new object, of at most 255 slots. The first `references` are null and hold references. The other `words` are
    /// zero and hold anything else. For any other shape, use a [layout](Self::allocate_with_layout).
    ///
    #[doc = example!(
        "let (object, last) = (body.allocate(0, 2, 1), body.int(2));"
        "let result = body.load(Type::Int, object, last);" => Int 0
    )]
    pub fn allocate(&mut self, tag: u16, references: u8, words: u8) -> Value {
        let shape = [tag.into(), references.into(), 8 * i64::from(words)].map(|number| self.int(number));
        self.query("sidle_alloc_tagged", &shape, Type::Ref)
    }

    /// The tag that an object was [allocated](Self::allocate) with. It takes no slot.
    ///
    #[doc = example!("let object = body.allocate(9, 0, 1);" "let result = body.tag(object);" => Int 9)]
    pub fn tag(&mut self, object: Value) -> Value {
        self.query("sidle_tag", &[object], Type::Int)
    }

    /// A new, zeroed object with the [layout](super::Constant::Layout) at an address, and `length` elements.
    ///
    #[doc = example!(
        "let shape = Constant::Layout { fixed_bytes: 4, element_bytes: 2, references: &[] };"
        r#"let layout = body.module().define_global("", &[shape], &[Storage::Constant]);"#
        "let layout = body.constant(Constant::Address(layout));"
        "let object = body.allocate_with_layout(layout, body.parameter(0));"
        r#"let result = body.intrinsic("sidle_length", &[object], Some(Type::Int)).unwrap();"# => Int 5
    )]
    pub fn allocate_with_layout(&mut self, layout: Value, length: Value) -> Value {
        self.query("sidle_alloc_layout", &[layout, length], Type::Ref)
    }

    /// The address of the layout that an object was made with. It is null for any other reference, so this is a
    /// dynamic language's whole type test.
    ///
    #[doc = example!(
        "let (immediate, none) = (body.constant(Constant::Int(Type::Ref, 7)), body.constant(Constant::Zero(Type::Pointer)));"
        "let layout = body.layout(immediate);" "let result = body.binary(Operator::Equal, layout, none);" => Bool true
    )]
    pub fn layout(&mut self, reference: Value) -> Value {
        self.query("sidle_layout", &[reference], Type::Pointer)
    }

    /// Reads the slot with this index. Nothing checks that the object has one, or that it holds a `ty`.
    ///
    #[doc = example!(
        "let (object, first, null) = (body.allocate(0, 1, 0), body.int(0), body.null());"
        "let field = body.load(Type::Ref, object, first);"
        "let result = body.binary(Operator::Equal, field, null);" => Bool true
    )]
    pub fn load(&mut self, ty: Type, object: Value, slot: Value) -> Value {
        let address = self.ir.element_address(Type::Int.full(), object.0, slot.0);
        Value(self.ir.load(ty.full(), address, sidle_ir::Access::default()))
    }

    /// Writes the slot with this index. Nothing checks that the object has one, or that it is of the right kind.
    ///
    #[doc = example!(
        "let (object, first, half) = (body.allocate(0, 0, 1), body.int(0), body.float(0.5));"
        "body.store(object, first, half);" "let result = body.load(Type::Float, object, first);" => Float 0.5
    )]
    pub fn store(&mut self, object: Value, slot: Value, value: Value) {
        let address = self.ir.element_address(Type::Int.full(), object.0, slot.0);
        self.ir.store(value.0, address, sidle_ir::Access::default());
    }
}

/// Memory. An address is a [`Type::Pointer`], or a [`Type::Ref`] that may point into an object.
impl Body<'_> {
    /// An address plus a number of bytes. One into an object follows the object when it moves, but must not be passed,
    /// returned or stored.
    ///
    #[doc = example!(
        "let (object, one, eight) = (body.allocate(0, 0, 2), body.int(1), body.int(8));"
        "let second = body.offset(object, eight);" "body.write(second, body.parameter(0), Access::Plain);"
        "let result = body.load(Type::Int, object, one);" => Int 5
    )]
    pub fn offset(&mut self, address: Value, bytes: Value) -> Value {
        Value(self.ir.element_address(sidle_ir::Type::I8, address.0, bytes.0))
    }

    /// Reads a `ty` at an address.
    ///
    #[doc = example!(
        r#"let text = body.string("A");"# "let byte = body.read(Type::Bits(8), text, Access::Plain);"
        "let result = body.convert(byte, Type::Int);" => Int 65
    )]
    pub fn read(&mut self, ty: Type, address: Value, access: Access) -> Value {
        Value(self.ir.load(ty.full(), address.0, access.full()))
    }

    /// Writes a value at an address. A reference gets the barrier that it needs.
    ///
    #[doc = example!(
        "let object = body.allocate(0, 0, 1);" "body.write(object, body.parameter(0), Access::Class(1));"
        "let result = body.read(Type::Int, object, Access::Class(1));" => Int 5
    )]
    pub fn write(&mut self, address: Value, value: Value, access: Access) {
        self.ir.store(value.0, address.0, access.full());
    }

    /// Copies bytes between two places, which may overlap. It may copy whole references onto references.
    ///
    #[doc = example!(
        r#"let (object, text, bytes) = (body.allocate(0, 0, 1), body.string("AB"), body.int(2));"#
        "body.copy(object, text, bytes);" "let result = body.read(Type::Int, object, Access::Plain);" => Int 0x4241
    )]
    pub fn copy(&mut self, to: Value, from: Value, bytes: Value) {
        let volatile = self.bool(false);
        self.push(Op::intrinsic(Intrinsic::Memmove, 4), sidle_ir::Type::Void, &[to, from, bytes, volatile]);
    }

    /// Sets bytes to one value. It may set references to zero.
    ///
    #[doc = example!(
        "let (object, bytes) = (body.allocate(0, 0, 1), body.int(2));" "body.fill(object, body.parameter(0), bytes);"
        "let result = body.read(Type::Int, object, Access::Plain);" => Int 0x0505
    )]
    pub fn fill(&mut self, to: Value, byte: Value, bytes: Value) {
        let (byte, volatile) = (self.convert(byte, Type::Bits(8)), self.bool(false));
        self.push(Op::intrinsic(Intrinsic::Memset, 4), sidle_ir::Type::Void, &[to, byte, bytes, volatile]);
    }

    /// The address of room on the stack for `count` values of `ty`. Any references among them are roots.
    ///
    /// With a constant count, the function has one such place, however often this runs. With any other, each run takes
    /// more stack until the function returns, and `ty` may hold no references.
    ///
    #[doc = example!(
        "let place = body.alloca(Type::Int, body.parameter(0));" "body.write(place, body.parameter(0), Access::Plain);"
        "let result = body.read(Type::Int, place, Access::Plain);" => Int 5
    )]
    pub fn alloca(&mut self, ty: Type, count: Value) -> Value {
        let (op, function) = (Op::Alloca { element: ty.full() }, &mut self.ir.function);
        if function.as_int(count.0).is_none() {
            return self.push(op, sidle_ir::Type::PTR, &[count]);
        }
        let entry = function.entry();
        let alloca = function.create(entry, ValueData::new(op, sidle_ir::Type::PTR, &[count.0]));
        function[entry].instructions.insert(0, alloca);
        Value(alloca)
    }
}

/// Atomics. For a read or a write alone, see [`Access::Atomic`].
impl Body<'_> {
    /// Replaces what is at an address, and gives what was there. With an operator, the new content is that applied to
    /// the old one and `value`; without, it is `value`.
    ///
    /// # Panics
    /// Unless the operator is `Add`, `Subtract`, `And`, `Or` or `Xor`.
    ///
    #[doc = example!(
        "let (counter, ordering) = (body.allocate(0, 0, 1), std::sync::atomic::Ordering::SeqCst);"
        "body.exchange(counter, None, body.parameter(0), ordering);"
        "body.exchange(counter, Some(Operator::Add), body.parameter(0), ordering);"
        "let result = body.read(Type::Int, counter, Access::Atomic(ordering));" => Int 10
    )]
    pub fn exchange(&mut self, address: Value, operator: Option<Operator>, value: Value, ordering: Ordering) -> Value {
        let ty = self.type_of(value);
        let operation = operator.map_or("xchg", |operator| operator.atomic_name(ty));
        self.push(Op::AtomicUpdate { operation, access: Access::Atomic(ordering).full() }, ty, &[address, value])
    }

    /// Writes `new` at an address if `expected` is there. Gives what was there, and whether it wrote.
    ///
    #[doc = example!(
        "let (cell, null, ordering) = (body.allocate(0, 1, 0), body.null(), std::sync::atomic::Ordering::AcqRel);"
        "let (_, result) = body.compare_exchange(cell, null, cell, ordering);" => Bool true
    )]
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> (Value, Value) {
        let on_failure = full_ordering(match ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcqRel => Ordering::Acquire,
            same => same,
        });
        let op = Op::CompareExchange { access: Access::Atomic(ordering).full(), on_failure, weak: false };
        let fields = [self.type_of(new), sidle_ir::Type::I1];
        let ty = self.module.context().types.structure(&fields);
        let pair = self.push(op, ty, &[address, expected, new]);
        (self.extract(pair, 0), self.extract(pair, 1))
    }

    /// Orders the accesses on its two sides, as [`std::sync::atomic::fence`] does.
    ///
    #[doc = example!("body.fence(std::sync::atomic::Ordering::SeqCst);" "let result = body.int(1);" => Int 1)]
    pub fn fence(&mut self, ordering: Ordering) {
        self.push(Op::Fence(full_ordering(ordering)), sidle_ir::Type::Void, &[]);
    }
}
