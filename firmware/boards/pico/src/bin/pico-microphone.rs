//! A Raspberry Pi Pico that listens to an analogue microphone, or any other voltage, on GP26.
//!
//! The LED is lit from a class's start to its end.
#![no_std]
#![no_main]

use embassy_rp::gpio::{Input, Level, Output, Pull};
use tinyvote_embassy::{Button, Sleep};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::{ClassId, store::Store};
use tinyvote_pico::{Microphone, Plain, Ring, init, slots, start_watchdog, with_link};

/// The samples a second. A model must have learnt at this rate, as one of captured recordings has.
const RATE: u32 = 16_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    // The model's scratch, or what a PC sends.
    static mut WORK: [u8; 144 << 10] = [0; _];
    static RING: Ring = Ring::new();

    let chip = init();
    let led = Output::new(chip.PIN_25, Level::Low);
    let board = Plain(
        "pico-microphone",
        Button::new(Input::new(chip.PIN_13, Pull::Up)),
    );
    let channels = (chip.DMA_CH2, chip.DMA_CH3);
    let microphone = Microphone::<RATE>::new(chip.ADC, chip.PIN_26, channels, &RING);

    let mut options = Options::default();
    (options.pause_ms, options.wake_unless) = (10, Some(ClassId(0)));
    with_link((chip.UART0, chip.PIN_0, chip.PIN_1), chip.USB, |link| {
        if let Ok(mut store) = Store::open(slots(chip.FLASH), None, WORK)
            && let Ok(mut app) = App::new(microphone, led, Sleep, board, options)
        {
            start_watchdog(chip.WATCHDOG);
            app.run(link, &mut store, WORK);
        }
        panic!("the memory map or the options are wrong")
    })
}
