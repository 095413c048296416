//! The executable and the shared libraries of this process, and their sections.
//!
//! Only a file's section headers say where `.llvm_stackmaps` is, and those are not loaded. So each file is opened again.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{io, slice};

use libc::dl_phdr_info;
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{CompressionFormat, LittleEndian, Object, ObjectSection, ObjectSymbol};
use sidle_abi::source_map::SourceFrame;
use sidle_tables::lines::Lines;
use sidle_tables::{Section, frames, pads, stack_maps};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

#[derive(Clone, PartialEq)]
pub struct Image {
    pub path: PathBuf,
    pub addresses: Range<usize>,
    /// What the loader has added to the file's addresses.
    bias: usize,
    program_headers: Vec<u8>,
}

/// The sections that a running program needs, which last as long as their image is loaded.
pub struct Tables([(&'static str, Section<'static>); 3]);

fn each_image(mut visit: &mut dyn FnMut(&dl_phdr_info)) {
    unsafe extern "C" fn callback(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the C library passes a valid description, and the pointer below.
        unsafe { (*visit.cast::<&mut dyn FnMut(&dl_phdr_info)>())(&*info) };
        0
    }
    // SAFETY: the callback is given what it expects.
    unsafe { libc::dl_iterate_phdr(Some(callback), (&raw mut visit).cast()) };
}

/// Changes whenever a library is loaded or closed.
pub fn generation() -> u64 {
    let mut changes = 0;
    each_image(&mut |info| changes = info.dlpi_adds + info.dlpi_subs);
    changes
}

impl Image {
    pub fn all() -> Vec<Image> {
        let mut images = Vec::new();
        each_image(&mut |info| {
            // SAFETY: an image has a name, and this many program headers.
            let (name, headers) = unsafe {
                (CStr::from_ptr(info.dlpi_name), slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()))
            };
            // SAFETY: a program header has no padding.
            let program_headers =
                unsafe { slice::from_raw_parts(headers.as_ptr().cast(), size_of_val(headers)) }.to_vec();
            let name = if name.is_empty() { b"/proc/self/exe" } else { name.to_bytes() };
            let (bias, loaded) = (info.dlpi_addr as usize, headers.iter().filter(|it| it.p_type == libc::PT_LOAD));
            let ends =
                loaded.flat_map(|it| [it.p_vaddr, it.p_vaddr + it.p_memsz]).map(|end| bias.wrapping_add(end as usize));
            let addresses = ends.clone().min().unwrap_or(0)..ends.max().unwrap_or(0);
            images.push(Image { path: OsStr::from_bytes(name).into(), addresses, bias, program_headers });
        });
        images
    }

    pub fn at(address: usize) -> Option<Image> {
        Image::all().into_iter().find(|image| image.addresses.contains(&address))
    }

    /// A relative name may be from another working directory.
    fn open(&self) -> io::Result<File> {
        if self.path.is_absolute() {
            return File::open(&self.path);
        }
        let (maps, start) = (fs::read("/proc/self/maps")?, format!("{:x}-", self.addresses.start));
        let line = maps.split(|&byte| byte == b'\n').find(|line| line.starts_with(start.as_bytes()));
        let path = line.and_then(|line| line.get(line.iter().position(|&byte| byte == b'/')?..));
        File::open(path.map_or(self.path.as_os_str(), OsStr::from_bytes))
    }

    fn read<T>(&self, work: impl FnOnce(&Elf) -> T) -> io::Result<T> {
        // SAFETY: the process runs this file's code, so it already relies on nobody changing it.
        let bytes = unsafe { Mmap::map(&self.open()?) }?;
        let elf = Elf::parse(&bytes[..]).map_err(|error| io::Error::other(error.to_string()))?;
        match object::bytes_of_slice(elf.elf_program_headers()) == self.program_headers {
            true => Ok(work(&elf)),
            false => Err(io::Error::other("it is not the file that was loaded")),
        }
    }

    pub fn tables(&self) -> Result<Tables, String> {
        let loaded = |elf: &Elf, name| {
            let section = elf.section_by_name(name).filter(|section| section.address() != 0)?;
            let address = self.bias.wrapping_add(section.address() as usize);
            // SAFETY: a section that has an address is loaded there, and nothing writes these once they are relocated.
            let bytes = unsafe { slice::from_raw_parts(address as *const u8, section.size() as usize) };
            Some(Section { address: address as u64, bytes })
        };
        let names = [stack_maps::SECTION, frames::SECTION, pads::SECTION];
        self.read(|elf| Tables(names.map(|name| (name, loaded(elf, name).unwrap_or_default()))))
            .map_err(|error| format!("cannot read the stack maps of {}: {error}", self.path.display()))
    }
}

impl Tables {
    pub fn section(&self, name: &str) -> Section<'static> {
        self.0.iter().find(|&&(own, _)| own == name).map_or_else(Section::default, |&(_, section)| section)
    }
}

/// The source of the instruction that holds this address. Without line tables, it is only a symbol's name.
pub fn source_frames(address: usize) -> Vec<SourceFrame> {
    let describe = |elf: &Elf, address: u64| {
        let section = |name: &str| {
            let data = elf.section_by_name(name).and_then(|section| section.compressed_data().ok());
            let plain = data.filter(|data| data.format == CompressionFormat::None);
            Section { address: 0, bytes: plain.map_or(&[], |plain| plain.data) }
        };
        let lines = Lines::new(&section).and_then(|lines| lines.frames_at(address));
        lines.ok().filter(|frames| !frames.is_empty()).or_else(|| {
            let symbol = elf.symbols().find(|it| (it.address()..it.address() + it.size()).contains(&address))?;
            // The adapters of emitted code are none of the program's.
            let name = symbol.name().ok().filter(|name| !name.starts_with("sidle."))?;
            Some(vec![SourceFrame { function: name.into(), file: String::new(), line: 0, column: 0 }])
        })
    };
    let of_image = |image: Image| image.read(|elf| describe(elf, address.wrapping_sub(image.bias) as u64)).ok()?;
    Image::at(address).and_then(of_image).unwrap_or_default()
}
