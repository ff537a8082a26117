//! What is the RP2040's own, and the Pico's.

use embassy_rp::clocks::RoscRng;
use embassy_rp::flash::{Blocking, Flash};
use embassy_rp::pac::{CLOCKS, dma::Channel};
use embassy_rp::peripherals::FLASH;
use tinyvote_firmware::store::MemoryMap;

/// Where the firmware and the slots lie.
pub const MAP: MemoryMap = MemoryMap::PICO;
pub const FLASH_SIZE: usize = 2 << 20;
/// Raspberry Pi's ID for a plain serial port on this chip, and the name that `--device auto` goes by.
pub const USB_PRODUCT: (u16, &str) = (0x000A, "tinyvote pico");
/// The watchdog counts twice a microsecond: erratum RP2040-E1.
pub const WATCHDOG_TICKS: u32 = 2;

/// Leaves the timer and USB their clocks in the SLEEP state.
pub fn keep_timer_and_usb() {
    CLOCKS.sleep_en1().modify(|on| {
        on.set_clk_sys_timer(true);
        on.set_clk_usb_usbctrl(true);
    });
}

pub fn set_transfers(channel: Channel, count: u32) {
    channel.trans_count().write_value(count);
}

pub fn transfers_left(channel: Channel) -> u32 {
    channel.trans_count().read()
}

/// The flash chip's, since the RP2040 has none.
pub fn unique_id() -> u64 {
    let mut id = [0; 8];
    // SAFETY: the store's driver has no state, and is not running now.
    let mut flash = Flash::<_, Blocking, FLASH_SIZE>::new_blocking(unsafe { FLASH::steal() });
    // It fails only on the other core.
    let _ = flash.blocking_unique_id(&mut id);
    u64::from_be_bytes(id)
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
