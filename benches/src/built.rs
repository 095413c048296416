//! Measures executables: a hello world beside one in C, and the workloads beside `sidle run`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use clap::Parser;
use sidle_benches::measure::{geometric_mean, measure, median, reported};
use sidle_benches::{Selection, output_of};
use tempfile::TempDir;

/// Prints Markdown tables of a built hello world's size, start and memory, and of the workloads' `run_seconds`.
#[derive(Parser)]
#[command(name = "built")]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

const STARTS: usize = 2000;

fn main() -> Result<()> {
    let Arguments { selection } = Arguments::parse();
    let sidle = selection.sidle()?;
    let scratch = TempDir::new()?;
    greet(&sidle, scratch.path())?;
    race(&sidle, scratch.path(), &selection)
}

fn build(sidle: &Path, source: &Path, executable: &Path) -> Result<()> {
    output_of(Command::new(sidle).arg("build").arg(source).arg("-o").arg(executable)).map(drop)
}

fn greet(sidle: &Path, scratch: &Path) -> Result<()> {
    let [of_c, of_sidle, stripped, reporter] = ["c", "sidle", "stripped", "reporter"].map(|name| scratch.join(name));
    let source = |name: &str, text: &str| fs::write(scratch.join(name), text).map(|()| scratch.join(name));
    let in_c = source("a.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }")?;
    output_of(Command::new("cc").arg("-O2").arg(in_c).arg("-o").arg(&of_c))?;
    build(sidle, &source("a.sid", r#"fn main() { println("hello"); }"#)?, &of_sidle)?;
    output_of(Command::new("strip").arg(&of_sidle).arg("-o").arg(&stripped))?;

    // What `wait` says of a child's memory counts its parent's too, so this one reports its own.
    let reports = r#"fn main() { println("hello"); print(read_file("/proc/self/status").unwrap()); }"#;
    build(sidle, &source("b.sid", reports)?, &reporter)?;
    let status = String::from_utf8(output_of(&mut Command::new(reporter))?)?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the status has no peak")?;

    let mut seconds = [Vec::new(), Vec::new()];
    for _ in 0..STARTS {
        for (executable, seconds) in [&of_c, &of_sidle].into_iter().zip(&mut seconds) {
            seconds.push(measure(Command::new(executable).env_clear(), b"hello\n")?.seconds);
        }
    }
    let [c, own] = seconds.map(|seconds| median(seconds) * 1e3);
    println!("| Hello world | |\n|---|---|\n| Stripped | {:.2} MB |", fs::metadata(stripped)?.len() as f64 / 1e6);
    println!("| Start to exit | {own:.2} ms, {:.2} times C's {c:.2} ms |\n| Resident | {} |\n", own / c, peak.trim());
    Ok(())
}

fn race(sidle: &Path, scratch: &Path, selection: &Selection) -> Result<()> {
    let (executable, stats, mut ratios) = (scratch.join("workload"), scratch.join("stats.json"), Vec::new());
    println!("| Workload | `run` | Built | Ratio |\n|---|---|---|---|");
    for workload in selection.workloads()? {
        let source = workload.folder.join(format!("{}.sid", workload.name));
        build(sidle, &source, &executable)?;
        let mut commands = [sidle, &executable].map(Command::new);
        commands[0].args(["run", "--stats-json"]).args([&stats, &source]).arg(&workload.size);
        commands[1].env("SIDLE_OPTIONS", format!("--stats-json '{}'", stats.display())).arg(&workload.size);
        let mut seconds = [Vec::new(), Vec::new()];
        for round in 0..selection.rounds as usize {
            for side in [round % 2, 1 - round % 2] {
                seconds[side].extend(reported(&mut commands[side], &workload.expected, &stats, ["run_seconds"])?.1);
            }
        }
        // The two runs of a round met much the same machine.
        let ratio = median(seconds[1].iter().zip(&seconds[0]).map(|(built, run)| built / run).collect());
        let [run, built] = seconds.map(median);
        println!("| `{}` | {run:.3} | {built:.3} | {ratio:.3} |", workload.name);
        ratios.push(ratio);
    }
    println!("| Geometric mean | | | {:.3} |", geometric_mean(ratios.into_iter()));
    Ok(())
}
