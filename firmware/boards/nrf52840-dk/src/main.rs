//! Nordic's nRF52840-DK with an ArduCAM Mega. `docs/boards.md` has the wiring.
#![no_std]
#![no_main]

use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::config::{Config, Debug, HfclkSource};
use embassy_nrf::gpio::{Input, Level, Output, OutputDrive::Standard, Pull};
use embassy_nrf::spim::{self, Frequency, Spim};
use embassy_nrf::{bind_interrupts, nvmc::Nvmc, pac, peripherals, rng::Rng, uarte, wdt};
use embedded_hal::digital::PinState;
use embedded_hal_bus::spi::ExclusiveDevice;
use tinyvote_embassy::settings::{DOZE_MS, TRUST};
use tinyvote_embassy::{Button, Chip, Panel, Serial, Sleep, Slots};
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::camera::{Mega, MegaOptions};
use tinyvote_firmware::device::Link;
use tinyvote_firmware::store::{MemoryMap, Store};

const MAP: MemoryMap = MemoryMap::NRF52840_DK;
/// Several times the longest wait between feeds, which is a dead camera's 3 s.
const WATCHDOG_SECONDS: u32 = 20;

bind_interrupts!(struct Interrupts {
    UARTE0 => buffered_uarte::InterruptHandler<peripherals::UARTE0>;
    SPI2 => spim::InterruptHandler<peripherals::SPI2>;
});

fn feed() {
    pac::WDT
        .rr(0)
        .write(|reload| reload.set_rr(pac::wdt::vals::Rr::Reload));
}

/// Stops the crystal too. The UART then listens on the internal oscillator, and if that garbles a
/// request, the PC repeats it.
fn sleep_deeply() {
    pac::CLOCK.tasks_hfclkstop().write_value(1);
    cortex_m::asm::wfe();
    pac::CLOCK.tasks_hfclkstart().write_value(1);
}

fn random(bytes: &mut [u8]) {
    // SAFETY: nothing else uses the generator.
    let mut generator = Rng::new_blocking(unsafe { peripherals::RNG::steal() });
    generator.set_bias_correction(true);
    generator.blocking_fill_bytes(bytes);
}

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
    // Whoever had the debug port could replace the key.
    if TRUST.is_some() {
        config.debug = Debug::Disallowed;
    }
    let chip = embassy_nrf::init(config);
    pac::NVMC.icachecnf().write(|cache| cache.set_cacheen(true));
    let wake = Output::new(chip.P1_11, Level::Low, Standard);
    let panel = &Panel::new(
        Chip {
            name: MAP.name,
            lit: PinState::Low,
            feed,
            sleep_deeply,
            random,
        },
        Output::new(chip.P0_13, Level::High, Standard),
        Input::new(chip.P1_10, Pull::Down),
    )
    .with(Button::new(Input::new(chip.P0_11, Pull::Up)));

    let mut config = spim::Config::default();
    config.frequency = Frequency::M8;
    let (sck, miso, mosi) = (chip.P1_15, chip.P1_14, chip.P1_13);
    let bus = Spim::new(chip.SPI2, Interrupts, sck, miso, mosi, config);
    // Without a camera, MISO must not read as one.
    pac::P1
        .pin_cnf(14)
        .modify(|pin| pin.set_pull(pac::gpio::vals::Pull::Pulldown));
    let Ok(spi) = ExclusiveDevice::new(bus, Output::new(chip.P1_12, Level::High, Standard), Sleep);
    let camera = Mega::new(spi, panel, MegaOptions::default());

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
    let slots = unsafe { Slots::new(Nvmc::new(chip.NVMC), MAP, feed) };
    let mut options = Options::default();
    options.doze_ms = DOZE_MS;
    if let Ok(mut store) = Store::open(slots, None, WORK)
        && let Ok(mut app) = App::new(camera, wake, panel, panel, options)
    {
        let mut config = wdt::Config::default();
        config.timeout_ticks = WATCHDOG_SECONDS * 32_768;
        config.action_during_debug_halt = wdt::HaltConfig::Pause;
        // This fails only if it is running already, and then it is fed all the same.
        let _ = wdt::Watchdog::try_new::<_, 1>(chip.WDT, config);
        app.run(&mut link, &mut store, WORK);
    }
    panic!("the memory map or the options are wrong")
}
