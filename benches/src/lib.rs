//! What the comparisons and the criterion benchmarks share.

pub mod measure;
pub mod peers;
pub mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The options of a benchmark that runs the workloads with one build.
#[derive(clap::Args)]
pub struct Selection {
    /// Just the workloads whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How often each workload runs; the table has the medians
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// The small sizes, to check the outputs quickly
    #[arg(long)]
    small: bool,
    /// The build to time [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    sidle: Option<PathBuf>,
}

impl Selection {
    pub fn sidle(&self) -> Result<PathBuf> {
        self.sidle.clone().map_or_else(build_sidle, Ok)
    }

    pub fn workloads(&self) -> Result<Vec<workloads::Workload>> {
        workloads::matching("workloads", &self.only, self.small)
    }
}

/// A path in `benches/`.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Makes a release build of this checkout's `sidle`, so that a stale one is never timed.
pub fn build_sidle() -> Result<PathBuf> {
    build(["--bin", "sidle"])
}

/// The same for any target of the package `sidle`, as Cargo's options name it.
pub fn build(target: [&str; 2]) -> Result<PathBuf> {
    let build = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "sidle", "--message-format=json-render-diagnostics"])
        .args(target)
        .current_dir(path(".."))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(build.status.success(), "cannot build {}", target[1]);
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no executable")
}

/// What a command that must succeed prints.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
