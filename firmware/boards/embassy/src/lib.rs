//! Fits Embassy's HALs to tinyvote's traits, without an executor. The real boards share it.
#![no_std]

mod button;
mod panel;
mod serial;
mod sleep;
mod slots;

pub use button::Button;
pub use panel::{Chip, Panel};
pub use serial::{Both, Serial};
pub use sleep::{Sleep, poll, uptime, within};
pub use slots::Slots;

/// What was chosen when the firmware was built.
pub mod settings {
    use tinyvote_firmware::{device::Secret, store::Trust};
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

/// Nobody reads a message in the field, and the store survives a reset at any moment.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}

/// Without a trampoline, which would need a stack that may be the fault.
#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}
