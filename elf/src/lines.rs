//! The source map as DWARF: a line table, and an entry for each function and each inlined call.

use std::ops::Range;
use std::path::Path;

use gimli::write::{self, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, RangeList, UnitEntryId};
use gimli::{Encoding, Format, LineEncoding};
use rustc_hash::FxHashMap;
use sidle_abi::artifact::{Function, WATERMARK_STUB_BYTES};
use sidle_abi::source_map::{Location, Scope};
use sidle_abi::unwinding::Step;
use sidle_abi::{Artifact, WORD};

use crate::frames::{steps_in, watermark_stubs};
use crate::inlining::{Call, ROOT, Tree};
use crate::writer::{code_bytes, in_code, spelt};

/// gdb takes a stack for corrupt where a caller's frame lies below its callee's, unless an inlined frame is between
/// them. So each call that changes stacks gets one, of this name. It holds only the call's last byte, where nothing stops.
const SWITCH: &str = "<switch of stacks>";

struct Describer<'a> {
    artifact: &'a Artifact,
    dwarf: DwarfUnit,
    /// By scope.
    files: Vec<Option<FileId>>,
    /// The entry that the inlined copies of a function refer to.
    origins: FxHashMap<String, UnitEntryId>,
}

/// Code, and the index of its location.
type Span = (Range<u32>, Option<u32>);

pub fn unit(artifact: &Artifact, folder: &Path) -> DwarfUnit {
    let encoding = Encoding { address_size: WORD as u8, format: Format::Dwarf32, version: 5 };
    let [folder, file] = [&folder.to_string_lossy()[..], &artifact.file_name].map(spelt);
    let mut dwarf = DwarfUnit::new(encoding);
    let [in_folder, of_file] = [&folder, &file].map(|name| LineString::String(name.clone()));
    dwarf.unit.line_program = LineProgram::new(encoding, LineEncoding::default(), in_folder, None, of_file, None);
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_producer, AttributeValue::String(concat!("Sidle ", env!("CARGO_PKG_VERSION")).into()));
    // Of those that every debugger knows, it assumes least about names.
    root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C));
    root.set(gimli::DW_AT_name, AttributeValue::String(file));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(folder));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(in_code(0)));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code_bytes(artifact).into()));

    let files = vec![None; artifact.source_map.scopes.len()];
    let mut describer = Describer { artifact, dwarf, files, origins: FxHashMap::default() };
    for (code, name) in artifact.named_code().filter(|(code, _)| artifact.function_at(code.start).is_none()) {
        describer.stub(code, &name);
    }
    artifact.functions.iter().for_each(|function| describer.function(function));
    describer.dwarf
}

impl<'a> Describer<'a> {
    /// It has no lines, so `step` goes over it.
    fn stub(&mut self, code: Range<u32>, name: &str) {
        let mut tree = Tree::new(&self.artifact.source_map, name);
        tree.cover(ROOT, code.clone());
        self.add_switches(&mut tree, code, None, ROOT);
        if tree.calls.len() > 1 && !self.files.is_empty() {
            self.add_entries(&tree);
        }
    }

    fn function(&mut self, function: &'a Function) {
        let Artifact { source_map: map, .. } = self.artifact;
        let outermost = self.artifact.source_frames(function.code.start).pop();
        let mut tree = Tree::new(map, outermost.as_ref().map_or(&function.name, |frame| &frame.function));

        let index = |bound| map.positions.partition_point(|&(start, _)| start < bound);
        let positions = &map.positions[index(function.code.start)..index(function.code.end)];
        let ends = positions.iter().skip(1).map(|&(start, _)| start).chain([function.code.end]);
        let artifact = self.artifact;
        let spans = positions.iter().zip(ends).flat_map(|(&(start, location), end)| {
            // gdb stops after a prologue only if a row starts there. Otherwise it runs on to the next line.
            let prologue = steps_in(artifact, start..end).iter().find(|(_, step)| *step == Step::PrologueEnd);
            let split = prologue.map_or(start, |&(offset, _)| offset);
            [(start..split, location), (split..end, location)]
        });
        self.add_sequence(&mut tree, function.code.clone(), spans, true);

        let (stubs, safepoints) = watermark_stubs(self.artifact, function);
        let spans = stubs.clone().step_by(WATERMARK_STUB_BYTES).zip(safepoints).map(|(start, safepoint)| {
            (start..start + WATERMARK_STUB_BYTES as u32, map.positions[index(safepoint.return_offset) - 1].1)
        });
        self.add_sequence(&mut tree, stubs, spans, false);
        self.add_entries(&tree);
    }

