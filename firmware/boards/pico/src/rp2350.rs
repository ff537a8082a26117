//! What is the RP2350's own, and the Pico 2's. `rp2040.rs` says what each item is.

use embassy_rp::pac::{CLOCKS, dma::Channel};
use embassy_rp::trng::{Config, InterruptHandler, Trng};
use embassy_rp::{bind_interrupts, otp, peripherals::TRNG};
use tinyvote_firmware::store::MemoryMap;

/// Where the firmware and the slots lie.
pub const MAP: MemoryMap = MemoryMap::PICO2;
pub const FLASH_SIZE: usize = 4 << 20;
pub const USB_PRODUCT: (u16, &str) = (0x0009, "tinyvote pico2");
pub const WATCHDOG_TICKS: u32 = 1;

bind_interrupts!(struct Interrupts {
    TRNG_IRQ => InterruptHandler<TRNG>;
});

pub fn keep_timer_and_usb() {
    CLOCKS.sleep_en1().modify(|on| {
        on.set_clk_ref_ticks(true);
        on.set_clk_sys_ticks(true);
        on.set_clk_sys_timer0(true);
        on.set_clk_usb(true);
    });
}

pub fn set_transfers(channel: Channel, count: u32) {
    channel.trans_count().write(|it| it.set_count(count));
}

pub fn transfers_left(channel: Channel) -> u32 {
    channel.trans_count().read().count()
}

pub fn unique_id() -> u64 {
    otp::get_chipid().unwrap_or(0)
}

/// Fills `bytes` from the chip's generator.
pub fn random(bytes: &mut [u8]) {
    // SAFETY: nothing else uses it.
    Trng::new(unsafe { TRNG::steal() }, Interrupts, Config::default()).blocking_fill_bytes(bytes);
}
