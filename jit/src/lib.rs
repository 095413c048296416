//! Sidle's x86-64 code generator, with stack maps.
