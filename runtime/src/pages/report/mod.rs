//! The page of `--gc-report`: the heap over time, and where it was allocated. A run of any length fits in the same room.

mod sites;
mod timeline;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::Serialize;
use sidle_gc::{Collection, Collector, Kind};

use crate::execution::Settings;
use crate::input::Input;
use crate::pauses::Pauses;
use crate::pipeline::Level;
use sites::{Site, Sites};
use timeline::{Bucket, Timeline};

/// Gathers what the page shows, from every thread of a run.
pub struct Recorder {
    started: Instant,
    collections: Mutex<Collections>,
    sites: Mutex<Sites>,
}

#[derive(Default)]
struct Collections {
    minor: Timeline,
    full: Timeline,
    pauses: Pauses,
}

/// What is known about a run once it has ended.
pub struct Summary<'a> {
    pub input: &'a Input,
    pub level: Level,
    pub collector: Collector,
    /// As for `--stats-json`.
    pub stats: serde_json::Value,
    /// The message of a trap or a fault.
    pub failure: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    file: &'a str,
    options: String,
    stats: serde_json::Value,
    failure: Option<String>,
    seconds: f64,
    median_pause: f64,
    p99_pause: f64,
    minor: &'a [Bucket],
    full: &'a [Bucket],
    sampled_bytes: u64,
    sites: Vec<Site<'a>>,
}

impl Recorder {
    pub fn start() -> Recorder {
        Recorder { started: Instant::now(), collections: Mutex::default(), sites: Mutex::default() }
    }

    pub fn attach(self: &Arc<Recorder>, settings: &mut Settings) {
        let recorder = Arc::clone(self);
        settings.listen(move |event| recorder.collected(event));
        let recorder = Arc::clone(self);
        settings.on_sample = Some(Box::new(move |sample, code, calls| recorder.sites.lock().add(sample, code, calls)));
    }

    fn collected(&self, event: &Collection) {
        let Collections { minor, full, pauses } = &mut *self.collections.lock();
        let timeline = if event.kind == Kind::Minor { minor } else { full };
        timeline.add(self.started.elapsed(), event);
        pauses.add(event.pause);
    }

    pub fn page(&self, Summary { input, level, collector, stats, failure }: Summary<'_>) -> String {
        let (collections, sites) = (self.collections.lock(), self.sites.lock());
        let percentile = |percent| collections.pauses.percentile(percent).as_secs_f64();
        let page = Page {
            file: &input.name,
            options: super::describe_options(level, collector),
            stats,
            failure,
            seconds: self.started.elapsed().as_secs_f64(),
            median_pause: percentile(50),
            p99_pause: percentile(99),
            minor: collections.minor.buckets(),
            full: collections.full.buckets(),
            sampled_bytes: sites.bytes(),
            sites: sites.top(input),
        };
        super::page(asset!("report.css"), &[asset!("units.js"), asset!("plots.js"), asset!("report.js")], &page)
    }
}
