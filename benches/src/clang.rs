//! Times real C programs on Sidle, as clang's IR, beside their native builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Parser;
use serde_json::Value;
use sidle_benches::measure::{measure, median};
use sidle_benches::output_of;
use tempfile::TempDir;

/// Runs the drivers of `benches/c` with their libraries, which it fetches from crates.io, and prints a Markdown table.
///
/// Every run must print what the native build does.
#[derive(Parser)]
#[command(name = "clang")]
struct Arguments {
    /// Just the programs whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How often each program runs; the table has the medians
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The build to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    sidle: Option<PathBuf>,
    /// Clang's command
    #[arg(long, value_name = "PATH", default_value = "clang-22")]
    clang: PathBuf,
}

struct Program {
    name: &'static str,
    /// The crate that has the library's source, and its version.
    package: [&'static str; 2],
    folder: &'static str,
    files: &'static str,
}

const PROGRAMS: [Program; 3] = [
    Program {
        name: "zlib",
        package: ["libz-sys", "1.1.33"],
        folder: "src/zlib",
        files: "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil",
    },
    Program { name: "sqlite", package: ["libsqlite3-sys", "0.41.0"], folder: "sqlite3", files: "sqlite3" },
    Program { name: "json", package: ["yyjson-sys", "0.1.0"], folder: "yyjson/src", files: "yyjson" },
];

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let sidle = arguments.sidle.clone().map_or_else(sidle_benches::build_sidle, Ok)?;
    println!(
        "| Program | Native | `-O2` IR: compile | Run | Ratio | `-O0` IR: compile | Run | Ratio |\n|{}",
        "---|".repeat(8)
    );
    for program in PROGRAMS.iter().filter(|program| program.name.contains(&arguments.only)) {
        let [native, figures @ ..] = race(program, &sidle, &arguments)?;
        let cells = figures.chunks(2).map(|it| format!("{:.2} | {:.2} | {:.2}", it[0], it[1], it[1] / native));
        println!("| `{}` | {native:.2} | {} |", program.name, Vec::from_iter(cells).join(" | "));
    }
    Ok(())
}

/// The seconds of the native build, and then for each level those of Sidle's compiler and of its run.
fn race(program: &Program, sidle: &Path, arguments: &Arguments) -> Result<[f64; 5]> {
    let scratch = TempDir::new()?;
    let (library, stats) = (fetch(program, scratch.path())?, scratch.path().join("stats.json"));
    let own = program.files.split(' ').map(|name| library.join(format!("{name}.c")));
    let sources = Vec::from_iter(own.chain([sidle_benches::path(&format!("c/{}.c", program.name))]));
    let clang = |level: &str| {
        let mut clang = Command::new(&arguments.clang);
        clang.args([level, "-w", "-I"]).arg(&library).current_dir(scratch.path());
        clang
    };
    output_of(clang("-O2").args(&sources).args(["-lm", "-o", "native"]))?;
    let mut native = Command::new(scratch.path().join("native"));
    let (expected, mut runs) = (output_of(&mut native)?, Vec::new());
    for level in ["-O2", "-O0"] {
        let mut run = Command::new(sidle);
        run.args(["run", "--stats-json"]).arg(&stats);
        for (index, source) in sources.iter().enumerate() {
            let module = scratch.path().join(format!("{index}{level}.ll"));
            output_of(clang(level).args(["-S", "-emit-llvm", "-o"]).args([&module, source]))?;
            run.args((index + 1 < sources.len()).then_some("--link")).arg(module);
        }
        runs.push(run);
    }
    let mut figures: [Vec<f64>; 5] = Default::default();
    for _ in 0..arguments.rounds {
        figures[0].push(measure(&mut native, &expected)?.seconds);
        for (run, figures) in runs.iter_mut().zip(figures[1..].chunks_mut(2)) {
            let whole = measure(run, &expected).with_context(|| format!("{run:?}"))?.seconds;
            let report: Value = serde_json::from_slice(&fs::read(&stats)?)?;
            let compiling = report["compile_seconds"].as_f64().context("the report has no compile time")?;
            figures[0].push(compiling);
            figures[1].push(whole - compiling);
        }
    }
    Ok(figures.map(median))
}

/// Has Cargo download the program's crate, and gives the folder of the C in it.
fn fetch(Program { package: [name, version], folder, .. }: &Program, scratch: &Path) -> Result<PathBuf> {
    let manifest =
        format!("[package]\nname = 'a'\n[lib]\npath = 'a.rs'\n[workspace]\n[dependencies]\n{name} = '={version}'");
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    let metadata =
        output_of(Command::new(env!("CARGO")).args(["metadata", "-q", "--format-version=1"]).current_dir(scratch))?;
    let metadata: Value = serde_json::from_slice(&metadata)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == *name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).context("Cargo did not fetch it")?;
    Ok(Path::new(manifest).with_file_name(folder))
}
