//! The artifacts that a runtime has loaded: where their parts are, and where an address in them came from.
//!
//! They share one image, so that one range holds all code and another all globals. More may be added while threads run,
//! and nothing is ever removed, so reading takes no lock, and a signal handler may do it.

mod calls;
mod frames;
mod perf_map;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use sidle_abi::Artifact;
use sidle_abi::artifact::{Extent, Signature, StaticObject};
use sidle_abi::source_map::SourceFrame;
use sidle_gc::Layouts;

use crate::append_only::AppendOnly;
use crate::c::Libraries;
use crate::cards::Cards;
use crate::foreign::Foreign;
use crate::mapping::Image;
pub use crate::mapping::ThreadLocals;
pub use calls::Words;
pub use frames::Frame;
use frames::MapIndex;

/// Gives what [`Code::source_frames`] does.
pub type Sources = fn(usize) -> Vec<SourceFrame>;

pub struct Code {
    pub(crate) image: Image,
    /// How much of the image is used. The loader holds this while it adds to it.
    pub(crate) extent: Mutex<Extent>,
    /// The room that each thread has for its `thread_local` globals, and the alignment of that room.
    pub(crate) thread_local_bytes: usize,
    pub(crate) thread_local_alignment: usize,
    /// In the order of loading, so by ascending code and descending data.
    units: AppendOnly<Arc<Unit>>,
    /// The address and the signature of each function, numbered through all units.
    pub(crate) functions: AppendOnly<(usize, Signature)>,
    host_functions: AppendOnly<Signature>,
    map_index: MapIndex,
    /// The addresses of [`Artifact::enter`] and [`Artifact::unwind`].
    enter: usize,
    unwind: usize,
    cards: Cards,
    /// What the keys in the code and in static objects stand for.
    pub(crate) layouts: Arc<Layouts>,
    marks_cards: AtomicBool,
    pub(crate) libraries: Arc<Libraries>,
    pub(crate) uses_c: AtomicBool,
    /// C may call it on a thread that is not yet the program's.
    pub(crate) may_have_visitors: AtomicBool,
    /// For code that a linker has put in the process, which has no source map.
    pub(crate) sources: Option<Sources>,
    /// For code of another compiler's, which has no artifact at all.
    pub(crate) foreign: Option<Foreign>,
}

/// One artifact, in its place.
pub struct Unit {
    /// Without its code and its shared data, which are in the image, and its stack maps, which are in the index.
    pub artifact: Artifact,
    /// The address of its shared globals, which start its image.
    pub data_start: usize,
    /// The address of its code.
    start: usize,
    /// The number of its first function.
    pub first_function: usize,
}

impl Code {
    /// An empty image, for `first` to be loaded into.
    pub(crate) fn new(
        image: Image,
        thread_locals: (usize, usize),
        libraries: Arc<Libraries>,
        first: &Artifact,
    ) -> Code {
        let [enter, unwind] = [first.enter, first.unwind].map(|offset| image.code.start + offset as usize);
        Code {
            image,
            extent: Mutex::default(),
            thread_local_bytes: thread_locals.0,
            thread_local_alignment: thread_locals.1,
            units: AppendOnly::default(),
            functions: AppendOnly::default(),
            host_functions: AppendOnly::default(),
            map_index: MapIndex::default(),
            enter,
            unwind,
            cards: Cards::new(),
            layouts: Arc::default(),
            marks_cards: false.into(),
            libraries,
            uses_c: false.into(),
            may_have_visitors: false.into(),
            sources: None,
            foreign: None,
        }
    }

