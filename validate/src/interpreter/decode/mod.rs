//! Decodes a function. Vectors and aggregates become one step for each scalar, and phis become copies on edges.

mod calls;
mod control;
mod instructions;
mod memory;
mod slots;
mod values;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub(super) use slots::inputs;

use super::code::{Code, Lane, Operand, Program, Span, Stage, Step, Width};
use super::{Choices, Word, constants};
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, Function, Module, Op, Type, Types, Value};

/// Names what the interpreter cannot run.
type Decoded<T = ()> = Result<T, &'static str>;

struct Decoder<'a, 'm> {
    program: &'a mut Program<'m>,
    types: &'m Types,
    function: &'m Function,
    cfg: &'a Cfg,
    code: Code<'m>,
    edges: FxHashMap<(Block, Block), u32>,
    current: Value,
}

impl<'m> Program<'m> {
    /// What the interpreter cannot run stops a run only if it is reached.
    pub fn new(module: &'m Module, stage: Stage) -> Program<'m> {
        Program::choosing(module, stage, Choices::default())
    }

    pub fn choosing(module: &'m Module, stage: Stage, choices: Choices) -> Program<'m> {
        let (functions, definitions, constants) = Default::default();
        let throw = module.context.lookup(sidle_abi::builtins::THROW);
        let mut program = Program { module, choices, functions, definitions, constants, throw, point_count: 0 };
        for (index, function) in (0..).zip(&module.functions) {
            program.definitions[function.symbol] = Some(index);
            let code = decode(&mut program, function, stage);
            program.functions.push(code);
        }
        program
    }
}

fn decode<'m>(program: &mut Program<'m>, function: &'m Function, stage: Stage) -> Code<'m> {
    let context = &program.module.context;
    let cfg = Cfg::new(function);
    let blocks = cfg.reverse_postorder();
    let (spans, frame_size) = slots::assign(&context.types, function, &cfg);
    let is_collected = context.signature(function.symbol).is_some_and(|signature| signature.uses_statepoints());
    let code = Code {
        function,
        relocates: stage == Stage::AfterRewrite || !is_collected || function.has_statepoints(),
        frame_size,
        entry_point: program.point_count,
        entry_cost: function[function.entry()].instructions.len() as u32,
        steps: Vec::with_capacity(function.values.len()),
        origins: Vec::with_capacity(function.values.len()),
        spans,
        calls: Vec::new(),
        edges: Vec::new(),
        cases: Vec::new(),
        roots: Default::default(),
    };
    program.point_count += 1;
    let current = function.terminator(function.entry());
    let (types, edges) = (&context.types, FxHashMap::default());
    let mut decoder = Decoder { program, types, function, cfg: &cfg, code, edges, current };
    let mut starts = SecondaryMap::with_capacity(function.blocks.len());
    decoder.copy_arguments();
    for &block in blocks {
        starts[block] = decoder.code.steps.len() as u32;
        for &value in &function[block].instructions {
            decoder.current = value;
            if let Err(what) = decoder.prepare().and_then(|()| decoder.instruction()) {
                decoder.emit(Step::Unsupported(what));
            }
        }
    }
    decoder.finish_edges(&starts);
    decoder.code
}

impl Decoder<'_, '_> {
    fn copy_arguments(&mut self) {
        let Some(signature) = self.program.module.context.signature(self.function.symbol) else { return };
        for (position, &parameter) in self.function.parameters.iter().enumerate() {
            if let Some(ty) = signature.attributes.by_value(position) {
                self.emit(Step::CopyArgument { parameter: self.code.spans[parameter].first, ty });
            }
        }
    }

    /// Checks the types of the current instruction, and adds its constants to the program's.
    fn prepare(&mut self) -> Decoded {
        let data = &self.function[self.current];
        self.check_type(data.ty)?;
        let operands = match self.function.assembly(self.current) {
            Some(("", _)) if data.ty == Type::Void => data.arguments(),
            Some(_) => return Err("inline assembly"),
            None => &data.operands,
        };
        operands.iter().try_for_each(|&operand| self.prepare_operand(operand))
    }

    fn prepare_operand(&mut self, operand: Value) -> Decoded {
        let data = &self.function[operand];
        self.check_type(data.ty)?;
        if let Op::Constant(constant) = &data.op
            && !self.code.spans[operand].first.is_constant()
        {
            let (first, pool) = (self.next_constant(), &mut self.program.constants);
            constants::for_each_word(self.types, self.program.choices, data.ty, constant, 0, &mut |_, _, word| {
                pool.push(word)
            })
            .ok_or("this constant")?;
            self.code.spans[operand] = Span { first, count: self.next_constant().0 - first.0 };
        }
        Ok(())
    }

    fn check_type(&self, ty: Type) -> Decoded {
        let is_wide = match ty {
            Type::Vector { scalable: true, .. } => return Err("a scalable vector"),
            _ if self.types.leaf_count(ty) > slots::MAX_SCALARS => return Err("a value of more than 4096 scalars"),
            Type::Aggregate(_) => self.types.leaves(ty).iter().any(|leaf| leaf.scalar.bits() > 64),
            _ => ty.lane().is_some_and(|scalar| scalar.bits() > 64 && !scalar.is_wide()),
        };
        if is_wide { Err("a float of more than 64 bits") } else { Ok(()) }
    }

    fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.origins.push(self.current);
    }

    fn result(&self) -> Span {
        self.code.spans[self.current]
    }

    fn operand(&self, position: usize) -> Span {
        self.code.spans[self.function[self.current].operands[position]]
    }

    fn operand_type(&self, position: usize) -> Type {
        self.function[self.function[self.current].operands[position]].ty
    }

    fn next_constant(&self) -> Operand {
        Operand(Operand::FIRST_CONSTANT + self.program.constants.len() as u32)
    }

    fn constant(&mut self, word: Word) -> Operand {
        let operand = self.next_constant();
        self.program.constants.push(word);
        operand
    }

    fn temporary(&mut self) -> Operand {
        self.code.frame_size += 1;
        Operand(self.code.frame_size - 1)
    }

    /// Emits a step for each scalar of `result`, given its index and its slot.
    fn each_lane(&mut self, result: Span, step: impl Fn(u32, Operand) -> Step) {
        for lane in 0..result.count {
            self.emit(step(lane, result.first.plus(lane)));
        }
    }

    /// Emits a step for each scalar of `result`, on the same lane of two operands.
    fn lanewise(&mut self, result: Span, [left, right]: [Span; 2], step: impl Fn(Lane) -> Step) {
        self.each_lane(result, |lane, to| step(Lane { to, left: left.lane(lane), right: right.lane(lane) }));
    }

    fn copy(&mut self, to: Operand, from: Span) {
        self.emit(Step::Copy { to, from });
    }
}

/// The width of a number or of a vector's lanes, if arithmetic on it is implemented.
fn lane_width(ty: Type) -> Decoded<Width> {
    if ty.is_wide() {
        return Err("arithmetic on an integer of more than 64 bits that is not split");
    }
    let scalar = ty.lane().filter(|&scalar| super::arithmetic::is_computable(scalar));
    Ok(scalar.ok_or("arithmetic on floating-point types other than `float` and `double`")?.bits() as u8)
}
