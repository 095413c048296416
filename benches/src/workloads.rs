//! The workloads that a folder's `sizes.tsv` lists.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::path;

pub struct Workload {
    pub name: String,
    pub folder: PathBuf,
    pub size: String,
    pub expected: Vec<u8>,
}

pub fn matching(suite: &str, part_of_name: &str, small: bool) -> Result<Vec<Workload>> {
    let mut found = Vec::new();
    for line in fs::read_to_string(path(suite).join("sizes.tsv"))?.lines().skip(1) {
        let [name, small_size, full_size] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("sizes.tsv: expected a name and two sizes in {line:?}");
        };
        if name.contains(part_of_name) {
            let (size, output) = if small { (small_size, "small.out") } else { (full_size, "full.out") };
            let folder = path(suite).join(name);
            let expected = fs::read(folder.join(output))?;
            found.push(Workload { name: name.to_owned(), folder, size: size.to_owned(), expected });
        }
    }
    ensure!(!found.is_empty(), "no workload's name contains {part_of_name:?}");
    Ok(found)
}
