//! Carries out the plan: fields become variables, and allocations move to where their objects are materialised.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, Variable, Variables, split_edge};
use sidle_ir::{Block, Constant, Context, Function, IntPredicate, Intrinsic, Op, Type, Value, ValueData};

use super::objects::{ObjectId, Objects, Site};
use super::webs::Web;
use crate::optimise::effects::is_lifetime_marker;
use crate::optimise::patterns::as_small_constant;

/// Differs from null and from every small constant.
const IS_OBJECT: i64 = -1;

pub fn rewrite(context: &Context, function: &mut Function, cfg: &Cfg, objects: &Objects) {
    let (sites, new_blocks) = place_sites(function, objects);
    let (variables, substitution, states, kept, phis) = Default::default();
    let block = function.entry();
    let mut rewriter = Rewriter { context, function, objects, variables, substitution, states, block, kept, phis };
    for (id, _) in objects.all.iter().filter(|(_, object)| !object.is_real) {
        rewriter.declare(id);
    }
    for &block in cfg.reverse_postorder().iter().chain(&new_blocks) {
        rewriter.rewrite_block(block, &sites[block]);
    }
    rewriter.finish();
}

/// The objects that are materialised at the start of each block, and the blocks that were put on edges for that.
fn place_sites(function: &mut Function, objects: &Objects) -> (SecondaryMap<Block, Vec<ObjectId>>, Vec<Block>) {
    let (mut sites, old_blocks) = (SecondaryMap::<Block, Vec<ObjectId>>::new(), function.layout.len());
    let mut middles = FxHashMap::default();
    for (id, object) in objects.all.iter().filter(|(_, object)| !object.is_real) {
        for &site in &object.sites {
            let block = match site {
                Site::StartOf(block) => block,
                Site::OnEdge(from, to) => *middles.entry((from, to)).or_insert_with(|| split_edge(function, from, to)),
            };
            sites[block].push(id);
        }
    }
    (sites, function.layout[old_blocks..].to_vec())
}

/// The variables of one object.
struct State {
    /// Those of its web's fields, then one that holds [`IS_OBJECT`], or else the null or small constant that a phi gave.
    parts: Vec<(Variable, Type)>,
    /// Where it is, once it is real.
    pointer: Variable,
}

/// A phi whose inputs are read once every block has been rewritten.
enum OpenPhi {
    Ordinary(Value),
    /// For one part of a virtual phi.
    Part {
        phi: Value,
        merged: ObjectId,
        part: usize,
    },
}

struct Rewriter<'a> {
    context: &'a Context,
    function: &'a mut Function,
    objects: &'a Objects,
    variables: Variables,
    substitution: Substitution,
    states: FxHashMap<ObjectId, State>,
    block: Block,
    /// The current block's instructions so far.
    kept: Vec<Value>,
    phis: Vec<OpenPhi>,
}

