//! Calls and returns, on an explicit stack.

use sidle_ir::{Context, Function, Intrinsic, Symbol, Value};

use super::{Frame, Machine};
use crate::interpreter::code::{CallSite, Code, Operand, Span, Step, Target};
use crate::interpreter::word::special;
use crate::interpreter::{Host, HostCall, Misuse, ObjectKind, Stop, Word};

impl<'p> Machine<'p> {
    /// Gives the step to go on at, if the call entered a function or threw. Any other call is complete.
    pub(super) fn begin_call(&mut self, site: &'p CallSite, host: &mut dyn Host) -> Result<Option<u32>, Stop> {
        site.bundled.iter().try_for_each(|&operand| self.usable(operand).map(drop))?;
        if self.memory.recent_bytes > self.collection_interval {
            self.collect_garbage();
        }
        let callee = match site.target {
            Target::Symbol(symbol) => symbol,
            Target::Indirect(address) if self.is_made_up_code(address) => {
                return self.call_host(site, None, host);
            }
            Target::Indirect(address) => self.indirect_callee(site, address)?,
            Target::Intrinsic(intrinsic) => return self.call_intrinsic(site, intrinsic, host).map(|()| None),
            Target::Lifetime | Target::Nothing => {
                self.call_hint(site);
                return Ok(None);
            }
        };
        let Some(code) = self.program.code(callee) else {
            let is_throw = Some(callee) == self.program.throw && site.arguments.len() == 1;
            return match self.addressed_intrinsic(callee, site) {
                Some(intrinsic) => self.call_intrinsic(site, intrinsic, host).map(|()| None),
                None if is_throw && self.has_handler() => self.throw(site).map(Some),
                None if is_throw => self.call_host(site, Some(callee), host).and(Err(Stop::Host)),
                None => self.call_host(site, Some(callee), host),
            };
        };
        self.scratch.clear();
        for &argument in &site.arguments {
            self.scratch.push(self.escaping(argument)?);
        }
        if let Target::Indirect(_) = site.target {
            self.keep_only_parameters(callee);
        }
        self.pass_site(site);
        let base = self.frame.base + if site.is_tail { 0 } else { self.frame.code.frame_size as usize };
        self.check_stack(base + code.frame_size as usize, 0)?;
        match site.is_tail {
            true => self.release_allocas(self.frame.outer_allocas as usize),
            false => self.callers.push(self.frame),
        }
        self.enter(code, base).map(|()| Some(0))
    }

    /// An indirect call passes its variable arguments as well as their list, and a compiled function takes only the list.
    fn keep_only_parameters(&mut self, callee: Symbol) {
        let context = &self.program.module.context;
        if let Some(signature) = context.signature(callee).filter(|signature| signature.attributes.has_list()) {
            let words: u64 = signature.parameters.iter().map(|&ty| context.types.leaf_count(ty)).sum();
            self.scratch.drain(words as usize - 1..self.scratch.len() - 1);
        }
    }

    fn is_made_up_code(&self, address: Operand) -> bool {
        self.get(address).target().is_some_and(|(object, _)| self.memory.object(object).is_made_up)
    }

    /// The runtime's own intrinsics have addresses, such as `@sidle_alloc` in a table of functions.
    fn addressed_intrinsic(&self, callee: Symbol, site: &CallSite) -> Option<Intrinsic> {
        let name = &self.program.module.context.symbols[callee].name;
        let (intrinsic, _) =
            Intrinsic::NAMES.into_iter().find(|(_, known)| known == name && name.starts_with("sidle_"))?;
        let arity = match intrinsic {
            Intrinsic::Poll => 0,
            Intrinsic::Alloc | Intrinsic::AllocLayout => 2,
            Intrinsic::AllocTagged => 3,
            _ => 1,
        };
        (site.arguments.len() == arity && site.result.count <= 1).then_some(intrinsic)
    }

    fn indirect_callee(&self, site: &CallSite, address: Operand) -> Result<Symbol, Stop> {
        let (context, caller) = (&self.program.module.context, self.frame.code.function);
        let target = self.defined(address)?.target().filter(|&(_, offset)| offset == 0);
        let callee = target.and_then(|(object, _)| object.symbol(context));
        // C's functions are often declared with other types than they are called with. The host knows what they take.
        let is_of_c = |callee: Symbol| {
            let is_declared = self.program.code(callee).is_none() && context.signature(callee).is_some();
            is_declared && !context.symbols[callee].name.starts_with("sidle_")
        };
        let goes_to_c = caller[site.instruction].call().is_some_and(|call| call.attributes.goes_to_c());
        if goes_to_c && callee.is_some_and(|callee| self.program.code(callee).is_some()) {
            return Err(self.misuse(Misuse::LeafCallsBack));
        }
        let fitting =
            callee.filter(|&callee| is_of_c(callee) || fits_signature(context, caller, site.instruction, callee));
        fitting.ok_or_else(|| self.fault(Misuse::WrongCallee, Some(address)))
    }

