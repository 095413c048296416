//! `SIDLE_OPTIONS`.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use lexopt::{Arg, Parser};
use sidle_gc::Collector;
use sidle_vm::Settings;

use crate::Failure;
use crate::options::{FLAGS, RuntimeOptions, Takes};

const VARIABLE: &str = "SIDLE_OPTIONS";

pub struct Options {
    pub collector: Collector,
    pub runtime: RuntimeOptions,
}

impl Options {
    /// The code has the barrier of `built_for`, which is also the default. `remedy` says how to get the collector of a name.
    pub fn from_environment(built_for: Collector, remedy: fn(&str) -> String) -> Result<Options, Failure> {
        // Whoever starts a privileged program must not have it write their choice of file.
        let text = env::var_os(VARIABLE).filter(|_| !super::is_privileged());
        let mut options = Options { collector: built_for, runtime: RuntimeOptions::default() };
        if let Some(text) = text {
            options.read(text, remedy).map_err(|problem| Failure::usage(format!("{VARIABLE}: {problem}")))?;
        }
        Ok(options)
    }

    pub fn settings(&self) -> Result<Settings, Failure> {
        self.runtime.settings(self.collector)
    }

    /// The text is split into words as by a shell. Of an option that is repeated, the last counts.
    fn read(&mut self, text: OsString, remedy: fn(&str) -> String) -> Result<(), String> {
        let words = shlex::bytes::split(&text.into_vec()).ok_or("a quote is not closed, or a `\\` ends the text")?;
        let (mut parser, built_for) = (Parser::from_args(words.into_iter().map(OsString::from_vec)), self.collector);
        while let Some(argument) = parser.next().map_err(|error| error.to_string())? {
            if argument == Arg::Long("gc") {
                self.collector = collector_named(value_of(&mut parser, "gc")?)?;
                continue;
            }
            let flag = FLAGS.iter().find(|flag| argument == Arg::Long(flag.name)).ok_or_else(|| {
                let known = String::from_iter(FLAGS.iter().map(|flag| format!(", --{}", flag.name)));
                format!("{}; an executable takes --gc{known}", argument.unexpected())
            })?;
            let (value, set) = match flag.takes {
                Takes::Nothing(set) => {
                    set(&mut self.runtime);
                    continue;
                }
                Takes::Value(_, set) => (value_of(&mut parser, flag.name)?, set),
                Takes::OptionalCount(set) => (parser.optional_value().unwrap_or_else(|| "1".into()), set),
            };
            set(&mut self.runtime, &value)
                .map_err(|problem| format!("invalid value '{}' for '--{}': {problem}", value.display(), flag.name))?;
        }
        let Collector { name, .. } = self.collector;
        match built_for.barrier_spec().serves(self.collector.barrier_spec()) {
            true => Ok(()),
            false => Err(format!("this executable lacks the write barrier that `--gc {name}` needs; {}", remedy(name))),
        }
    }
}

/// As for `run`, a word that looks like an option is none's value.
fn value_of(parser: &mut Parser, name: &str) -> Result<OsString, String> {
    parser.values().ok().and_then(|mut values| values.next()).ok_or_else(|| format!("--{name} needs a value"))
}

fn collector_named(name: OsString) -> Result<Collector, String> {
    name.to_str().and_then(Collector::named).ok_or_else(|| {
        let names = Vec::from_iter(Collector::ALL.iter().map(|collector| collector.name));
        format!("invalid value '{}' for '--gc': expected {}", name.display(), names.join(" or "))
    })
}
