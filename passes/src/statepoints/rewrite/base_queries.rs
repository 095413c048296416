//! Answers `gc.get.pointer.base` and `gc.get.pointer.offset`.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::Substitution;
use sidle_ir::{BinaryOp, CastOp, Function, Intrinsic, IntrinsicKind, Op, Type, Types, Value, ValueData};

use super::base_phis::find_bases;
use super::tidy::simplify_references;
use crate::statepoints::insertions::Insertions;
use crate::statepoints::provenance::Provenance;

pub fn is_query(data: &ValueData) -> bool {
    data.intrinsic_kind() == Some(IntrinsicKind::BaseQuery) && !data.is_terminator()
}

pub fn answer(types: &Types, function: &mut Function, cfg: &Cfg) {
    let queries: Vec<Value> = function.instructions().filter(|&value| is_query(&function[value])).collect();
    if queries.is_empty() {
        return;
    }
    let provenance = Provenance::without_immediates(types, function, cfg);
    let pointers: Vec<Value> = queries.iter().map(|&query| function[query].operands[0]).collect();
    let bases = find_bases(function, cfg, &provenance, &pointers);
    let (mut insertions, mut answers) = (Insertions::default(), Substitution::default());
    for ((query, pointer), base) in queries.into_iter().zip(pointers).zip(bases) {
        let answer = match provenance.chains.get(pointer) {
            _ if function[query].intrinsic() == Some(Intrinsic::PointerBase) => base,
            _ if pointer == base => function.int(Type::I64, 0),
            Some(chain) if chain.root == base => function.int(Type::I64, chain.offset),
            _ => {
                let mut add = |op, operands: &[Value]| {
                    insertions.add(function, query, query, ValueData::new(op, Type::I64, operands))
                };
                let addresses = [pointer, base].map(|reference| add(Op::Cast(CastOp::PtrToInt), &[reference]));
                let distance = add(Op::Binary(BinaryOp::Sub), &addresses);
                function.names[distance] = function.names[query].take();
                distance
            }
        };
        answers.replace(query, answer);
    }
    insertions.apply(function);
    answers.apply(function);
    // A phi may have merged a pointer with a query for its base, and turn out to merge one value.
    simplify_references(types, function, cfg);
}
