//! IR, as text and from the builder.

use sidle::ir::{Access, Attribute, Body, Callee, Constant, Module, Operator, Storage, Type, Value};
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

#[test]
fn structs_pass_by_value_and_come_back() {
    let mut module = Module::new("a.mine");
    let triple = module.structure(&[Type::Ref, Type::Single, Type::Bits(128)]);
    let passing =
        [Attribute::StructReturn(triple), Attribute::ByValue(1, triple), Attribute::SignExtend(2), Attribute::NoInline];
    let scale = module.declare_with("scale", &[Type::Pointer, Type::Pointer, Type::Bits(8)], None, &passing);
    module.define(scale, |body| {
        body.intrinsic("sidle_gc", &[], None);
        let given = body.read(triple, body.parameter(1), Access::Plain);
        let mut fields = [0, 1, 2].map(|index| body.extract(given, index));
        for (field, ty) in [(1, Type::Single), (2, Type::Bits(128))] {
            let factor = body.convert(body.parameter(2), ty);
            fields[field] = body.binary(Operator::Multiply, fields[field], factor);
        }
        let (scaled, zeroes) = (body.pack(triple, &fields), body.constant(Constant::Zero(triple)));
        body.write(body.parameter(0), scaled, Access::Plain);
        body.write(body.parameter(1), zeroes, Access::Plain);
        body.ret(None);
    });
    let digits = module.declare("digits", &[Type::Int], Some(Type::Int));
    module.define(digits, |body| {
        let (one, address) = (body.int(1), body.address_of(scale));
        let [first, second] = [(); 2].map(|()| body.alloca(triple, one));
        let half = body.constant(Constant::Float(Type::Single, 0.5));
        let fields = [body.allocate(7, 0, 1), half, body.convert(body.parameter(0), Type::Bits(128))];
        let (given, factor) = (body.pack(triple, &fields), body.constant(Constant::Int(Type::Bits(8), -4)));
        body.write(first, given, Access::Plain);
        // The first call must leave `first` as it was.
        body.call(scale, &[second, first, factor]);
        body.call_with(Callee::Indirect { address, result: None, attributes: &passing }, &[second, first, factor]);
        let scaled = body.read(triple, second, Access::Plain);
        let [object, single, wide] = [0, 1, 2].map(|index| body.extract(scaled, index));
        let word = body.constant(Constant::Int(Type::Bits(128), 64));
        let parts = [body.tag(object), single, body.binary(Operator::ShiftRight, wide, word)];
        let sum = parts.into_iter().fold(body.int(0), |sum, part| {
            let (ten, part) = (body.int(10), body.convert(part, Type::Int));
            let shifted = body.binary(Operator::Multiply, sum, ten);
            body.binary(Operator::Add, shifted, part)
        });
        body.ret(Some(sum));
    });
    for mode in modes() {
        assert_eq!(load(&mode, &module.to_string()).unwrap().call::<i64>("digits", i64::MIN).unwrap(), 700 - 20 + 2);
    }
}

#[test]
fn a_later_module_uses_what_constructors_left() {
    let mut first = Module::new("a.mine");
    let kept = first.define_global("kept", &[Constant::Int(Type::Ref, 1)], &[Storage::ThreadLocal]);
    for factor in [3, 5] {
        let constructor =
            first.declare_with(&format!("times{factor}"), &[], None, &[Attribute::Constructor, Attribute::Internal]);
        first.define(constructor, |body| {
            let (address, factor) = (body.constant(Constant::Address(kept)), body.int(factor));
            let old = body.read(Type::Ref, address, Access::Plain);
            let bits = body.convert(old, Type::Int);
            let product = body.binary(Operator::Multiply, bits, factor);
            let new = body.convert(product, Type::Ref);
            body.write(address, new, Access::Plain);
            body.ret(None);
        });
    }
    // The immediate is the token of an object that dies at once.
    let mut second = Module::new("b.mine");
    let kept = second.declare_global("kept", Type::Ref, &[Storage::ThreadLocal]);
    let token = second.declare("token", &[], Some(Type::Int));
    second.define(token, |body| {
        let (address, object) = (body.constant(Constant::Address(kept)), body.allocate(0, 0, 1));
        let token = body.read(Type::Ref, address, Access::Plain);
        body.intrinsic("sidle_finalize", &[object, token], None);
        body.intrinsic("sidle_gc", &[], None);
        let queued = body.intrinsic("sidle_next_finalized", &[], Some(Type::Ref)).unwrap();
        let bits = body.convert(queued, Type::Int);
        body.ret(Some(bits));
    });
    for mode in modes() {
        let mut runtime = load(&mode, &first.to_string()).unwrap();
        // SAFETY: the global is declared as it was defined.
        unsafe { runtime.add_module(&second) }.unwrap();
        assert_eq!(runtime.call::<i64>("token", ()).unwrap(), 15);
    }
}

