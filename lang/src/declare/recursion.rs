//! Finds cycles among items: enums that contain themselves, and generics whose instances would never end. The
//! second is the test for expansive cycles (Kennedy and Pierce, "On decidability of nominal subtyping with variance",
//! 2007).

use std::hash::Hash;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ids::{AdtId, FunctionId};
use crate::program::Program;
use crate::source::Span;
use crate::types::{Head, Ty, Types};

/// The number of each node's strongly connected component. No edge leads to a greater number.
pub fn components<N: Copy + Ord + Hash>(edges: impl IntoIterator<Item = (N, N)>) -> FxHashMap<N, usize> {
    let graph = DiGraphMap::<N, (), FxBuildHasher>::from_edges(edges);
    let numbered = kosaraju_scc(&graph).into_iter().enumerate();
    numbered.flat_map(|(number, nodes)| nodes.into_iter().map(move |node| (node, number))).collect()
}

pub fn mark_recursive_enums(program: &mut Program) {
    let mut edges = Vec::new();
    for (outer, adt) in program.adts.iter().filter(|(_, adt)| !adt.syntax.is_struct) {
        for &ty in adt.members.iter().flat_map(|variant| &variant.types) {
            program.types.walk(ty, &mut |part| match program.types.head(part) {
                Head::Enum(inner) => {
                    edges.push((outer, inner));
                    true
                }
                head => head == Head::Tuple,
            });
        }
    }
    let component = components(edges.iter().copied());
    for (outer, inner) in edges {
        program.adts[outer].is_recursive |= component[&outer] == component[&inner];
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Generic {
    Function(FunctionId),
    Adt(AdtId),
}

/// One type parameter is used in the argument for another.
struct Flow {
    from: (Generic, u32),
    to: (Generic, u32),
    /// Whether the argument is more than the bare parameter.
    is_expansive: bool,
    span: Span,
}

fn add_flows(flows: &mut Vec<Flow>, types: &Types, [user, used]: [Generic; 2], arguments: &[Ty], span: Span) {
    for (position, &argument) in (0..).zip(arguments) {
        types.walk(argument, &mut |part| {
            if let Head::Parameter(index) = types.head(part) {
                flows.push(Flow { from: (user, index), to: (used, position), is_expansive: part != argument, span });
            }
            types.has_parameters(part)
        });
    }
}

/// Monomorphisation ends unless a type parameter flows back into itself and grows on the way.
pub fn refuse_growing_types(program: &mut Program) {
    let (mut flows, types) = (Vec::new(), &program.types);
    for (caller, function) in &program.functions {
        for (callee, arguments, span) in function.body.iter().flat_map(|body| &body.mentions.functions) {
            add_flows(&mut flows, types, [caller, *callee].map(Generic::Function), arguments, *span);
        }
    }
    for (outer, adt) in program.adts.iter().filter(|(_, adt)| !adt.syntax.generics.is_empty()) {
        for (member, (name, _)) in adt.members.iter().zip(&adt.syntax.members) {
            for &ty in &member.types {
                types.walk(ty, &mut |part| {
                    if let Head::Struct(inner) | Head::Enum(inner) = types.head(part) {
                        let ends = [outer, inner].map(Generic::Adt);
                        add_flows(&mut flows, types, ends, types.arguments(part), name.span);
                    }
                    types.has_parameters(part)
                });
            }
        }
    }
    let component = components(flows.iter().map(|flow| (flow.from, flow.to)));
    for flow in flows.iter().filter(|flow| flow.is_expansive && component[&flow.from] == component[&flow.to]) {
        let help = "recur with the same type arguments, and keep the nesting in a recursive enum";
        program.errors.help(flow.span, "this recursion grows a type argument without end", help);
    }
}
