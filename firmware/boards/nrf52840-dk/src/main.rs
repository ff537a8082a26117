//! Nordic's nRF52840-DK with an ArduCAM Mega. `docs/boards.md` has the wiring.
#![no_std]
#![no_main]

use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::config::{Config, HfclkSource};
use embassy_nrf::gpio::{Level, Output, OutputDrive::Standard};
use embassy_nrf::spim::{self, Frequency, Spim};
use embassy_nrf::{bind_interrupts, nvmc::Nvmc, peripherals, uarte};
use embedded_hal::digital::PinState;
use embedded_hal_bus::spi::ExclusiveDevice;
use tinyvote_embassy::{Lamp, Serial, Sleep, Slots};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::camera::{Mega, MegaOptions};
use tinyvote_firmware::device::Link;
use tinyvote_firmware::store::{MemoryMap, Store};

const MAP: MemoryMap = MemoryMap::NRF52840_DK;

bind_interrupts!(struct Interrupts {
    UARTE0 => buffered_uarte::InterruptHandler<peripherals::UARTE0>;
    SPI2 => spim::InterruptHandler<peripherals::SPI2>;
});

#[cortex_m_rt::entry]
fn main() -> ! {
    // A 320x240 frame in colour, and the rest for scratch.
    static mut WORK: [u8; MAP.work_size.unwrap() as usize] = [0; _];
    // The UART's driver fills half of this at a time.
    static mut RECEIVED: [u8; 1024] = [0; _];
    static mut SENT: [u8; 256] = [0; _];

    let mut config = Config::default();
    // The internal oscillator can drift too far for a UART.
    config.hfclk_source = HfclkSource::ExternalXtal;
    let chip = embassy_nrf::init(config);
    let wake = Output::new(chip.P1_11, Level::Low, Standard);
    let led = Output::new(chip.P0_13, Level::High, Standard);

    let mut config = spim::Config::default();
    config.frequency = Frequency::M8;
    let (sck, miso, mosi) = (chip.P1_15, chip.P1_14, chip.P1_13);
    let bus = Spim::new(chip.SPI2, Interrupts, sck, miso, mosi, config);
    let Ok(spi) = ExclusiveDevice::new(bus, Output::new(chip.P1_12, Level::High, Standard), Sleep);
    let camera = Mega::new(spi, Sleep, MegaOptions::default());

    let (rx, tx) = (chip.P0_08, chip.P0_06);
    let mut link = Link::new(Serial::new(BufferedUarte::new(
        chip.UARTE0,
        chip.TIMER0,
        chip.PPI_CH0,
        chip.PPI_CH1,
        chip.PPI_GROUP0,
        rx,
        tx,
        Interrupts,
        uarte::Config::default(),
        RECEIVED,
        SENT,
    )));

    // SAFETY: the flash is mapped at 0, and `build.rs` keeps the firmware out of the slots.
    let slots = unsafe { Slots::new(Nvmc::new(chip.NVMC), MAP) };
    let board = Lamp::new(MAP.name, led, PinState::Low);
    if let Ok(mut store) = Store::open(slots, None, WORK)
        && let Ok(mut app) = App::new(camera, wake, Sleep, board, Options::default())
    {
        app.run(&mut link, &mut store, WORK);
    }
    panic!("the memory map or the options are wrong")
}
