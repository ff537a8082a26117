//! A Raspberry Pi Pico that classifies three voltages and its own temperature, ten times a second.
//!
//! The LED is lit while the answer is not the model's first class.
#![no_std]
#![no_main]

use embassy_rp::adc::{Adc, Blocking, Channel};
use embassy_rp::gpio::{Input, Level, Output, Pull};
use tinyvote_embassy::{Button, Sleep};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::sensor::{Meter, Sensor, Source};
use tinyvote_firmware::{ClassId, store::Store};
use tinyvote_pico::{Plain, init, slots, start_watchdog, with_link};

/// Put your model's fingerprint here, from `tinyvote inspect`, to refuse models with other columns.
const FINGERPRINT: Option<u32> = None;
/// The columns that `tinyvote capture` writes.
const NAMES: [&str; 4] = ["gp26", "gp27", "gp28", "temperature"];

struct Sensors {
    adc: Adc<'static, Blocking>,
    inputs: [Channel<'static>; 4],
    readings: [(&'static str, f32); 4],
}

impl Meter for Sensors {
    /// ADC counts, from 0 to 4095.
    fn read(&mut self) -> &[(&str, f32)] {
        for ((_, reading), input) in self.readings.iter_mut().zip(&mut self.inputs) {
            *reading = self.adc.blocking_read(input).map_or(f32::NAN, f32::from);
        }
        &self.readings
    }
}

impl Sensor for Sensors {
    fn source(&mut self) -> Source<'_> {
        Source::Readings(self)
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // The model's scratch, or what a PC sends.
    static mut WORK: [u8; 32 << 10] = [0; _];

    let chip = init();
    let led = Output::new(chip.PIN_25, Level::Low);
    let board = Plain(
        "pico-sensors",
        Button::new(Input::new(chip.PIN_13, Pull::Up)),
    );
    let sensors = Sensors {
        adc: Adc::new_blocking(chip.ADC, Default::default()),
        inputs: [
            Channel::new_pin(chip.PIN_26, Pull::None),
            Channel::new_pin(chip.PIN_27, Pull::None),
            Channel::new_pin(chip.PIN_28, Pull::None),
            Channel::new_temp_sensor(chip.ADC_TEMP_SENSOR),
        ],
        readings: NAMES.map(|name| (name, f32::NAN)),
    };

    // The LED follows each answer at once.
    let mut options = Options::default();
    options.wake_unless = Some(ClassId(0));
    let presence = &mut options.presence;
    (
        presence.needed,
        presence.window,
        presence.hold,
        presence.release,
    ) = (1, 1, 0, 1);
    with_link((chip.UART0, chip.PIN_0, chip.PIN_1), chip.USB, |link| {
        if let Ok(mut store) = Store::open(slots(chip.FLASH), FINGERPRINT, WORK)
            && let Ok(mut app) = App::new(sensors, led, Sleep, board, options)
        {
            start_watchdog(chip.WATCHDOG);
            app.run(link, &mut store, WORK);
        }
        panic!("the memory map or the options are wrong")
    })
}
