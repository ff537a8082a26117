//! Fits Embassy's HALs to tinyvote's traits, without an executor. The real boards share it.
#![no_std]

mod lamp;
mod serial;
mod sleep;
mod slots;

pub use lamp::Lamp;
pub use serial::Serial;
pub use sleep::Sleep;
pub use slots::Slots;

/// Nobody reads a message in the field, and the store survives a reset at any moment.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}
