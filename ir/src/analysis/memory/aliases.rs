//! Whether two accesses can touch the same bytes.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::place::{Object, is_fresh, object_of};
use super::{Footprint, Place};
use crate::analysis::Cfg;
use crate::{Context, Function, Intrinsic, Op, Value, ValueData};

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
        let instructions = || cfg.reverse_postorder().iter().flat_map(|&block| &function[block].instructions);
        for &value in function.parameters.iter().chain(instructions()) {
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
            let escaping = instructions().flat_map(|&value| escaping_operands(&function[value]));
            escaping
                .filter_map(|&operand| objects[operand].expand())
                .for_each(|object| _ = aliases.private.remove(object));
        }
        aliases
    }

    /// Both places must be computed from the same run of each value that they share.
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
            Footprint::Place(written) => (written.immutable || !place.immutable) && self.may_overlap(written, place),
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

/// The operands through which an address may reach a value that is not an offset from it.
fn escaping_operands(data: &ValueData) -> &[Value] {
    use Intrinsic::*;
    match (&data.op, data.intrinsic()) {
        (Op::Load(_) | Op::IntCompare(_), _) => &[],
        (Op::Gep { .. }, _) if !data.ty.is_vector() => &[],
        (Op::Store(_), _) => &data.operands[..1],
        (_, Some(Length | Tag | Memcpy | Memmove | Memset)) => &data.operands[data.arguments().len()..],
        _ => &data.operands,
    }
}
