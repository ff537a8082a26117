//! The RP2040's clocks, pads, watchdog, deep sleep and random numbers.

use embassy_rp::clocks::{PeriClkSrc, RoscRng};
use embassy_rp::pac::{CLOCKS, PADS_BANK0, WATCHDOG};
use embassy_rp::{Peri, Peripherals, config::Config, peripherals, watchdog::Watchdog};
use embassy_time::Duration;

/// Nearly the most that the counter holds.
const WATCHDOG_TIME: Duration = Duration::from_secs(8);

/// Starts the clocks: 125 MHz for the core, and 48 MHz for SPI, which makes exactly 8 MHz of it.
pub fn init() -> Peripherals {
    let mut config = Config::default();
    config.clocks.peri_clk_src = Some(PeriClkSrc::PllUsb);
    embassy_rp::init(config)
}

/// Pulls a `pin` up or down. The HAL's UART and SPI leave theirs floating.
pub(crate) fn pull(pin: usize, up: bool) {
    PADS_BANK0.gpio(pin).modify(|pad| {
        pad.set_pue(up);
        pad.set_pde(!up);
    });
}

/// From now on the chip resets unless it is [fed](feed).
pub fn start_watchdog(watchdog: Peri<'static, peripherals::WATCHDOG>) {
    Watchdog::new(watchdog).start(WATCHDOG_TIME);
}

/// Feeds the watchdog.
pub fn feed() {
    // It counts twice a microsecond: erratum RP2040-E1.
    let ticks = const { 2 * WATCHDOG_TIME.as_micros() as u32 };
    WATCHDOG.load().write(|load| load.set_load(ticks));
}

/// Waits for an interrupt in the SLEEP state, with clocks only for what can raise one. DORMANT
/// would stop the timer, the UART and USB too.
pub fn sleep_deeply() {
    CLOCKS.sleep_en0().write(|on| {
        on.set_clk_sys_io(true);
        on.set_clk_sys_pads(true);
    });
    CLOCKS.sleep_en1().write(|on| {
        on.set_clk_sys_timer(true);
        on.set_clk_sys_watchdog(true);
        on.set_clk_sys_uart0(true);
        on.set_clk_peri_uart0(true);
        on.set_clk_sys_usbctrl(true);
        on.set_clk_usb_usbctrl(true);
    });
    // SAFETY: nothing else uses this bit.
    let mut control = unsafe { cortex_m::Peripherals::steal() }.SCB;
    control.set_sleepdeep();
    cortex_m::asm::wfe();
    control.clear_sleepdeep();
    CLOCKS.sleep_en0().write(|on| on.0 = u32::MAX);
    CLOCKS.sleep_en1().write(|on| on.0 = 0x7FFF);
}

/// Fills `bytes` from the jitter of the ring oscillator, which is all that the chip has.
pub fn random(bytes: &mut [u8]) {
    /// Its bits are biased, and neighbours are alike, so each byte is mixed from this many.
    const DRAWS: usize = 64;
    /// About ten of the oscillator's periods at 6.5 MHz, for its phase to drift between draws.
    const PAUSE_CYCLES: u32 = 200;
    for byte in bytes {
        for _ in 0..DRAWS {
            cortex_m::asm::delay(PAUSE_CYCLES);
            *byte = byte.rotate_left(3).wrapping_add(RoscRng::next_u8());
        }
    }
}
