//! The clocks, pads, watchdog and deep sleep of either chip.

use crate::own::{WATCHDOG_TICKS, keep_timer_and_usb};
use embassy_rp::clocks::PeriClkSrc;
use embassy_rp::pac::{CLOCKS, PADS_BANK0, WATCHDOG};
use embassy_rp::{Peri, Peripherals, config::Config, peripherals, watchdog::Watchdog};
use embassy_time::Duration;

/// Nearly the most that the RP2040's counter holds.
const WATCHDOG_TIME: Duration = Duration::from_secs(8);

/// Starts the clocks: 125 MHz for the RP2040's core or 150 for the RP2350's, and 48 MHz for SPI, which
/// makes exactly 8 MHz of it.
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
    let ticks = const { WATCHDOG_TICKS * WATCHDOG_TIME.as_micros() as u32 };
    WATCHDOG.load().write(|load| load.set_load(ticks));
}

/// Waits for an interrupt in the SLEEP state, with clocks only for what can raise one. DORMANT
/// would stop the timer, the UART and USB too.
pub fn sleep_deeply() {
    let awake = (CLOCKS.sleep_en0().read(), CLOCKS.sleep_en1().read());
    CLOCKS.sleep_en0().write(|on| {
        on.set_clk_sys_io(true);
        on.set_clk_sys_pads(true);
    });
    CLOCKS.sleep_en1().write(|on| {
        on.set_clk_sys_watchdog(true);
        on.set_clk_sys_uart0(true);
        on.set_clk_peri_uart0(true);
        on.set_clk_sys_usbctrl(true);
    });
    keep_timer_and_usb();
    // SAFETY: nothing else uses this bit.
    let mut control = unsafe { cortex_m::Peripherals::steal() }.SCB;
    control.set_sleepdeep();
    cortex_m::asm::wfe();
    control.clear_sleepdeep();
    CLOCKS.sleep_en0().write_value(awake.0);
    CLOCKS.sleep_en1().write_value(awake.1);
}