    /// Makes known an artifact that the loader has put in the image.
    pub(crate) fn publish(&self, mut artifact: Artifact, data_start: usize) -> &Unit {
        let (start, first_function) =
            (self.image.code.start + (artifact.code_start - artifact.origin) as usize, self.functions.len());
        self.map_index.add(&mut artifact, start - self.image.code.start);
        let functions = artifact.functions.iter().map(|it| (start + it.code.start as usize, it.signature.clone()));
        self.functions.append(functions.collect());
        self.host_functions.append(artifact.host_functions.iter().map(|it| it.signature.clone()).collect());
        self.marks_cards.fetch_or(artifact.marks_cards, Relaxed);
        self.units.append(vec![Arc::new(Unit { artifact, data_start, start, first_function })]);
        self.units.last().expect("it was just added")
    }

    /// In the order of loading. There is at least one.
    pub fn units(&self) -> &[Arc<Unit>] {
        &self.units
    }

    /// Where all compiled code lies, now and later.
    pub fn code_range(&self) -> Range<usize> {
        self.image.code.clone()
    }

    /// Where all shared globals lie, now and later. Every word of it can be read.
    pub fn data_range(&self) -> Range<usize> {
        self.image.data.clone()
    }

    /// The one unit whose code may hold this address, and the address's offset in that code.
    pub fn unit_at(&self, address: usize) -> Option<(&Unit, u32)> {
        let units = self.units();
        let unit = units[..units.partition_point(|unit| unit.start <= address)].last()?;
        Some((unit, (address - unit.start).try_into().ok()?))
    }

    /// The one artifact whose static objects may hold this address, and the address's offset in its data.
    fn data_at(&self, address: usize) -> Option<(&Artifact, u32)> {
        let units = self.units();
        let unit = units.get(units.partition_point(|unit| unit.data_start >= address))?;
        Some((&unit.artifact, u32::try_from(address - unit.data_start).ok()?))
    }

    pub(crate) fn static_object_at(&self, address: usize) -> Option<&StaticObject> {
        let (Artifact { static_objects: objects, .. }, offset) = self.data_at(address)?;
        Some(&objects[objects.binary_search_by_key(&offset, |object| object.offset).ok()?])
    }

    /// Whether this word of a static object is a root.
    pub(crate) fn is_static_slot(&self, address: usize) -> bool {
        self.data_at(address).is_some_and(|(artifact, offset)| artifact.data.roots.binary_search(&offset).is_ok())
    }

    /// Whether any of it imports something of C's.
    pub fn uses_c(&self) -> bool {
        self.uses_c.load(Relaxed)
    }

    /// `None` unless some of the code marks them.
    pub(crate) fn cards(&self) -> Option<&Cards> {
        self.marks_cards.load(Relaxed).then_some(&self.cards)
    }

    /// The number and the signature of the function that starts at this address.
    pub(crate) fn function_starting_at(&self, address: usize) -> Option<(usize, &Signature)> {
        let functions = &self.functions[..];
        let number = functions.binary_search_by_key(&address, |&(start, _)| start).ok()?;
        Some((number, &functions[number].1))
    }

    /// Where the return address is, for an instruction that faulted with this stack pointer. `None` outside the
    /// compiled functions, and null where it is not known.
    pub(crate) fn link_at(&self, instruction: usize, stack_pointer: usize) -> Option<usize> {
        let (Unit { artifact, .. }, offset) = self.unit_at(instruction)?;
        Some(
            artifact
                .frame_bytes_at(artifact.function_at(offset)?, offset)
                .map_or(0, |bytes| stack_pointer + bytes as usize),
        )
    }

    /// Where a signal handler may resume a thread, with its context in `r15`, to make [`Self::call`] return.
    pub(crate) fn unwind_address(&self) -> usize {
        self.unwind
    }

    /// The source of the instruction that holds `address`: innermost first, inlined calls included.
    pub fn source_frames(&self, address: usize) -> Vec<SourceFrame> {
        match self.sources {
            Some(sources) => sources(address),
            None => self.unit_at(address).map_or_else(Vec::new, |(unit, offset)| unit.artifact.source_frames(offset)),
        }
    }
}

impl Unit {
    /// The address of an offset in its code.
    pub fn address_of(&self, offset: u32) -> usize {
        self.start + offset as usize
    }
}