#[test]
fn integers_may_have_no_sign() {
    use Operator::*;
    let (left, right) = (-7i64 as u64, 3);
    let results = [left / right, left % right, left >> right, 0, 0];
    let operators = [DivideUnsigned, RemainderUnsigned, ShiftRightUnsigned, LessUnsigned, LessOrEqualUnsigned];
    let mut module = Module::new("a.mine");
    for operator in operators {
        let function = module.declare(&format!("{operator:?}"), &[Type::Int; 2], Some(Type::Int));
        module.define(function, |body| {
            let result = body.binary(operator, body.parameter(0), body.parameter(1));
            let word = body.convert(result, Type::Int);
            body.ret(Some(word));
        });
    }
    let to_byte = module.declare("to_byte", &[Type::Float], Some(Type::Int));
    module.define(to_byte, |body| {
        let byte = body.convert_unsigned(body.parameter(0), Type::Bits(8));
        let word = body.convert_unsigned(byte, Type::Int);
        body.ret(Some(word));
    });
    let mut runtime = load(&Runtime::builder(), &module.to_string()).unwrap();
    for (operator, result) in operators.into_iter().zip(results) {
        assert_eq!(runtime.call::<i64>(&format!("{operator:?}"), (-7, 3)).unwrap(), result as i64, "{operator:?}");
    }
    assert_eq!([-1.0, 200.9, 1e9].map(|float| runtime.call::<i64>("to_byte", float).unwrap()), [0, 200, 255]);
}

fn result_of(write: impl FnOnce(&mut Body<'_>) -> Value) -> i64 {
    let mut module = Module::new("a.mine");
    let run = module.declare("run", &[], Some(Type::Int));
    module.define(run, |body| {
        let result = write(body);
        body.ret(Some(result));
    });
    load(&modes()[0], &module.to_string()).unwrap().call("run", ()).unwrap()
}

#[test]
fn a_handler_catches_what_is_called_by_name() {
    for name in ["sidle_throw", "raise_it"] {
        let caught = result_of(|body| {
            let raise = body.module().declare("raise_it", &[Type::Ref], None);
            body.module().define(raise, |body| body.throw(body.parameter(0)));
            let (handler, exception) = (body.block(), body.allocate(9, 0, 0));
            body.unwind_to(Some(handler));
            body.intrinsic(name, &[exception], None);
            body.unreachable();
            let caught = body.catch(handler);
            body.tag(caught)
        });
        assert_eq!(caught, 9);
    }
}

#[test]
fn whatever_is_not_zero_converts_to_true() {
    for ty in [Type::Int, Type::Bits(8), Type::Float, Type::Single, Type::Pointer, Type::Ref] {
        for number in [0, 2] {
            let truth = result_of(|body| {
                let int = body.int(number);
                let value = body.convert(int, ty);
                let truth = body.convert(value, Type::Bool);
                body.convert(truth, Type::Int)
            });
            assert_eq!(truth, number / 2, "{ty:?}");
        }
    }
}

#[test]
fn a_program_may_import_all_of_both_modules() {
    use sidle::{ir::*, *};
    let mut module = Module::new("a.mine");
    let function: Function = module.declare("f", &[], None);
    module.define(function, |body| body.ret(None));
    let found: Result<TypedFunction<(), ()>, _> = load(&modes()[0], &module.to_string()).unwrap().function("f");
    assert!(found.is_ok());
}
