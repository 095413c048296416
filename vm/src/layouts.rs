//! Numbers the layouts that code uses: constant ones as it is loaded, and others when it first allocates with them.

use rustc_hash::FxHashMap;
use sidle_abi::artifact::{Segment, StaticObject};
use sidle_abi::{Artifact, HEAP_ADDRESSES, Header, Layout, MAX_LAYOUTS, MAX_LENGTH, Malformed, ThreadContext, WORD};
use sidle_gc::{Address, Layouts, Span};

use crate::entry_points::on_thread;
use crate::signals::{self, Access};
use crate::stop::Stop;

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("malformed layout: {0}")]
    Malformed(Malformed),
    #[error("the program uses more than the limit of {MAX_LAYOUTS} layouts")]
    TooMany,
    #[error("a static object is smaller than its layout says")]
    TooSmall,
}

/// The number of the layout at `address`, which need not be readable.
fn number_of(layouts: &Layouts, address: usize) -> Result<u32, LayoutError> {
    if let Some(number) = layouts.find(address) {
        return Ok(number);
    }
    let word = |distance: u64| {
        let start = address.checked_add(distance as usize)?;
        let is_readable = signals::first_inaccessible(start..start.checked_add(4)?, Access::Read).is_none();
        // SAFETY: the word has just been probed, and `Layout::read` asks only for aligned ones.
        is_readable.then(|| unsafe { (start as *const u32).read_volatile() })
    };
    let layout = Layout::read(address as u64, word).map_err(LayoutError::Malformed)?;
    layouts.add(address, layout).ok_or(LayoutError::TooMany)
}

/// The numbers of the layouts that an artifact names. Until it is loaded, nothing finds them by an address in its data.
pub(crate) struct Binding<'a> {
    layouts: &'a Layouts,
    image_start: usize,
    /// The layouts that lie in the artifact's own data, by their addresses.
    own: FxHashMap<usize, u32>,
    /// The static objects that have a layout.
    objects: Vec<(Address, Header)>,
    /// Each offset in the code that is to hold a key, with that key.
    keys: Vec<(u32, u32)>,
}

impl<'a> Binding<'a> {
    /// `code` is the artifact's.
    pub fn new(
        artifact: &Artifact,
        code: &[u8],
        image_start: usize,
        layouts: &'a Layouts,
    ) -> Result<Self, LayoutError> {
        let mut binding =
            Binding { layouts, image_start, own: FxHashMap::default(), objects: Vec::new(), keys: Vec::new() };
        for &offset in &artifact.layout_keys {
            let key = code[offset as usize..].first_chunk().expect("a key lies within the code");
            let number = binding.number(&artifact.data, u32::from_le_bytes(*key) as usize)?;
            binding.keys.push((offset, Header::laid_out(number, 0).key()));
        }
        for &StaticObject { offset, bytes, laid_out_bytes, .. } in &artifact.static_objects {
            let Some(fields) = laid_out_bytes else { continue };
            let header = initial_bytes(&artifact.data, offset as usize - WORD);
            let number = binding.number(&artifact.data, usize::from_le_bytes(header))?;
            let layout = &layouts.get(number).expect("it has just been numbered").layout;
            let length = layout.length_within(fields.into()) as u32;
            if layout.bytes(length) > u64::from(bytes).next_multiple_of(WORD as u64) {
                return Err(LayoutError::TooSmall);
            }
            binding.objects.push((Address(image_start + offset as usize), Header::laid_out(number, length)));
        }
        Ok(binding)
    }

    /// `offset` is from the start of the image. Beyond the artifact's data lies that of earlier ones.
    fn number(&mut self, data: &Segment, offset: usize) -> Result<u32, LayoutError> {
        let address = self.image_start.wrapping_add(offset);
        if offset >= data.bytes {
            return number_of(self.layouts, address);
        }
        if let Some(&number) = self.own.get(&address) {
            return Ok(number);
        }
        let word = |distance: u64| Some(u32::from_le_bytes(initial_bytes(data, offset + distance as usize)));
        let layout = Layout::read(address as u64, word).map_err(LayoutError::Malformed)?;
        let number = self.layouts.reserve(address, layout).ok_or(LayoutError::TooMany)?;
        self.own.insert(address, number);
        Ok(number)
    }

    pub fn write_keys(&self, code: &mut [u8]) {
        self.keys.iter().for_each(|&(offset, key)| code[offset as usize..][..4].copy_from_slice(&key.to_le_bytes()));
    }

    /// # Safety
    /// The artifact's data is in place, and not yet in use.
    pub unsafe fn finish(self) {
        self.own.into_values().for_each(|number| self.layouts.publish(number));
        for (reference, header) in self.objects {
            // SAFETY: the word before a static object is its header.
            unsafe { (reference - WORD).as_ptr::<Header>().write(header) };
            self.layouts.add_static_object(reference, header.layout_number());
        }
    }
}

/// What a segment starts with at this offset, before it is relocated.
fn initial_bytes<const N: usize>(data: &Segment, offset: usize) -> [u8; N] {
    std::array::from_fn(|index| {
        let (runs, at) = (&data.contents, offset + index);
        let run = runs[..runs.partition_point(|&(start, _)| start as usize <= at)].last();
        run.and_then(|(start, bytes)| bytes.get(at - *start as usize)).copied().unwrap_or(0)
    })
}

pub(crate) extern "C" fn allocate_laid_out(context: &ThreadContext, length: usize) -> usize {
    let address = context.extra_words[0].get() as usize;
    on_thread(context, |thread| {
        let layouts = thread.runtime.heap.layouts();
        let number = number_of(layouts, address).map_err(|error| Stop::Trap(error.to_string()))?;
        let too_large =
            |why| Stop::Trap(format!("out of memory: an object of {} elements is above {why}", length as i64));
        let length = length.try_into().map_err(|_| too_large(format!("the limit of {MAX_LENGTH}")))?;
        let header = Header::laid_out(number, length);
        if layouts.object_bytes(header) > HEAP_ADDRESSES.end {
            return Err(too_large("the size of any heap".into()));
        }
        Ok(thread.mutator.allocate(header)?.0)
    })
}

pub(crate) extern "C" fn remember_if_traced(context: &ThreadContext, slot: usize) {
    let object = Address(context.extra_words[0].get() as usize);
    on_thread(context, |thread| {
        if thread.runtime.heap.holds(object) {
            // SAFETY: compiled code passes the object that it has just written to.
            unsafe { thread.mutator.copied_to(object, Span::at(Address(slot), WORD)) };
        }
        Ok(())
    });
}
