//! The ratios as an SVG: a panel of bars for time, and one for memory.

use std::fmt;

use crate::table::{Ratios, Table};

const NAMES_WIDTH: f64 = 145.0;
const PANEL_WIDTH: f64 = 320.0;
/// The rest of a panel is for the figure after its longest bar.
const LONGEST_BAR: f64 = 260.0;
const TOP: f64 = 40.0;
const ROW_HEIGHT: f64 = 22.0;

pub struct Plot<'a>(pub &'a Table);

impl fmt::Display for Plot<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.0.ratios();
        let (width, height) = (NAMES_WIDTH + 2.0 * PANEL_WIDTH, top_of(rows.len()) + 28.0);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">"#
        )?;
        writeln!(out, "<title>Sidle's time and memory over those of the fastest peer; shorter is better</title>")?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        for (index, (name, _)) in rows.iter().enumerate() {
            let weight = if index + 1 == rows.len() { "bold" } else { "normal" };
            let (x, y) = (NAMES_WIDTH - 8.0, top_of(index) + 13.0);
            writeln!(out, r#"<text x="{x}" y="{y}" text-anchor="end" font-weight="{weight}">{name}</text>"#)?;
        }
        let column = |of: fn(&Ratios) -> f64| rows.iter().map(|(_, ratios)| of(ratios)).collect::<Vec<_>>();
        panel(out, NAMES_WIDTH, "Sidle's time over the fastest peer's", &column(|each| each.time))?;
        panel(out, NAMES_WIDTH + PANEL_WIDTH, "Sidle's memory over that peer's", &column(|each| each.memory))?;
        writeln!(out, "</svg>")
    }
}

fn panel(out: &mut fmt::Formatter<'_>, left: f64, title: &str, ratios: &[f64]) -> fmt::Result {
    let unit = LONGEST_BAR / ratios.iter().copied().fold(1.0, f64::max);
    let (peer, bottom) = (left + unit, top_of(ratios.len()));
    writeln!(out, r#"<text x="{left}" y="22" font-weight="bold">{title}</text>"#)?;
    writeln!(out, r#"<text x="{peer:.1}" y="{}" text-anchor="middle" fill="gray">peer</text>"#, bottom + 14.0)?;
    for (index, ratio) in ratios.iter().enumerate() {
        let (top, length) = (top_of(index), ratio * unit);
        let colour = if *ratio <= 1.0 { "steelblue" } else { "darkorange" };
        writeln!(out, r#"<rect x="{left}" y="{top}" width="{length:.1}" height="16" fill="{colour}"/>"#)?;
        writeln!(out, r#"<text x="{:.1}" y="{}">{ratio:.2}</text>"#, left + length + 5.0, top + 13.0)?;
    }
    writeln!(out, r#"<path d="M{peer:.1} {} V{bottom}" stroke="dimgray" stroke-dasharray="3"/>"#, TOP - 6.0)
}

fn top_of(row: usize) -> f64 {
    TOP + row as f64 * ROW_HEIGHT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_to_scale_and_a_loss_stands_out() {
        let svg = Plot(&crate::table::tests::example()).to_string();
        let bars =
            svg.lines().filter(|line| line.starts_with("<rect x")).map(|line| line.split('"').collect::<Vec<_>>());
        let bars: Vec<String> = bars.map(|parts| format!("{} {}", parts[5], parts[9])).collect();
        assert_eq!(
            bars[1..],
            ["260.0 darkorange", "65.0 steelblue", "65.0 steelblue", "260.0 steelblue", "130.0 steelblue"]
        );
    }
}
