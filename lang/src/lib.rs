//! The Sidle language, from source to IR.
