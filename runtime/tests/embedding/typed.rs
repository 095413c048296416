//! Functions that are looked up once, and references that may be null or immediates.

use sidle::{ErrorKind::*, Handle, Reference, Runtime, TypedFunction};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    extern fn each(count: int) -> string;
    fn join(a: string, n: int, b: string, x: float, yes: bool) -> string { "{a}{n}{b}{x}{yes}" }
    fn numbers(n: int) -> [int] { [n; 3] }
    fn first(numbers: [int]) -> int { gc_collect(); numbers[0] }
    fn label(n: int) -> string { "<{n}>" }
    fn labels(count: int) -> string { each(count) }
    fn divide(a: int, b: int) -> int { a / b }"#;

fn runtime(mode: sidle::Builder) -> Runtime {
    let builder = mode.function("each", |caller, count: i64| {
        let label = caller.function::<i64, String>("label")?;
        Ok((0..count).map(|n| label.call(caller, n)).collect::<Result<String, _>>()?)
    });
    builder.compile("a.sid", SOURCE).unwrap()
}

#[test]
fn a_function_takes_its_types_or_borrows_of_them() {
    for mut runtime in modes().map(runtime) {
        let join: TypedFunction<(String, i64, Vec<u8>, f64, bool), String> = runtime.function("join").unwrap();
        assert_eq!(join.call(&mut runtime, ("a", 1, &b"b"[..], 2.5, true)).unwrap(), "a1b2.5true");
        let numbers = runtime.function::<i64, Handle>("numbers").unwrap().call(&mut runtime, 7).unwrap();
        let first = runtime.function::<Handle, i64>("first").unwrap();
        assert_eq!(first.call(&mut runtime, &numbers).unwrap(), 7);
        assert_eq!(runtime.call::<String>("labels", 3).unwrap(), "<0><1><2>");
    }
}

#[test]
fn a_function_cannot_be_misused() {
    let [mut one, mut other, ..] = modes().map(runtime);
    expect_error(one.function::<i64, i64>("divide"), Mismatch, "the host's types are `fn(i64) -> i64`");
    expect_error(one.function::<(), ()>("absent"), Mismatch, "no function `absent`");
    expect_error(one.function::<i64, Reference>("label"), Mismatch, "`fn(i64) -> Reference`");
    let (divide, first) =
        (one.function::<(i64, i64), i64>("divide").unwrap(), one.function::<_, i64>("first").unwrap());
    expect_error(divide.call(&mut one, (1, 0)), Trap, "division by zero");
    assert_eq!(divide.call(&mut one, (6, 2)).unwrap(), 3);
    let label: Handle = one.call("label", 1).unwrap();
    expect_error(first.call(&mut one, label), Mismatch, "expected `[int]`, found a handle of `string`");
    drop(one);
    expect_error(divide.call(&mut other, (6, 2)), Mismatch, "`divide` is a function of another runtime");
}

#[test]
fn a_reference_is_null_an_immediate_or_an_object() {
    let text = r#"
        @text = addrspace(1) constant [2 x i8] c"hi"
        declare REF @through_host(REF)
        declare void @sidle_gc()
        define REF @same(REF %value) {
          %back = call REF @through_host(REF %value)
          call void @sidle_gc()
          ret REF %back
        }
        define REF @text_object() { ret REF @text }
        define i64 @bits(REF %value) {
          %bits = ptrtoint REF %value to i64
          ret i64 %bits
        }"#;
    for mode in modes() {
        let builder = mode.function("through_host", |_, value: Reference| Ok(value));
        // SAFETY: it only passes references on.
        let mut runtime = unsafe { builder.compile_ir("a.ll", &text.replace("REF", "ptr addrspace(1)")) }.unwrap();
        assert!(matches!(runtime.call("same", Reference::Null), Ok(Reference::Null)));
        for bits in [1, 8, 0x7f00_0000_0001, 0xfff8 << 48, u64::MAX] {
            let back = runtime.call("same", Reference::Immediate(bits));
            assert!(matches!(back, Ok(Reference::Immediate(same)) if same == bits));
        }
        let objects = [(runtime.call("same", "new").unwrap(), "new"), (runtime.call("text_object", ()).unwrap(), "hi")];
        for (object, text) in objects {
            assert!(matches!(object, Reference::Object(_)));
            assert_eq!(runtime.call::<String>("same", &object).unwrap(), text);
            let forged = Reference::Immediate(runtime.call::<i64>("bits", object).unwrap() as u64);
            expect_error(runtime.call::<Reference>("same", forged), Mismatch, "is no immediate");
        }
    }
}
