//! A module under construction.

use std::fmt;

use sidle_ir::{Constant, Global, text};

use super::body::Home;
use super::symbols::{add_global, declare};
use super::{Body, Function, Type, Variable};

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

    /// Names a function. Unless it gets a [body](Self::define), it is a host function or one of the runtime's.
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
        declare(&mut self.0.context, name, parameters, result)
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
        let mut body = Body::new(&mut self.0.context, function.0);
        let result = build(&mut body);
        self.0.functions.push(body.finish());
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
        let ty = ty.full();
        let global = Global { ty, initializer: Some(Constant::zero(ty)), space: 0, constant: false, tag: 0 };
        Variable { home: Home::Global(add_global(&mut self.0.context, global)), ty }
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.0.context.file_name
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&text::print(&self.0))
    }
}
