//! Whether code means the same under a caller's function attributes as under its own.
//!
//! An attribute that is on none of the lists must be the same on both, so one that is new to Sidle is safe.

use sidle_ir::Attributes;

/// These are about entering the function, calls of it, or how hard to optimise it.
#[rustfmt::skip]
const INDIFFERENT: &[&str] = &[
    "alignstack", "allockind", "allocsize", "alloc-family", "builtin", "frame-pointer", "hot", "inlinehint", "jumptable",
    "minsize", "nobuiltin", "nocreateundeforpoison", "nodivergencesource", "nomerge", "nonlazybind", "norecurse",
    "optsize", "stack-protector-buffer-size", "tune-cpu", "uwtable",
];

/// Code may come under these, but not leave them.
#[rustfmt::skip]
const PRECAUTIONS: &[&str] = &[
    "noimplicitfloat", "no-jump-tables", "noredzone", "null_pointer_is_valid", "probe-stack",
    "speculative_load_hardening", "ssp", "sspreq", "sspstrong",
];

/// Code may leave these, but not come under them.
#[rustfmt::skip]
const PROMISES: &[&str] = &[
    "approx-func-fp-math", "less-precise-fpmad", "mustprogress", "no-infs-fp-math", "no-nans-fp-math",
    "no-signed-zeros-fp-math", "no-trapping-math", "unsafe-fp-math",
];

/// The instructions that the code may use. They also decide which registers a vector is passed in.
const PROCESSOR: &[&str] = &["min-legal-vector-width", "target-cpu", "target-features"];

pub fn are_compatible(caller: &Attributes, callee: &Attributes, passes_vectors: bool) -> bool {
    let may_differ = |text: &str, one_way: &[&str]| {
        let name = text.trim_start_matches('"').split(['"', '(']).next().unwrap_or(text);
        INDIFFERENT.contains(&name) || one_way.contains(&name) || PROCESSOR.contains(&name) && !passes_vectors
    };
    let (outer, inner) = (caller.of_function(), callee.of_function());
    caller.strict_fp == callee.strict_fp
        && outer.iter().all(|text| inner.contains(text) || may_differ(text, PRECAUTIONS))
        && inner.iter().all(|text| outer.contains(text) || may_differ(text, PROMISES))
        && has_processor_for(caller, callee)
}

/// Whether the caller has each feature that the callee adds, and takes away none that the callee keeps.
fn has_processor_for(caller: &Attributes, callee: &Attributes) -> bool {
    let has = |attributes, feature: &str| features(attributes).any(|other| other == feature);
    let (outer, inner) = (caller.string_value("target-features"), callee.string_value("target-features"));
    callee.string_value("target-cpu").is_none_or(|cpu| caller.string_value("target-cpu") == Some(cpu))
        && (outer == inner
            || features(callee).all(|feature| has(caller, feature))
                && features(caller).all(|feature| feature.starts_with('+') || has(callee, feature)))
}

fn features(attributes: &Attributes) -> impl Iterator<Item = &str> {
    attributes.string_value("target-features").unwrap_or("").split_terminator(',')
}
