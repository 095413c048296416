//! A module under construction.

use std::fmt;

use sidle_ir::{Context, Linkage, Signature, SymbolKind, text};

use super::body::Home;
use super::functions::add_constructor;
use super::{Attribute, Body, Composite, Constant, Function, Type, Variable};

/// Functions and globals, for [`Builder::compile_module`](crate::Builder::compile_module).
///
/// It displays as LLVM's text, which `sidle explain` and the other commands read.
///
/// ```
/// let mut module = sidle::ir::Module::new("a.mine");
/// let nothing = module.declare("nothing", &[], None);
/// module.define(nothing, |body| body.ret(None));
/// assert!(module.to_string().contains("define void @nothing()"));
/// ```
#[derive(Clone, Debug)]
pub struct Module(sidle_ir::Module);

impl Module {
    /// An empty module. Backtraces call its source `file_name`.
    ///
    /// ```
    /// assert!(!sidle::ir::Module::new("a.mine").to_string().contains("define"));
    /// ```
    pub fn new(file_name: &str) -> Module {
        let mut module = sidle_ir::Module::default();
        module.context.file_name = file_name.into();
        Module(module)
    }

    /// Names a function. Unless it gets a [body](Self::define), it is the host's, the runtime's, one that an earlier
    /// module of the same runtime defined, or else the C library's.
    ///
    /// # Panics
    /// If the name was declared with other types.
    ///
    /// ```
    /// use sidle::ir::{Module, Type};
    ///
    /// let mut module = Module::new("a.mine");
    /// let print = module.declare("sidle_print_i64", &[Type::Int], None);
    /// assert_eq!(module.declare("sidle_print_i64", &[Type::Int], None), print);
    /// ```
    pub fn declare(&mut self, name: &str, parameters: &[Type], result: Option<Type>) -> Function {
        self.declare_with(name, parameters, result, &[])
    }

    /// The same, with attributes.
    ///
    /// # Panics
    /// If the name was declared with other types or attributes.
    ///
    #[doc = example!(
        "let (types, int) = ([Type::Pointer, Type::Int, Type::Ref], Some(Type::Bits(32)));"
        r#"let snprintf = body.module().declare_with("snprintf", &types, int, &[Attribute::Variadic(3)]);"#
        r#"let (nowhere, zero, format) = (body.constant(Constant::Zero(Type::Pointer)), body.int(0), body.string("%7ld\0"));"#
        "let length = body.call(snprintf, &[nowhere, zero, format, body.parameter(0)]).unwrap();"
        "let result = body.convert(length, Type::Int);" => Int 7
    )]
    pub fn declare_with(
        &mut self,
        name: &str,
        parameters: &[Type],
        result: Option<Type>,
        attributes: &[Attribute],
    ) -> Function {
        let (is_new, parameters) = (self.0.context.lookup(name).is_none(), full_types(parameters));
        let mut signature = Signature::collected(&parameters, Type::full_result(result));
        signature.attributes = Attribute::full(attributes);
        signature.variadic = attributes.iter().any(|attribute| matches!(attribute, Attribute::Variadic(_)));
        let function = self.declare_full(name, signature);
        for attribute in attributes.iter().filter(|_| is_new) {
            match attribute {
                Attribute::Internal => self.0.context.symbols[function.0].linkage = Linkage::Internal,
                Attribute::Constructor => add_constructor(self.context(), function),
                _ => {}
            }
        }
        function
    }

    pub(super) fn declare_full(&mut self, name: &str, signature: Signature) -> Function {
        let context = self.context();
        let Some(known) = context.lookup(name) else {
            return Function(context.declare(name, Linkage::External, SymbolKind::Function(signature)));
        };
        assert!(context.signature(known) == Some(&signature), "`{name}` is declared again with other types");
        Function(known)
    }

    /// Gives a function the body that `build` writes, and returns what `build` does.
    ///
    /// ```
    /// use sidle::ir::{Module, Type};
    ///
    /// let mut module = Module::new("a.mine");
    /// let same = module.declare("same", &[Type::Ref], Some(Type::Ref));
    /// module.define(same, |body| body.ret(Some(body.parameter(0))));
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!(runtime.call::<String>("same", "text")?, "text");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn define<T>(&mut self, function: Function, build: impl FnOnce(&mut Body<'_>) -> T) -> T {
        let mut body = Body::new(self, function.0);
        let result = build(&mut body);
        let finished = body.ir.finish();
        self.0.functions.push(finished);
        result
    }

    /// A variable that all functions share. It starts as zero, false or null, and keeps its object alive.
    ///
    /// ```
    /// use sidle::ir::{Module, Type};
    ///
    /// let mut module = Module::new("a.mine");
    /// let (kept, swap) = (module.global(Type::Int), module.declare("swap", &[Type::Int], Some(Type::Int)));
    /// module.define(swap, |body| {
    ///     let before = body.get(kept);
    ///     body.set(kept, body.parameter(0));
    ///     body.ret(Some(before));
    /// });
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!([runtime.call::<i64>("swap", 3)?, runtime.call::<i64>("swap", 4)?], [0, 3]);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn global(&mut self, ty: Type) -> Variable {
        Variable { home: Home::Global(self.define_global("", &[Constant::Zero(ty)], &[]).symbol), ty: ty.full() }
    }

    /// The type of a struct, laid out as in C.
    ///
    #[doc = example!(
        "let div_t = body.module().structure(&[Type::Int, Type::Int]);"
        r#"let (ldiv, two) = (body.module().declare("ldiv", &[Type::Int; 2], Some(div_t)), body.int(2));"#
        "let both = body.call(ldiv, &[body.parameter(0), two]).unwrap();" "let result = body.extract(both, 1);" => Int 1
    )]
    pub fn structure(&mut self, fields: &[Type]) -> Type {
        Type::Composite(Composite(self.0.context.types.structure(&full_types(fields))))
    }

    /// The type of an array.
    ///
    #[doc = example!(
        "let ty = body.module().array(Type::Float, 3);" "let zeroes = body.constant(Constant::Zero(ty));"
        "let result = body.extract(zeroes, 2);" => Float 0.0
    )]
    pub fn array(&mut self, element: Type, length: u64) -> Type {
        Type::Composite(Composite(self.0.context.types.array(element.full(), length)))
    }

    /// The type of a vector, on each of whose lanes an [operator](super::Operator) works.
    ///
    /// # Panics
    /// If the element is a struct or an array.
    ///
    #[doc = example!(
        "let ty = body.module().vector(Type::Int, 4);" "let fives = body.pack(ty, &[body.parameter(0); 4]);"
        r#"let result = body.intrinsic("llvm.vector.reduce.add.v4i64", &[fives], Some(Type::Int)).unwrap();"# => Int 20
    )]
    pub fn vector(&mut self, element: Type, lanes: u16) -> Type {
        let element = element.full().lane().expect("a vector holds scalars");
        Type::Composite(Composite(sidle_ir::Type::Vector { element, lanes, scalable: false }))
    }

    pub(super) fn context(&mut self) -> &mut Context {
        &mut self.0.context
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.0.context.file_name
    }
}

fn full_types(types: &[Type]) -> Vec<sidle_ir::Type> {
    types.iter().map(|ty| ty.full()).collect()
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&text::print(&self.0))
    }
}