impl<'a> Rewriter<'a> {
    fn web(&self, id: ObjectId) -> &'a Web {
        &self.objects.webs[self.objects.all[id].web]
    }

    fn declare(&mut self, id: ObjectId) {
        let types = self.web(id).fields.iter().map(|field| field.ty).chain([Type::I64]);
        let parts = types.map(|ty| (self.variables.declare(ty), ty)).collect();
        self.states.insert(id, State { parts, pointer: self.variables.declare(Type::REF) });
    }

    /// The replaced object that `value` points into, and how far.
    fn address(&self, value: Value) -> Option<(ObjectId, i64)> {
        self.objects.addresses[value].filter(|&(id, _)| !self.objects.all[id].is_real)
    }

    fn read(&mut self, id: ObjectId, part: usize) -> Value {
        self.variables.read(self.function, self.states[&id].parts[part].0, self.block)
    }

    fn write(&mut self, id: ObjectId, part: usize, value: Value) {
        self.variables.write(self.states[&id].parts[part].0, self.block, self.substitution.resolve(value));
    }

    fn emit(&mut self, data: ValueData) -> Value {
        let value = self.function.create(self.block, data);
        self.kept.push(value);
        value
    }

    fn rewrite_block(&mut self, block: Block, sites: &[ObjectId]) {
        self.block = block;
        let (phi_count, head_length) = (self.function.phis(block).len(), self.function.head_length(block));
        for (position, value) in std::mem::take(&mut self.function[block].instructions).into_iter().enumerate() {
            if position == head_length {
                sites.iter().for_each(|&id| self.allocate(id));
            }
            let is_kept = match self.address(value) {
                Some((id, _)) if self.objects.all[id].value == value => self.start(id),
                Some(_) => false,
                None if position < phi_count => {
                    self.phis.push(OpenPhi::Ordinary(value));
                    true
                }
                None => self.rewrite_use(value),
            };
            if is_kept { self.kept.push(value) } else { self.function[value].block = None.into() }
        }
        self.function[block].instructions = std::mem::take(&mut self.kept);
    }

    /// Gives the variables their first values. The allocation or phi itself is never kept.
    fn start(&mut self, id: ObjectId) -> bool {
        let whole = self.objects.all[id].value;
        for (part, (_, ty)) in self.states[&id].parts.clone().into_iter().enumerate() {
            let first = if self.function[whole].is_phi() {
                let phi = self.emit(ValueData::new(Op::Phi, ty, &[]).with_blocks(&self.function[whole].blocks));
                self.phis.push(OpenPhi::Part { phi, merged: id, part });
                phi
            } else if part == self.web(id).fields.len() {
                self.function.int(ty, IS_OBJECT)
            } else {
                self.function.constant(ty, Constant::zero(ty))
            };
            self.write(id, part, first);
        }
        false
    }

    fn allocate(&mut self, id: ObjectId) {
        let (web, whole) = (self.web(id), self.objects.all[id].value);
        let model = self.function[if self.function[whole].is_phi() { web.model } else { whole }].clone();
        let object = self.emit(model.clone());
        self.variables.write(self.states[&id].pointer, self.block, object);
        for (part, field) in web.fields.iter().enumerate() {
            if let Some(access) = field.store {
                let operands = [self.read(id, part), self.real_address(id, field.offset)];
                self.emit(ValueData::new(Op::Store(access), Type::Void, &operands).with_origin(&model));
            }
        }
    }

    fn real_address(&mut self, id: ObjectId, offset: i64) -> Value {
        let object = self.variables.read(self.function, self.states[&id].pointer, self.block);
        if offset == 0 {
            return object;
        }
        let operands = [object, self.function.int(Type::I64, offset)];
        self.emit(ValueData::new(Op::Gep { element: Type::I8 }, Type::REF, &operands))
    }

    /// Returns whether the instruction stays.
    fn rewrite_use(&mut self, user: Value) -> bool {
        let mut virtual_operand = None;
        for position in 0..self.function[user].operands.len() {
            let Some((id, offset)) = self.address(self.function[user].operands[position]) else { continue };
            if self.objects.all[id].real_blocks.binary_search(&self.block).is_ok() {
                self.function[user].operands[position] = self.real_address(id, offset);
            } else {
                virtual_operand = Some((id, offset));
            }
        }
        virtual_operand.is_none_or(|(id, offset)| self.rewrite_virtual_use(user, id, offset))
    }

    fn rewrite_virtual_use(&mut self, user: Value, id: ObjectId, offset: i64) -> bool {
        let web = self.web(id);
        let field = || web.field_at(offset).expect("each access that is no escape has a field");
        let result = match self.function[user].op {
            Op::Store(_) => {
                self.write(id, field(), self.function[user].operands[0]);
                return false;
            }
            Op::IntCompare(_) => {
                let operands = [self.read(id, web.fields.len()), self.small_constant(self.function[user].operands[1])];
                self.function[user].operands = operands[..].into();
                return true;
            }
            Op::Load(_) => self.read(id, field()),
            _ if is_lifetime_marker(self.context, &self.function[user]) => return false,
            _ => {
                let answer = self.objects.answer(self.context, self.function, id, user);
                let ty = self.function[user].ty;
                let answer = answer.expect("any other use is an escape").into_value(self.function, ty);
                // Only the layout may be asked of what is no object.
                let may_be_null = web.is_nullable && self.function[user].intrinsic() == Some(Intrinsic::Layout);
                if may_be_null { self.unless_null(id, answer) } else { answer }
            }
        };
        self.substitution.replace(user, result);
        false
    }

    /// `pointer` if the phi is an object, and otherwise null.
    fn unless_null(&mut self, id: ObjectId, pointer: Value) -> Value {
        let sides = [self.read(id, self.web(id).fields.len()), self.function.int(Type::I64, IS_OBJECT)];
        let is_object = self.emit(ValueData::new(Op::IntCompare(IntPredicate::Eq), Type::I1, &sides));
        let null = self.function.constant(Type::PTR, Constant::NULL);
        self.emit(ValueData::new(Op::Select, Type::PTR, &[is_object, pointer, null]))
    }

    fn finish(mut self) {
        for open in std::mem::take(&mut self.phis) {
            match open {
                OpenPhi::Ordinary(phi) => self.pass_real_addresses(phi),
                OpenPhi::Part { phi, merged, part } => self.fill_part(phi, merged, part),
            }
        }
        self.substitution.apply(self.function);
        self.variables.place_phis(self.function);
    }

    fn pass_real_addresses(&mut self, phi: Value) {
        for position in 0..self.function[phi].operands.len() {
            let Some((id, offset)) = self.address(self.function[phi].operands[position]) else { continue };
            self.block = self.function[phi].blocks[position];
            self.function[phi].operands[position] = self.real_address(id, offset);
            let instructions = &mut self.function[self.block].instructions;
            let end = instructions.len() - 1;
            instructions.splice(end..end, self.kept.drain(..));
        }
    }

    /// A poison reference counts as null.
    fn small_constant(&mut self, constant: Value) -> Value {
        self.function.int(Type::I64, as_small_constant(self.function, constant).unwrap_or(0))
    }

    fn fill_part(&mut self, phi: Value, merged: ObjectId, part: usize) {
        let (ty, whole) = (self.function[phi].ty, self.objects.all[merged].value);
        for (from, input) in self.function[whole].incoming().collect::<Vec<_>>() {
            self.block = from;
            let value = match self.address(input) {
                Some((id, _)) => self.read(id, part),
                None if part == self.web(merged).fields.len() => self.small_constant(input),
                None => self.function.constant(ty, Constant::zero(ty)),
            };
            self.function[phi].operands.push(value);
        }
    }
}
