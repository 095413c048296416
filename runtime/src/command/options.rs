//! The options that several subcommands share.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use sidle_driver::backend::{Backend, Llc};
use sidle_driver::pipeline::Level;
use sidle_gc::Collector;
pub use sidle_launch::options::parse_size;
use sidle_launch::options::{FLAGS, Flag, RuntimeOptions, Setter, Takes};

use super::Failure;
use super::process::children::tied_command;

#[derive(Args)]
pub struct CompileOptions {
    /// Without (-O0) or with (-O2) the optimiser
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    #[arg(value_parser = one_of([("0", Level::O0), ("2", Level::O2)]))]
    pub level: Level,
    /// The collector
    #[arg(long = "gc", value_name = "NAME", default_value = "generational")]
    #[arg(value_parser = one_of(Collector::ALL.iter().map(|&collector| (collector.name, collector))))]
    pub collector: Collector,
}

#[derive(Args, Clone, Copy)]
pub struct BackendOption {
    /// Whose code generator makes the machine code; `llvm` runs `llc`, which SIDLE_LLC may name
    #[arg(long = "backend", value_name = "NAME", default_value = "sidle")]
    #[arg(value_parser = one_of([("sidle", false), ("llvm", true)]), action = ArgAction::Set)]
    pub is_llvm: bool,
}

impl BackendOption {
    pub fn find(self) -> Result<Backend, Failure> {
        if self.is_llvm {
            Llc::find(tied_command).map(Backend::Llvm).map_err(Failure::usage)
        } else {
            Ok(Backend::Sidle)
        }
    }

    /// The options that say this again.
    pub fn words(self) -> &'static [&'static str] {
        if self.is_llvm { &["--backend", "llvm"] } else { &[] }
    }
}

/// For the commands that compare the two code generators.
#[derive(Args, Clone, Copy)]
pub struct SecondBackend {
    /// Insist on LLVM's code generator beside Sidle's, or leave it out [default: use it if there is an `llc`]
    #[arg(long = "backend", value_name = "NAME", value_parser = one_of([("sidle", false), ("llvm", true)]))]
    pub is_llvm: Option<bool>,
}

impl SecondBackend {
    pub fn find(self) -> Result<Option<Llc>, Failure> {
        match self.is_llvm {
            Some(false) => Ok(None),
            None if Llc::named().is_none() => Ok(Llc::find(tied_command).ok()),
            None | Some(true) => Llc::find(tied_command).map(Some).map_err(Failure::usage),
        }
    }
}

/// The options that executables have too, as `clap` sees them.
#[derive(Default)]
pub struct RuntimeFlags(pub RuntimeOptions);

impl Args for RuntimeFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn argument(&Flag { name, takes, help }: &Flag) -> Arg {
    let argument = Arg::new(name).long(name).help(help);
    let checked = |set: Setter| {
        OsStringValueParser::new().try_map(move |value| set(&mut RuntimeOptions::default(), &value).map(|()| value))
    };
    match takes {
        Takes::Nothing(_) => argument.action(ArgAction::SetTrue),
        Takes::Value(value, set) => argument.value_name(value).value_parser(checked(set)),
        Takes::OptionalCount(set) => {
            let argument = argument.num_args(0..=1).require_equals(true).default_missing_value("1");
            argument.value_name("N").value_parser(checked(set))
        }
    }
}

impl FromArgMatches for RuntimeFlags {
    fn from_arg_matches(given: &ArgMatches) -> Result<RuntimeFlags, clap::Error> {
        let mut flags = RuntimeFlags::default();
        flags.update_from_arg_matches(given).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, given: &ArgMatches) -> Result<(), clap::Error> {
        for &Flag { name, takes, .. } in FLAGS {
            match takes {
                Takes::Nothing(set) if given.get_flag(name) => set(&mut self.0),
                Takes::Value(_, set) | Takes::OptionalCount(set)
                    if let Some(value) = given.get_one::<OsString>(name) =>
                {
                    set(&mut self.0, value).expect("the value was checked");
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Parses one of these names, which the help and the completions then list.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    named: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let named = Vec::from_iter(named);
    let names = PossibleValuesParser::new(named.iter().map(|&(name, _)| name));
    names.map(move |given: String| named.iter().find(|(name, _)| *name == given).expect("the name was checked").1)
}
