//! What the Pico's programs use: the link on USB and UART0, the store in the flash chip, the
//! camera's bus, the watchdog and deep sleep.
#![no_std]

mod bus;
mod chip;
mod driven;
mod usb;

pub use bus::Bus;
pub use chip::{feed, init, random, sleep_deeply, start_watchdog};
pub use driven::Driven;

use core::convert::Infallible;
use cortex_m::singleton;
use embassy_rp::flash::{Blocking, Flash};
use embassy_rp::peripherals::{FLASH, PIN_0, PIN_1, UART0, USB};
use embassy_rp::uart::{self, BufferedInterruptHandler, BufferedUart};
use embassy_rp::{Peri, bind_interrupts};
use tinyvote_embassy::{Both, Serial, Slots};
use tinyvote_firmware::{device::Link, store::MemoryMap};

/// Where the firmware and the slots lie.
pub const MAP: MemoryMap = MemoryMap::PICO;

bind_interrupts!(struct Interrupts {
    UART0_IRQ => BufferedInterruptHandler<UART0>;
});

/// Calls `run` with the link, which is on the USB port and on UART0 at 115,200 baud.
pub fn with_link(
    (uart, tx, rx): (
        Peri<'static, UART0>,
        Peri<'static, PIN_0>,
        Peri<'static, PIN_1>,
    ),
    usb: Peri<'static, USB>,
    run: impl FnOnce(&mut Link<Both<Serial<BufferedUart>, usb::Port>>) -> Infallible,
) -> ! {
    let [sent, received] = singleton!(: [[u8; 256]; 2] = [[0; _]; _]).unwrap();
    let config = uart::Config::default();
    let uart = BufferedUart::new(uart, tx, rx, Interrupts, sent, received, config);
    // With nothing connected, the line must rest high.
    chip::pull(1, true);
    usb::with_port(usb, |port| {
        run(&mut Link::new(Both::new(Serial::new(uart), port)))
    })
}

/// The store's part of the 2 MiB of flash.
pub fn slots(flash: Peri<'static, FLASH>) -> Slots<Flash<'static, FLASH, Blocking, { 2 << 20 }>> {
    // SAFETY: the flash is mapped at `MAP.flash`, and `build.rs` keeps the firmware out of the slots.
    unsafe { Slots::new(Flash::new_blocking(flash), MAP, feed) }
}
