//! Where C's functions and globals come from: the linked libraries in order, and then the standard ones.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sidle_abi::artifact::TLS_INDEX_SUFFIX;

use super::{rebinding, stand_ins, thread_locals};

/// The C library, its maths library, and the routines that compilers call, such as `__muldc3`.
const STANDARD: [&CStr; 3] = [c"libc.so.6", c"libm.so.6", c"libgcc_s.so.1"];

/// C++'s library, and how its names start. It is loaded only for a program that needs one.
const CPP: (&CStr, [&str; 4]) = (c"libstdc++.so.6", ["_Z", "__cxa_", "__dynamic_cast", "__once_proxy"]);

/// The default has only the standard libraries.
#[derive(Default)]
pub struct Libraries {
    linked: Vec<Library>,
    is_allowed: Option<fn(&str) -> bool>,
    /// What a linker has found for the program, which is then all that it uses.
    bound: Option<FxHashMap<String, usize>>,
}

#[derive(Clone, Copy)]
pub struct Found {
    pub address: usize,
    /// It is the function or the global that the C library means by the name.
    pub is_standard: bool,
    /// It is a linked library's, and gives way to any other definition.
    pub is_weak: bool,
    /// It may lead to a callback on a thread that the program knows nothing of.
    pub(crate) may_bring_visitors: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot load {}: {reason}", path.display())]
pub struct LibraryError {
    path: PathBuf,
    reason: String,
}

/// It is never unloaded, since it may have started threads or left its addresses with others.
struct Library(NonNull<c_void>);

// SAFETY: any thread may use a handle of the dynamic linker's.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Libraries {
    /// The standard libraries, for a run that repeats another. A call of any function but these traps.
    pub fn only(is_allowed: fn(&str) -> bool) -> Libraries {
        Libraries { is_allowed: Some(is_allowed), ..Libraries::default() }
    }

    /// For a program that is linked already: each name that it uses, with its address.
    pub fn bound(names: impl Iterator<Item = (String, usize)>) -> Libraries {
        Libraries { bound: Some(names.collect()), ..Libraries::default() }
    }

    /// Loads shared libraries, which runs their constructors. They are trusted as the program is.
    ///
    /// Their names are shown to the whole process only if one cannot be loaded without the others, since they could then
    /// take the place of those in another runtime's libraries.
    pub fn link<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) -> Result<(), LibraryError> {
        let mut tried = Vec::from_iter(paths.into_iter().map(|path| (path, Library::link(path, libc::RTLD_LOCAL))));
        let mut loaded = 0;
        while tried.iter().any(|(path, library)| library.is_err() && path.is_file()) {
            let before = std::mem::replace(&mut loaded, tried.iter().filter(|(_, library)| library.is_ok()).count());
            if loaded == before {
                break;
            }
            for has_loaded in [true, false] {
                for (path, library) in tried.iter_mut().filter(|(_, library)| library.is_ok() == has_loaded) {
                    *library = Library::link(path, libc::RTLD_GLOBAL);
                }
            }
        }
        self.linked.extend(tried.into_iter().map(|(_, library)| library).collect::<Result<Vec<_>, _>>()?);
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<Found> {
        if let Some(variable) = name.strip_suffix(TLS_INDEX_SUFFIX) {
            let found = self.find(variable)?;
            return Some(Found { address: thread_locals::index_of(found.address)?, ..found });
        }
        if let Some(bound) = &self.bound {
            let address = stand_ins::find(name).or(bound.get(name).copied())?;
            // What is not the C library's may start threads.
            let may_bring_visitors =
                stand_ins::may_bring_visitors(name) || standard_address(&CString::new(name).ok()?).is_none();
            return Some(Found { address, is_standard: false, is_weak: false, may_bring_visitors });
        }
        let symbol = CString::new(name).ok()?;
        let standard = standard_address(&symbol);
        // The search of a library goes on into those that it needs, the C library among them.
        let own = self.linked.iter().filter_map(|library| library.find(&symbol)).filter(|&it| Some(it) != standard);
        if let Some(address) = own.min_by_key(|&it| is_weak(it)).filter(|_| name != stand_ins::THREAD_AT_EXIT) {
            return Some(Found { address, is_standard: false, is_weak: is_weak(address), may_bring_visitors: true });
        }
        // The process may have replaced `malloc`, or moved `stdout`, and the C library then uses that one too.
        let in_force = || standard.map(|original| look_up(libc::RTLD_DEFAULT, &symbol).unwrap_or(original));
        let of_c = stand_ins::find(name).or_else(in_force);
        let address =
            of_c.or_else(|| CPP.1.iter().any(|start| name.starts_with(start)).then(|| cpp_address(&symbol))?)?;
        let is_allowed = self.is_allowed.is_none_or(|is_allowed| is_allowed(name));
        Some(Found {
            address: if is_allowed { address } else { stand_ins::withheld_function as *const () as usize },
            is_standard: true,
            is_weak: false,
            may_bring_visitors: of_c.is_none() || stand_ins::may_bring_visitors(name),
        })
    }
}

