//! Walks a stack on which frames with stack maps lie among those of C's. `.eh_frame` leads from each to the next.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sidle_abi::WORD;
use sidle_abi::convention::{Register, STACK};
use sidle_launch::Failure;
use sidle_launch::executable::Hosted;
use sidle_tables::frames::{self, Rule};
use sidle_tables::pads::{self, Pads};
use sidle_tables::stack_maps::{self, Place, Record, Statepoint};
use sidle_vm::foreign::Visit;
use sidle_vm::{Stop, backtrace};

use super::{CANARY, Link, PRESERVED};
use crate::images::{self, Image, Tables};

const DROPPED: &str =
    "the linker has dropped `.llvm_stackmaps`; link without --gc-sections, or KEEP that section in a script";
const NO_UNWIND_TABLE: &str =
    "has no unwind table; give functions the attribute `uwtable`, and C -fasynchronous-unwind-tables";
const NO_MAP: &str =
    "makes a call that has led to a collection, and is no statepoint; it may be marked \"gc-leaf-function\"";

/// What is known of a return address.
pub struct Site {
    pub rule: Rule,
    /// `None` for a call that is no statepoint.
    pub roots: Option<Roots>,
    /// Its function has statepoints.
    is_managed: bool,
    /// With the function's personality.
    pub pad: Option<(usize, usize)>,
}

pub struct Roots {
    bases: Vec<Place>,
    derived: Vec<(Place, Place)>,
}

struct Loaded {
    image: Image,
    /// An image that no frame lies in, such as the kernel's own, need not be readable.
    tables: Result<Tables, String>,
    /// These two are read when first needed. The records are by ascending address.
    read: Option<(frames::Frames<'static>, Vec<Record>)>,
}

#[derive(Default)]
struct Known {
    /// Tells when a library has come or gone.
    generation: u64,
    images: Vec<Loaded>,
    sites: FxHashMap<usize, Arc<Site>>,
}

static KNOWN: Mutex<Option<Known>> = Mutex::new(None);

fn with_known<T>(work: impl FnOnce(&mut Known) -> T) -> T {
    work(KNOWN.lock().get_or_insert_default())
}

/// Opens each file now, before the program can lose the right to, and refuses a link that no walk could get through.
pub fn prepare() -> Result<(), String> {
    with_known(|known| {
        known.refresh();
        let own = known.image_at(prepare as *const () as usize)?;
        let (frames, records) = own.read()?;
        if !records.iter().any(|record| record.id == CANARY) {
            return Err(DROPPED.into());
        }
        let lost = records.iter().find(|it| it.id != CANARY && !frames.covers(it.address - 1));
        lost.map_or(Ok(()), |record| Err(format!("{} {NO_UNWIND_TABLE}", describe(record.address as usize))))
    })
}

/// The function that a call returns to.
fn describe(return_address: usize) -> String {
    let frames = images::source_frames(return_address - 1);
    frames.last().map_or_else(|| format!("the code at {return_address:#x}"), |frame| format!("`{frame}`"))
}

impl Known {
    fn refresh(&mut self) {
        let generation = images::generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            let mut before = std::mem::take(&mut self.images);
            // A library that has been closed may have come back as another, so only the files that cannot be read are kept.
            let load = |image: Image| {
                let earlier =
                    before.iter().position(|it| it.image == image).map(|index| before.swap_remove(index).tables);
                let tables = image.tables().or_else(|problem| earlier.unwrap_or(Err(problem)));
                Loaded { image, tables, read: None }
            };
            self.images = Image::all().into_iter().map(load).collect();
            self.sites.clear();
        }
    }

    fn image_at(&mut self, address: usize) -> Result<&mut Loaded, String> {
        let found = self.images.iter_mut().find(|it| it.image.addresses.contains(&address));
        found.ok_or_else(|| format!("the stack has a frame at {address:#x}, which is in no executable or library"))
    }

    fn site(&mut self, return_address: usize) -> Result<Arc<Site>, String> {
        if let Some(site) = self.sites.get(&return_address) {
            return Ok(site.clone());
        }
        let site = Arc::new(self.image_at(return_address - 1)?.site(return_address as u64)?);
        self.sites.insert(return_address, site.clone());
        Ok(site)
    }
}

impl Loaded {
    fn read(&mut self) -> Result<&(frames::Frames<'static>, Vec<Record>), String> {
        let tables = self.tables.as_ref()?;
        let read = || {
            let records = stack_maps::read(tables.section(stack_maps::SECTION).bytes)?;
            Ok((frames::Frames::new(tables.section(frames::SECTION))?, records))
        };
        let read = self.read.take().map_or_else(read, Ok).map_err(|error: sidle_tables::Error| error.to_string())?;
        Ok(self.read.insert(read))
    }

