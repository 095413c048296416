//! Times the hot paths of a hosted language, each beside what it should be as fast as.

mod rows;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use sidle_benches::measure::{measure, median};
use sidle_benches::peers::Installed;
use tempfile::TempDir;

use rows::{Program, ROWS, Row};

/// Each program also runs with this fraction of its count, and that time is taken off. So neither its start nor a
/// compiler's warming up is counted.
const WARM_UP_DIVISOR: u64 = 5;

/// Times tail calls, exceptions and calls of C, and prints a Markdown table of ratios.
///
/// The peers are looked for in $PEERS/bin, then on the PATH. The output of every run is checked.
#[derive(Parser)]
#[command(name = "hosting")]
struct Arguments {
    /// Just the rows whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How often each program runs; the table has the medians
    #[arg(long, value_name = "N", default_value = "9", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The command to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    sidle: Option<PathBuf>,
}

struct Bench {
    sidle: PathBuf,
    peers: Installed,
    folder: TempDir,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let rows: Vec<&Row> = ROWS.iter().filter(|row| row.ours.name.contains(&arguments.only)).collect();
    ensure!(!rows.is_empty(), "no row's name contains {:?}", arguments.only);
    let sidle = std::path::absolute(arguments.sidle.map_or_else(sidle_benches::build_sidle, Ok)?)?;
    let bench = Bench { sidle, peers: Installed::find(), folder: copy_of(&sidle_benches::path("hosting"))? };

    println!("| Operation | ns | Beside | ns | Ratio | Goal |\n|---|--:|---|--:|--:|--:|");
    let mut failed = Vec::new();
    for Row { ours, other, goal } in rows {
        match bench.race([ours, other], arguments.rounds) {
            Ok([own, theirs, ratio]) => {
                println!("| {} | {own:.2} | {} | {theirs:.2} | {ratio:.3} | {goal:.2} |", ours.name, other.name);
            }
            Err(error) => {
                eprintln!("{error:#}");
                failed.push(ours.name);
            }
        }
    }
    ensure!(failed.is_empty(), "left out, since they failed: {}", failed.join(", "));
    Ok(())
}

fn copy_of(folder: &Path) -> Result<TempDir> {
    let copy = TempDir::new()?;
    for file in fs::read_dir(folder)? {
        let file = file?;
        fs::copy(file.path(), copy.path().join(file.file_name()))?;
    }
    Ok(copy)
}

impl Bench {
    /// The medians of each side's nanoseconds, and of their ratio. A round runs both, so that a slow spell of the machine
    /// falls on them alike.
    fn race(&self, sides: [&Program; 2], rounds: u32) -> Result<[f64; 3]> {
        for line in sides.iter().flat_map(|program| program.build) {
            let built = self.command(line).output().with_context(|| format!("cannot run `{line}`"))?;
            ensure!(built.status.success(), "`{line}` failed:\n{}", String::from_utf8_lossy(&built.stderr));
        }
        let mut figures = Vec::new();
        for _ in 0..rounds {
            let (ours, other) = (self.nanoseconds(sides[0])?, self.nanoseconds(sides[1])?);
            figures.push([ours, other, ours / other]);
        }
        Ok([0, 1, 2].map(|column| median(figures.iter().map(|round| round[column]).collect())))
    }

    /// The time of one operation.
    fn nanoseconds(&self, program: &Program) -> Result<f64> {
        let seconds = |count: u64| {
            let mut command = self.command(program.run);
            let figure = measure(command.arg(count.to_string()), format!("{count}\n").as_bytes());
            figure.map(|figure| figure.seconds).with_context(|| format!("`{}`", program.run))
        };
        let warm_up = program.count / WARM_UP_DIVISOR;
        Ok((seconds(program.count)? - seconds(warm_up)?) * 1e9 / (program.count - warm_up) as f64)
    }

    fn command(&self, line: &str) -> Command {
        let Some(arguments) = line.strip_prefix("sidle ") else { return self.peers.command(line, self.folder.path()) };
        let mut command = Command::new(&self.sidle);
        command.args(arguments.split(' ')).current_dir(self.folder.path());
        command
    }
}
