//! Whether two accesses can touch the same bytes.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::effect::is_copied;
use super::place::{Object, is_fresh, object_of};
use super::{Footprint, Place};
use crate::analysis::Cfg;
use crate::{Context, Function, Op, PointerUse, Value, ValueData};

/// Stays true while instructions are removed, moved, or replaced by equal ones.
pub struct Aliases {
    /// The fresh objects whose address is only ever used to reach their own contents.
    private: EntitySet<Value>,
    /// Whether some `immutable` store is not in the block of its object's allocation.
    initialises_late: bool,
}

impl Aliases {
    pub fn new(context: &Context, function: &Function, cfg: &Cfg) -> Aliases {
        let mut aliases = Aliases { private: EntitySet::new(), initialises_late: false };
        let mut objects = SecondaryMap::<Value, PackedOption<Value>>::new();
        for value in function.parameters.iter().copied().chain(cfg.instructions(function)) {
            let data = &function[value];
            match data.op {
                Op::Gep { .. } if objects[data.operands[0]].is_some() => objects[value] = objects[data.operands[0]],
                Op::Store(access) if access.immutable => {
                    aliases.initialises_late |= !matches!(object_of(context, function, data.operands[1]),
                        Object::Fresh(object) if function[object].block == data.block);
                }
                _ if is_fresh(context, function, value) => {
                    objects[value] = value.into();
                    aliases.private.insert(value);
                }
                _ => {}
            }
        }
        if !aliases.private.is_empty() {
            for data in cfg.instructions(function).map(|value| &function[value]) {
                for (position, &operand) in data.operands.iter().enumerate() {
                    if let Some(object) = objects[operand].expand().filter(|_| escapes(context, data, position)) {
                        aliases.private.remove(object);
                    }
                }
            }
        }
        aliases
    }

    /// A value that both places are computed from must be the same in both, so they may not lie in different iterations.
    pub fn may_overlap(&self, first: &Place, second: &Place) -> bool {
        let classes_differ = matches!((first.class, second.class), (Some(one), Some(other)) if one != other);
        !classes_differ && self.may_be_same(first.object, second.object) && !first.is_beside(second)
    }

    fn may_be_same(&self, first: Object, second: Object) -> bool {
        use Object::*;
        match (first, second) {
            (Any, _) | (_, Any) => true,
            (Fresh(object), Escaped) | (Escaped, Fresh(object)) => !self.private.contains(object),
            (Fresh(_), _) | (_, Fresh(_)) | (Global(_), Global(_)) => first == second,
            _ => true,
        }
    }

    /// Whether a write to `written` can change what `place` holds.
    pub fn may_change(&self, written: &Footprint, place: &Place) -> bool {
        match written {
            Footprint::Nothing => false,
            Footprint::Place(written) => {
                // A copy may be what fills in a new object.
                let may_initialise =
                    written.immutable || matches!(place.object, Object::Fresh(_)) && written.object == place.object;
                (may_initialise || !place.immutable) && self.may_overlap(written, place)
            }
            &Footprint::NewObject(object) => place.object == Object::Fresh(object),
            Footprint::Shared => {
                !place.immutable && !matches!(place.object, Object::Fresh(object) if self.private.contains(object))
            }
            Footprint::Everything => !place.immutable,
        }
    }

    /// Whether the place has its final contents wherever its address is known.
    pub(super) fn is_settled(&self, context: &Context, place: &Place) -> bool {
        match place.object {
            Object::Global(symbol) if context.global(symbol).is_some_and(|global| global.constant) => true,
            Object::Fresh(_) | Object::Any => false,
            _ => place.immutable && !self.initialises_late,
        }
    }
}

/// Whether an address that is this operand may reach a value that is not an offset from it.
fn escapes(context: &Context, user: &ValueData, position: usize) -> bool {
    match (&user.op, user.pointer_use()) {
        (Op::Gep { .. }, _) => user.ty.is_vector(),
        (_, PointerUse::Compare) => false,
        // An atomic update is there for another thread to see, so its address counts as shared.
        (Op::Load(_) | Op::Store(_), PointerUse::Access { address, .. }) => position != address,
        (_, PointerUse::Header | PointerUse::Ranges) => position >= user.arguments().len(),
        (Op::Call(call), _) => position >= user.arguments().len() || !is_copied(context, call, position),
        _ => true,
    }
}
