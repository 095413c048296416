//! Calls, and a function's own arguments.

use sidle_abi::ThreadContext;
use sidle_abi::artifact::Helper;
use sidle_abi::crossing::{C_ENTRY_BYTES, C_ENTRY_MARK};
use sidle_ir::system_v::Prototype;
use sidle_ir::{Attributes, Call, Op, Symbol, Type, Value};
use sidle_jit::shared::Hint;

use super::c::Adapter;
use super::convention::{ARGUMENTS, Machine, RESULTS, Registers, class_of, in_registers};
use super::function::Lowering;
use super::stubs::Stub;
use super::text::{Operand, context, list, put, result_type};
use super::values::leaf_types;

/// What a function that makes tail calls has in each integer and each float register.
const TAIL_TYPES: [Type; 2] = [Type::I64, Type::F64];

impl Lowering<'_, '_> {
    fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().flat_map(|&value| leaf_types(&self.context.types, self.function[value].ty)).collect()
    }

    /// Gives the text of the parameters.
    ///
    /// `musttail` wants a call to have its caller's type. So a function that makes one takes whole registers, as many as
    /// it or any of those calls needs. To its callers that makes no difference.
    pub fn receive_arguments(&mut self) -> String {
        let (function, has_list) =
            (self.function, self.context.function_has(self.function.symbol, Attributes::has_list));
        let mut types = self.types_of(&function.parameters);
        types.truncate(types.len() - usize::from(has_list));
        let count = |types: &[Type]| -> Registers {
            [0, 1].map(|class| types.iter().filter(|&&ty| class_of(ty) == class).count().min(ARGUMENTS[class]))
        };
        let tail_calls = function.instructions().filter(|&value| function[value].is_tail_call());
        let needs = tail_calls.map(|call| count(&self.types_of(function[call].arguments())));
        let most = |one: Registers, other: Registers| [0, 1].map(|class| one[class].max(other[class]));
        self.tail_registers = needs.reduce(most).map(|needed| most(needed, count(&types)));

        let own = in_registers(&types, ARGUMENTS).into_iter();
        let (parameters, passed) = match self.tail_registers {
            None => {
                let passed = Vec::from_iter(own.map(|ty| self.w.fresh(ty)));
                (list(&passed), passed)
            }
            Some(counts) => {
                let words =
                    [0, 1].map(|class| Vec::from_iter((0..counts[class]).map(|_| self.w.fresh(TAIL_TYPES[class]))));
                let parameters =
                    ["ptr nest %nest".into()].into_iter().chain(words.iter().flatten().map(Operand::to_string));
                let (parameters, mut words) = (list(parameters), words.map(Vec::into_iter));
                (
                    parameters,
                    own.map(|ty| self.w.convert(&words[class_of(ty)].next().expect("it was counted"), ty)).collect(),
                )
            }
        };
        let mut leaves = self.w.receive(&types, ARGUMENTS, passed);
        leaves.extend(has_list.then(|| self.w.load_context(Type::PTR, context!(variable_arguments))));
        let mut leaves = leaves.into_iter();
        for &parameter in &function.parameters {
            self.parts[parameter] = Some(self.w.of_leaves(function[parameter].ty, &mut leaves));
        }
        parameters
    }

    /// Whether the current instruction is a call that gives up the frame, and so also stands for the `ret` after it.
    pub fn is_tail_call(&self) -> bool {
        let data = &self.function[self.current];
        let is_inline = data.intrinsic().is_some()
            || Hint::named(self.context.callee_name(data)).is_some()
            || self.function.assembly(self.current).is_some();
        data.is_tail_call()
            && !is_inline
            && self.following.first().is_some_and(|&it| self.function[it].op == Op::Return)
    }

    pub fn call(&mut self, call: &Call) -> Vec<Operand> {
        let data = &self.function[self.current];
        let results = if let Some(hint) = Hint::named(self.context.callee_name(data)) {
            self.hint(hint)
        } else if self.function.assembly(self.current).is_some() {
            let leaves = self.leaves(data.arguments());
            self.keep_alive(&leaves);
            self.w.assembly("", "~{memory}", &[], &[])
        } else if let Some(intrinsic) = data.intrinsic() {
            self.intrinsic(intrinsic)
        } else {
            return self.call_function(call);
        };
        self.skip_safepoint();
        data.blocks.first().into_iter().for_each(|&normal| _ = self.w.jump(self.labels[normal]));
        results
    }

    fn call_function(&mut self, call: &Call) -> Vec<Operand> {
        let data = &self.function[self.current];
        let (mut leaves, results) =
            (self.leaves(data.arguments()), leaf_types(&self.context.types, data.result_type()));
        if self.context.call_has(call, Attributes::has_list)
            && let Some(list) = leaves.pop()
        {
            self.w.store_context(&list, context!(variable_arguments));
        }
        if let Some(symbol) = self.c_callee().filter(|_| !self.is_tail_call()) {
            let (adapter, address) = (self.adapter(call, results), self.w.address(symbol, 0));
            let call = self.w.prepare_c_call(&adapter, address, &leaves);
            return self.finish_call(&call, |this, returned| this.w.c_results(&adapter, &returned));
        }
        let (callee, nest) = self.callee(call, &results);
        let call = Machine { nest, ..self.w.prepare_call(callee, leaves, &results) };
        if self.is_tail_call() {
            self.tail_call(call);
            return Vec::new();
        }
        if data.direct_callee().is_none() {
            // Such a call may take two bytes, and the runtime finds a stack map by every fourth.
            self.w.assembly("xchg %ax, %ax", "", &[], &[]);
        }
        self.finish_call(&call, |this, returned| this.w.receive(&results, RESULTS, returned))
    }

    /// Makes the current call, and gives the parts of its result, whose leaves `unpack` makes of the registers.
    fn finish_call(
        &mut self,
        call: &Machine,
        unpack: impl FnOnce(&mut Self, Vec<Operand>) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let data = &self.function[self.current];
        let (roots, pad) = (self.gather_roots(), data.unwind_target().map(|_| self.w.label()));
        let [returned, moved] = self.call_with(call, &roots, !data.is_statepoint(), pad);
        self.define_relocates(&roots, &moved, false);
        let leaves = unpack(self, returned);
        let parts = self.w.of_leaves(data.result_type(), &mut leaves.into_iter());
        if let Some(pad) = pad {
            self.w.jump(self.labels[data.blocks[0]]);
            self.land(&roots, pad);
        }
        parts
    }

    /// Calls a function of the runtime for the current instruction, which is no invoke.
    pub fn call_helper(&mut self, helper: Helper, arguments: Vec<Operand>, results: &[Type]) -> Vec<Operand> {
        let (callee, roots) = (self.w.unit.stub(Stub::Helper(helper)), self.gather_roots());
        let call = self.w.prepare_call(callee, arguments, results);
        let [results, moved] = self.call_with(&call, &roots, !self.function[self.current].is_statepoint(), None);
        self.define_relocates(&roots, &moved, false);
        results
    }

    /// The C function that the current call names, with its declared type or another.
    fn c_callee(&self) -> Option<Symbol> {
        let data = &self.function[self.current];
        let symbol = data.direct_callee().or_else(|| self.function.as_symbol(*data.operands.last()?))?;
        self.w.unit.layout.is_from_c(symbol).then_some(symbol)
    }

    fn adapter(&self, call: &Call, results: Vec<Type>) -> Adapter {
        let prototype = Prototype::of_call(self.context, self.function, self.current);
        let is_leaf = sidle_jit::shared::is_leaf_in_c(self.context, call, &prototype, self.is_tail_call());
        Adapter { prototype, is_leaf, results }
    }

    /// What to call, and the address of C's that it is given if it may be an adapter.
    fn callee(&mut self, call: &Call, results: &[Type]) -> (String, Option<Operand>) {
        let data = &self.function[self.current];
        if let Some(symbol) = self.c_callee() {
            let adapter = self.adapter(call, results.into());
            return (self.w.unit.adapter(adapter), Some(self.w.address(symbol, 0)));
        }
        if let Some(symbol) = data.direct_callee() {
            return (self.w.unit.code_of(symbol), None);
        }
        let address = self.operand(data.operands[data.operands.len() - 1]);
        let address = self.w.convert(&address, Type::PTR);
        if self.context.calls_only_itself {
            return (address.text.to_string(), None);
        }
        if call.attributes.goes_to_c() {
            let adapter = self.adapter(call, results.into());
            return (self.w.unit.adapter(adapter), Some(address));
        }
        let (adapter, mark) = (self.adapter(call, results.into()), self.w.load(Type::I32, &address, 0));
        let has_mark = self.w.compare("icmp eq", &mark, i32::from_le_bytes(C_ENTRY_MARK));
        let (code, adapter) = (self.w.offset(&address, C_ENTRY_BYTES as i64), self.w.unit.adapter(adapter));
        (self.w.select(&has_mark, &code, &Operand::new(Type::PTR, adapter)).text.to_string(), Some(address))
    }

    fn tail_call(&mut self, call: Machine) {
        let (counts, mut arguments) = (self.tail_registers.expect("it makes one"), Vec::new());
        for (class, ty) in TAIL_TYPES.into_iter().enumerate() {
            let given = call.arguments.iter().filter(|it| class_of(it.ty) == class).map(|it| self.w.convert(it, ty));
            arguments.extend(given.chain(std::iter::repeat(Operand::new(ty, "poison"))).take(counts[class]));
        }
        let own = self.context.signature(self.function.symbol).expect("it is a function").result;
        let results = in_registers(&leaf_types(&self.context.types, own), RESULTS);
        let nest = call.nest.or(Some(Operand::new(Type::PTR, "poison")));
        self.release_dynamic_allocas();
        let call = Machine { nest, arguments, results, ..call };
        let returned = match call.results[..] {
            [] => {
                self.w.instruction(&call.plain("musttail call"));
                "".into()
            }
            _ => self.w.define(Type::Void, &call.plain("musttail call")).text,
        };
        put!(self.w, "ret {} {returned}", result_type(&call.results));
    }
}
