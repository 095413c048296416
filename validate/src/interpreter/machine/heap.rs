//! Allocation on the heap and the stack, their limits, and when to collect.

use sidle_ir::{Intrinsic, Type};

use super::{Frame, Machine};
use crate::interpreter::code::Operand;
use crate::interpreter::memory::{Object, footprint};
use crate::interpreter::{Cell, ObjectKind, Stop, Word, liveness};

/// The fewest bytes allocated between two collections that the program did not ask for.
pub(super) const LEAST_INTERVAL: u64 = 1 << 20;

impl Machine<'_> {
    pub(super) fn allocate_record(&mut self, tag: u16, references: u64, bytes: u64) -> Result<Word, Stop> {
        let size = references.saturating_mul(8).saturating_add(bytes);
        self.make_room(size)?;
        let mut object = Object::new(ObjectKind::Heap, size, Cell::default()).ok_or(Stop::OutOfMemory)?;
        object.header = tag.into();
        object.trace((0..references).map(|slot| slot * 8));
        self.add_to_heap(object)
    }

    pub(super) fn allocate_array(&mut self, intrinsic: Intrinsic, length: u64) -> Result<Word, Stop> {
        let header = u32::try_from(length).map_err(|_| Stop::OutOfMemory)?;
        let of_words = matches!(intrinsic, Intrinsic::AllocRefs | Intrinsic::AllocWords);
        let size = if of_words { length * 8 } else { length.next_multiple_of(8) };
        self.make_room(size)?;
        self.spend_on_bytes(size)?;
        let mut object = Object::new(ObjectKind::Heap, size, Cell::default()).ok_or(Stop::OutOfMemory)?;
        (object.header, object.is_array) = (header, true);
        match intrinsic {
            Intrinsic::AllocRefs => object.trace((0..length).map(|slot| slot * 8)),
            Intrinsic::AllocBytesUnzeroed => object.fill(0, length, Word::UNWRITTEN).expect("nothing in it is traced"),
            _ => {}
        }
        self.add_to_heap(object)
    }

    pub(super) fn make_room(&mut self, size: u64) -> Result<(), Stop> {
        let limit = self.options.heap_limit;
        if self.memory.heap_bytes.saturating_add(footprint(size)) <= limit {
            return Ok(());
        }
        self.collect_garbage();
        // A heap that is nearly full would be collected for every few objects.
        let fits = self.memory.heap_bytes.saturating_add(footprint(size)) <= limit - limit / 16;
        if fits { Ok(()) } else { Err(Stop::OutOfMemory) }
    }

    pub(super) fn add_to_heap(&mut self, object: Object) -> Result<Word, Stop> {
        self.counters.bytes_allocated += footprint(object.size);
        let id = self.memory.add(object).ok_or(Stop::OutOfMemory)?;
        self.counters.peak_heap_bytes = self.counters.peak_heap_bytes.max(self.memory.heap_bytes);
        Ok(self.memory.pointer_to(id))
    }

    /// Every frame must be in a call.
    pub(super) fn collect_garbage(&mut self) {
        let kept = self.allocas.iter().chain(&self.held).chain(self.kept.keys());
        let mut roots: Vec<Word> = kept.map(|&object| self.memory.pointer_to(object)).collect();
        let calling_out = self.waiting.iter().filter_map(|frames| frames.last()).chain([&self.frame]);
        let arguments = calling_out.flat_map(|frame| self.words_in(frame, &frame.call_site().arguments));
        let live = self.frames().flat_map(|frame| {
            let slots = &frame.code.roots.get_or_init(|| liveness::roots(frame.code))[frame.call_site().instruction];
            self.words_in(frame, slots)
        });
        roots.extend(arguments.chain(live));
        self.memory.collect(roots);
        self.counters.collections += 1;
        self.counters.live_bytes = self.memory.heap_bytes;
        self.collection_interval = LEAST_INTERVAL.max(self.memory.heap_bytes + self.block_bytes + self.stack_bytes(0));
    }

    /// Constants are left out, since they point only to what is never freed.
    fn words_in(&self, frame: &Frame, operands: &[Operand]) -> impl Iterator<Item = Word> {
        operands.iter().filter(|slot| !slot.is_constant()).map(|slot| self.slots[frame.base + slot.0 as usize])
    }

    pub(super) fn alloca(&mut self, count: u64, element: Type) -> Result<Word, Stop> {
        let types = &self.program.module.context.types;
        let stride = types.size(element);
        let size = count.saturating_mul(stride);
        self.check_stack(self.frame.base, footprint(size))?;
        let mut object = Object::new(ObjectKind::Alloca, size, Cell::UNWRITTEN).ok_or(Stop::StackOverflow)?;
        object.trace(types.reference_offsets(element).flat_map(|at| (0..count).map(move |index| index * stride + at)));
        let id = self.memory.add(object).ok_or(Stop::StackOverflow)?;
        self.allocas.push(id);
        self.alloca_bytes += footprint(size);
        Ok(self.memory.pointer_to(id))
    }

    /// The address of the cards that a barrier marks. Nothing reads them.
    pub(super) fn cards(&mut self) -> Result<Word, Stop> {
        let new = || Object::new(ObjectKind::Alloca, sidle_abi::CARDS as u64, Cell::default());
        self.cards = self.cards.or_else(|| self.memory.add(new()?));
        Ok(Word::plain(self.memory.address_of(self.cards.ok_or(Stop::OutOfMemory)?, self.epoch)))
    }

    #[inline(always)]
    pub(super) fn release_allocas(&mut self, kept: usize) {
        if self.allocas.len() > kept {
            self.alloca_bytes -= self.allocas.drain(kept..).map(|id| footprint(self.memory.release(id))).sum::<u64>();
        }
    }

    fn stack_bytes(&self, slots: usize) -> u64 {
        (slots * size_of::<Word>() + self.callers.len() * size_of::<Frame>()) as u64 + self.alloca_bytes
    }

    #[inline(always)]
    pub(super) fn check_stack(&self, slots: usize, more_bytes: u64) -> Result<(), Stop> {
        let fits = self.stack_bytes(slots).saturating_add(more_bytes) <= self.options.stack_limit;
        if fits { Ok(()) } else { Err(Stop::StackOverflow) }
    }
}
