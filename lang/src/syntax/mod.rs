//! From text to a syntax tree, by recursive descent. Knows nothing of names or types.

pub mod ast;
mod control;
mod expressions;
mod items;
mod lexer;
mod literals;
mod operators;
mod parser;
mod patterns;
mod types;

pub use items::{parse_deferred_body, parse_file};
