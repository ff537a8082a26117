//! Front ends: raw input to codes. They do not know what reads the codes.

pub mod codes;
pub mod columns;
pub mod draws;
pub mod frame;
pub mod front_end;
pub mod patch;
pub mod pyramid;
pub mod resize;
pub mod signal;
pub mod trunk;
