//! A static object's roots are those of its type, so one that is written as bytes gets a type from its layout.

use sidle_ir::{Context, SymbolKind};

use super::initial_values::retype_global;
use super::{MAX_BYTES, runs_of};

/// What cannot get such a type, or disagrees with its layout, stays as it is for the rules to refuse.
pub fn follow_layouts(context: &mut Context) {
    for symbol in context.symbols.keys() {
        let Some((layout, length)) = context.static_object_layout(symbol) else { continue };
        let (SymbolKind::Global(global), types) = (&mut context.symbols[symbol].kind, &mut context.types) else {
            continue;
        };
        // The object's length follows from where its type ends, and must stay the same.
        let (laid_out, bytes) = (layout.bytes(length), layout.bytes(length).max(types.unpadded_size(global.ty)));
        if !global.constant
            && bytes <= types.size(global.ty).min(MAX_BYTES)
            && types.reference_offsets(global.ty).all(|offset| offset < laid_out && layout.is_traced(offset))
            && (types.reference_offsets(global.ty).count() as u64) < layout.slot_count(length)
        {
            let slots = Vec::from_iter(layout.slots(0..laid_out).map(|offset| offset as i64));
            retype_global(types, global, &runs_of(&slots, bytes as i64), false);
        }
    }
}
