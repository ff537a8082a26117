//! A Raspberry Pi Pico that classifies three voltages and its own temperature, ten times a second.
//!
//! The LED is lit while the answer is not the model's first class.
#![no_std]
#![no_main]

use embassy_rp::adc::{Adc, Blocking, Channel};
use embassy_rp::gpio::{Level, Output, Pull};
use embassy_time::{Duration, Instant};
use embedded_hal::delay::DelayNs;
use tinyvote_embassy::{Sleep, settings::WITHHELD};
use tinyvote_firmware::device::{Board, Error, Secret};
use tinyvote_firmware::{ClassId, Classifier, Decision, Reading, store::Store};
use tinyvote_pico::{feed, init, slots, start_watchdog, with_link};

/// Put your model's fingerprint here, from `tinyvote inspect`, to refuse models with other columns.
const FINGERPRINT: Option<u32> = None;
/// The columns that `tinyvote capture` writes.
const NAMES: [&str; 4] = ["gp26", "gp27", "gp28", "temperature"];

struct Sensors {
    adc: Adc<'static, Blocking>,
    inputs: [Channel<'static>; 4],
}

impl Sensors {
    /// In the training table's order and units: ADC counts, from 0 to 4095.
    fn read(&mut self) -> [f32; 4] {
        let count = |input| self.adc.blocking_read(input).map_or(f32::NAN, f32::from);
        self.inputs.each_mut().map(count)
    }
}

impl Board for Sensors {
    fn name(&self) -> &str {
        "pico-sensors"
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), Error> {
        NAMES
            .iter()
            .zip(self.read())
            .for_each(|(name, count)| put(name, count));
        Ok(())
    }

    fn withholds(&self, secret: Secret) -> bool {
        WITHHELD.contains(&secret)
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // One is the link's, which a PC fills over several requests.
    static mut BUFFERS: [[u8; 16 << 10]; 2] = [[0; _]; _];
    let [work, scratch] = BUFFERS;

    let chip = init();
    let mut led = Output::new(chip.PIN_25, Level::Low);
    let mut sensors = Sensors {
        adc: Adc::new_blocking(chip.ADC, Default::default()),
        inputs: [
            Channel::new_pin(chip.PIN_26, Pull::None),
            Channel::new_pin(chip.PIN_27, Pull::None),
            Channel::new_pin(chip.PIN_28, Pull::None),
            Channel::new_temp_sensor(chip.ADC_TEMP_SENSOR),
        ],
    };
    with_link((chip.UART0, chip.PIN_0, chip.PIN_1), chip.USB, |link| {
        let Ok(mut store) = Store::open(slots(chip.FLASH), FINGERPRINT, work) else {
            panic!("the memory map is wrong")
        };
        start_watchdog(chip.WATCHDOG);
        loop {
            let readings = sensors.read().map(Reading::Number);
            let decision: Option<Decision> = store.model().and_then(|model| {
                let mut classifier = Classifier::new(&model, scratch).ok()?;
                classifier.classify(&readings).ok()
            });
            let alarm = decision.is_some_and(|decision| decision.class != ClassId(0));
            led.set_level(alarm.into());

            let next = Instant::now() + Duration::from_millis(100);
            while Instant::now() < next {
                feed();
                // After a line error, the PC asks again.
                let _ = link.serve(&mut store, work, &mut sensors);
                Sleep.delay_ms(1);
            }
        }
    })
}
