//! A Raspberry Pi Pico or Pico 2 with an ArduCAM Mega. `docs/boards.md` has the wiring.
#![no_std]
#![no_main]

use embassy_rp::gpio::{Input, Level, Output, Pull};
use embedded_hal::digital::PinState;
use tinyvote_embassy::{Button, Chip, Panel, settings::DOZE_MS};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::camera::{Ahead, Mega, MegaOptions};
use tinyvote_firmware::store::Store;
use tinyvote_pico::{
    Bus, Driven, MAP, feed, init, random, sleep_deeply, slots, start_watchdog, with_link,
};

/// For a larger picture the first Pico has no RAM to work ahead in: leave `Ahead` and `Driven` out.
const SIZE: (u16, u16) = (160, 120);

#[cortex_m_rt::entry]
fn main() -> ! {
    // A frame and the model's scratch, or what a PC sends.
    static mut WORK: [u8; MAP.work_size.unwrap() as usize] = [0; _];
    static mut NEXT_FRAME: [u8; SIZE.0 as usize * SIZE.1 as usize] = [0; _];

    let chip = init();
    let wake = Output::new(chip.PIN_15, Level::Low);
    let panel = &Panel::new(
        Chip {
            name: MAP.name,
            lit: PinState::High,
            feed,
            sleep_deeply,
            random,
        },
        Output::new(chip.PIN_25, Level::Low),
        Input::new(chip.PIN_14, Pull::Down),
    )
    .with(Button::new(Input::new(chip.PIN_13, Pull::Up)));

    let pins = (chip.PIN_16, chip.PIN_17, chip.PIN_18, chip.PIN_19);
    let bus = Bus::new(chip.SPI0, pins, (chip.DMA_CH0, chip.DMA_CH1));
    let mut picture = MegaOptions::default();
    picture.size = SIZE;
    let camera = &mut Ahead::new(Mega::new(bus, panel, picture), NEXT_FRAME);
    // SAFETY: `main` never ends, and `Ahead` waits, with the panel, only as it starts a picture.
    let camera = unsafe { Driven::new(camera, cortex_m::Peripherals::take().unwrap().SYST) };

    let mut options = Options::default();
    (options.pause_ms, options.doze_ms) = (0, DOZE_MS);
    with_link((chip.UART0, chip.PIN_0, chip.PIN_1), chip.USB, |link| {
        if let Ok(mut store) = Store::open(slots(chip.FLASH), None, WORK)
            && let Ok(mut app) = App::new(camera, wake, panel, panel, options)
        {
            start_watchdog(chip.WATCHDOG);
            app.run(link, &mut store, WORK);
        }
        panic!("the memory map or the options are wrong")
    })
}
