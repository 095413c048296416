//! What the comparison and the criterion benchmarks share.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A path in `benches/`.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Makes a release build of this checkout's `sidle`, so that a stale one is never timed.
pub fn build_sidle() -> Result<PathBuf> {
    let build = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "sidle", "--message-format=json-render-diagnostics"])
        .current_dir(path(".."))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(build.status.success(), "cannot build sidle");
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no executable")
}
