//! Splits the structs and arrays that hold references into their parts, which a relocate can name.
//!
//! A value that arrives whole (a parameter, a load, a call's result) is taken apart at once, and one that must leave
//! whole (to a store, a call, a return) is put together just before. In between there are only parts.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, Constant, Function, Op, Type, Types, Value, ValueData};

use crate::statepoints::insertions::{Insertions, name_after};

pub fn must_split(types: &Types, ty: Type) -> bool {
    matches!(ty, Type::Aggregate(_)) && types.holds_references(ty)
}

/// A member that is not split further: a scalar, a vector, or an aggregate without references.
struct Part {
    path: Arc<[u32]>,
    ty: Type,
}

pub fn split(types: &Types, function: &mut Function, cfg: &Cfg) {
    if !function.values.values().any(|data| must_split(types, data.ty)) {
        return;
    }
    let (parts, pieces, insertions, substitution, dissolved) = Default::default();
    let needed_again = needed_again(function);
    let mut splitter = Splitter { types, function, needed_again, parts, pieces, insertions, substitution, dissolved };
    splitter.split_all(cfg);
    let Splitter { insertions, substitution, dissolved, .. } = splitter;
    insertions.apply(function);
    function.retain_instructions(|value, _| !dissolved.contains(value));
    substitution.apply(function);
}

/// The values whose pieces outlive their first use: those with a second, and phis, which are filled in last.
fn needed_again(function: &Function) -> EntitySet<Value> {
    let (mut used, mut again) = (EntitySet::new(), EntitySet::new());
    for user in function.instructions() {
        again.extend(function[user].operands.iter().copied().filter(|&operand| !used.insert(operand)));
        again.extend(function[user].is_phi().then_some(user));
    }
    again
}

struct Splitter<'a> {
    types: &'a Types,
    function: &'a mut Function,
    needed_again: EntitySet<Value>,
    parts: FxHashMap<Type, Rc<[Part]>>,
    /// For each split value, a value for each part of its type.
    pieces: FxHashMap<Value, Rc<[Value]>>,
    insertions: Insertions,
    substitution: Substitution,
    dissolved: EntitySet<Value>,
}

