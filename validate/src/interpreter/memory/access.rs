//! Reads and writes within one object, at any alignment.

use rustc_hash::FxHashMap;

use super::{Cell, Memory, Object, ObjectKind, WORD};
use crate::interpreter::{Misuse, ObjectId, Word};

impl Memory {
    /// The object and offset of `bytes` bytes at an address.
    #[inline(always)]
    pub fn locate(&self, address: Word, bytes: u64) -> Result<(ObjectId, u64), Misuse> {
        let offset = address.offset();
        match self.objects.get(address.origin as usize) {
            Some(object) if offset <= object.size && bytes <= object.size - offset => {
                Ok((ObjectId(address.origin), offset))
            }
            Some(Object { kind: ObjectKind::Dangling, .. }) => Err(Misuse::Dangling),
            Some(Object { kind: ObjectKind::Free, .. }) | None => Err(Misuse::NoObject),
            Some(object) => Err(Misuse::OutOfBounds { offset: offset as i64, bytes, size: object.size }),
        }
    }

    #[inline(always)]
    pub fn read(&self, id: ObjectId, offset: u64, bytes: u32) -> Word {
        let word = self.object(id).read(offset, bytes);
        let is_packed = self.object(id).is_packed(offset, bytes) && word.origin == 0 && word.bits.is_multiple_of(WORD);
        if is_packed { self.recover(word.bits) } else { word }
    }

    /// Copies as `memmove` does. Whole references may be among the bytes.
    pub fn copy(&mut self, to: (ObjectId, u64), from: (ObjectId, u64), bytes: u64) -> Result<(), Misuse> {
        let in_range = |(id, start): (ObjectId, u64)| {
            self.object(id).packed.iter().filter_map(move |at| at.checked_sub(start).filter(|at| at + WORD <= bytes))
        };
        let packed: FxHashMap<u64, Word> =
            in_range(to).chain(in_range(from)).map(|at| (at, self.read(from.0, from.1 + at, 8))).collect();
        let source =
            self.object(from.0).cells[(from.1 / WORD) as usize..(from.1 + bytes).div_ceil(WORD) as usize].to_vec();
        let (target, mut done) = (self.object_mut(to.0), 0);
        while done < bytes {
            let (read_at, write_at) = (from.1 % WORD + done, to.1 + done);
            if let Some(&reference) = packed.get(&done) {
                target.check_write(write_at, 8, reference, true)?;
                target.write(write_at, 8, reference);
                done += WORD;
                continue;
            }
            let (cell, is_whole) =
                (source[(read_at / WORD) as usize], (read_at | write_at) % WORD == 0 && bytes - done >= WORD);
            let content = cell.content().unwrap_or_default();
            if is_whole {
                target.check_write(write_at, 8, content, cell.traced || content.moves())?;
                target.cells[(write_at / WORD) as usize].copy_from(cell);
            } else {
                let byte = cell.read((read_at % WORD) as u32, 1);
                target.check_write(write_at, 1, if content.moves() { content } else { byte }, false)?;
                target.write(write_at, 1, byte);
            }
            done += if is_whole { WORD } else { 1 };
        }
        Ok(())
    }
}

impl Object {
    #[inline(always)]
    pub fn read(&self, offset: u64, bytes: u32) -> Word {
        let (index, first) = ((offset / WORD) as usize, (offset % WORD) as u32);
        if first + bytes <= 8 {
            return self.cells[index].read(first, bytes);
        }
        let (low, high) = (self.cells[index].read(first, 8 - first), self.cells[index + 1].read(0, first + bytes - 8));
        Word::computed(low, high, Some(low.bits | high.bits << (64 - first * 8)))
    }

    #[inline(always)]
    pub fn write(&mut self, offset: u64, bytes: u32, word: Word) {
        let (index, first) = ((offset / WORD) as usize, (offset % WORD) as u32);
        self.cells[index].write(first, bytes.min(8 - first), word);
        if first + bytes > 8 {
            self.cells[index + 1].write(0, first + bytes - 8, Word { bits: word.bits >> (64 - first * 8), ..word });
        }
    }

    #[inline(always)]
    pub fn check_write(&self, offset: u64, bytes: u32, word: Word, is_pointer: bool) -> Result<(), Misuse> {
        let (index, first) = ((offset / WORD) as usize, (offset % WORD) as u32);
        let is_union = self.kind != ObjectKind::Heap;
        match self.kind {
            ObjectKind::Constant => Err(Misuse::StoreToConstant),
            _ if self.is_made_up => Ok(()),
            _ if first + bytes <= 8 => self.cells[index].check_write(bytes, word, is_pointer, is_union),
            _ if self.is_packed(offset, bytes) => Ok(()),
            _ => self.cells[index..index + 2].iter().try_for_each(|cell| cell.check_write(1, word, false, is_union)),
        }
    }

    /// Whether the access is to the whole of a traced slot.
    #[inline(always)]
    pub fn is_traced(&self, offset: u64, bytes: u32) -> bool {
        let is_word = bytes == 8 && offset.is_multiple_of(WORD);
        if is_word { self.cells[(offset / WORD) as usize].traced } else { self.is_packed(offset, bytes) }
    }

    #[inline(always)]
    fn is_packed(&self, offset: u64, bytes: u32) -> bool {
        !offset.is_multiple_of(WORD) && bytes == 8 && self.packed.binary_search(&offset).is_ok()
    }

    /// Sets a range to one byte, as `memset` does.
    pub fn fill(&mut self, offset: u64, bytes: u64, byte: Word) -> Result<(), Misuse> {
        let word = Word { bits: u64::from_le_bytes([byte.bits as u8; 8]), ..byte };
        let mut at = offset;
        while at < offset + bytes {
            let count = (WORD - at % WORD).min(offset + bytes - at);
            self.check_write(at, count as u32, word, false)?;
            self.write(at, count as u32, word);
            at += count;
        }
        Ok(())
    }

    /// Writes bytes from the object's start, padded with zeroes to a whole cell.
    pub fn fill_with(&mut self, bytes: &[u8]) {
        for (cell, chunk) in self.cells.iter_mut().zip(bytes.chunks(WORD as usize)) {
            let mut padded = [0; WORD as usize];
            padded[..chunk.len()].copy_from_slice(chunk);
            Cell::write(cell, 0, 8, Word::plain(u64::from_le_bytes(padded)));
        }
    }
}
