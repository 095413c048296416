//! Gives a `main` of C's kind its `argc`, `argv` and `envp`, and one that returns nothing the status 0.

use sidle_abi::builtins;
use sidle_ir::{
    Access, BinaryOp, Builder, CastOp, Constant, Context, Function, Global, IntPredicate, Intrinsic, Linkage,
    LocationData, Module, ScopeData, Signature, Symbol, SymbolKind, TextPosition, Type, Value,
};

const PARAMETERS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];

/// Renames such a `main`, and adds one with no parameters that calls it.
pub fn pass_arguments(module: &mut Module) {
    let (defined, context) = (module.defined(), &module.context);
    let Some(main) = context.lookup("main").filter(|&main| defined.contains(main)) else { return };
    let Some(&Signature { ref parameters, result: result @ (Type::I32 | Type::Void), variadic: false, .. }) =
        context.signature(main)
    else {
        return;
    };
    let taken = parameters.len();
    if (taken == 0 && result == Type::I32) || !PARAMETERS.starts_with(parameters) {
        return;
    }
    // A `blockaddress` spells the name that its function has now.
    super::number_blocks(module);
    let context = &mut module.context;
    module.functions.iter_mut().filter(|it| it.symbol == main).for_each(|it| keep_name_in_backtraces(context, it));
    let kind = SymbolKind::Function(Signature::collected(&[], Type::I32));
    let entry = context.declare(
        &context.fresh_name(if taken == 0 { "main.void" } else { "main.argv" }),
        Linkage::External,
        kind,
    );
    context.swap_names(main, entry);
    context.symbols[main].linkage = Linkage::Internal;
    let mut builder = Builder::new(entry, &[]);
    let mut arguments = if taken == 0 { Vec::new() } else { Vec::from(argument_vector(&mut builder, context)) };
    if taken == PARAMETERS.len() {
        let environ = context.declared("environ", SymbolKind::Global(Global::plain(Type::PTR, None)));
        let environ = builder.constant(context.address_type(environ), Constant::address_of(environ));
        arguments.push(builder.load(Type::PTR, environ, Access::default()));
    }
    let returned = builder.call(main, result, &arguments[..taken]);
    let status = if result == Type::Void { builder.int(Type::I32, 0) } else { returned };
    builder.ret(Some(status));
    module.functions.push(builder.finish());
}

/// An instruction with no location is shown under its function's symbol, whatever that is named by then.
fn keep_name_in_backtraces(context: &mut Context, function: &mut Function) {
    let symbol = &context.symbols[function.symbol];
    let scope = ScopeData::implied(symbol.name.clone(), context.file_of(symbol.position).to_owned());
    let scope = context.scopes.push(scope);
    for value in Vec::from_iter(function.instructions().filter(|&it| function[it].location.is_none())) {
        let TextPosition { line, column, .. } = function[value].position;
        function[value].location = function.locations.push(LocationData::new(scope, line, column)).into();
    }
}

/// `argc` and `argv`. They are pinned arrays, so that a program which calls no C needs none for them.
fn argument_vector(builder: &mut Builder, context: &mut Context) -> [Value; 2] {
    let [zero, one, two, eight] = [0, 1, 2, 8].map(|number| builder.int(Type::I64, number));
    let count = call_builtin(builder, context, "sidle_arg_count", &[]);
    let slots = builder.binary(BinaryOp::Add, count, two);
    let bytes = builder.binary(BinaryOp::Mul, slots, eight);
    let (_, argv) = lasting_bytes(builder, context, bytes);
    let file = file_name(context);
    let file = builder.constant(Type::PTR, Constant::address_of(file));
    let executable = call_builtin(builder, context, "sidle_executable_name", &[]);
    let null = builder.constant(Type::PTR, Constant::Address { symbol: None, offset: 0 });
    let has_none = builder.compare(IntPredicate::Eq, executable, null);
    let name = builder.select(has_none, file, executable);
    builder.store(name, argv, Access::default());

    let (index, [header, body, exit]) = (builder.declare_variable(Type::I64), [(); 3].map(|()| builder.add_block()));
    builder.write(index, zero);
    builder.jump(header);
    builder.switch_to(header);
    let at = builder.read(index);
    let next = builder.binary(BinaryOp::Add, at, one);
    let is_done = builder.compare(IntPredicate::Eq, at, count);
    builder.branch(is_done, exit, body);

    builder.switch_to(body);
    let argument = call_builtin(builder, context, "sidle_arg", &[at]);
    let length = builder.intrinsic(Intrinsic::Length, Type::I64, &[argument]);
    let with_end = builder.binary(BinaryOp::Add, length, one);
    let (copy, address) = lasting_bytes(builder, context, with_end);
    let is_volatile = builder.int(Type::I1, 0);
    builder.intrinsic(Intrinsic::Memcpy, Type::Void, &[copy, argument, length, is_volatile]);
    let slot = builder.element_address(Type::PTR, argv, next);
    builder.store(address, slot, Access::default());
    builder.write(index, next);
    builder.jump(header);

    builder.switch_to(exit);
    [builder.cast(CastOp::Trunc, next, Type::I32), argv]
}

/// An array that is never collected, and its address.
fn lasting_bytes(builder: &mut Builder, context: &mut Context, length: Value) -> (Value, Value) {
    let array = call_builtin(builder, context, "sidle_alloc_pinned", &[length]);
    call_builtin(builder, context, "sidle_handle_new", &[array]);
    (array, call_builtin(builder, context, "sidle_pinned_address", &[array]))
}

fn file_name(context: &mut Context) -> Symbol {
    let bytes = [context.file_name.as_bytes(), b"\0"].concat();
    let global = Global::plain(context.types.array(Type::I8, bytes.len() as u64), Some(Constant::Bytes(bytes.into())));
    context.declare(&context.fresh_name("sidle.file"), Linkage::Internal, SymbolKind::Global(global))
}

fn call_builtin(builder: &mut Builder, context: &mut Context, name: &str, arguments: &[Value]) -> Value {
    let (_, builtin) = builtins::find(name).expect("the runtime has it");
    call_named(builder, context, name, builtin.into(), arguments)
}

/// Declares the function unless the module has, perhaps with another type.
pub fn call_named(
    builder: &mut Builder,
    context: &mut Context,
    name: &str,
    wanted: Signature,
    arguments: &[Value],
) -> Value {
    let symbol = context.declared(name, SymbolKind::Function(wanted.clone()));
    let fits = |it: &Signature| (&it.parameters, it.result, it.variadic) == (&wanted.parameters, wanted.result, false);
    if context.signature(symbol).is_some_and(fits) {
        return builder.call(symbol, wanted.result, arguments);
    }
    let address = builder.constant(context.address_type(symbol), Constant::address_of(symbol));
    builder.call_indirect(address, wanted.result, arguments)
}
