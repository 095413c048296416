//! Criterion benchmarks of Sidle's parts, one at a time.

mod compiler;
mod runtime;

criterion::criterion_group!(parts, compiler::stages, runtime::operations);
criterion::criterion_main!(parts);
