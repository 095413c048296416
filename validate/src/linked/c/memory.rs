//! The functions that allocate, copy and sort memory.

use super::{Call, Outcome, Row, native};
use crate::interpreter::Word;

/// No process has room for more. A smaller request that fails here is a limit of the interpreter's.
const ADDRESS_SPACE: u64 = 1 << 47;

pub const ROWS: &[Row] = &[
    ("malloc", 1, |call| call.size(0).and_then(|bytes| call.allocate(bytes))),
    ("calloc", 2, |call| {
        let bytes = call.size(0)?.saturating_mul(call.size(1)?);
        let block = call.allocate(bytes)?;
        call.machine.fill(block, 0, if block == Word::ZERO { 0 } else { bytes }).map(|()| block)
    }),
    ("realloc", 2, |call| call.reallocate()),
    // C++'s `new` and `delete`. The first never gives null.
    ("_Znwm _Znam", 1, |call| call.size(0).and_then(|bytes| call.machine.new_block(bytes))),
    ("free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm", 1, |call| call.free()),
    ("memcpy memmove", 3, |call| call.copy().map(|_| call.arguments[0])),
    ("mempcpy", 3, |call| call.copy()),
    ("memset", 3, |call| {
        let (byte, bytes) = (call.int(1)? as u8, call.size(2)?);
        call.machine.fill(call.arguments[0], byte, bytes).map(|()| call.arguments[0])
    }),
    ("strcpy", 2, |call| call.copy_string(0, u64::MAX).map(|_| call.arguments[0])),
    ("stpcpy", 2, |call| call.copy_string(0, u64::MAX)),
    ("strcat", 2, |call| call.append(u64::MAX)),
    ("strncat", 3, |call| call.size(2).and_then(|most| call.append(most))),
    ("strncpy", 3, |call| {
        let (to, bytes) = (call.arguments[0], call.size(2)?);
        let text = call.string_at(call.arguments[1], bytes)?;
        call.machine.fill(to, 0, bytes)?;
        call.machine.write_bytes(to, &text).map(|()| to)
    }),
    ("strdup", 1, |call| call.duplicate(u64::MAX)),
    ("strndup", 2, |call| call.size(1).and_then(|most| call.duplicate(most))),
    ("strtok", 2, |call| call.next_token()),
    ("qsort", 4, |call| call.sort(None)),
    ("qsort_r", 5, |call| call.sort(Some(call.arguments[4]))),
    ("bsearch", 5, |call| call.search()),
];

impl Call<'_, '_, '_> {
    fn allocate(&mut self, bytes: u64) -> Outcome {
        match bytes {
            ADDRESS_SPACE.. => self.set_errno(libc::ENOMEM).map(|()| Word::ZERO),
            _ => self.machine.new_block(bytes),
        }
    }

    fn free(&mut self) -> Outcome {
        if self.is_null(0) { Ok(Word::ZERO) } else { self.machine.free_block(self.arguments[0]).map(|()| Word::ZERO) }
    }

    /// The block always moves, so a use of the old one shows.
    fn reallocate(&mut self) -> Outcome {
        let (old, bytes) = (self.arguments[0], self.size(1)?);
        if self.is_null(0) {
            return self.allocate(bytes);
        }
        let kept = self.machine.block_size(old)?.min(bytes);
        if bytes == 0 {
            return self.free();
        }
        let new = self.allocate(bytes)?;
        if new != Word::ZERO {
            self.machine.copy(new, old, kept)?;
            self.free()?;
        }
        Ok(new)
    }

    /// Gives the end of the copy.
    fn copy(&mut self) -> Outcome {
        let (to, bytes) = (self.arguments[0], self.size(2)?);
        self.machine.copy(to, self.arguments[1], bytes).map(|()| to.offset_by(bytes as i64))
    }

    fn copy_string(&mut self, skipped: usize, most: u64) -> Outcome {
        let text = self.string_at(self.arguments[1], most)?;
        self.write_string(self.arguments[0].offset_by(skipped as i64), &text)
    }

    fn append(&mut self, most: u64) -> Outcome {
        let length = self.string(0)?.len();
        self.copy_string(length, most).map(|_| self.arguments[0])
    }

    fn duplicate(&mut self, most: u64) -> Outcome {
        let text = self.string_at(self.arguments[0], most)?;
        self.block_of(&[&text[..], b"\0"].concat())
    }

    fn next_token(&mut self) -> Outcome {
        let (separators, mut token) = (self.string(1)?, Word::ZERO);
        let mut at = if self.is_null(0) { self.host.c.next_token } else { self.arguments[0] };
        while let Some(byte) = self.string_at(at, 1)?.pop() {
            at = at.offset_by(1);
            match (separators.contains(&byte), token) {
                (false, Word::ZERO) => token = at.offset_by(-1),
                (false, _) | (true, Word::ZERO) => {}
                (true, _) => {
                    self.write_string(at.offset_by(-1), b"")?;
                    break;
                }
            }
        }
        self.host.c.next_token = self.machine.untracked(at);
        Ok(token)
    }

    /// Calls the comparison that is the argument at `position`.
    fn compare(&mut self, position: usize, arguments: &[Word]) -> Outcome<i32> {
        let order = self.call_back(self.arguments[position], arguments)?;
        Ok(self.machine.number(order)? as i32)
    }

    /// The real function sorts the indices, so it compares the same elements in the same order as in compiled code.
    fn sort(&mut self, data: Option<Word>) -> Outcome {
        let (start, count, size) = (self.arguments[0], self.size(1)?, self.size(2)?);
        if count < 2 || size == 0 {
            return Ok(Word::ZERO);
        }
        let element = |start: Word, index: u64| start.offset_by((index * size) as i64);
        let unsorted = self.machine.new_block(count.saturating_mul(size))?;
        let order = native::sorted_indices(count, &mut |left, right| {
            let arguments = Vec::from_iter([element(start, left), element(start, right)].into_iter().chain(data));
            self.compare(3, &arguments)
        })?;
        self.machine.copy(unsorted, start, count * size)?;
        for (to, from) in (0..).zip(order) {
            self.machine.copy(element(start, to), element(unsorted, from), size)?;
        }
        self.machine.free_block(unsorted).map(|()| Word::ZERO)
    }

    fn search(&mut self) -> Outcome {
        let (key, start, count, size) = (self.arguments[0], self.arguments[1], self.size(2)?, self.size(3)?);
        let element = |index: u64| start.offset_by(index.wrapping_mul(size) as i64);
        let found = native::found_index(count, &mut |_, index| self.compare(4, &[key, element(index)]))?;
        Ok(found.map_or(Word::ZERO, element))
    }
}
