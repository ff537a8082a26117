//! What the programs of the Pico and the Pico 2 use: the link on USB and UART0, the store in the flash
//! chip, the camera's bus, a microphone, the watchdog and deep sleep.
#![no_std]

mod bus;
mod chip;
mod driven;
#[cfg(not(feature = "signal"))]
mod memmove;
mod microphone;
#[cfg_attr(chip = "rp2040", path = "rp2040.rs")]
#[cfg_attr(chip = "rp2350", path = "rp2350.rs")]
mod own;
mod plain;
mod usb;

pub use bus::Bus;
pub use chip::{feed, init, sleep_deeply, start_watchdog};
pub use driven::Driven;
pub use microphone::{Microphone, Ring};
pub use own::{MAP, random};
pub use plain::Plain;

use core::convert::Infallible;
use cortex_m::singleton;
use embassy_rp::flash::{Blocking, Flash};
use embassy_rp::peripherals::{FLASH, PIN_0, PIN_1, UART0, USB};
use embassy_rp::uart::{self, BufferedInterruptHandler, BufferedUart};
use embassy_rp::{Peri, bind_interrupts};
use tinyvote_embassy::{Both, Serial, Slots};
use tinyvote_firmware::device::Link;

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

/// The store's part of the flash.
pub fn slots(
    flash: Peri<'static, FLASH>,
) -> Slots<Flash<'static, FLASH, Blocking, { own::FLASH_SIZE }>> {
    // SAFETY: the flash is mapped at `MAP.flash`, and `build.rs` keeps the firmware out of the slots.
    unsafe { Slots::new(Flash::new_blocking(flash), MAP, feed) }
}
