//! The results, and their table in Markdown.

use std::fmt;

use sidle_benches::measure::{self, Figure};

pub struct Table {
    /// The names of the peers' settings.
    pub settings: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub workload: String,
    pub sidle: Figure,
    /// The share of Sidle's time.
    pub collecting: f64,
    /// One for each setting.
    pub peers: Vec<Figure>,
}

/// Sidle's figures over those of one setting.
#[derive(Clone, Copy)]
pub struct Ratios {
    pub time: f64,
    pub memory: f64,
}

impl Row {
    fn fastest(&self) -> Option<usize> {
        (0..self.peers.len()).min_by(|&a, &b| self.peers[a].seconds.total_cmp(&self.peers[b].seconds))
    }

    fn ratios(&self, setting: usize) -> Ratios {
        let peer = self.peers[setting];
        Ratios { time: self.sidle.seconds / peer.seconds, memory: self.sidle.mebibytes / peer.mebibytes }
    }
}

fn geometric_mean(all: &[Ratios]) -> Ratios {
    let mean = |of: fn(&Ratios) -> f64| measure::geometric_mean(all.iter().map(of));
    Ratios { time: mean(|each| each.time), memory: mean(|each| each.memory) }
}

impl Table {
    /// Against the fastest setting on each workload, and last their geometric mean. Empty without peers.
    pub fn ratios(&self) -> Vec<(&str, Ratios)> {
        let (names, all): (Vec<_>, Vec<_>) =
            self.rows.iter().filter_map(|row| Some((&row.workload[..], row.ratios(row.fastest()?)))).unzip();
        let mean = (!all.is_empty()).then(|| ("Geometric mean", geometric_mean(&all)));
        names.into_iter().zip(all).chain(mean).collect()
    }

    fn mean_against(&self, setting: usize) -> String {
        let mean = geometric_mean(&Vec::from_iter(self.rows.iter().map(|row| row.ratios(setting))));
        format!("{:.2} / {:.2}", mean.time, mean.memory)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figure = |figure: &Figure| format!("{:.2} / {:.0}", figure.seconds, figure.mebibytes);
        let ratio_cells = |ratios: Ratios| [ratios.time, ratios.memory].map(|ratio| format!("{ratio:.2}"));
        let mut heading = [&["Workload", "Sidle", "Collecting"].map(String::from)[..], &self.settings].concat();
        let mut lines = Vec::new();
        for row in &self.rows {
            let mut cells =
                vec![format!("`{}`", row.workload), figure(&row.sidle), format!("{:.0}%", 100.0 * row.collecting)];
            cells.extend(row.peers.iter().map(figure));
            if let Some(fastest) = row.fastest() {
                cells[3 + fastest] = format!("**{}**", cells[3 + fastest]);
                cells.extend(ratio_cells(row.ratios(fastest)));
            }
            lines.push(cells);
        }
        write!(out, "Seconds / peak resident MiB of the whole process.")?;
        if let Some((name, mean)) = self.ratios().pop() {
            write!(out, " Time and Memory are Sidle's over the fastest peer's, which is bold.")?;
            write!(out, "\nIn the last row, each peer's column has Sidle's time / memory over that peer's.")?;
            let means = (0..self.settings.len()).map(|setting| self.mean_against(setting));
            lines.push([name, "", ""].map(String::from).into_iter().chain(means).chain(ratio_cells(mean)).collect());
            heading.extend(["Time", "Memory"].map(String::from));
        }
        writeln!(out, "\n")?;

        let width = |column: usize| lines.iter().chain([&heading]).map(|cells| cells[column].len()).max().unwrap_or(0);
        let rule: Vec<String> = (0..heading.len()).map(|column| "-".repeat(width(column))).collect();
        for cells in [&heading, &rule].into_iter().chain(&lines) {
            cells.iter().zip(&rule).try_for_each(|(cell, dashes)| write!(out, "| {cell:<0$} ", dashes.len()))?;
            writeln!(out, "|")?;
        }
        Ok(())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn example() -> Table {
        let row = |workload: &str, figures: [(f64, f64); 3]| {
            let [sidle, peers @ ..] =
                figures.map(|(seconds, mebibytes)| Figure { seconds, processor_seconds: seconds, mebibytes });
            Row { workload: workload.to_owned(), sidle, collecting: 0.25, peers: peers.to_vec() }
        };
        let rows = [row("a", [(1.0, 10.0), (9.0, 1.0), (8.0, 40.0)]), row("b", [(4.0, 9.0), (2.0, 9.0), (3.0, 1.0)])];
        Table { settings: vec!["Go".into(), "Go tuned".into()], rows: rows.into() }
    }

    #[test]
    fn the_ratios_are_against_the_fastest_setting_and_the_means_against_each_too() {
        let expected = "\
| Workload       | Sidle     | Collecting | Go           | Go tuned      | Time | Memory |
| -------------- | --------- | ---------- | ------------ | ------------- | ---- | ------ |
| `a`            | 1.00 / 10 | 25%        | 9.00 / 1     | **8.00 / 40** | 0.12 | 0.25   |
| `b`            | 4.00 / 9  | 25%        | **2.00 / 9** | 3.00 / 1      | 2.00 | 1.00   |
| Geometric mean |           |            | 0.47 / 3.16  | 0.41 / 1.50   | 0.50 | 0.50   |
";
        assert_eq!(example().to_string().split_once("\n\n").unwrap().1, expected);
    }

    #[test]
    fn without_peers_there_are_no_ratios() {
        let mut table = Table { settings: Vec::new(), ..example() };
        table.rows.iter_mut().for_each(|row| row.peers.clear());
        assert!(table.to_string().ends_with("| `b`      | 4.00 / 9  | 25%        |\n"), "{table}");
    }
}
