//! Prints calls, statepoints and their projections, and declares the intrinsics among their callees.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Writer;
use super::pieces::{Quoted, put};
use super::types::Mangled;
use crate::vocabulary::keywords::{RELOCATE, RESULT, STATEPOINT};
use crate::{
    Attributes, BundleTag, Call, Callee, CarriedAttribute, Context, Function, Intrinsic, Op, Statepoint, TailCall,
    Type, Value, ValueData,
};

pub fn call_opcode(data: &ValueData, call: &Call) -> &'static str {
    match call.tail {
        Some(TailCall::Must) => "musttail call",
        Some(TailCall::Convention) => "tail call",
        None if !data.blocks.is_empty() => "invoke",
        None if call.attributes.carried.as_ref().is_some_and(|carried| carried.no_tail) => "notail call",
        None => "call",
    }
}

impl Writer<'_> {
    pub fn call(&mut self, data: &ValueData, call: &Call) {
        put!(self, " ");
        self.convention(&call.attributes);
        match call.statepoint {
            Some(statepoint) => self.statepoint(data, call, statepoint),
            None => self.plain_call(data, call),
        }
        self.function_attributes(&call.attributes, call.statepoint.is_some());
        self.bundles(data, call);
        if let [normal, unwind] = data.blocks[..] {
            put!(self, " to label ", normal, " unwind label ", unwind);
        }
    }

    fn plain_call(&mut self, data: &ValueData, call: &Call) {
        self.result_attributes(&call.attributes, data.ty);
        if self.context.is_variadic(call) {
            self.function_type(data, call)
        } else {
            put!(self, data.ty)
        }
        put!(self, " ");
        self.callee(data, call);
        put!(self, "(");
        self.arguments(data, &call.attributes);
        put!(self, ")");
    }

    fn statepoint(&mut self, data: &ValueData, call: &Call, statepoint: Statepoint) {
        let target = match (call.callee, data.operands.last()) {
            (Callee::Indirect, Some(&address)) => self.names().function[address].ty,
            _ => Type::PTR,
        };
        put!(self, "token (i64, i32, ", target, ", i32, i32, ...) ");
        self.declared_name(STATEPOINT, &[target], Type::Token, |writer| {
            put!(writer, "(i64 immarg, i32 immarg, ", target, ", i32 immarg, i32 immarg, ...)");
        });
        put!(self, "(i64 ", statepoint.id as i64, ", i32 ", statepoint.patch_bytes, ", ", target, " elementtype(");
        self.function_type(data, call);
        put!(self, ") ");
        self.callee(data, call);
        put!(self, ", i32 ", call.argument_count, ", i32 ", statepoint.flags, ", ");
        self.arguments(data, &passing(self.context, call));
        put!(self, if call.argument_count > 0 { ", " } else { "" }, "i32 0, i32 0)");
    }

    fn function_type(&mut self, data: &ValueData, call: &Call) {
        put!(self, data.result_type(), " ");
        self.parameter_types(data, self.context.fixed_arguments(call));
    }

    fn parameter_types(&mut self, data: &ValueData, fixed: Option<usize>) {
        let function = self.names().function;
        put!(self, "(");
        let parameters = data.arguments().iter().take(fixed.unwrap_or(usize::MAX));
        self.list(parameters, |writer, &argument| put!(writer, function[argument].ty));
        self.close_parameters(fixed);
    }

    /// Ends a parameter list, which is variadic if it has a count of `fixed` parameters.
    pub fn close_parameters(&mut self, fixed: Option<usize>) {
        let end = match fixed {
            None => ")",
            Some(0) => "...)",
            Some(_) => ", ...)",
        };
        put!(self, end);
    }

    fn arguments(&mut self, data: &ValueData, attributes: &Attributes) {
        self.list(data.arguments().iter().enumerate(), |writer, (position, &argument)| {
            let ty = writer.names().function[argument].ty;
            writer.parameter_type(ty, attributes, position);
            put!(writer, " ", argument);
        });
    }

    pub fn callee(&mut self, data: &ValueData, call: &Call) {
        match call.callee {
            Callee::Direct(symbol) => put!(self, symbol),
            Callee::Indirect => put!(self, data.operands[data.operands.len() - 1]),
            Callee::Intrinsic(intrinsic) => {
                let overloads = overloaded_types(self.names().function, data, intrinsic);
                self.declared_name(intrinsic.name(), &overloads, data.result_type(), |writer| {
                    writer.parameter_types(data, None);
                    if !intrinsic.is_safepoint() && !intrinsic.name().starts_with("llvm.") {
                        put!(writer, " \"gc-leaf-function\"");
                    }
                });
            }
        }
    }

    /// Puts an intrinsic's full name. Its first use also declares it, with what `parameters` puts after the name.
    fn declared_name(&mut self, stem: &str, overloads: &[Type], result: Type, parameters: impl FnOnce(&mut Self)) {
        put!(self, "@");
        let start = self.out.len();
        self.mangled_name(stem, overloads);
        if self.intrinsics.contains_key(&self.out[start..]) {
            return;
        }
        let name = self.out[start..].to_owned();
        let declare = |writer: &mut Self| {
            put!(writer, "declare ", result, " @", name.as_str());
            parameters(writer);
            put!(writer, "\n");
        };
        let declaration = self.context.lookup(&name).is_none().then(|| self.capture(declare));
        self.intrinsics.insert(name, declaration);
    }

    pub fn mangled_name(&mut self, stem: &str, overloads: &[Type]) {
        put!(self, stem);
        overloads.iter().for_each(|&ty| put!(self, ".", Mangled(ty)));
    }

    fn bundles(&mut self, data: &ValueData, call: &Call) {
        if call.bundles.is_empty() {
            return;
        }
        put!(self, " [ ");
        self.list(call.bundle_ranges(), |writer, (tag, range)| {
            let name = match tag {
                BundleTag::Deopt => "deopt",
                BundleTag::Barrier => "sidle.barrier",
                BundleTag::GcLive => "gc-live",
                BundleTag::Other(name) => name,
            };
            put!(writer, Quoted(name.as_bytes()), "(");
            writer.typed_list(&data.operands[range]);
            put!(writer, ")");
        });
        put!(self, " ]");
    }

    pub fn relocate(&mut self, data: &ValueData, base: u32, derived: u32) {
        put!(self, " coldcc ", data.ty, " ");
        self.declared_name(RELOCATE, &[data.ty], data.ty, |writer| put!(writer, "(token, i32 immarg, i32 immarg)"));
        put!(self, "(token ", data.operands[0], ", i32 ", base, ", i32 ", derived, ")");
    }

    pub fn statepoint_result(&mut self, data: &ValueData) {
        put!(self, " ");
        if let Some(call) = self.names().function[data.operands[0]].call() {
            let passing = Attributes { carried: passing(self.context, call).carried.clone(), ..Attributes::default() };
            self.result_attributes(&passing, data.ty);
        }
        put!(self, data.ty, " ");
        self.declared_name(RESULT, &[data.ty], data.ty, |writer| put!(writer, "(token)"));
        put!(self, "(token ", data.operands[0], ")");
    }

    /// Names the values behind a relocate's indices.
    pub fn relocate_comment(&mut self, data: &ValueData) {
        let Op::Relocate { base, derived } = data.op else { return };
        let names = self.names();
        let live = names.function[names.statepoint_of(data.operands[0])].bundle(&BundleTag::GcLive);
        if let (Some(&base), Some(&derived)) = (live.get(base as usize), live.get(derived as usize)) {
            put!(self, " ; (", base, ", ", derived, ")");
        }
    }
}

