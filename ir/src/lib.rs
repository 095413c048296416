//! Sidle's SSA form, a subset of LLVM's.
