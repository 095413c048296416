//! What every function of a module is compiled against: where each global lies, and which functions are defined.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_abi::WORD;
use sidle_abi::artifact::Segment;
use sidle_ir::{Context, Function, Module, Op, Symbol, ValueData};

use crate::captures::Captures;
use crate::earlier::Position;
use crate::options::Host;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Shared,
    /// Each thread has a copy.
    ThreadLocal,
}

#[derive(Default)]
pub struct Layout {
    defined: EntitySet<Symbol>,
    from_c: EntitySet<Symbol>,
    /// From the start of the symbol's segment.
    pub offsets: SecondaryMap<Symbol, usize>,
    /// Of the functions and shared globals of earlier artifacts.
    pub earlier: SecondaryMap<Symbol, Option<Position>>,
    thread_locals: EntitySet<Symbol>,
    segments: [Segment; 2],
    /// Whether any global or alloca may hold a reference.
    pub has_roots: bool,
    /// Worked out only if an alloca lies outside its function's entry block.
    pub captures: Captures,
}

impl Layout {
    pub fn new(module: &Module, host: &Host) -> Layout {
        let (context, layout) = (&module.context, Layout::of_symbols(module, host));
        let has_root = |function: &Function| function.instructions().any(|value| context.is_root(&function[value]));
        let has_roots = context.additions.is_open
            || context.globals().any(|(_, global)| context.types.holds_references(global.ty))
            || module.functions.iter().any(has_root);
        let captures = layout.find_captures(module, |data| matches!(data.op, Op::Alloca { .. }));
        Layout { has_roots, captures, ..layout }
    }

    /// Leaves out what takes a look at the code. Each global gets whole words and room for a header, so that no two share
    /// an address.
    pub(crate) fn of_symbols(module: &Module, host: &Host) -> Layout {
        let (context, mut layout) = (&module.context, Layout::default());
        layout.segments[Storage::ThreadLocal as usize].bytes = host.earlier.extent.thread_locals as usize;
        for symbol in context.additions.earlier.iter() {
            let (data, position) = (&context.symbols[symbol], host.earlier.positions[&context.symbols[symbol].name]);
            if data.carried.is_thread_local() {
                layout.thread_locals.insert(symbol);
                layout.offsets[symbol] = position.0 as usize;
            } else {
                layout.earlier[symbol] = Some(position);
            }
        }
        for (symbol, global) in context.globals() {
            let carried = &context.symbols[symbol].carried;
            let size = context.types.size(global.ty).checked_next_multiple_of(WORD as u64).unwrap_or(u64::MAX);
            if carried.is_thread_local() {
                layout.thread_locals.insert(symbol);
            }
            let alignment = carried.stated_alignment().max(context.types.align(global.ty)) as usize;
            let segment = &mut layout.segments[layout.storage(symbol) as usize];
            let start = segment.bytes.saturating_add(WORD).checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
            (segment.bytes, segment.alignment) =
                (start.saturating_add(size as usize), segment.alignment.max(alignment));
            layout.offsets[symbol] = start;
        }
        layout.defined = module.defined();
        for (symbol, data) in &context.symbols {
            let is_from_c = match context.global(symbol) {
                Some(global) => global.initializer.is_none() && !context.additions.earlier.contains(symbol),
                None => !layout.is_defined(symbol) && !host.is_in_runtime(&data.name),
            };
            layout.from_c.extend(is_from_c.then_some(symbol));
        }
        layout
    }

    /// What the callees keep of their arguments, if that matters: if one of the chosen allocas lies outside an entry block.
    pub(crate) fn find_captures(&self, module: &Module, is_chosen: impl Fn(&ValueData) -> bool) -> Captures {
        let has_late_alloca = |function: &Function| {
            let mut later = function.layout[1..].iter().flat_map(|&block| &function[block].instructions);
            later.any(|&value| is_chosen(&function[value]))
        };
        if !module.functions.iter().any(has_late_alloca) {
            return Captures::default();
        }
        let context = &module.context;
        let of_c = self.from_c.iter().filter(|&symbol| !context.symbols[symbol].name.starts_with("llvm."));
        let unknown = of_c.chain(context.additions.earlier.iter()).filter(|&it| context.signature(it).is_some());
        Captures::new(module, unknown)
    }

    /// Whether it is left for the loader to find among C's functions and globals.
    pub fn is_from_c(&self, symbol: Symbol) -> bool {
        self.from_c.contains(symbol)
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        self.defined.contains(symbol)
    }

    /// Whether the module or an earlier one defines it, once for all threads.
    pub fn is_in_image(&self, context: &Context, symbol: Symbol) -> bool {
        let has_value = context.global(symbol).is_some_and(|global| global.initializer.is_some());
        self.is_defined(symbol)
            || self.earlier[symbol].is_some()
            || has_value && self.storage(symbol) == Storage::Shared
    }

    pub fn storage(&self, symbol: Symbol) -> Storage {
        if self.thread_locals.contains(symbol) { Storage::ThreadLocal } else { Storage::Shared }
    }

    /// Only its size and alignment are set.
    pub fn segment(&self, storage: Storage) -> &Segment {
        &self.segments[storage as usize]
    }
}
