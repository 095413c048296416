//! The report on a run: the heap over time, and where it was allocated. A run of any length fits in the same room.

mod sites;
mod timeline;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::Serialize;
use sidle_driver::input::Input;
use sidle_gc::{Collection, Kind};
use sidle_measure::{Pauses, RunStats};
use sidle_vm::Settings;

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
    longest: Option<Collection>,
    /// The one during which the heap was largest.
    highest: Option<Collection>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    file: &'a str,
    command: Vec<String>,
    stats: serde_json::Value,
    failure: Option<String>,
    final_bytes: u64,
    median_pause: f32,
    p99_pause: f32,
    minor: &'a [Bucket],
    full: &'a [Bucket],
    longest: Option<Single>,
    highest: Option<Single>,
    sampled_bytes: u64,
    sites: Vec<Site<'a>>,
}

/// A collection that is shown on its own, even if its bucket holds others.
#[derive(Serialize)]
struct Single {
    kind: &'static str,
    #[serde(flatten)]
    bucket: Bucket,
}

impl Recorder {
    /// Starts to listen to the run that will have these settings.
    pub fn attach(settings: &mut Settings) -> Arc<Recorder> {
        let (collections, sites) = Default::default();
        let recorder = Arc::new(Recorder { started: Instant::now(), collections, sites });
        let (listener, profiler) = (Arc::clone(&recorder), Arc::clone(&recorder));
        settings.on_collection.push(Box::new(move |event| listener.collected(event)));
        settings.on_sample = Some(Box::new(move |sample, code, calls| profiler.sites.lock().add(sample, code, calls)));
        recorder
    }

    fn collected(&self, event: &Collection) {
        let Collections { minor, full, pauses, longest, highest } = &mut *self.collections.lock();
        let timeline = if event.kind == Kind::Minor { minor } else { full };
        timeline.add(event.started - self.started, event);
        pauses.add(event.pause);
        if longest.as_ref().is_none_or(|longest| event.pause > longest.pause) {
            *longest = Some(event.clone());
        }
        if highest.as_ref().is_none_or(|highest| event.bytes_at_peak > highest.bytes_at_peak) {
            *highest = Some(event.clone());
        }
    }

    /// `command` has the words of a command line that makes the run again, and `failure` the message of a trap or a fault.
    pub fn page(&self, input: &Input, command: Vec<String>, figures: &RunStats, failure: Option<String>) -> String {
        let (collections, sites) = (self.collections.lock(), self.sites.lock());
        let single = |event: &Collection| Single {
            kind: if event.kind == Kind::Minor { "minor" } else { "full" },
            bucket: Bucket::of(event.started - self.started, event),
        };
        let page = Page {
            file: &input.name,
            command,
            stats: figures.to_json(),
            failure,
            final_bytes: figures.stats.heap_bytes,
            median_pause: collections.percentile(50),
            p99_pause: collections.percentile(99),
            minor: &collections.minor.buckets,
            full: &collections.full.buckets,
            longest: collections.longest.as_ref().map(single),
            highest: collections.highest.as_ref().map(single),
            sampled_bytes: sites.bytes(),
            sites: sites.top(input),
        };
        let modules =
            [asset!("units.js"), asset!("plots.js"), asset!("readout.js"), asset!("sites.js"), asset!("report.js")];
        super::page(asset!("report.css"), &modules, &page)
    }
}

impl Collections {
    /// In seconds. Percentiles are rounded down, which must not make the longest pause seem to have two lengths.
    fn percentile(&self, percent: u64) -> f32 {
        let pause = self.pauses.percentile(percent);
        let longest = self.longest.as_ref().filter(|_| pause == self.pauses.percentile(100));
        longest.map_or(pause, |longest| longest.pause).as_secs_f32()
    }
}
