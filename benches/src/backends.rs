//! Sets Sidle's code generator beside LLVM's on the workloads. The passes, the runtime and the collector are the same.

use std::process::Command;

use anyhow::Result;
use clap::Parser;
use sidle_benches::Selection;
use sidle_benches::measure::{geometric_mean, median, reported};
use tempfile::NamedTempFile;

/// Prints a Markdown table of each workload's times: with Sidle's code generator, with LLVM's, and the first over the second.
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
        "| Workload | Run, s | Ratio | Processor, s | Ratio | Compile, ms | Ratio |\n|---|---|---|---|---|---|---|"
    );
    for workload in selection.workloads()? {
        let run = |backend| {
            let mut command = Command::new(&sidle);
            command.args(["run", "--backend", backend, "--stats-json"]).arg(stats.path());
            command.arg(workload.folder.join(format!("{}.sid", workload.name))).arg(&workload.size);
            let reported = reported(&mut command, &workload.expected, stats.path(), ["run_seconds", "compile_seconds"]);
            reported.map(|(process, [run, compile])| [run, process.processor_seconds, compile * 1e3])
        };
        // Each goes first in turn, and a ratio is of two runs that were neighbours.
        let pair = |round| match round % 2 {
            0 => Ok([run("sidle")?, run("llvm")?]),
            _ => run("llvm").and_then(|llvm| Ok([run("sidle")?, llvm])),
        };
        let pairs = (0..selection.rounds).map(pair).collect::<Result<Vec<_>>>()?;
        let medians = [0, 1, 2].map(|figure| {
            let of_pairs = pairs.iter().map(|[own, llvm]| [own[figure], llvm[figure], own[figure] / llvm[figure]]);
            [0, 1, 2].map(|column| median(of_pairs.clone().map(|row| row[column]).collect()))
        });
        let cells = |([own, llvm, ratio], digits): (&[f64; 3], usize)| {
            format!(" {own:.digits$} / {llvm:.digits$} | {ratio:.2} |")
        };
        println!("| `{}` |{}", workload.name, String::from_iter(medians.iter().zip([2, 2, 0]).map(cells)));
        ratios.push(medians.map(|[.., ratio]| ratio));
    }
    let means = [0, 1, 2].map(|figure| format!(" | {:.2} |", geometric_mean(ratios.iter().map(|row| row[figure]))));
    println!("| Geometric mean |{}", means.concat());
    Ok(())
}
