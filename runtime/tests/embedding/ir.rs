//! IR, as text and from the builder.

use sidle::ir::{Module, Operator, Type};
use sidle::{Builder, Error, ErrorKind::*, Handle, Runtime};

use crate::{expect_error, modes};

const TEXT: &str = r#"
    declare ptr addrspace(1) @sidle_alloc(i64, i64)
    declare ptr addrspace(1) @name(i32)

    define ptr addrspace(1) @make(i32 %n) gc "statepoint-example" {
      %object = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
      %number = getelementptr i8, ptr addrspace(1) %object, i64 8
      %name = call ptr addrspace(1) @name(i32 %n)
      store ptr addrspace(1) %name, ptr addrspace(1) %object
      store i32 %n, ptr addrspace(1) %number
      ret ptr addrspace(1) %object
    }
    define ptr addrspace(1) @name_of(ptr addrspace(1) %object) {
      %name = load ptr addrspace(1), ptr addrspace(1) %object
      ret ptr addrspace(1) %name
    }
    define i32 @number_of(ptr addrspace(1) %object) {
      %place = getelementptr i8, ptr addrspace(1) %object, i64 8
      %number = load i32, ptr addrspace(1) %place
      ret i32 %number
    }
    define internal void @hidden() {
      ret void
    }
    define void @as_leaf() {
      call ptr addrspace(1) @name(i32 0) "gc-leaf-function"
      ret void
    }
"#;

fn load(builder: &Builder, text: &str) -> Result<Runtime, Error> {
    // SAFETY: the tests' IR is sound for the calls that they make.
    unsafe { builder.compile_ir("a.ll", text) }
}

#[test]
fn text_calls_the_host_and_is_called() {
    for mode in modes() {
        let mut runtime = load(&mode.function("name", |_, n: i64| Ok(format!("n{n}"))), TEXT).unwrap();
        let objects = [-5, 6].map(|n| (n, runtime.call::<Handle>("make", n).unwrap()));
        for (n, object) in &objects {
            assert_eq!(runtime.call::<String>("name_of", object).unwrap(), format!("n{n}"));
            assert_eq!(runtime.call::<i64>("number_of", object).unwrap(), *n);
        }
        expect_error(runtime.call::<Handle>("make", 1 << 31), Mismatch, "does not fit");
        expect_error(runtime.call::<String>("make", 1), Mismatch, "expected a byte array");
        expect_error(runtime.call::<()>("hidden", ()), Mismatch, "no function `hidden`");
        expect_error(runtime.call::<()>("as_leaf", ()), Trap, "cannot be a leaf");
    }
}

#[test]
fn text_gets_the_checks_of_the_command() {
    let builder = Runtime::builder();
    expect_error(load(&builder, "define void @f() {\n  ret i64 1\n}"), Compile, "a.ll:2");
    expect_error(load(&builder, TEXT), Compile, "@name is called, but");
    expect_error(load(&builder, "define void @f(x86_fp80 %x) { ret void }"), Compile, "a.ll:1");
    expect_error(load(&builder.function("name", |_, ()| Ok(())), TEXT), Compile, "`name` is `fn(i32) -> ptr");
}

#[test]
fn a_global_keeps_a_closure_alive() {
    let mut module = Module::new("a.mine");
    let kept = module.global(Type::Ref);
    let add = module.declare("add", &[Type::Ref, Type::Float], Some(Type::Float));
    let (keep, apply) =
        (module.declare("keep", &[Type::Float], None), module.declare("apply", &[Type::Float], Some(Type::Float)));
    let collect = module.declare("sidle_gc", &[], None);
    module.define(add, |body| {
        let slot = body.int(1);
        let captured = body.load(Type::Float, body.parameter(0), slot);
        let sum = body.binary(Operator::Add, captured, body.parameter(1));
        body.ret(Some(sum));
    });
    module.define(keep, |body| {
        let closure = body.allocate(0, 0, 2);
        for (slot, value) in [(body.int(0), body.address_of(add)), (body.int(1), body.parameter(0))] {
            body.store(closure, slot, value);
        }
        body.set(kept, closure);
        body.ret(None);
    });
    module.define(apply, |body| {
        body.call(collect, &[]);
        let (closure, slot) = (body.get(kept), body.int(0));
        let code = body.load(Type::Code, closure, slot);
        let result = body.call_indirect(code, &[closure, body.parameter(0)], Some(Type::Float));
        body.ret(result);
    });
    for mode in modes() {
        let mut runtime = load(&mode, &module.to_string()).unwrap();
        runtime.call::<()>("keep", 1.5).unwrap();
        assert_eq!(runtime.call::<f64>("apply", 2.0).unwrap(), 3.5);
    }
}