/// Whether the symbol at this address of a library's is. Of several there, the dynamic linker picks one.
fn is_weak(address: usize) -> bool {
    const RTLD_DL_SYMENT: c_int = 1;
    const STB_WEAK: u8 = 2;
    let mut symbol: *const libc::Elf64_Sym = std::ptr::null();
    // SAFETY: all zeroes is a valid description, and the symbol is null or in a library that is never unloaded.
    unsafe {
        libc::dladdr1(address as *const c_void, &mut std::mem::zeroed(), (&raw mut symbol).cast(), RTLD_DL_SYMENT);
        symbol.as_ref().is_some_and(|symbol| symbol.st_info >> 4 == STB_WEAK)
    }
}

/// Each library is loaded only once a name is not in those before it.
pub fn standard_address(name: &CStr) -> Option<usize> {
    static OPENED: [OnceLock<Option<Library>>; STANDARD.len()] = [const { OnceLock::new() }; _];
    let open =
        |(file, opened): (_, &'static OnceLock<_>)| opened.get_or_init(|| Library::open(file, libc::RTLD_LOCAL).ok());
    STANDARD.into_iter().zip(&OPENED).flat_map(open).find_map(|library| library.find(name))
}

fn cpp_address(name: &CStr) -> Option<usize> {
    static OPENED: OnceLock<Option<Library>> = OnceLock::new();
    OPENED.get_or_init(|| Library::open(CPP.0, libc::RTLD_LOCAL).ok().map(Library::with_stand_ins)).as_ref()?.find(name)
}

impl Library {
    /// Doing so again changes only the scope.
    fn link(path: &Path, scope: c_int) -> Result<Library, LibraryError> {
        // A name with no slash would be searched for, as other files are not.
        let name = Path::new(".").join(path);
        let failure = |reason: String| {
            let reason = reason.strip_prefix(&format!("{}: ", name.display())).unwrap_or(&reason).to_owned();
            LibraryError { path: path.to_owned(), reason }
        };
        let text = CString::new(name.as_os_str().as_bytes()).map_err(|error| failure(error.to_string()))?;
        Library::open(&text, scope).map(Library::with_stand_ins).map_err(failure)
    }

    /// Has its calls of `exit` and the like count as the program's.
    fn with_stand_ins(self) -> Library {
        let stand_in = |name: &CStr, address: usize| {
            // A library's own threads are its own to end.
            let text = name.to_str().ok().filter(|name| !name.starts_with("pthread_") && !name.starts_with("thrd_"))?;
            stand_ins::find(text).filter(|_| Some(address) == standard_address(name))
        };
        // SAFETY: the library is open and bound, and a stand-in does what C's function does when no program is running.
        unsafe { rebinding::rebind(self.0.as_ptr(), stand_in) };
        self
    }

    fn open(name: &CStr, scope: c_int) -> Result<Library, String> {
        // SAFETY: the name ends in a zero. After a failure, `dlerror` has a text that lasts until this thread's next call.
        unsafe {
            let handle = NonNull::new(libc::dlopen(name.as_ptr(), libc::RTLD_NOW | scope));
            handle.map(Library).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    fn find(&self, name: &CStr) -> Option<usize> {
        look_up(self.0.as_ptr(), name)
    }
}

fn look_up(handle: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the handle is open or the default one, and the name ends in a zero.
    NonNull::new(unsafe { libc::dlsym(handle, name.as_ptr()) }).map(|address| address.as_ptr() as usize)
}
