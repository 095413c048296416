//! The program, arguments and options of this command line, as a saved record has them.

use std::env;

use clap::{Arg, ArgMatches, Args, Command};
use sidle_measure::Record;

use super::Bench;
use crate::command::run::Run;

/// Has no runs yet.
pub fn record_of_this_command(exit_status: u8) -> Record {
    let given = Bench::augment_args(Command::new("bench")).get_matches_from(env::args_os().skip(1));
    let run = Run::augment_args(Command::new("run"));
    let options = run.get_arguments().filter(|option| !option.is_positional());
    let options = options.filter_map(|option| spelling(option, &given)).collect();
    Record::new(values(&given, "file").concat(), values(&given, "arguments"), options, exit_status)
}

fn values(given: &ArgMatches, id: &str) -> Vec<String> {
    given.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy().into_owned()).collect()
}

/// One way to write an option, however it was given. `None` if it is at its default.
fn spelling(option: &Arg, given: &ArgMatches) -> Option<String> {
    let id = option.get_id().as_str();
    if !option.get_action().takes_values() {
        return given.get_flag(id).then(|| format!("--{}", option.get_long().unwrap_or(id)));
    }
    let value = values(given, id).pop()?;
    match option.get_long() {
        _ if option.get_default_values().iter().any(|default| *default == *value) => None,
        Some(long) => Some(format!("--{long}={value}")),
        None => Some(format!("-{}{value}", option.get_short()?)),
    }
}
