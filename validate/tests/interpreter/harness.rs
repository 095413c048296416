//! Runs `@f` of a small module.

use sidle_ir::{Module, Value, text};
use sidle_validate::interpreter::{
    Counters, FaultKind, Host, HostCall, Machine, Options, Program, Results, Stage, Stop,
};

const DECLARATIONS: &str = r#"
    declare ref @sidle_alloc(i64, i64)
    declare ref @sidle_alloc_tagged(i64, i64, i64)
    declare ref @sidle_alloc_bytes_unzeroed(i64)
    declare i64 @sidle_length(ref)
    declare i64 @sidle_tag(ref)
    declare void @collect()
    declare void @sidle_vacate(ptr, i64)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @llvm.memset.p1.i64(ref, i8, i64, i1)
    declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
    declare ref @llvm.experimental.gc.relocate.p1(token, i32, i32)"#;

/// Short spellings for the tests' text.
const ABBREVIATIONS: [(&str, &str); 4] = [
    (
        "STATEPOINT",
        "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, \
         ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)",
    ),
    ("RELOCATE", "call ref @llvm.experimental.gc.relocate.p1"),
    (" GC ", " gc \"statepoint-example\" "),
    ("ref", "ptr addrspace(1)"),
];

struct Collector;

impl Host for Collector {
    fn call(&mut self, machine: &mut Machine, _: &HostCall) -> Result<Results, Stop> {
        machine.collect();
        Ok(Results::new())
    }
}

pub struct Ran {
    module: Module,
    pub result: Result<Vec<u64>, Stop>,
    pub counters: Counters,
}

pub fn run_with(options: Options, ir: &str) -> Ran {
    let text =
        ABBREVIATIONS.iter().fold(format!("{ir}{DECLARATIONS}"), |text, (short, long)| text.replace(short, long));
    let module = text::read("test.ll", &text).unwrap();
    let program = Program::new(&module, Stage::BeforeRewrite);
    let mut machine = Machine::new(&program, options);
    let words = machine.call(module.context.lookup("f").unwrap(), &[], &mut Collector);
    let result = words.and_then(|words| words.into_iter().map(|word| machine.number(word)).collect());
    let counters = machine.counters().clone();
    Ran { module, result, counters }
}

/// Runs a function of this body, which returns an `i64`, on a heap that moves.
pub fn run(body: &str) -> Ran {
    run_with(Options::default(), &function(body))
}

pub fn function(body: &str) -> String {
    format!("define i64 @f() GC {{\n{body}\n}}")
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, value: i64) {
        assert_eq!(self.result, Ok(vec![value as u64]));
    }

    /// Gives the names of the value, the safepoint and the use.
    #[track_caller]
    pub fn expect_fault(&self, kind: impl Into<FaultKind>) -> [&str; 3] {
        let Err(Stop::Fault(fault)) = &self.result else { panic!("no fault: {:?}", self.result) };
        assert_eq!(fault.kind, kind.into());
        let function = self.module.functions.iter().find(|function| function.symbol == fault.function).unwrap();
        let name = |value: Option<Value>| value.and_then(|value| function.names[value].as_deref()).unwrap_or("");
        [fault.value, fault.safepoint, Some(fault.user)].map(name)
    }
}
