//! Binds each name that several files share to one symbol, as a static linker would.

use cranelift_entity::EntitySet;
use indexmap::IndexMap;

use super::lexer::Name;
use super::symbols::{GlobalName, Header};
use super::{Files, Parsed, Reader, span_at};
use crate::binding::bound;
use crate::{Context, Diagnostic, Linkage, Symbol, SymbolKind, Types};

/// The strongest claim gets the name, and among equals the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// The others rank higher, since only what all files say holds for all.
    Declared {
        is_required: bool,
        may_collect: bool,
    },
    /// A copy of a definition that stands elsewhere.
    Available,
    Weak,
    Common {
        bytes: u64,
    },
    Strong,
}

impl<'a> Files<'a> {
    pub(super) fn agree_on_data_layout(&mut self) -> Result<(), Vec<Diagnostic>> {
        let first = self.readers[0].data_layout.take().unwrap_or_default().1;
        for reader in &mut self.readers[1..] {
            let (span, layout) = reader.data_layout.take().unwrap_or_default();
            if !layout.agrees_with(&first) {
                let message = format!("this file's data layout differs from that of {}", self.context.file_name);
                let error = Diagnostic::new(span, message).with_help("give both the same `target datalayout`");
                return Err(vec![error.in_file(reader.lexer.position.file)]);
            }
        }
        // No type has been read yet.
        self.context.types = Types::new(first);
        Ok(())
    }

    pub(super) fn bind_names(&mut self) -> Result<(), Vec<Diagnostic>> {
        if self.readers.len() == 1 {
            return Ok(());
        }
        let (mut shared, mut defined) = (IndexMap::<Name<'a>, Vec<Symbol>>::new(), EntitySet::new());
        for reader in &self.readers {
            defined.extend(reader.headers.iter().filter_map(Header::definition));
            for (symbol, name) in reader.exported(&self.context) {
                shared.entry(name).or_default().push(symbol);
            }
        }
        let mut winners = Vec::new();
        for (name, symbols) in &shared {
            let winner = self.choose(name, symbols, &defined).map_err(|error| vec![*error])?;
            self.context.swap_names(winner, self.context.lookup(&name.to_string()).unwrap_or(winner));
            winners.push(winner);
        }
        // An alias names its own file's definition, even if that has lost its name.
        let mut aliased = EntitySet::new();
        self.each(|reader| _ = reader.attempt(&mut aliased, Reader::read_aliases))?;
        let mut dropped = EntitySet::new();
        for ((name, symbols), winner) in shared.iter().zip(winners) {
            let meaning = self.readers[self.file_of(winner)].globals[name].clone();
            for &loser in symbols.iter().filter(|&&symbol| symbol != winner) {
                let file = self.file_of(loser);
                self.readers[file].globals.insert(name.clone(), meaning.clone());
                if self.context.function_has(loser, |has| has.gc_leaf) && !defined.contains(loser) {
                    self.readers[file].declared_leaves.insert(winner);
                }
                let data = &mut self.context.symbols[loser];
                let is_kept = aliased.contains(loser) || data.carried.is_alias;
                data.linkage = if is_kept { Linkage::Internal } else { Linkage::External };
                dropped.extend((!is_kept).then_some(loser));
            }
        }
        self.each(|reader| reader.headers.retain(|it| !it.definition().is_some_and(|symbol| dropped.contains(symbol))))
    }

    fn file_of(&self, symbol: Symbol) -> usize {
        self.context.symbols[symbol].position.file.into()
    }

    fn choose(&self, name: &Name, symbols: &[Symbol], defined: &EntitySet<Symbol>) -> Parsed<Symbol> {
        let context = &self.context;
        let claim = |symbol: Symbol| claim(context, symbol, defined.contains(symbol));
        let winner = *symbols.iter().rev().max_by_key(|&&symbol| claim(symbol)).expect("some file has the name");
        for &other in symbols.iter().filter(|&&symbol| symbol != winner) {
            let is_thread_local = |symbol: Symbol| context.symbols[symbol].carried.is_thread_local();
            let (fault, help) = match () {
                _ if claim(other) == Claim::Strong => ("is already defined", "make one of them `internal` or `weak`"),
                _ if context.address_type(other) != context.address_type(winner) => {
                    ("has another address space", "declare it as it is there")
                }
                _ if is_thread_local(other) != is_thread_local(winner) => {
                    ("differs in being `thread_local` from what it is", "declare it as it is there")
                }
                _ => continue,
            };
            let (here, there) = (context.symbols[other].position, context.symbols[winner].position);
            let span = span_at(self.readers[self.file_of(other)].lexer.text, here);
            let message = format!("@{name} {fault} at {}:{}", context.file_of(there), there.line);
            return Err(Diagnostic::new(span, message).with_help(help).in_file(here.file).into());
        }
        Ok(winner)
    }
}

fn claim(context: &Context, symbol: Symbol, is_defined: bool) -> Claim {
    let data = &context.symbols[symbol];
    match (data.linkage, &data.kind) {
        _ if !is_defined => Claim::Declared {
            is_required: data.linkage != Linkage::Other("extern_weak"),
            may_collect: !context.function_has(symbol, |has| has.gc_leaf),
        },
        (Linkage::Other("available_externally"), _) => Claim::Available,
        (Linkage::Other("weak" | "weak_odr" | "linkonce" | "linkonce_odr"), _) => Claim::Weak,
        (Linkage::Other("common"), SymbolKind::Global(global)) => {
            Claim::Common { bytes: context.types.size(global.ty) }
        }
        _ => Claim::Strong,
    }
}

impl<'a> Reader<'a> {
    /// The names that other files can see, in order. Each file keeps its own lists, such as `llvm.global_ctors`.
    fn exported(&self, context: &Context) -> Vec<(Symbol, Name<'a>)> {
        let mut exported = Vec::new();
        for (name, meaning) in &self.globals {
            if let (Name::Text(text), &(GlobalName::Symbol(symbol) | GlobalName::UnreadAlias(symbol, _))) =
                (name, meaning)
                && context.symbols[symbol].linkage != Linkage::Internal
                && !(text.starts_with("llvm.") && context.global(symbol).is_some())
            {
                exported.push((symbol, name.clone()));
            }
        }
        exported.sort_by_key(|&(symbol, _)| symbol);
        exported
    }

    /// Settles what each alias stands for, and notes the symbols that they name.
    fn read_aliases(&mut self, aliased: &mut EntitySet<Symbol>) -> Parsed {
        for (name, meaning) in self.globals.clone() {
            if let GlobalName::UnreadAlias(alias, place) = meaning {
                let (ty, address) = self.alias_address(alias, place)?;
                let target = bound(&self.context, ty, &address).unwrap_or_else(|| address.clone());
                target.each_symbol(&mut |symbol| _ = aliased.insert(symbol));
                self.globals.insert(name, GlobalName::Alias(ty, address));
            }
        }
        Ok(())
    }
}
