//! Sidle's SSA form. Its meaning and text are a subset of LLVM's.
//!
//! A [`Module`] is a [`Context`] of types and symbols, which passes share and only read, and a list of [`Function`]s,
//! which they change one at a time. Everything is a typed index into an arena; there are no use lists to keep current.
//!
//! This crate knows no source language, no collector, and of the machine only how data lies and how C passes it.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod additions;
pub mod analysis;
mod attributes;
mod binding;
mod builder;
mod builtin;
mod call;
mod carried;
mod constant;
mod data_layout;
mod diagnostic;
pub mod edit;
mod effects;
mod exceptions;
mod function;
mod intrinsic;
mod layout;
mod location;
mod metadata;
mod module;
mod object_layouts;
mod op;
mod parallel;
mod print;
mod read;
pub mod system_v;
pub mod text;
mod types;
mod unrunnable;
pub mod vocabulary;
pub mod well_formed;

pub use attributes::{Attributes, MemoryReach, MemoryUse};
pub use builder::Builder;
pub use call::{Bundle, BundleTag, Call, Callee, Statepoint, TailCall};
pub use carried::{AliasType, CarriedAlloca, CarriedAttribute, CarriedAttributes, CarriedNote, CarriedSymbol};
pub use constant::{Constant, ConstantExpression};
pub use data_layout::{DataLayout, PointerLayout};
pub use diagnostic::{Diagnostic, LONGEST_MISTYPED, nearest_name};
pub use effects::{Allocation, Effect, PointerUse};
pub use function::{Block, BlockData, Blocks, Function, Operands, Value, ValueData};
pub use intrinsic::{Intrinsic, IntrinsicKind};
pub use layout::{Leaf, Offset};
pub use location::{Location, LocationData, Scope, ScopeData, TextPosition};
pub use metadata::{Attachment, Metadata, Node};
pub use module::{Context, Global, Linkage, Module, Signature, Symbol, SymbolData, SymbolKind};
pub use object_layouts::LayoutAddress;
pub use op::{Access, AliasClass, BinaryOp, CastOp, FloatPredicate, IntPredicate, Op, Ordering};
pub use types::{Aggregate, AggregateData, FloatKind, Scalar, Type, Types};
pub use unrunnable::unrunnable;