    fn site(&mut self, address: u64) -> Result<Site, String> {
        let text = |error: sidle_tables::Error| error.to_string();
        let pads = self.tables.as_ref()?.section(pads::SECTION);
        let (frames, records) = self.read()?;
        let function = frames.function_at(address - 1).map_err(text)?;
        let Some(function) = function else {
            // `makecontext` has a coroutine return to the first byte of a function.
            let next = frames.function_at(address).map_err(text)?;
            let next = next.ok_or_else(|| format!("{} {NO_UNWIND_TABLE}", describe(address as usize)))?;
            let rule = Rule { is_outermost: true, ..next.rule_at(address).clone() };
            return Ok(Site { rule, roots: None, is_managed: false, pad: None });
        };
        let [first, end] =
            [function.code.start, function.code.end].map(|at| records.partition_point(|it| it.address <= at));
        let (mut is_managed, mut roots) = (false, None);
        for record in &records[first..end] {
            let Some(Statepoint { mut bases, derived, allocas, .. }) = record.statepoint().map_err(text)? else {
                continue;
            };
            is_managed = true;
            if record.address == address {
                for &alloca in allocas {
                    bases.push(record.alloca(alloca).map_err(text)?);
                }
                bases.sort_unstable();
                bases.dedup();
                roots = Some(Roots { bases, derived });
            }
        }
        // SAFETY: the linker has filled in the word that an unwind table names.
        let personality = function.personality(|word| unsafe { *(word as *const u64) });
        let pad = Pads::of(&function, pads).map_err(text)?.after(address);
        let pad = pad.zip(personality).map(|(pad, personality)| (pad as usize, personality as usize));
        Ok(Site { rule: function.rule_at(address - 1).clone(), roots, is_managed, pad })
    }
}

#[derive(Clone)]
pub struct Frame {
    pub site: Arc<Site>,
    return_address: usize,
    pub stack_pointer: usize,
    /// Where its callees have saved each register, or zero.
    registers: [usize; 16],
}

impl Frame {
    /// Of the stack pointer, or of a register that C preserves.
    pub fn value(&self, register: Register) -> usize {
        if register == STACK {
            self.stack_pointer
        } else {
            // SAFETY: a callee that is still on the stack has saved it there.
            unsafe { *(self.registers[register.index()] as *const usize) }
        }
    }

    fn address_of(&self, place: Place) -> Result<usize, String> {
        match place {
            Place::Register(register) if PRESERVED.contains(&register) => Ok(self.registers[register.index()]),
            Place::Memory(register, offset) if register == STACK || PRESERVED.contains(&register) => {
                Ok(self.value(register).wrapping_add_signed(offset as isize))
            }
            _ => Err(format!("{} relies on a register that C does not preserve", describe(self.return_address))),
        }
    }

    /// Where its own return address is, and its caller's registers.
    fn caller(&self) -> Result<(usize, [usize; 16]), String> {
        let Rule { end, saved, .. } = &self.site.rule;
        let unknown =
            || format!("{} has a frame that cannot be walked, like a signal's", describe(self.return_address));
        let (register, offset) = end.ok_or_else(unknown)?;
        let (end, mut registers) = (self.address_of(Place::Memory(register, offset as i32))?, self.registers);
        saved.iter().for_each(|&(register, at)| registers[register.index()] = end.wrapping_add_signed(at as isize));
        Ok((end - WORD, registers))
    }
}

/// The frames of a thread that is in a call of the library, innermost first. It ends after an error.
pub struct Frames(Option<Result<(usize, [usize; 16]), String>>);

impl Frames {
    pub fn new(Link(link): Link) -> Frames {
        with_known(Known::refresh);
        let mut registers = [0; 16];
        (1..).zip(PRESERVED).for_each(|(position, register)| registers[register.index()] = link - position * WORD);
        Frames(Some(Ok((link, registers))))
    }
}

impl Iterator for Frames {
    type Item = Result<Frame, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = self.0.take()?.and_then(|(link, registers)| {
            // SAFETY: the thread has not returned from this call.
            let return_address = unsafe { *(link as *const usize) };
            let site = (return_address != 0).then(|| with_known(|known| known.site(return_address))).transpose()?;
            Ok(site.map(|site| Frame { site, return_address, stack_pointer: link + WORD, registers }))
        });
        self.0 = frame.iter().flatten().find(|frame| !frame.site.rule.is_outermost).map(Frame::caller);
        frame.transpose()
    }
}

/// A collection cannot be given up, so a frame that it cannot pass ends the process.
///
/// # Safety
/// The link is that of a call which has not returned, or points at zero.
pub unsafe fn roots(link: usize, visit: Visit) {
    let (mut bases, mut derived) = (Vec::new(), Vec::new());
    let walked = Frames::new(Link(link)).try_for_each(|frame| {
        let frame = frame?;
        let Some(roots) = &frame.site.roots else {
            return if frame.site.is_managed {
                Err(format!("{} {NO_MAP}", describe(frame.return_address)))
            } else {
                Ok(())
            };
        };
        for &base in &roots.bases {
            bases.push(frame.address_of(base)?);
        }
        for &(pointer, base) in &roots.derived {
            derived.push((frame.address_of(pointer)?, frame.address_of(base)?));
        }
        visit(&bases, &derived);
        bases.clear();
        derived.clear();
        Ok(())
    });
    if let Err(problem) = walked {
        Hosted::abort(Failure::stopped(Stop::Fault(problem).into()).expect_err("a fault is a failure"));
    }
}

pub fn has_roots(link: Link) -> bool {
    Frames::new(link).flatten().any(|frame| frame.site.roots.as_ref().is_some_and(|roots| !roots.bases.is_empty()))
}

/// It leaves out the thread's outermost frame, which is the C library's.
pub fn backtrace(link: Link) -> String {
    let frames = Frames::new(link).flatten().filter(|frame| !frame.site.rule.is_outermost);
    let calls = Vec::from_iter(frames.map(|frame| frame.return_address - 1));
    backtrace::of_calls(&calls, |&address| images::source_frames(address))
}
