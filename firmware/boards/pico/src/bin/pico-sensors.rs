//! A Raspberry Pi Pico that classifies three voltages and its own temperature, ten times a second.
//!
//! The LED is lit while the answer is not the model's first class.
#![no_std]
#![no_main]

use embassy_rp::adc::{Adc, Channel};
use embassy_rp::gpio::{Level, Output, Pull};
use embassy_time::{Duration, Instant};
use embedded_hal::delay::DelayNs;
use tinyvote_embassy::Sleep;
use tinyvote_firmware::device::Board;
use tinyvote_firmware::{ClassId, Classifier, Decision, Reading, store::Store};
use tinyvote_pico::{link, slots};

/// Put your model's fingerprint here, from `tinyvote inspect`, to refuse models with other columns.
const FINGERPRINT: Option<u32> = None;

struct Sensors;

impl Board for Sensors {
    fn name(&self) -> &str {
        "pico-sensors"
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // One is the link's, which a PC fills over several requests.
    static mut BUFFERS: [[u8; 16 << 10]; 2] = [[0; _]; _];
    let [work, scratch] = BUFFERS;

    let chip = embassy_rp::init(Default::default());
    let mut led = Output::new(chip.PIN_25, Level::Low);
    let mut adc = Adc::new_blocking(chip.ADC, Default::default());
    let mut inputs = [
        Channel::new_pin(chip.PIN_26, Pull::None),
        Channel::new_pin(chip.PIN_27, Pull::None),
        Channel::new_pin(chip.PIN_28, Pull::None),
        Channel::new_temp_sensor(chip.ADC_TEMP_SENSOR),
    ];
    let mut link = link(chip.UART0, chip.PIN_0, chip.PIN_1);
    let Ok(mut store) = Store::open(slots(chip.FLASH), FINGERPRINT, work) else {
        panic!("the memory map is wrong")
    };

    loop {
        // In the training table's order and units: ADC counts, from 0 to 4095.
        let readings = inputs
            .each_mut()
            .map(|input| match adc.blocking_read(input) {
                Ok(count) => Reading::Number(count.into()),
                Err(_) => Reading::Missing,
            });
        let decision: Option<Decision> = store.model().and_then(|model| {
            let mut classifier = Classifier::new(&model, scratch).ok()?;
            classifier.classify(&readings).ok()
        });
        let alarm = decision.is_some_and(|decision| decision.class != ClassId(0));
        led.set_level(alarm.into());

        let next = Instant::now() + Duration::from_millis(100);
        while Instant::now() < next {
            // After a line error, the PC asks again.
            let _ = link.serve(&mut store, work, &mut Sensors);
            Sleep.delay_ms(1);
        }
    }
}