#[test]
fn each_operator_does_what_it_says() {
    use Operator::*;
    let on_ints = [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight];
    let comparisons = [Equal, NotEqual, Less, LessOrEqual];
    let mut module = Module::new("a.mine");
    for ty in [Type::Int, Type::Float] {
        for operator in on_ints[..if ty == Type::Int { 10 } else { 5 }].iter().chain(&comparisons) {
            let result = if comparisons.contains(operator) { Type::Bool } else { ty };
            let function = module.declare(&format!("{ty:?}{operator:?}"), &[ty, ty], Some(result));
            module.define(function, |body| {
                let result = body.binary(*operator, body.parameter(0), body.parameter(1));
                body.ret(Some(result));
            });
        }
    }
    let mut runtime = load(&Runtime::builder(), &module.to_string()).unwrap();
    let ints = on_ints.map(|operator| runtime.call::<i64>(&format!("Int{operator:?}"), (-14, 3)).unwrap());
    assert_eq!(ints, [-11, -17, -42, -4, -2, 2, -13, -15, -112, -2]);
    let floats = on_ints[..5].iter().map(|operator| runtime.call(&format!("Float{operator:?}"), (7.0, 2.0)).unwrap());
    assert_eq!(floats.collect::<Vec<f64>>(), [9.0, 5.0, 14.0, 3.5, 1.0]);
    for (left, right) in [(-1, 1), (1, 1), (1, -1)] {
        let found =
            comparisons.map(|operator| runtime.call::<bool>(&format!("Int{operator:?}"), (left, right)).unwrap());
        assert_eq!(found, [left == right, left != right, left < right, left <= right]);
    }
    for (left, right) in [(-1.0, 1.0), (1.0, 1.0), (1.0, f64::NAN)] {
        let found =
            comparisons.map(|operator| runtime.call::<bool>(&format!("Float{operator:?}"), (left, right)).unwrap());
        assert_eq!(found, [left == right, left != right, left < right, left <= right]);
    }
}

#[test]
fn a_mistake_in_built_ir_is_a_compile_error() {
    let mut module = Module::new("a.mine");
    let wrong = module.declare("wrong", &[Type::Int, Type::Ref], Some(Type::Int));
    module.define(wrong, |body| {
        let sum = body.binary(Operator::Add, body.parameter(0), body.parameter(1));
        body.ret(Some(sum));
    });
    // SAFETY: nothing is called.
    expect_error(unsafe { Runtime::builder().compile_module(&module) }, Compile, "IR of a.mine");
}

#[test]
fn a_host_function_may_have_a_name_from_c_and_main_any_type() {
    let text = "
        declare double @log(double)
        declare i64 @labs(i64)
        define double @main(double %x) {
          %logged = call double @log(double %x)
          %number = call i64 @labs(i64 -2)
          %float = sitofp i64 %number to double
          %sum = fadd double %logged, %float
          ret double %sum
        }";
    for mode in modes() {
        let host = mode.function("log", |_, x: f64| Ok(x + 100.0)).function("labs", |_, n: i64| Ok(n * 10));
        assert_eq!(load(&host, text).unwrap().call::<f64>("main", 1.0).unwrap(), 81.0);
    }
}
