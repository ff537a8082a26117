//! `tinyvote-firmware` for C. The rules that make these functions safe to call are at the top of
//! `include/tinyvote.h`, and are the same for all of them.
#![cfg_attr(target_os = "none", no_std)]
// Names are spelled as C will see them, and the header states the safety rules once.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

pub mod classifier;
pub mod detector;
pub mod events;
pub mod flash;
pub mod frame;
pub mod lesson;
pub mod link;
pub mod map;
pub mod model;
mod pointer;
pub mod presence;
pub mod regions;
pub mod status;
pub mod store;

/// Nothing calls this: `tests/bare` links the same code without it, to prove so.
#[cfg(all(target_os = "none", not(no_panic_handler)))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Elsewhere assembly is unstable, and a watchdog must end this.
    #[cfg(not(any(target_arch = "arm", target_arch = "riscv32")))]
    loop {
        core::hint::spin_loop();
    }
    // SAFETY: an undefined instruction traps.
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("udf #0", options(noreturn));
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("unimp", options(noreturn));
    }
}
