//! Tells the assembler which core a kernel is for.
//!
//! The Armv8-M targets promise no extension, and `-C target-cpu` does not reach the assembler
//! under LTO, so each block of assembly names its core itself.

/// `naked_asm!`, for the core that `build.rs` names.
macro_rules! kernel {
    ($($line:tt)*) => {
        core::arch::naked_asm!(env!("TINYVOTE_CPU"), $($line)*)
    };
}
pub(crate) use kernel;
