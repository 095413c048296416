//! The roots of a call, and what its relocates become.
//!
//! An allocation or a poll has its statepoint on its slow path, so there each relocate becomes a phi.

use sidle_abi::artifact::Helper;
use sidle_abi::stack_map::StackMap;
use sidle_ir::{BundleTag, Type, Value};

use super::Numbered;
use super::convention::{Machine, SLOW_CONVENTION, Site};
use super::function::Lowering;
use super::stubs::Stub;
use super::text::{Label, Odds, Operand, def};

/// The references that are live across the current instruction. A vector counts as its lanes, since LLVM cannot spill
/// most.
#[derive(Default)]
pub struct Roots {
    live: Numbered<Operand>,
    /// The indices of a base and of a derived pointer among those.
    pairs: Numbered<(usize, usize)>,
    /// Each relocate, with the index of the pair for each of its lanes.
    relocates: Vec<(Value, Vec<usize>)>,
}

impl Roots {
    /// The derived pointer of each pair, as it is before the call.
    pub fn unmoved(&self) -> Vec<Operand> {
        self.pairs.iter().map(|&(_, derived)| self.live[derived].clone()).collect()
    }
}

impl Lowering<'_, '_> {
    pub fn find_relocates(&mut self) {
        for value in self.cfg.instructions(self.function) {
            if self.function.relocated(self.cfg, value).is_some() {
                self.relocates[self.function.statepoint_of(self.cfg, self.function[value].operands[0])].push(value);
            }
        }
    }

    pub fn gather_roots(&mut self) -> Roots {
        let mut roots = Roots::default();
        for relocate in std::mem::take(&mut self.relocates[self.current]) {
            let (base, derived) = self.function.relocated_pair_in(self.cfg, relocate).expect("it is a relocate");
            // What derives from null or a static object never moves.
            if [base, derived].iter().any(|&it| self.function.as_constant(it).is_some()) {
                self.parts[relocate] = Some(self.parts(derived));
                continue;
            }
            let mut indices =
                |value| Vec::from_iter(self.leaves(&[value]).into_iter().map(|it| roots.live.insert_full(it).0));
            let bases = indices(base);
            let lanes = if derived == base { bases.clone() } else { indices(derived) };
            let pairs = bases.into_iter().cycle().zip(lanes).map(|pair| roots.pairs.insert_full(pair).0);
            roots.relocates.push((relocate, pairs.collect()));
        }
        roots
    }

    /// Makes the call, and gives its results, and then each pair's pointer as it is afterwards.
    pub fn call_with(&mut self, call: &Machine, roots: &Roots, is_leaf: bool, pad: Option<Label>) -> [Vec<Operand>; 2] {
        let (map, live) = (StackMap { leaf: is_leaf, ..self.map.clone() }, roots.live.iter().cloned().collect());
        let (token, results) = self.w.statepoint(call, &Site { map, allocas: self.roots.clone(), live, pad });
        [results, self.moved(roots, &token)]
    }

    fn moved(&mut self, roots: &Roots, token: &Operand) -> Vec<Operand> {
        let relocate = |&(base, derived): &(usize, usize)| {
            let arguments = [token.clone(), Operand::new(Type::I32, base), Operand::new(Type::I32, derived)];
            self.w.intrinsic("llvm.experimental.gc.relocate", &[Type::REF], &[Type::REF], &arguments)
        };
        let moved = Vec::from_iter(roots.pairs.iter().flat_map(relocate));
        // The collector keeps what is in a deopt bundle, even if nothing reads it later.
        if !self.function[self.current].bundle(&BundleTag::Deopt).is_empty() {
            self.keep_alive(&moved);
        }
        moved
    }

    /// Writes the landing pad of the current invoke.
    pub fn land(&mut self, roots: &Roots, pad: Label) {
        self.w.start(pad);
        let token = def!(self.w, Type::Token, "landingpad token cleanup");
        let moved = self.moved(roots, &token);
        self.define_relocates(roots, &moved, true);
        self.w.jump(self.labels[self.function[self.current].blocks[1]]);
    }

    pub fn define_relocates(&mut self, roots: &Roots, moved: &[Operand], are_in_pad: bool) {
        for (relocate, lanes) in &roots.relocates {
            let data = &self.function[*relocate];
            if self.function[data.operands[0]].is_landing_pad() == are_in_pad {
                let lanes = lanes.iter().map(|&pair| moved[pair].clone()).collect();
                self.parts[*relocate] = Some(vec![self.w.of_lanes(data.ty, lanes)]);
            }
        }
    }

    /// For an instruction that was a safepoint, and turns out to need none.
    pub fn skip_safepoint(&mut self) {
        for relocate in std::mem::take(&mut self.relocates[self.current]) {
            let derived = self.function.relocated(self.cfg, relocate).expect("it is a relocate");
            self.parts[relocate] = Some(self.parts(derived));
        }
    }

    /// Calls a helper on a slow path, and gives each pair's pointer as it is afterwards.
    pub fn slow_path(&mut self, helper: Helper, arguments: Vec<Operand>, roots: &Roots) -> Vec<Operand> {
        let callee = self.w.unit.stub(Stub::SlowPath(helper));
        let call = Machine { convention: SLOW_CONVENTION, callee, nest: None, arguments, results: Vec::new() };
        let [_, moved] = self.call_with(&call, roots, false, None);
        moved
    }

    /// Takes a slow path if the flag is set, and then runs `afterwards` on it.
    pub fn safepoint_if(&mut self, flag: &Operand, helper: Helper, arguments: Vec<Operand>, afterwards: Option<&str>) {
        let (is_set, roots) = (self.w.compare("icmp ne", flag, 0), self.gather_roots());
        let (fast, exit) = (self.w.block, self.w.label());
        self.w.only_if(&is_set, Odds::Rare, exit);
        let moved = self.slow_path(helper, arguments, &roots);
        afterwards.into_iter().for_each(|code| _ = self.w.assembly(code, "", &[], &[]));
        let slow = self.w.jump(exit);
        let merged = self.w.merge(exit, &[(fast, roots.unmoved()), (slow, moved)]);
        self.define_relocates(&roots, &merged, false);
    }

    pub fn keep_alive(&mut self, leaves: &[Operand]) {
        for leaf in leaves.iter().filter(|leaf| leaf.ty.is_pointer() && !leaf.is_constant()) {
            self.w.assembly("", "r", &[], std::slice::from_ref(leaf));
        }
    }
}
