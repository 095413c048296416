//! Printing and checking functions that were built or changed in memory, as no text could state them.

use sidle_ir::text::{FunctionText, print, read};
use sidle_ir::well_formed::check;
use sidle_ir::{BinaryOp, Builder, Function, Linkage, Module, Signature, SymbolKind, Type, Value};

use crate::reprint;

/// `@f` adds its parameter to itself, then the sum to itself, and so on.
fn doubling(count: usize) -> (Module, Vec<Value>) {
    let mut module = Module::default();
    let kind = SymbolKind::Function(Signature::new(&[Type::I64], Type::I64));
    let mut builder = Builder::new(module.context.declare("f", Linkage::External, kind), &[Type::I64]);
    let mut values = builder.function.parameters.clone();
    for position in 0..count {
        values.push(builder.binary(BinaryOp::Add, values[position], values[position]));
    }
    builder.ret(values.last().copied());
    module.functions.push(builder.finish());
    (module, values)
}

#[test]
fn names_are_made_unique() {
    let (mut module, values) = doubling(6);
    let function = &mut module.functions[0];
    for (&value, hint) in values.iter().zip(["x", "x", "x.1", "a b", "a b", "7", ""]) {
        function.names[value] = Some(hint.into());
    }
    let text = FunctionText::new(&module.context, &module.functions[0]);
    let names: Vec<_> = values.iter().map(|&value| text.value(value)).collect();
    assert_eq!(names, ["%x", "%x.2", "%x.1", "%\"a b\"", "%\"a b.1\"", "%\"7\"", "%1"]);
    assert_eq!(text.instruction(values[2]), "%x.1 = add i64 %x.2, %x.2");
    assert_eq!(reprint(&print(&module)), print(&module));
}

#[test]
fn a_removed_function_and_block_leave_valid_text() {
    let text = "@address = global ptr blockaddress(@gone, %b)
                define internal void @gone(ptr %p) { indirectbr ptr %p, [label %b] b: ret void }";
    let mut module = read("test.ll", text).unwrap();
    module.functions.clear();
    assert_eq!(print(&module), "@address = global ptr inttoptr (i64 1 to ptr)\n");
}

#[test]
fn the_checker_finds_what_a_faulty_pass_leaves() {
    let fault = |damage: fn(&mut Function, &[Value])| {
        let (mut module, values) = doubling(2);
        assert_eq!(check(&module), []);
        damage(&mut module.functions[0], &values);
        check(&module)[0].to_string()
    };
    assert_eq!(
        fault(|function, values| function.retain_instructions(|value, _| value != values[1])),
        "in @f, at %2: operand 0 is an instruction that was removed"
    );
    assert_eq!(
        fault(|function, values| function[values[2]].operands.truncate(1)),
        "in @f, at %3: wrong number of operands for `add`"
    );
    assert_eq!(
        fault(|function, values| function[values[1]].operands[1] = function.int(Type::I8, 1)),
        "in @f, at %2: the second operand must have type `i64`, not `i8`"
    );
    assert_eq!(
        fault(|function, values| function[values[1]].block = None.into()),
        "in @f, at %2: the instruction does not name the block that lists it"
    );
    assert_eq!(fault(|function, _| _ = function.add_block()), "in @f: block %4 is empty");
}
