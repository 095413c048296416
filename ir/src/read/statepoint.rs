//! Unwraps calls of `gc.statepoint`, `gc.relocate` and `gc.result` into the IR's own forms.
//!
//! Before operand bundles, a statepoint listed its transition, deopt and live values as arguments, and a relocate's
//! indices counted all the arguments. That form becomes bundles.

use std::sync::Arc;

use super::call::{CallSite, Target};
use super::instruction::Extra;
use super::intrinsics::Known;
use super::tokens::fail;
use super::{Parsed, Reader};
use crate::{BundleTag, Constant, Op, Statepoint, TailCall, Type, Value, ValueData};

/// The id, patch bytes, target, argument count and flags come before the arguments of the wrapped call.
const PREFIX_LENGTH: usize = 5;

/// A statepoint's arguments, taken apart.
struct Parts<'a> {
    /// Id, patch bytes and flags.
    numbers: [i64; 3],
    arguments: &'a [Value],
    transition: &'a [Value],
    deopt: &'a [Value],
    live: &'a [Value],
}

impl<'a> Reader<'a> {
    pub fn statepoint(&mut self, mut site: CallSite<'a>) -> Parsed<(ValueData, Extra)> {
        let all = std::mem::take(&mut site.arguments);
        let (Some(parts), Some(target), Type::Token) = (self.parts(&all), site.wrapped, site.result) else {
            let form = "`token (i64 id, i32 patch bytes, ptr target, i32 count, i32 flags, arguments, i32 0, i32 0)`";
            return fail(self.span_from(site.start), format!("a statepoint is {form}, with constant numbers"));
        };
        let has_live_bundle = site.bundles.iter().any(|(tag, _)| *tag == BundleTag::GcLive);
        let live_start = (all.len() + 1 - parts.live.len()) as u32;
        let extra = if has_live_bundle { Extra::Nothing } else { Extra::InlineLiveStart(live_start) };
        let transition = (BundleTag::Other("gc-transition".into()), parts.transition);
        let inline = [transition, (BundleTag::Deopt, parts.deopt), (BundleTag::GcLive, parts.live)];
        site.bundles.extend(inline.into_iter().filter(|(_, all)| !all.is_empty()).map(|(tag, all)| (tag, all.into())));

        let (attributes, wrapped) = (&mut site.attributes, PREFIX_LENGTH..PREFIX_LENGTH + parts.arguments.len());
        attributes.understood.no_alias_parameters >>= PREFIX_LENGTH;
        attributes.carried.parameters.retain(|(position, _)| wrapped.contains(position));
        attributes.carried.parameters.iter_mut().for_each(|(position, _)| *position -= PREFIX_LENGTH);
        attributes.carried.strings.retain_mut(|(position, _)| {
            position.as_mut().filter(|position| wrapped.contains(position)).map(|it| *it -= PREFIX_LENGTH).is_some()
        });
        site.stated = attributes.wrapped_type.take();
        // A statepoint's frame must outlive the call, for its stack map.
        site.tail.take_if(|tail| *tail == TailCall::Convention);
        let declared = if let Target::Symbol(symbol) = target { self.context.signature(symbol) } else { None };
        let result = site.stated.as_deref().or(declared).map_or(Type::Void, |signature| signature.result);

        let mut data = self.plain_call(CallSite { target, result, arguments: parts.arguments.into(), ..site })?;
        if let Op::Call(call) = &mut data.op {
            let [id, patch_bytes, flags] = parts.numbers;
            let (id, patch_bytes, flags) = (id as u64, patch_bytes as u32, flags as u32);
            call.statepoint = Some(Statepoint { result, id, patch_bytes, flags });
        }
        Ok((ValueData { ty: Type::Token, ..data }, extra))
    }

    fn parts<'v>(&self, all: &'v [Value]) -> Option<Parts<'v>> {
        let number = |value| self.body.function.as_int(value);
        let take = |count, values: &'v [Value]| values.split_at_checked(number(count)?.try_into().ok()?);
        let counted = |values: &'v [Value]| values.split_first().and_then(|(&count, rest)| take(count, rest));
        let &[id, patch_bytes, count, flags, ref rest @ ..] = all else { return None };
        let (arguments, rest) = take(count, rest)?;
        let (transition, rest) = counted(rest)?;
        let (deopt, live) = counted(rest)?;
        Some(Parts { numbers: [number(id)?, number(patch_bytes)?, number(flags)?], arguments, transition, deopt, live })
    }

    /// A relocate or a result.
    pub fn projection(&mut self, known: Known, site: CallSite) -> Parsed<(ValueData, Extra)> {
        let function = &mut self.body.function;
        let index = |value| function.as_int(value).and_then(|index| u32::try_from(index).ok());
        let op = match (known, &site.arguments[..]) {
            _ if !site.blocks.is_empty() || site.result == Type::Void => None,
            (Known::Result, [_]) => Some(Op::StatepointResult),
            (Known::Relocate, &[_, base, derived]) => {
                index(base).zip(index(derived)).map(|(base, derived)| Op::Relocate { base, derived })
            }
            _ => None,
        };
        let Some(op) = op else {
            let message = "`gc.relocate` is called with a token and two constant indices, `gc.result` with a token";
            return fail(self.span_from(site.start), message);
        };
        // LLVM leaves such projections behind when it deletes a statepoint in dead code.
        if function.as_constant(site.arguments[0]).is_some() {
            let poison = function.constant(site.result, Constant::Poison);
            return Ok((ValueData::new(Op::Freeze, site.result, &[poison]), Extra::Nothing));
        }
        let passing = site.attributes.carried.result;
        let has_attributes = known == Known::Result && !passing.is_empty();
        let extra = if has_attributes { Extra::ResultAttributes(passing) } else { Extra::Nothing };
        Ok((ValueData::new(op, site.result, &site.arguments[..1]), extra))
    }

    /// Gives each statepoint's call the attributes of its `gc.result`.
    pub fn return_result_attributes(&mut self) {
        for (result, attributes) in std::mem::take(&mut self.body.result_attributes) {
            let token = self.body.function[result].operands[0];
            if let Some(call) = self.body.function[token].call_mut() {
                Arc::make_mut(call.attributes.carried.get_or_insert_default()).result = attributes;
            }
        }
    }

    /// Makes the relocates of statepoints with inline operands index the `gc-live` bundle.
    pub fn rebase_relocates(&mut self) {
        let (function, starts) = (&mut self.body.function, &self.body.inline_live_starts);
        let unwinding = starts.iter().filter_map(|(&call, &start)| Some((*function[call].blocks.get(1)?, start)));
        let pad_starts: rustc_hash::FxHashMap<_, _> = unwinding.collect();
        for value in function.values.keys().filter(|_| !starts.is_empty()) {
            let Op::Relocate { base, derived } = function[value].op else { continue };
            let token = function[value].operands[0];
            let start = match (&function[token].op, function[token].block.expand()) {
                (Op::LandingPad { .. }, Some(block)) => pad_starts.get(&block),
                _ => starts.get(&token),
            };
            if let Some(&start) = start {
                // An index before the live values wraps, and the checker reports it as out of range.
                function[value].op =
                    Op::Relocate { base: base.wrapping_sub(start), derived: derived.wrapping_sub(start) };
            }
        }
    }
}