impl Splitter<'_> {
    fn split_all(&mut self, cfg: &Cfg) {
        for parameter in self.function.parameters.clone() {
            self.take_apart(parameter, self.function[self.function.entry()].instructions[0]);
        }
        let mut phis = Vec::new();
        for &block in cfg.reverse_postorder() {
            for index in 0..self.function[block].instructions.len() {
                let value = self.function[block].instructions[index];
                if self.function[value].is_phi() && self.is_split(value) {
                    phis.push(value);
                }
                self.split_instruction(value, block, index);
            }
        }
        for phi in phis {
            let pieces = self.pieces_of(phi);
            for input in self.function[phi].operands.clone() {
                for (&piece, &input_piece) in pieces.iter().zip(self.pieces_of(input).iter()) {
                    self.function[piece].operands.push(input_piece);
                }
            }
        }
    }

    fn split_instruction(&mut self, value: Value, block: Block, index: usize) {
        let data = &self.function[value];
        let operands = data.operands.clone();
        match &data.op {
            Op::ExtractValue { path } if self.is_split(operands[0]) => self.extract(value, operands[0], &path.clone()),
            Op::InsertValue { path } if self.is_split(value) => self.insert(value, &operands, &path.clone()),
            Op::Phi | Op::Select | Op::Freeze if self.is_split(value) => self.repeat_for_each_part(value),
            // Nothing may come between a tail call and its `ret`.
            Op::Return if operands.iter().any(|&result| self.function[result].is_tail_call()) => {}
            _ => {
                for (position, &operand) in operands.iter().enumerate() {
                    if self.is_split(operand) && self.function.as_constant(operand).is_none() {
                        self.function[value].operands[position] = self.put_together(operand, value);
                    }
                }
                if self.is_split(value) && !self.function[value].is_tail_call() {
                    let next = self.function[block].instructions.get(index + 1).copied();
                    let after_invoke = || self.function[self.function[value].blocks[0]].instructions[0];
                    self.take_apart(value, next.unwrap_or_else(after_invoke));
                }
            }
        }
    }

    fn take_apart(&mut self, whole: Value, anchor: Value) {
        if self.is_split(whole) {
            let parts = self.parts_of(whole);
            let pieces = parts.iter().map(|part| {
                let extraction = ValueData::new(Op::ExtractValue { path: part.path.clone() }, part.ty, &[whole]);
                self.add_piece(whole, anchor, extraction)
            });
            let pieces = pieces.collect();
            self.pieces.insert(whole, pieces);
        }
    }

    fn put_together(&mut self, whole: Value, user: Value) -> Value {
        let ty = self.function[whole].ty;
        let mut partial = self.function.constant(ty, Constant::Zero);
        for (part, &piece) in self.parts_of(whole).iter().zip(self.pieces_of(whole).iter()) {
            let insertion = ValueData::new(Op::InsertValue { path: part.path.clone() }, ty, &[partial, piece]);
            partial = self.insertions.add(self.function, user, user, insertion);
        }
        partial
    }

    fn extract(&mut self, value: Value, whole: Value, path: &[u32]) {
        let (covered, inside) = self.locate(whole, path);
        let pieces = &self.pieces_of(whole)[covered];
        if self.is_split(value) {
            self.dissolve(value, pieces.into());
        } else if inside.is_empty() {
            self.substitution.replace(value, pieces[0]);
        } else {
            self.function[value].op = Op::ExtractValue { path: inside.into() };
            self.function[value].operands[0] = pieces[0];
        }
    }

    fn insert(&mut self, value: Value, operands: &[Value], path: &[u32]) {
        let (whole, member) = (operands[0], operands[1]);
        let (covered, inside) = self.locate(whole, path);
        let mut shared = self.pieces_of(whole);
        // Filling a large array is a chain of insertions, which must not copy its pieces at each link.
        if !self.needed_again.contains(whole) {
            self.pieces.remove(&whole);
        }
        let pieces = Rc::make_mut(&mut shared);
        if self.is_split(member) {
            pieces[covered].copy_from_slice(&self.pieces_of(member));
        } else if inside.is_empty() {
            pieces[covered.start] = member;
        } else {
            let old = pieces[covered.start];
            let insertion =
                ValueData::new(Op::InsertValue { path: inside.into() }, self.function[old].ty, &[old, member]);
            pieces[covered.start] = self.add_piece(value, value, insertion);
        }
        self.dissolve(value, shared);
    }

    /// The new phis get their operands last, when every input has been split.
    fn repeat_for_each_part(&mut self, value: Value) {
        let data = self.function[value].clone();
        let anchor = if data.is_phi() { self.function.terminator(data.block.unwrap()) } else { value };
        let mut pieces = Vec::new();
        for (position, part) in self.parts_of(value).iter().enumerate() {
            let mut piece = ValueData::new(data.op.clone(), part.ty, &[]).with_blocks(&data.blocks);
            for &operand in data.operands.iter().filter(|_| !data.is_phi()) {
                piece.operands.push(if self.is_split(operand) { self.pieces_of(operand)[position] } else { operand });
            }
            pieces.push(self.add_piece(value, anchor, piece));
        }
        self.dissolve(value, pieces.into());
    }

    fn add_piece(&mut self, whole: Value, anchor: Value, data: ValueData) -> Value {
        let piece = self.insertions.add(self.function, anchor, whole, data);
        name_after(self.function, piece, whole, "part");
        piece
    }

    fn dissolve(&mut self, value: Value, pieces: Rc<[Value]>) {
        self.dissolved.insert(value);
        self.pieces.insert(value, pieces);
    }

    fn is_split(&self, value: Value) -> bool {
        must_split(self.types, self.function[value].ty)
    }

    /// The parts that a path names, and the rest of the path if it goes on inside one part.
    fn locate<'p>(&mut self, whole: Value, path: &'p [u32]) -> (Range<usize>, &'p [u32]) {
        let parts = self.parts_of(whole);
        let first = parts.partition_point(|part| *part.path < *path && !path.starts_with(&part.path));
        let count = parts[first..].partition_point(|part| part.path.starts_with(path));
        (first..first + count.max(1), path.get(parts[first].path.len()..).unwrap_or_default())
    }

    fn pieces_of(&mut self, whole: Value) -> Rc<[Value]> {
        if let Some(known) = self.pieces.get(&whole) {
            return known.clone();
        }
        let constant = self.function.as_constant(whole).expect("a definition is split before its uses").clone();
        let parts = self.parts_of(whole);
        let pieces = parts.iter().map(|part| {
            let member = constant.member_at(self.types, self.function[whole].ty, &part.path);
            self.function.constant(part.ty, member.unwrap_or(Constant::Poison))
        });
        let pieces: Rc<[Value]> = pieces.collect();
        self.pieces.insert(whole, pieces.clone());
        pieces
    }

    /// In the order of their paths.
    fn parts_of(&mut self, whole: Value) -> Rc<[Part]> {
        let (types, ty) = (self.types, self.function[whole].ty);
        let list_parts = || {
            let mut parts = Vec::new();
            let mut pending = vec![(Vec::new(), ty)];
            while let Some((path, ty)) = pending.pop() {
                if !must_split(types, ty) {
                    parts.push(Part { path: path.into(), ty });
                    continue;
                }
                let member = |index| Some(([&path[..], &[index as u32]].concat(), types.member(ty, index)?));
                pending.extend((0..types.member_count(ty)).rev().filter_map(member));
            }
            parts.into()
        };
        self.parts.entry(ty).or_insert_with(list_parts).clone()
    }
}
