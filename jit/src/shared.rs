//! What another code generator takes from this one, so that both make the same of a module: its data, the shape of its
//! functions, and what they show of their allocations and copies.

pub use crate::constants::for_each_scalar;
pub use crate::dynamic_allocas::dynamic_allocas;
pub use crate::layout::Storage;
pub use crate::link::data::data_artifact;
pub use crate::link::stubs::WATERMARK_STUBS;
pub use crate::link::{can_be_passed, signature, write_watermark_stubs};
pub use crate::lir::Immediate;
pub use crate::select::allocation::{array_shape, fixed_header, words_initialised};
pub use crate::select::c_calls::is_leaf_in_c;
pub use crate::select::copies::copies_no_references;
pub use crate::select::intrinsics::Hint;
pub use crate::select::layouts::LayoutTests;
pub use crate::select::roots::Relocates;
pub use crate::select::shape::{drop_needless_edges, split_critical_edges};