    /// A breakpoint on a line goes only where that is a statement.
    fn add_sequence(
        &mut self,
        tree: &mut Tree,
        whole: Range<u32>,
        spans: impl Iterator<Item = Span>,
        are_statements: bool,
    ) {
        for (code, location) in spans.filter(|(code, _)| !code.is_empty()) {
            let (shown, call) = location.map(|location| tree.place(location)).unzip();
            let call = call.unwrap_or(ROOT);
            // The line of an inlined call may have no code of its own.
            let sites = tree.cover(call, code.clone());
            for Location { scope, line, column, .. } in sites.into_iter().rev().chain(shown) {
                let (file, lines) = (self.file(scope), &mut self.dwarf.unit.line_program);
                if !lines.in_sequence() {
                    lines.begin_sequence(Some(in_code(whole.start)));
                }
                let row = lines.row();
                (row.address_offset, row.is_statement) = ((code.start - whole.start).into(), are_statements);
                (row.file, row.line, row.column) = (file, line.into(), column.into());
                lines.generate_row();
            }
            self.add_switches(tree, code, shown, call);
        }
        if self.dwarf.unit.line_program.in_sequence() {
            self.dwarf.unit.line_program.end_sequence(whole.len() as u64);
        }
    }

    fn add_switches(&self, tree: &mut Tree, code: Range<u32>, site: Option<Location>, caller: usize) {
        let steps = steps_in(self.artifact, code.start + 1..code.end + 1);
        for &(return_offset, _) in steps.iter().filter(|(_, step)| *step == Step::Switch) {
            let switch = tree.call(caller, SWITCH, site);
            tree.cover(switch, return_offset - 1..return_offset);
        }
    }

    fn add_entries(&mut self, tree: &Tree) {
        let mut entries = Vec::new();
        for &Call { name, caller, site, ref code } in &tree.calls {
            let mut attributes = Vec::new();
            let entry = match entries.get(caller) {
                None => self.add_subprogram(name),
                Some(&caller) => {
                    attributes.push((gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(self.origin(name))));
                    self.dwarf.unit.add(caller, gimli::DW_TAG_inlined_subroutine)
                }
            };
            if !entries.is_empty() {
                // A stub has no lines, but gdb ignores an inlined call that states no place.
                let (scope, line, column) = site.map_or((0, 0, 0), |it| (it.scope, it.line, it.column));
                attributes.push((gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.file(scope)))));
                attributes.push((gimli::DW_AT_call_line, AttributeValue::Udata(line.into())));
                attributes.push((gimli::DW_AT_call_column, AttributeValue::Udata(column.into())));
            }
            let pair = |code: &Range<u32>| write::Range::OffsetPair { begin: code.start.into(), end: code.end.into() };
            let ranges = self.dwarf.unit.ranges.add(RangeList(code.iter().map(pair).collect()));
            attributes.push((gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges)));
            attributes.into_iter().for_each(|(name, value)| self.dwarf.unit.get_mut(entry).set(name, value));
            entries.push(entry);
        }
    }

    fn add_subprogram(&mut self, name: &str) -> UnitEntryId {
        let (name, unit) = (self.dwarf.strings.add(spelt(name)), &mut self.dwarf.unit);
        let entry = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        unit.get_mut(entry).set(gimli::DW_AT_name, AttributeValue::StringRef(name));
        unit.get_mut(entry).set(gimli::DW_AT_external, AttributeValue::FlagPresent);
        entry
    }

    fn origin(&mut self, name: &str) -> UnitEntryId {
        if let Some(&known) = self.origins.get(name) {
            return known;
        }
        let entry = self.add_subprogram(name);
        self.dwarf.unit.get_mut(entry).set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        self.origins.insert(name.into(), entry);
        entry
    }

    fn file(&mut self, scope: u32) -> FileId {
        let (lines, scopes) = (&mut self.dwarf.unit.line_program, &self.artifact.source_map.scopes);
        *self.files[scope as usize].get_or_insert_with(|| {
            let Scope { file, folder, .. } = &scopes[scope as usize];
            let folder = match folder.is_empty() {
                true => lines.default_directory(),
                false => lines.add_directory(LineString::String(spelt(folder))),
            };
            lines.add_file(LineString::String(spelt(file)), folder, None)
        })
    }
}
