//! Calls into compiled code and out to host functions, whose words pass through the thread context.

use sidle_abi::ThreadContext;
use sidle_abi::builtins::Kind;
use sidle_abi::convention::{Class, Convention, Passed};
use smallvec::SmallVec;

use super::Code;

/// One for each scalar of a call's arguments or results.
pub type Words = SmallVec<[u64; 8]>;

impl Code {
    /// Tells a thread's compiled code where things are.
    #[inline]
    pub(crate) fn introduce_to(&self, thread: &ThreadContext) {
        thread.globals_start.set(self.image.data.start);
        thread.globals_end.set(self.image.data.end);
        thread.cards.set(self.cards.address());
    }

    /// Runs the function of this number on the stack that ends at `stack_top`. Its results replace the
    /// arguments, unless the runtime unwinds it.
    ///
    /// # Safety
    /// `thread` must be this thread's, set up for this stack and this code, and with any `thread_local` globals.
    /// The arguments must suit the function, and the IR must be free of undefined behaviour.
    #[inline]
    pub(crate) unsafe fn call(&self, thread: &ThreadContext, stack_top: usize, function: usize, words: &mut Words) {
        let (address, signature) = &self.functions[function];
        write_words(thread, Convention::arguments(), &signature.parameters, words);
        // SAFETY: `Artifact::enter` gives the stub this signature, and the loader made it executable.
        let enter: extern "C" fn(&ThreadContext, usize, usize) = unsafe { std::mem::transmute(self.enter) };
        enter(thread, *address, stack_top);
        words.clear();
        read_words(thread, Convention::results(), &signature.results).for_each(|word| words.push(word));
    }

    /// The arguments of the host function of this index, which `thread` has just called.
    pub(crate) fn arguments(&self, thread: &ThreadContext, function: usize) -> Words {
        read_words(thread, Convention::arguments(), &self.host_functions[function].parameters).collect()
    }

    /// Sets what that function returns.
    pub(crate) fn set_results(&self, thread: &ThreadContext, function: usize, results: &[u64]) {
        write_words(thread, Convention::results(), &self.host_functions[function].results, results);
    }
}

fn class_of(kind: Kind) -> Class {
    if kind == Kind::Float { Class::Float } else { Class::Int }
}

#[inline]
fn read_words(thread: &ThreadContext, mut convention: Convention, kinds: &[Kind]) -> impl Iterator<Item = u64> {
    let word = move |&kind| match convention.pass(class_of(kind)) {
        Passed::InContext(index) => thread.extra_words[index].get(),
        Passed::InRegister(float) if float.class() == Class::Float => {
            thread.saved_floats[usize::from(float.number())].get()
        }
        Passed::InRegister(int) => thread.saved_registers[int.index()].get() as u64,
    };
    kinds.iter().map(word)
}

#[inline]
fn write_words(thread: &ThreadContext, mut convention: Convention, kinds: &[Kind], words: &[u64]) {
    for (&kind, &word) in kinds.iter().zip(words) {
        match convention.pass(class_of(kind)) {
            Passed::InContext(index) => thread.extra_words[index].set(word),
            Passed::InRegister(float) if float.class() == Class::Float => {
                thread.saved_floats[usize::from(float.number())].set(word)
            }
            Passed::InRegister(int) => thread.saved_registers[int.index()].set(word as usize),
        }
    }
}
