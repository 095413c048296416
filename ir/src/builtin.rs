//! The declarations of the runtime's built-ins.

use sidle_abi::builtins::{Builtin, Effect, Kind};

use crate::{Signature, Type};

impl From<&Builtin> for Signature {
    fn from(builtin: &Builtin) -> Signature {
        let type_of = |kind| match kind {
            Kind::Int => Type::I64,
            Kind::Float => Type::F64,
            Kind::Ref => Type::REF,
            Kind::Ptr => Type::PTR,
            Kind::Void => Type::Void,
        };
        let parameters = Vec::from_iter(builtin.parameters.iter().map(|&(_, kind)| type_of(kind)));
        let mut signature = Signature::new(&parameters, type_of(builtin.result));
        signature.attributes.gc_leaf = matches!(builtin.effect, Effect::Leaf | Effect::Varies | Effect::NoReturn);
        signature.attributes.no_return = builtin.effect == Effect::NoReturn;
        signature
    }
}
