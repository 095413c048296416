//! A second return address for each safepoint, which lets the runtime mark a frame at no cost to compiled code.
//!
//! A detour only jumps to the real return address. Put in its place on the stack, it stays until the frame runs again,
//! because the frame's next call overwrites it. So a mark needs no record, and nothing has to take it away.

const DETOUR_BYTES: usize = 8;
const JUMP: u8 = 0xe9;
const JUMP_BYTES: usize = 5;

pub(crate) struct Detours {
    start: usize,
    /// Ascending.
    return_addresses: Vec<usize>,
}

impl Detours {
    pub fn bytes_for(safepoints: usize) -> usize {
        safepoints * DETOUR_BYTES
    }

    /// Writes the detours at the start of `memory`.
    pub fn place(return_addresses: Vec<usize>, memory: &mut [u8]) -> Detours {
        debug_assert!(return_addresses.is_sorted());
        for (detour, &target) in memory.chunks_exact_mut(DETOUR_BYTES).zip(&return_addresses) {
            let distance = target.wrapping_sub(detour.as_ptr() as usize + JUMP_BYTES) as i32;
            detour[0] = JUMP;
            detour[1..JUMP_BYTES].copy_from_slice(&distance.to_le_bytes());
        }
        Detours { start: memory.as_ptr() as usize, return_addresses }
    }

    pub fn leading_to(&self, return_address: usize) -> Option<usize> {
        Some(self.start + self.return_addresses.binary_search(&return_address).ok()? * DETOUR_BYTES)
    }

    /// `None` if the address is no detour's.
    #[inline]
    pub fn destination(&self, address: usize) -> Option<usize> {
        self.return_addresses.get(address.wrapping_sub(self.start) / DETOUR_BYTES).copied()
    }
}
