//! Times the example language, Sprig, beside Chez Scheme.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use sidle_benches::measure::{Figure, geometric_mean, measure};
use sidle_benches::workloads::{self, Workload};
use tempfile::TempDir;

/// Times the programs of `benches/sprig` in Sprig and in Chez Scheme, and prints a Markdown table.
///
/// Sprig's time includes compiling, and Chez's does not. The output of every run is checked.
#[derive(Parser)]
#[command(name = "chez")]
struct Arguments {
    /// Just the programs whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How often each program runs; the table has the medians
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Use the small sizes, which check the outputs but time little more than the start
    #[arg(long)]
    small: bool,
    /// The example to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    sprig: Option<PathBuf>,
    /// Chez Scheme's command
    #[arg(long, value_name = "PATH", default_value = "chezscheme")]
    chez: PathBuf,
}

/// Level 2 checks types and overflow, as Sprig does. A warning is an error.
const COMPILE: &str = r#"(with-exception-handler
  (lambda (condition) (display-condition condition) (exit 1))
  (lambda () (apply compile-program (command-line-arguments))))"#;

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let workloads = workloads::matching("sprig", &arguments.only, arguments.small)?;
    let sprig = arguments.sprig.map_or_else(|| sidle_benches::build(["--example", "sprig"]), Ok)?;

    println!("Seconds / peak resident MiB of the whole process.\n");
    println!("| Program | Sprig | Chez Scheme | Time |\n|---|---|---|---|");
    let mut ratios = Vec::new();
    for workload in &workloads {
        let [ours, theirs] = race(workload, &sprig, &arguments.chez, arguments.rounds)?;
        let ratio = ours.seconds / theirs.seconds;
        let [ours, theirs] = [ours, theirs].map(|figure| format!("{:.2} / {:.0}", figure.seconds, figure.mebibytes));
        println!("| `{}` | {ours} | {theirs} | {ratio:.2} |", workload.name);
        ratios.push(ratio);
    }
    println!("| Geometric mean | | | {:.2} |", geometric_mean(ratios.into_iter()));
    Ok(())
}

/// Each round runs both once, so that a slow spell of the machine falls on both alike.
fn race(workload: &Workload, sprig: &Path, chez: &Path, rounds: u32) -> Result<[Figure; 2]> {
    let scratch = TempDir::new()?;
    let (script, compiled) = (scratch.path().join("compile.ss"), scratch.path().join("main.so"));
    fs::write(&script, COMPILE)?;
    let mut compile = Command::new(chez);
    compile.args(["--optimize-level", "2", "--script"]).args([&script, &workload.folder.join("main.ss"), &compiled]);
    let built = compile.output().with_context(|| format!("cannot run {}; name it with --chez", chez.display()))?;
    ensure!(built.status.success(), "{compile:?} failed:\n{}", String::from_utf8_lossy(&built.stdout));

    let mut commands = [Command::new(sprig), Command::new(chez)];
    commands[0].arg(workload.folder.join("main.sprig")).arg(&workload.size);
    commands[1].arg("--program").arg(&compiled).arg(&workload.size);
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (command, runs) in commands.iter_mut().zip(&mut runs) {
            runs.push(measure(command, &workload.expected).with_context(|| format!("{command:?}"))?);
        }
    }
    Ok(runs.map(|runs| Figure::median(&runs)))
}
