//! The write barriers that a plan may ask for. None is a safepoint.

/// The card of an address outside the heap is byte `address / CARD_BYTES % CARDS` of the context's `cards`.
pub const CARD_BYTES: usize = 512;
pub const CARDS: usize = 16 << 10;

/// What a plan needs compiled code to do when it stores a reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum BarrierSpec {
    #[default]
    None,
    /// Remembers each slot of an old object that gets a young reference.
    ///
    /// ```text
    /// if value >= watched_start && slot < young_start && value < young_end {
    ///     *remembered_cursor++ = slot;
    ///     if remembered_cursor == remembered_end { slow path }
    /// }
    /// ```
    ///
    /// The young space lies above the rest of the heap, so one compare sorts most stores. A slot above it belongs to a
    /// static object, whose references are roots anyway. A plan that marks while the program runs lowers `watched_start`
    /// meanwhile, and so also hears of each slot that gets an old reference.
    Generational,
}

impl BarrierSpec {
    /// Whether code with this barrier can run under a plan that asks for `needed`.
    pub fn serves(self, needed: BarrierSpec) -> bool {
        needed == self || needed == BarrierSpec::None
    }
}
