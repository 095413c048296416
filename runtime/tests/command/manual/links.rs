//! Relative links lead to a file, and to a heading in it.

use std::path::Path;

use pulldown_cmark::{Event, Tag};
use regex_lite::Regex;

use super::{events, expect_none, pages, read, text_within};
use crate::sandbox::project_path;

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let events = events(page);
    let starts = (0..events.len()).filter(|&at| matches!(events[at], Event::Start(Tag::Heading { .. })));
    let anchor = |heading: String| {
        let kept = heading.chars().filter(|&character| character.is_alphanumeric() || " -_".contains(character));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    starts.map(|at| anchor(text_within(&events[at + 1..]))).collect()
}

fn links(page: &str) -> Vec<String> {
    let links = events(page).into_iter().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    links.filter(|link| !link.contains("://")).collect()
}

fn resolves(page: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.into() } else { Path::new(page).with_file_name(file).display().to_string() };
    project_path(&target).exists() && (anchor.is_empty() || anchors(&target).iter().any(|found| found == anchor))
}

#[test]
fn every_link_resolves() {
    let mut faults = Vec::new();
    for page in pages() {
        let broken = links(&page).into_iter().filter(|link| !resolves(&page, link));
        faults.extend(broken.map(|link| format!("{page}: {link} leads nowhere")));
    }
    expect_none(&faults);
}

#[test]
fn the_readme_links_to_every_page() {
    let links = links("README.md");
    let unlisted = pages().into_iter().filter(|page| page != "README.md" && !links.contains(page));
    expect_none(&Vec::from_iter(unlisted));
}

/// A link into a Rust file whose text is `name`, or `Type::name`, leads to a file that defines it.
#[test]
fn links_into_the_code_lead_to_their_definitions() {
    let link = Regex::new(r"\[`(?:\w+::)?(\w+)`\]\(([^)]+\.rs)\)").unwrap();
    let (mut faults, mut count) = (Vec::new(), 0);
    for page in pages() {
        for (_, [name, file]) in link.captures_iter(&read(&page)).map(|found| found.extract()) {
            let definition = Regex::new(&format!(r"\b(fn|struct|enum|trait|const|static) {name}\b")).unwrap();
            if !definition.is_match(&read(&Path::new(&page).with_file_name(file).display().to_string())) {
                faults.push(format!("{page}: {file} does not define {name}"));
            }
            count += 1;
        }
    }
    assert!(count > 0);
    expect_none(&faults);
}
