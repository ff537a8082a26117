//! A Raspberry Pi Pico with an ArduCAM Mega. `docs/boards.md` has the wiring.
#![no_std]
#![no_main]

use embassy_rp::gpio::{Level, Output};
use embassy_rp::spi::{self, Spi};
use embedded_hal::digital::PinState;
use embedded_hal_bus::spi::ExclusiveDevice;
use tinyvote_embassy::{Lamp, Sleep};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::camera::{Mega, MegaOptions};
use tinyvote_firmware::store::Store;
use tinyvote_pico::{MAP, link, slots};

#[cortex_m_rt::entry]
fn main() -> ! {
    // A 320x240 frame in colour, and the rest for scratch.
    static mut WORK: [u8; MAP.work_size.unwrap() as usize] = [0; _];

    let chip = embassy_rp::init(Default::default());
    let wake = Output::new(chip.PIN_15, Level::Low);
    let led = Output::new(chip.PIN_25, Level::Low);

    let mut config = spi::Config::default();
    config.frequency = 8_000_000;
    let bus = Spi::new_blocking(chip.SPI0, chip.PIN_18, chip.PIN_19, chip.PIN_16, config);
    let Ok(spi) = ExclusiveDevice::new(bus, Output::new(chip.PIN_17, Level::High), Sleep);
    let camera = Mega::new(spi, Sleep, MegaOptions::default());

    let mut link = link(chip.UART0, chip.PIN_0, chip.PIN_1);
    let board = Lamp::new(MAP.name, led, PinState::High);
    if let Ok(mut store) = Store::open(slots(chip.FLASH), None, WORK)
        && let Ok(mut app) = App::new(camera, wake, Sleep, board, Options::default())
    {
        app.run(&mut link, &mut store, WORK);
    }
    panic!("the memory map or the options are wrong")
}
