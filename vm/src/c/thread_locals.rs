//! The `thread_local` variables of shared libraries, which the ELF ABI finds by a module's number and an offset.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

type Index = [usize; 2];

/// The address of what `__tls_get_addr` takes, for the variable that this thread has at `address`; `None` if it is no
/// thread's own.
pub fn index_of(address: usize) -> Option<usize> {
    /// They last as the libraries do.
    static INDICES: Mutex<BTreeSet<&Index>> = Mutex::new(BTreeSet::new());
    let mut index: Index = [0, address];
    // SAFETY: `search` takes an index, and this one outlives the call.
    if unsafe { libc::dl_iterate_phdr(Some(search), (&raw mut index).cast()) } == 0 {
        return None;
    }
    let mut indices = INDICES.lock().unwrap_or_else(PoisonError::into_inner);
    let lasting = indices.get(&index).copied().unwrap_or_else(|| Box::leak(Box::new(index)));
    indices.insert(lasting);
    Some(lasting.as_ptr() as usize)
}

/// Ends the search if the module's block holds the address, which until then stands for the offset.
unsafe extern "C" fn search(module: *mut libc::dl_phdr_info, _: usize, index: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker describes a loaded module, and passes on the pointer that it was given.
    let (module, index) = unsafe { (&*module, &mut *index.cast::<Index>()) };
    // SAFETY: a loaded module has so many headers there.
    let headers = unsafe { std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
    let offset = index[1].wrapping_sub(module.dlpi_tls_data as usize);
    let is_found = headers.iter().any(|header| header.p_type == libc::PT_TLS && offset < header.p_memsz as usize);
    if is_found {
        *index = [module.dlpi_tls_modid, offset];
    }
    is_found.into()
}
