//! The self-contained HTML pages. Each is data as JSON, with the style and script from `web/src` that draw it.
//!
//! Users' text reaches a page only inside that JSON, and the scripts make only text nodes of it.
//!
//! This crate does not know the command: a page shows the words that its caller hands it.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/web/src/", $name))
    };
}

pub mod explain;
pub mod report;

use serde::Serialize;

/// `modules` come in the order in which they depend on each other. They share one scope in the page.
fn page(style: &str, modules: &[&str], data: &impl Serialize) -> String {
    // JSON has a `<` only in strings, and without one nothing can end the element that holds it.
    let data = serde_json::to_string(data).expect("the data has only strings as keys").replace('<', r"\u003c");
    let lines =
        [asset!("page.js")].into_iter().chain(modules.iter().copied()).flat_map(|text| text.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(asset!("page.html"), style = [asset!("page.css"), style].concat(), script = script, data = data)
}
