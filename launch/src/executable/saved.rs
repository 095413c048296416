//! What `sidle build` leaves in an executable beside the code, and how the executable loads it.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, iter};

use serde::{Deserialize, Serialize};
use sidle_abi::artifact::PAGE;
use sidle_abi::{Artifact, saved};
use sidle_gc::Collector;
use sidle_vm::{Code, Libraries};

use crate::Failure;

#[derive(Serialize, Deserialize)]
pub struct Saved<'a> {
    collector: &'a str,
    libraries: Vec<Needed>,
    /// The names that the libraries had when the executable was built.
    from_libraries: Vec<String>,
    code_bytes: usize,
    artifact: &'a [u8],
}

/// A shared library of `--link`.
#[derive(Serialize, Deserialize)]
pub struct Needed {
    /// What its file may be called: as it was then, and as the dynamic linker knows it.
    pub names: Vec<OsString>,
    /// Where it was.
    pub folder: OsString,
}

impl Saved<'_> {
    /// `loaded` has the libraries, as they are now.
    pub fn encode(artifact: &Artifact, collector: Collector, libraries: Vec<Needed>, loaded: &Libraries) -> Vec<u8> {
        let is_linked = |name: &&str| loaded.find(name).is_some_and(|found| !found.is_standard);
        let from_libraries = artifact.c_imports().filter(is_linked).map(String::from).collect();
        // The object has the code, and all that only tools need.
        let (code, stubs, globals, thread_local_globals, unwinding) = Default::default();
        let rest =
            saved::encode(Artifact { code, stubs, globals, thread_local_globals, unwinding, ..artifact.clone() });
        let (collector, code_bytes) = (collector.name, artifact.code.len());
        let saved = Saved { collector, libraries, from_libraries, code_bytes, artifact: &rest };
        postcard::to_allocvec(&saved).expect("every list has a length")
    }

    /// Runs the executable, and ends the process.
    ///
    /// # Safety
    /// As for [`main`](super::main). The bytes are those of [`Self::encode`], and their artifact's image has its code at
    /// `text`.
    pub unsafe fn run(argc: c_int, argv: *const *const c_char, bytes: &[u8], text: usize) -> ! {
        let saved: Saved = postcard::from_bytes(bytes).expect("this Sidle saved it");
        let collector = Collector::named(saved.collector).expect("this Sidle named it");
        // SAFETY: the caller vouches for the arguments and the image.
        unsafe { super::main(argc, argv, collector, || saved.load(text)) }
    }

    /// # Safety
    /// The artifact's image has its code at `text`, and is not loaded yet.
    unsafe fn load(&self, text: usize) -> Result<Code, Failure> {
        let paths = self.libraries.iter().map(Needed::find).collect::<Result<Vec<_>, _>>()?;
        let mut libraries = Libraries::default();
        libraries.link(paths.iter().map(PathBuf::as_path)).map_err(Failure::usage)?;
        if let Some(name) = self.from_libraries.iter().find(|name| libraries.find(name).is_none()) {
            let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(" or ");
            return Err(Failure::usage(format!("this program needs `{name}`, which is no longer in {paths}")));
        }
        let text = text..text + self.code_bytes.next_multiple_of(PAGE);
        // SAFETY: the caller vouches for the image, whose code the object pads to whole pages.
        unsafe { sidle_vm::load_in_place(saved::decode(self.artifact), text, libraries.into()) }.map_err(Failure::usage)
    }
}

impl Needed {
    fn find(&self) -> Result<PathBuf, Failure> {
        // As for `$ORIGIN`: whoever starts a privileged program may have linked it into a folder of theirs.
        let own = env::current_exe().ok().filter(|_| !super::is_privileged());
        let folders = own.as_deref().and_then(Path::parent).into_iter().chain(iter::once(self.folder.as_ref()));
        let mut paths = folders.flat_map(|folder| self.names.iter().map(|name| folder.join(name)));
        let found = paths.find(|path| path.is_file()).or_else(|| self.names.iter().rev().find_map(|it| installed(it)));
        found.ok_or_else(|| {
            let (name, folder) = (self.names[0].display(), self.folder.display());
            Failure::usage(format!("cannot find {name}; put it beside this program, in {folder} or on LD_LIBRARY_PATH"))
        })
    }
}

/// Where the dynamic linker finds a library of this name.
fn installed(name: &OsStr) -> Option<PathBuf> {
    let (text, mut folder) = (CString::new(name.as_bytes()).ok()?, [0; libc::PATH_MAX as usize]);
    // SAFETY: the name ends in a zero, and the folder's name fits in a path. The library stays open, as it is needed.
    let is_found = unsafe {
        let handle = libc::dlopen(text.as_ptr(), libc::RTLD_LAZY);
        !handle.is_null() && libc::dlinfo(handle, libc::RTLD_DI_ORIGIN, folder.as_mut_ptr().cast()) == 0
    };
    let folder = CStr::from_bytes_until_nul(&folder).ok().filter(|_| is_found)?;
    Some(Path::new(OsStr::from_bytes(folder.to_bytes())).join(name))
}
