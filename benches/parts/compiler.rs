//! The stages of the compiler, each on what the stage before made of the programs in `programs/`.

use std::fs;

use criterion::{BatchSize, BenchmarkId, Criterion};
use sidle_benches::path;
use sidle_ir::Module;
use sidle_jit::{Host, Options};
use sidle_passes::{find_pass, run_passes};

pub fn stages(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compiler");
    for name in ["hash_trie", "interpreter", "routes", "warehouse"] {
        let source = fs::read_to_string(path(&format!("programs/{name}.sid"))).unwrap();
        let mut module = sidle_lang::compile(name, &source).unwrap();
        let mut time = |stage: &str, input: &Module, run: fn(&mut Module)| {
            group.bench_function(BenchmarkId::new(stage, name), |bencher| {
                bencher.iter_batched_ref(|| input.clone(), run, BatchSize::LargeInput);
            });
        };
        time("optimiser", &module, sidle_passes::optimise);
        sidle_passes::optimise(&mut module);
        run_pass(&mut module, "place-safepoints");
        time("rs4gc", &module, |module| run_pass(module, "rs4gc"));
        run_pass(&mut module, "rs4gc");
        group.bench_function(BenchmarkId::new("code_generation", name), |bencher| {
            bencher.iter_batched(|| module.clone(), generate_code, BatchSize::LargeInput);
        });
    }
}

fn run_pass(module: &mut Module, name: &str) {
    run_passes(module, &[find_pass(name).unwrap()]);
}

fn generate_code(mut module: Module) -> sidle_jit::Compiled {
    run_pass(&mut module, "barriers");
    let options = Options { merge_allocations: true, ..Options::default() };
    sidle_jit::compile(module, &Host::default(), &options).unwrap()
}