    /// Records the start of a call, once its operands are read. At a safepoint, the heap moves.
    #[inline(always)]
    pub(super) fn pass_site(&mut self, site: &CallSite) {
        if let Some(marker) = site.marker {
            self.set(marker, Word { bits: self.epoch.into(), origin: special::MARKER, stamp: self.epoch });
        }
        if let Some(point) = site.point {
            self.counters.safepoints += 1;
            self.counters.reached[point] = true;
            self.move_heap();
        }
    }

    /// Records the end of a call, and delivers the result that is in `scratch`.
    #[inline(always)]
    pub(super) fn complete(&mut self, site: &CallSite) {
        if let Some(marker) = site.marker {
            self.set(marker, Word { stamp: self.epoch, ..self.get(marker) });
        }
        for index in 0..site.result.count.min(self.scratch.len() as u32) {
            self.set(site.result.first.plus(index), self.scratch[index as usize].restamped(self.fresh));
        }
    }

    /// Starts a frame on the arguments that are in `scratch`.
    pub(super) fn enter(&mut self, code: &'p Code<'p>, base: usize) -> Result<(), Stop> {
        self.frame = Frame { code, base, step: 0, outer_allocas: self.allocas.len() as u32 };
        self.refresh();
        let end = base + code.frame_size as usize;
        if self.slots.len() < end {
            self.slots.resize(end, Word::ZERO);
        }
        for (slot, argument) in self.slots[base..end].iter_mut().zip(&self.scratch) {
            *slot = argument.restamped(self.fresh);
        }
        self.counters.reached[code.entry_point] = true;
        self.spend(code.entry_cost)
    }

    /// Returns from the running frame, and gives whether it had a caller.
    pub(super) fn leave(&mut self, result: Span) -> Result<bool, Stop> {
        self.scratch.clear();
        for scalar in result.operands() {
            self.scratch.push(self.escaping(scalar)?);
        }
        self.release_allocas(self.frame.outer_allocas as usize);
        let Some(caller) = self.callers.pop() else { return Ok(false) };
        self.frame = caller;
        self.refresh();
        self.complete(caller.call_site());
        Ok(true)
    }

    fn call_host(&mut self, site: &CallSite, callee: Option<Symbol>, host: &mut dyn Host) -> Result<Option<u32>, Stop> {
        let address = if let (Target::Indirect(address), None) = (site.target, callee) { Some(address) } else { None };
        let arguments = site.arguments.iter().chain(&address).map(|&argument| self.usable(argument));
        let arguments = &arguments.collect::<Result<smallvec::SmallVec<[Word; 8]>, Stop>>()?;
        self.pass_site(site);
        let instruction = &self.frame.code.function[site.instruction];
        let details = instruction.call().expect("a site is a call");
        let results = host.call(self, &HostCall { callee, details, arguments, result: instruction.result_type() })?;
        if let Some(thrown) = host.take_thrown() {
            self.held.clear();
            return self.unwind(thrown).map(Some);
        }
        assert_eq!(results.len(), site.result.count as usize, "the host gives a word for each scalar of the result");
        results[..].clone_into(&mut self.scratch);
        self.held.clear();
        self.complete(site);
        Ok(None)
    }

    fn call_hint(&mut self, site: &CallSite) {
        if let (Target::Lifetime, Some(&pointer)) = (site.target, site.arguments.last())
            && let Some((object, 0)) = self.get(pointer).target()
            && self.memory.object(object).kind == ObjectKind::Alloca
        {
            self.memory.object_mut(object).unwrite();
        }
        self.finish_at_once(site, None);
    }

    /// Records the start and the end of a call that runs nothing between them.
    pub(super) fn finish_at_once(&mut self, site: &CallSite, result: Option<Word>) {
        self.pass_site(site);
        self.scratch.clear();
        self.scratch.extend(result);
        self.complete(site);
    }
}

impl<'p> Frame<'p> {
    /// The call that the frame is making.
    pub(super) fn call_site(&self) -> &'p CallSite {
        let Step::Call(site) = self.code.steps[self.step as usize] else { unreachable!("the frame is in a call") };
        &self.code.calls[site as usize]
    }
}

/// Whether `callee` is a function that takes the call's arguments and gives its result.
fn fits_signature(context: &Context, caller: &Function, call: Value, callee: Symbol) -> bool {
    let Some(signature) = context.signature(callee) else { return false };
    let (passes_list, takes_list) =
        (caller[call].call().is_some_and(|call| call.attributes.has_list()), signature.attributes.has_list());
    let arguments = &caller[call].arguments()[..caller[call].arguments().len() - usize::from(passes_list)];
    let expected = &signature.parameters[..signature.parameters.len() - usize::from(takes_list)];
    let takes_more = signature.variadic || takes_list;
    (passes_list || !takes_list)
        && (arguments.len() == expected.len() || (takes_more && arguments.len() > expected.len()))
        && arguments.iter().zip(expected).all(|(&argument, &ty)| caller[argument].ty == ty)
        && signature.result == caller[call].result_type()
}
