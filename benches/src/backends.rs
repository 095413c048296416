//! Sets Sidle's code generator beside LLVM's on the workloads. The passes, the runtime and the collector are the same.

use std::process::Command;

use anyhow::Result;
use clap::Parser;
use sidle_benches::Selection;
use sidle_benches::measure::{geometric_mean, median, reported};
use tempfile::NamedTempFile;

/// Prints a Markdown table of each workload's `run_seconds` and `compile_seconds` with both code generators.
#[derive(Parser)]
#[command(name = "backends")]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

fn main() -> Result<()> {
    let Arguments { selection } = Arguments::parse();
    let (sidle, stats, mut ratios) = (selection.sidle()?, NamedTempFile::new()?, Vec::new());
    println!(
        "| Workload | Sidle runs, s | LLVM runs, s | Sidle over LLVM | Sidle compiles, ms | LLVM compiles, ms | Sidle over LLVM |"
    );
    println!("|---|---|---|---|---|---|---|");
    for workload in selection.workloads()? {
        let run = |backend| {
            let mut command = Command::new(&sidle);
            command.args(["run", "--backend", backend, "--stats-json"]).arg(stats.path());
            command.arg(workload.folder.join("main.sid")).arg(&workload.size);
            reported(&mut command, &workload.expected, stats.path(), ["run_seconds", "compile_seconds"])
        };
        // Each goes first in turn, and a ratio is of two runs that were neighbours.
        let pair = |round| match round % 2 {
            0 => Ok([run("sidle")?, run("llvm")?]),
            _ => run("llvm").and_then(|llvm| Ok([run("sidle")?, llvm])),
        };
        let pairs = (0..selection.rounds).map(pair).collect::<Result<Vec<_>>>()?;
        let [[own_run, llvm_run, run], [own_compile, llvm_compile, compile]] = [0, 1].map(|figure| {
            let of_pairs = pairs.iter().map(|[own, llvm]| [own[figure], llvm[figure], own[figure] / llvm[figure]]);
            [0, 1, 2].map(|column| median(of_pairs.clone().map(|row| row[column]).collect()))
        });
        let (name, [own_compile, llvm_compile]) = (&workload.name, [own_compile, llvm_compile].map(|it| it * 1e3));
        println!(
            "| `{name}` | {own_run:.2} | {llvm_run:.2} | {run:.2} | {own_compile:.0} | {llvm_compile:.0} | {compile:.2} |"
        );
        ratios.push([run, compile]);
    }
    let [run, compile] = [0, 1].map(|figure| geometric_mean(ratios.iter().map(|row| row[figure])));
    println!("| Geometric mean | | | {run:.2} | | | {compile:.2} |");
    Ok(())
}
