//! What a host needs to stand in for C: memory through plain pointers, blocks that live until they are freed, and calls
//! back into the program. Every access is checked as the program's own are.

use sidle_ir::{Scalar, Symbol};

use super::Machine;
use crate::interpreter::code::Step;
use crate::interpreter::memory::{Object, footprint};
use crate::interpreter::{Cell, Host, Misuse, ObjectId, ObjectKind, Stop, Word};

/// Each level takes the interpreter's own stack.
const MAX_CALLBACK_DEPTH: usize = 64;

impl Machine<'_> {
    pub fn misuse(&self, misuse: Misuse) -> Stop {
        self.fault(misuse, None)
    }

    /// What C sees of a word that must be defined: a number, or a pointer's address.
    pub fn raw(&mut self, word: Word) -> Result<u64, Stop> {
        self.number(word)?;
        Ok(self.address_as_number(word).bits)
    }

    /// What a pointer is once C has handed it on. One into the heap no longer follows its object.
    pub fn untracked(&mut self, pointer: Word) -> Word {
        if pointer.moves() { self.address_as_number(pointer) } else { pointer }
    }

    fn pointer(&self, word: Word) -> Result<Word, Stop> {
        self.number(word)?;
        Ok(if word.origin == 0 { self.number_as_address(word) } else { word })
    }

    fn place(&self, pointer: Word, bytes: u64) -> Result<(ObjectId, u64), Stop> {
        let place = self.memory.locate(self.pointer(pointer)?, bytes).map_err(|misuse| self.misuse(misuse))?;
        match self.memory.object(place.0).is_made_up {
            true => Err(Stop::Unsupported("an access to a global that is only declared".into())),
            false => Ok(place),
        }
    }

    /// Reads `most` bytes, or up to and with the first that is `end`.
    pub fn read_bytes(&mut self, pointer: Word, most: u64, end: Option<u8>) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < most && (bytes.is_empty() || bytes.last().copied() != end) {
            let (object, at) = self.place(pointer.offset_by(bytes.len() as i64), 1)?;
            let byte = self.part_of_addresses(object, at, 1, self.memory.read(object, at, 1));
            bytes.push(self.number(byte)? as u8);
        }
        self.spend_on_bytes(bytes.len() as u64).map(|()| bytes)
    }

    pub fn write_bytes(&mut self, pointer: Word, bytes: &[u8]) -> Result<(), Stop> {
        self.spend_on_bytes(bytes.len() as u64)?;
        (0..).zip(bytes).try_for_each(|(at, &byte)| self.write(pointer.offset_by(at), 1, Word::plain(byte.into())))
    }

    /// Loads a scalar that must be defined.
    pub fn read(&mut self, pointer: Word, scalar: Scalar) -> Result<Word, Stop> {
        let (object, at) = self.place(pointer, (scalar.bits() / 8).into())?;
        let word = self.memory.read(object, at, scalar.bits() / 8);
        self.number(word).map(|_| word)
    }

    /// Stores a number, or a pointer as C would.
    pub fn write(&mut self, pointer: Word, bytes: u32, word: Word) -> Result<(), Stop> {
        let ((id, at), word) = (self.place(pointer, bytes.into())?, self.untracked(word));
        self.memory.object(id).check_write(at, bytes, word, false).map_err(|misuse| self.misuse(misuse))?;
        self.memory.object_mut(id).write(at, bytes, word);
        Ok(())
    }

    pub fn fill(&mut self, pointer: Word, byte: u8, bytes: u64) -> Result<(), Stop> {
        if bytes == 0 {
            return Ok(());
        }
        let (id, at) = self.place(pointer, bytes)?;
        self.spend_on_bytes(bytes)?;
        self.memory.object_mut(id).fill(at, bytes, Word::plain(byte.into())).map_err(|misuse| self.misuse(misuse))
    }

    /// Copies as `memmove` does, pointers and unwritten bytes too.
    pub fn copy(&mut self, to: Word, from: Word, bytes: u64) -> Result<(), Stop> {
        if bytes == 0 {
            return Ok(());
        }
        let (to, from) = (self.place(to, bytes)?, self.place(from, bytes)?);
        self.spend_on_bytes(bytes)?;
        self.memory.copy(to, from, bytes).map_err(|misuse| self.misuse(misuse))
    }

    /// Unwritten memory outside the heap. All blocks together have a limit as large as the heap's.
    pub fn new_block(&mut self, bytes: u64) -> Result<Word, Stop> {
        self.block_bytes = self.block_bytes.saturating_add(footprint(bytes));
        let fits = self.block_bytes <= self.options.heap_limit;
        let block = fits.then(|| self.memory.add(Object::new(ObjectKind::Block, bytes, Cell::UNWRITTEN)?));
        let id = block.flatten().ok_or(Stop::OutOfMemory)?;
        self.keep(id);
        self.spend_on_bytes(bytes).map(|()| self.memory.pointer_to(id))
    }

    fn block(&self, pointer: Word) -> Result<ObjectId, Stop> {
        let block = self.pointer(pointer)?.target();
        let block = block.filter(|&(id, offset)| offset == 0 && self.memory.object(id).kind == ObjectKind::Block);
        block.map(|(id, _)| id).ok_or_else(|| self.misuse(Misuse::NoBlock))
    }

    pub fn block_size(&self, pointer: Word) -> Result<u64, Stop> {
        Ok(self.memory.object(self.block(pointer)?).size)
    }

    pub fn free_block(&mut self, pointer: Word) -> Result<(), Stop> {
        let id = self.block(pointer)?;
        self.let_go(id);
        self.block_bytes -= footprint(self.memory.release(id));
        Ok(())
    }

    /// The function at an address.
    pub fn function_at(&self, pointer: Word) -> Result<Symbol, Stop> {
        let context = &self.program.module.context;
        let start = self.pointer(pointer)?.target().filter(|&(_, offset)| offset == 0);
        let function = start.and_then(|(id, _)| id.symbol(context)).filter(|&it| context.signature(it).is_some());
        function.ok_or_else(|| self.misuse(Misuse::WrongCallee))
    }

    /// Runs a function that the module defines, during a call of the host or after the outermost return. The frames so far
    /// wait, and no throw reaches them. As in C, it may ignore the last arguments.
    pub fn call_back(&mut self, function: Symbol, arguments: &[Word], host: &mut dyn Host) -> Result<Vec<Word>, Stop> {
        let code = self.program.code(function).expect("the function is defined");
        let types = &self.program.module.context.types;
        let parameters = code.function.parameters.iter().map(|&it| types.leaf_count(code.function[it].ty) as usize);
        let arguments = arguments.get(..parameters.sum()).ok_or_else(|| self.misuse(Misuse::WrongCallee))?;
        if self.waiting.len() == MAX_CALLBACK_DEPTH {
            return Err(Stop::Unsupported(format!("callbacks that nest more than {MAX_CALLBACK_DEPTH} deep").into()));
        }
        let base = self.frame.base + self.frame.code.frame_size as usize;
        self.check_stack(base + code.frame_size as usize, 0)?;
        let (outer, is_in_call) =
            (self.frame, matches!(self.frame.code.steps[self.frame.step as usize], Step::Call(_)));
        self.callers.extend(is_in_call.then_some(outer));
        self.waiting.push(std::mem::take(&mut self.callers));
        arguments.clone_into(&mut self.scratch);
        self.enter(code, base)?;
        self.execute(host)?;
        self.callers = self.waiting.pop().expect("they were set aside");
        self.callers.pop();
        self.frame = outer;
        self.refresh();
        Ok(self.scratch.clone())
    }
}
