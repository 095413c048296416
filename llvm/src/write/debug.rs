//! `!dbg`, from which LLVM makes the DWARF that backtraces and debuggers read.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_ir::{Context, Function, Location, Scope, Value};

use super::text::Quoted;

/// The module's nodes.
#[derive(Default)]
pub struct Debug {
    text: String,
    count: u32,
    /// Those that are not distinct.
    known: FxHashMap<String, u32>,
    /// The subprogram of each function of the source, where it is inlined.
    inlined: SecondaryMap<Scope, Option<u32>>,
}

/// One function's nodes.
pub struct Places {
    pub subprogram: u32,
    /// What the subprogram stands for, unless that is the function of the IR's text.
    scope: Option<Scope>,
    /// The function of the IR's text, where the subprogram is another.
    in_text: Option<u32>,
    locations: SecondaryMap<Location, Option<u32>>,
}

impl Debug {
    pub fn new(context: &Context) -> Debug {
        let mut debug = Debug::default();
        // Without the last flag, a function that has nothing inlined gets no name.
        let rest =
            "producer: \"sidle\", emissionKind: LineTablesOnly, nameTableKind: None, debugInfoForProfiling: true";
        debug.distinct(&format!("!DICompileUnit(language: DW_LANG_C, file: !1, {rest})"));
        debug.file(&context.file_name);
        debug
    }

    pub fn finish(&self) -> String {
        let (unit, flags) = ("!llvm.dbg.cu = !{!0}", self.count);
        format!(
            "{unit}\n!llvm.module.flags = !{{!{flags}}}\n{}!{flags} = !{{i32 2, !\"Debug Info Version\", i32 3}}\n",
            self.text
        )
    }

    fn add(&mut self, node: &str) -> u32 {
        _ = writeln!(self.text, "!{} = {node}", self.count);
        self.count += 1;
        self.count - 1
    }

    fn distinct(&mut self, node: &str) -> u32 {
        self.add(&format!("distinct {node}"))
    }

    fn shared(&mut self, node: String) -> u32 {
        let number = self.known.get(&node).copied().unwrap_or_else(|| self.add(&node));
        *self.known.entry(node).or_insert(number)
    }

    /// LLVM drops all of a module's `!dbg` over a file that has no name.
    fn file(&mut self, name: &str) -> u32 {
        let name = if name.is_empty() { "?" } else { name };
        self.shared(format!("!DIFile(filename: {}, directory: \"\")", Quoted(name.as_bytes())))
    }

    fn subprogram(&mut self, name: &str, file: &str, line: u32) -> u32 {
        let (name, file, ty) =
            (Quoted(name.as_bytes()), self.file(file), self.shared("!DISubroutineType(types: !{})".into()));
        let rest = format!("line: {line}, scopeLine: {line}, type: !{ty}, spFlags: DISPFlagDefinition, unit: !0");
        self.distinct(&format!("!DISubprogram(name: {name}, file: !{file}, {rest})"))
    }

    fn of_scope(&mut self, context: &Context, scope: Scope, line: u32) -> u32 {
        self.subprogram(&context.scopes[scope].function, &context.scopes[scope].file, line)
    }

    fn of_text(&mut self, context: &Context, function: &Function) -> u32 {
        let symbol = &context.symbols[function.symbol];
        self.subprogram(&symbol.name, context.file_of(symbol.position), symbol.position.line)
    }

    /// LLVM has 16 bits for a column.
    fn location(&mut self, line: u32, column: u32, scope: u32, inlined_at: Option<u32>) -> u32 {
        let (column, call) = (column.min(u16::MAX.into()), inlined_at.map(|call| format!(", inlinedAt: !{call}")));
        self.shared(format!("!DILocation(line: {line}, column: {column}, scope: !{scope}{})", call.unwrap_or_default()))
    }
}

impl Places {
    /// The function stands for the one of the source that its first location lies in.
    pub fn new(debug: &mut Debug, context: &Context, function: &Function) -> Places {
        let first = function.instructions().find_map(|value| function[value].location.expand());
        let outermost = first.and_then(|location| function.inlined_frames(location).last());
        let subprogram = match outermost {
            Some(frame) => debug.of_scope(context, frame.scope, frame.line),
            None => debug.of_text(context, function),
        };
        Places { subprogram, scope: outermost.map(|frame| frame.scope), in_text: None, locations: SecondaryMap::new() }
    }

    /// Line 0, which is none in particular. What lies in another function counts as inlined there.
    fn nowhere(&self, debug: &mut Debug) -> u32 {
        debug.location(0, 0, self.subprogram, None)
    }

    /// For what comes before the first instruction that has a place.
    pub fn start(&self, debug: &mut Debug, context: &Context, function: &Function) -> u32 {
        let position = context.symbols[function.symbol].position;
        match self.scope {
            None => debug.location(position.line, position.column, self.subprogram, None),
            Some(_) => self.nowhere(debug),
        }
    }

    /// An instruction with no location in the source is placed in the IR's text, if it came from there.
    pub fn of(&mut self, debug: &mut Debug, context: &Context, function: &Function, value: Value) -> Option<u32> {
        let Some(location) = function[value].location.expand() else {
            let position = Some(function[value].position).filter(|position| position.line > 0)?;
            let (scope, call) = match self.scope {
                None => (self.subprogram, None),
                Some(_) => {
                    (*self.in_text.get_or_insert_with(|| debug.of_text(context, function)), Some(self.nowhere(debug)))
                }
            };
            return Some(debug.location(position.line, position.column, scope, call));
        };
        let chain = std::iter::successors(Some(location), |&inner| function.locations[inner].inlined_at);
        for new in Vec::from_iter(chain.take_while(|&each| self.locations[each].is_none())).into_iter().rev() {
            let data = function.locations[new];
            let call = match data.inlined_at {
                Some(outer) => self.locations[outer],
                None => (self.scope != Some(data.scope)).then(|| self.nowhere(debug)),
            };
            if call.is_some() && debug.inlined[data.scope].is_none() {
                debug.inlined[data.scope] = Some(debug.of_scope(context, data.scope, 0));
            }
            let scope = call.and(debug.inlined[data.scope]).unwrap_or(self.subprogram);
            self.locations[new] = Some(debug.location(data.line, data.column, scope, call));
        }
        self.locations[location]
    }
}
