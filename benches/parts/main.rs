//! Criterion benchmarks of Sidle's parts, one at a time.

mod compiler;
mod embedding;
mod runtime;

criterion::criterion_group!(parts, compiler::stages, runtime::operations, embedding::crossings, embedding::additions);
criterion::criterion_main!(parts);