/// How a statepoint's call passes its values. LLVM asks a plain call's callee too, but not a statepoint's.
fn passing<'a>(context: &Context, call: &'a Call) -> Cow<'a, Attributes> {
    let mut all = Cow::Borrowed(&call.attributes);
    let Callee::Direct(symbol) = call.callee else { return all };
    let Some(declared) = context.signature(symbol).and_then(|callee| callee.attributes.carried.as_ref()) else {
        return all;
    };
    let is_abi = |it: &CarriedAttribute| !matches!(it.name, "immarg" | "elementtype" | "allocalign" | "allocptr");
    let own = Arc::make_mut(all.to_mut().carried.get_or_insert_default());
    own.result.extend(declared.result.iter().filter(|it| is_abi(it)));
    own.result.sort_by_key(|attribute| attribute.name);
    own.result.dedup_by_key(|attribute| attribute.name);
    own.parameters.extend(declared.parameters.iter().filter(|(_, it)| is_abi(it)));
    own.parameters.sort_by_key(|&(position, attribute)| (position, attribute.name));
    own.parameters.dedup_by_key(|&mut (position, attribute)| (position, attribute.name));
    all
}

/// The types that LLVM spells in the intrinsic's name.
fn overloaded_types(function: &Function, call: &ValueData, intrinsic: Intrinsic) -> SmallVec<[Type; 3]> {
    use Intrinsic::*;
    let (result, arguments): (Option<Type>, &[usize]) = match intrinsic {
        crate::float_intrinsic!() | SMin | SMax | UMin | UMax | Abs => (Some(call.result_type()), &[]),
        LeadingZeroes | TrailingZeroes | SwapBytes | FunnelLeft | FunnelRight => (Some(call.result_type()), &[]),
        AddOverflows | SubOverflows | MulOverflows | SMulHigh | UMulHigh | UDivPair => (None, &[]),
        PointerBase | FpToSiSat => (Some(call.result_type()), &[0]),
        PointerOffset => (None, &[0]),
        Memcpy | Memmove => (None, &[0, 1, 2]),
        Memset => (None, &[0, 2]),
        Alloc | AllocTagged | AllocRefs | AllocWords | AllocBytes | AllocBytesUnzeroed => (None, &[]),
        AllocLayout | Layout => (None, &[]),
        Length | Tag | Poll | KeepAlive | Caught | ContextWord | Remember => (None, &[]),
    };
    let argument_type = |&position: &usize| call.arguments().get(position).map(|&value: &Value| function[value].ty);
    result.into_iter().chain(arguments.iter().filter_map(argument_type)).collect()
}
