//! Sidle's moving collectors.

pub mod abi;
