//! The figures of one run, as text and as JSON.

use std::fmt;
use std::time::Duration;

use serde_json::json;
use sidle_gc::Stats;

pub struct RunStats {
    pub stats: Stats,
    pub compile_time: Duration,
    pub run_time: Duration,
}

impl RunStats {
    /// Scripts depend on these keys.
    pub fn to_json(&self) -> serde_json::Value {
        let stats = &self.stats;
        json!({
            "collections": stats.collections,
            "minor_collections": stats.minor_collections,
            "full_collections": stats.full_collections,
            "parallel_collections": stats.parallel_collections,
            "concurrent_cycles": stats.concurrent_cycles,
            "fallback_collections": stats.fallback_collections,
            "objects_moved": stats.objects_moved,
            "derived_relocated": stats.derived_relocated,
            "frames_scanned": stats.frames_scanned,
            "bytes_allocated": stats.bytes_allocated,
            "bytes_promoted": stats.bytes_promoted,
            "peak_heap_bytes": stats.peak_heap_bytes,
            "safepoints": stats.safepoints,
            "gc_seconds": stats.gc_time.as_secs_f64(),
            "max_pause_seconds": stats.max_pause.as_secs_f64(),
            "compile_seconds": self.compile_time.as_secs_f64(),
            "run_seconds": self.run_time.as_secs_f64(),
        })
    }
}

impl fmt::Display for RunStats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stats = &self.stats;
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        writeln!(out, "compile      {:.1?}", self.compile_time)?;
        writeln!(out, "run          {:.1?}, of which collecting {:.1?}", self.run_time, stats.gc_time)?;
        writeln!(
            out,
            "collections  {} ({} minor, {} full; {} parallel)",
            stats.collections, stats.minor_collections, stats.full_collections, stats.parallel_collections
        )?;
        if stats.concurrent_cycles + stats.fallback_collections > 0 {
            writeln!(out, "cycles       {}, and {} fallbacks", stats.concurrent_cycles, stats.fallback_collections)?;
        }
        writeln!(out, "max pause    {:.1?}", stats.max_pause)?;
        writeln!(
            out,
            "allocated    {:.2} MiB, of which promoted {:.2} MiB",
            mebibytes(stats.bytes_allocated),
            mebibytes(stats.bytes_promoted)
        )?;
        writeln!(out, "peak heap    {:.2} MiB", mebibytes(stats.peak_heap_bytes))?;
        writeln!(out, "moved        {} objects, {} derived pointers", stats.objects_moved, stats.derived_relocated)?;
        if stats.safepoints > 0 {
            writeln!(
                out,
                "stress       collected at {} of the {} safepoints passed",
                stats.stress_collections, stats.safepoints
            )?;
        }
        Ok(())
    }
}
