//! Times Sidle beside HotSpot, OCaml and Go on the workloads.

mod plot;
mod table;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;
use sidle_benches::measure::{Figure, measure, median};
use sidle_benches::peers::Installed;
use sidle_benches::workloads::{self, Workload};
use tempfile::TempDir;

use table::{Row, Table};

/// Times Sidle beside whichever of HotSpot, OCaml and Go are installed, and prints a Markdown table.
///
/// The peers are looked for in $PEERS/bin, then on the PATH. The output of every run is checked.
#[derive(Parser)]
#[command(name = "compare")]
struct Arguments {
    /// Just the workloads whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How often each program runs; the table has the medians
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Use the small sizes, which check the outputs but time little more than the start
    #[arg(long)]
    small: bool,
    /// Also draw the ratios
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// The command to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    sidle: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let workloads = workloads::matching("workloads", &arguments.only, arguments.small)?;
    let peers = Installed::find();
    if let Some(plot) = &arguments.plot {
        ensure!(!peers.settings().is_empty(), "the plot needs at least one peer");
        ensure!(plot.with_file_name(".").is_dir(), "the folder of {} does not exist", plot.display());
    }
    let sidle = arguments.sidle.map_or_else(sidle_benches::build_sidle, Ok)?;

    let mut table = Table { settings: peers.settings(), rows: Vec::new() };
    let mut failed = Vec::new();
    for (index, workload) in workloads.iter().enumerate() {
        eprintln!("[{}/{}] {}", index + 1, workloads.len(), workload.name);
        match race(workload, &sidle, &peers, arguments.rounds) {
            Ok(row) => table.rows.push(row),
            Err(error) => {
                eprintln!("{error:#}");
                failed.push(&workload.name[..]);
            }
        }
    }
    if !table.rows.is_empty() {
        print!("{table}");
    }
    ensure!(failed.is_empty(), "left out, since they failed: {}", failed.join(", "));
    arguments.plot.map_or(Ok(()), |path| {
        fs::write(&path, plot::Plot(&table).to_string()).with_context(|| format!("cannot write {}", path.display()))
    })
}

/// Each round runs every contender once, so that a slow spell of the machine falls on all alike.
fn race(workload: &Workload, sidle: &Path, peers: &Installed, rounds: u32) -> Result<Row> {
    let scratch = TempDir::new()?;
    let stats = scratch.path().join("stats.json");
    let mut ours = Command::new(sidle);
    ours.arg("run").arg("--stats-json").arg(&stats).arg(workload.folder.join(format!("{}.sid", workload.name)));
    let mut commands: Vec<Command> = [ours].into_iter().chain(peers.build(&workload.folder, scratch.path())?).collect();
    commands.iter_mut().for_each(|command| _ = command.arg(&workload.size));

    let mut runs = vec![Vec::new(); commands.len()];
    let mut shares = Vec::new();
    for round in 0..rounds as usize {
        for (command, runs) in commands.iter_mut().zip(&mut runs) {
            runs.push(measure(command, &workload.expected).with_context(|| format!("{command:?}"))?);
        }
        let stats: Value = serde_json::from_slice(&fs::read(&stats)?)?;
        shares.push(stats["gc_seconds"].as_f64().context("Sidle gave no gc_seconds")? / runs[0][round].seconds);
    }
    let mut medians: Vec<Figure> = runs.iter().map(|runs| Figure::median(runs)).collect();
    Ok(Row { workload: workload.name.clone(), sidle: medians.remove(0), collecting: median(shares), peers: medians })
}
