//! What both Pico programs use: the link on UART0, and the store in the flash chip.
#![no_std]

use cortex_m::singleton;
use embassy_rp::flash::{Blocking, Flash};
use embassy_rp::peripherals::{FLASH, PIN_0, PIN_1, UART0};
use embassy_rp::uart::{self, BufferedInterruptHandler, BufferedUart};
use embassy_rp::{Peri, bind_interrupts};
use tinyvote_embassy::{Serial, Slots};
use tinyvote_firmware::{device::Link, store::MemoryMap};

/// Where the firmware and the slots lie.
pub const MAP: MemoryMap = MemoryMap::PICO;

bind_interrupts!(struct Interrupts {
    UART0_IRQ => BufferedInterruptHandler<UART0>;
});

/// The link, at 115,200 baud.
pub fn link(
    uart: Peri<'static, UART0>,
    tx: Peri<'static, PIN_0>,
    rx: Peri<'static, PIN_1>,
) -> Link<Serial<BufferedUart>> {
    let [sent, received] = singleton!(: [[u8; 256]; 2] = [[0; _]; _]).unwrap();
    let config = uart::Config::default();
    let uart = BufferedUart::new(uart, tx, rx, Interrupts, sent, received, config);
    Link::new(Serial::new(uart))
}

/// The store's part of the 2 MiB of flash.
pub fn slots(flash: Peri<'static, FLASH>) -> Slots<Flash<'static, FLASH, Blocking, { 2 << 20 }>> {
    // SAFETY: the flash is mapped at `MAP.flash`, and `build.rs` keeps the firmware out of the slots.
    unsafe { Slots::new(Flash::new_blocking(flash), MAP) }
}
