//! Calls: direct, indirect, invoked, in tail position, and with `deopt` bundles.

use sidle_ir::{
    BinaryOp, Bundle, BundleTag, Call, Callee, Context, IntPredicate, Linkage, Op, Signature, Symbol, SymbolKind,
    TailCall, Type, Value, ValueData,
};

use super::Body;
use super::kinds::Kind;
use super::plan::{Outline, Plan, Role};
use crate::fuzz::choices::Chooser;

pub fn name(index: usize) -> String {
    if index == 0 { "main".into() } else { format!("f{index}") }
}

/// The symbol of one of the plan's functions.
pub fn declare(context: &mut Context, plan: &Plan, index: usize) -> Symbol {
    let (name, outline) = (name(index), &plan.functions[index]);
    context.lookup(&name).unwrap_or_else(|| {
        let depth = (outline.role == Role::Recursive).then_some(Type::I64);
        let parameters: Vec<Type> =
            depth.into_iter().chain(outline.parameters.iter().map(|kind| kind.ty(context))).collect();
        let mut signature =
            Signature::collected(&parameters, outline.result.as_ref().map_or(Type::Void, |kind| kind.ty(context)));
        signature.attributes.gc_leaf = outline.role == Role::Leaf;
        signature.attributes.no_inline = outline.seed.is_multiple_of(2);
        let linkage = if index == 0 { Linkage::External } else { Linkage::Internal };
        context.declare(&name, linkage, SymbolKind::Function(signature))
    })
}

impl Body<'_> {
    pub(super) fn external(&mut self, name: &str, signature: Signature) -> Symbol {
        let known = self.context.lookup(name);
        known.unwrap_or_else(|| self.context.declare(name, Linkage::External, SymbolKind::Function(signature)))
    }

    pub(super) fn call_builtin(&mut self, name: &str, arguments: &[Value]) -> Value {
        let (_, builtin) = sidle_abi::builtins::find(name).expect("it is a built-in");
        let Signature { parameters, result, .. } = builtin.into();
        let symbol = self.external(name, Signature::new(&parameters, result));
        self.builder.call(symbol, result, arguments)
    }

    pub(super) fn call(&mut self) {
        let later = self.plan.functions.len() - self.index - 1;
        if later == 0 || self.role() == Role::Leaf {
            return self.safepoint();
        }
        if self.needs_handler() {
            return self.with_handler(0, Body::call);
        }
        let callee = self.index + 1 + self.below(later);
        let depth = (self.plan.functions[callee].role == Role::Recursive).then(|| self.within(0..=2));
        let depth = depth.map(|depth| self.word(depth));
        self.call_function(callee, depth);
    }

    pub(super) fn recurse(&mut self, depth: Value) {
        let zero = self.word(0);
        let goes_on = self.builder.compare(IntPredicate::Sgt, depth, zero);
        self.when(goes_on, |body| {
            let less = body.with_constant(BinaryOp::Sub, depth, 1);
            body.call_function(body.index, Some(less));
        });
    }

    fn call_function(&mut self, callee: usize, depth: Option<Value>) {
        let (outline, symbol) = (&self.plan.functions[callee], declare(self.context, self.plan, callee));
        let mut operands: Vec<Value> = depth.into_iter().collect();
        operands.extend(outline.parameters.iter().map(|kind| self.value(kind, 0)));
        let mut call = Call::new(Callee::Direct(symbol), operands.len());
        if outline.role != Role::Leaf && self.one_in(6) && self.keeps() {
            let plan = self.plan;
            let mut kept = self.several(0..=3, |body| body.pick(&plan.kinds));
            kept.retain(|kind| kind.ty(self.context).lane().is_some());
            operands.extend(kept.iter().map(|kind| self.value(kind, 0)));
            call.bundles.push(Bundle { tag: BundleTag::Deopt, operand_count: kept.len() as u32 });
        }
        if let Some(address) = self.part(|body| body.one_in(4).then(|| body.either_twin(callee))).flatten() {
            call.callee = Callee::Indirect;
            operands.push(address);
        }
        let result = self.context.signature(symbol).expect("it is a function").result;
        let data = ValueData::new(Op::Call(Box::new(call)), result, &operands);
        let value = self.call_or_invoke(data);
        outline.result.iter().for_each(|kind| self.keep(value, kind));
    }

    /// Returns what the next function does, if it has the same signature. Gives whether it did.
    pub(super) fn leave_by_tail_call(&mut self) -> bool {
        let (own, callee) = (&self.plan.functions[self.index], self.index + 1);
        let is_twin =
            |next: &Outline| (&next.parameters, &next.result, next.role) == (&own.parameters, &own.result, Role::Plain);
        let has_twin = own.role == Role::Plain && self.plan.functions.get(callee).is_some_and(is_twin);
        if !has_twin || !own.parameters.iter().all(Kind::can_outlive_frame) {
            return false;
        }
        let symbol = declare(self.context, self.plan, callee);
        let mut operands: Vec<Value> = own.parameters.iter().map(|kind| self.value(kind, 0)).collect();
        let mut call = Call { tail: Some(TailCall::Must), ..Call::new(Callee::Direct(symbol), operands.len()) };
        if self.one_in(3) {
            call.callee = Callee::Indirect;
            operands.push(self.either_twin(callee));
        }
        let ty = self.context.signature(symbol).expect("it is a function").result;
        let result = self.push(Op::Call(Box::new(call)), ty, &operands);
        self.builder.ret((ty != Type::Void).then_some(result));
        true
    }

    /// The address of `callee`, or that of a later function with the same signature.
    fn either_twin(&mut self, callee: usize) -> Value {
        let signature = |index: usize| self.plan.functions.get(index).map(|it| (&it.parameters, &it.result, it.role));
        let twin = if signature(callee) == signature(callee + 1) { callee + 1 } else { callee };
        let [first, second] = [callee, twin].map(|index| {
            let symbol = declare(self.context, self.plan, index);
            self.address_of(symbol)
        });
        let condition = self.condition();
        self.builder.select(condition, first, second)
    }
}
