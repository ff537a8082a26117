//! `-M mps2-an386`: a Cortex-M4 with nothing but RAM.

use crate::{counter, register::Register};
use core::slice;
use tinyvote_firmware::store::{MemoryMap, RamFlash};

pub const MAP: MemoryMap = MemoryMap::QEMU_M4;
pub const RAM_SIZE: usize = 4 << 20;

const UART_DATA: Register = Register::at(0x4000_4000);
const UART_STATE: Register = Register::at(0x4000_4004);
const UART_CONTROL: Register = Register::at(0x4000_4008);
const UART_BAUD_DIVIDER: Register = Register::at(0x4000_4010);
const TX_FULL: u32 = 1;
const RX_FULL: u32 = 2;

// The dual timer's halves, which count down.
const FINE_VALUE: Register = Register::at(0x4000_2004);
const FINE_CONTROL: Register = Register::at(0x4000_2008);
const COARSE_VALUE: Register = Register::at(0x4000_2024);
const COARSE_CONTROL: Register = Register::at(0x4000_2028);
const FREE_RUNNING_32_BITS: u32 = 0x82;
const DIVIDE_BY_256: u32 = 0x08;

pub fn start() {
    UART_BAUD_DIVIDER.set(25_000_000 / 115_200);
    UART_CONTROL.set(3);
    FINE_CONTROL.set(FREE_RUNNING_32_BITS);
    COARSE_CONTROL.set(FREE_RUNNING_32_BITS | DIVIDE_BY_256);
}

pub fn uart_ready() -> bool {
    UART_STATE.get() & RX_FULL != 0
}

pub fn uart_read() -> u8 {
    UART_DATA.get() as u8
}

pub fn uart_write(byte: u8) {
    while UART_STATE.get() & TX_FULL != 0 {}
    UART_DATA.set(byte.into());
}

pub fn instructions(task: &mut dyn FnMut()) -> u64 {
    let (coarse, fine) = (COARSE_VALUE.get(), FINE_VALUE.get());
    task();
    let fine = fine.wrapping_sub(FINE_VALUE.get());
    counter::from_ticks(fine, coarse.wrapping_sub(COARSE_VALUE.get()), 25)
}

/// The slots.
pub type Flash = RamFlash<&'static mut [u8]>;

pub unsafe fn flash() -> Flash {
    // SAFETY: the linker stops short of the slots, and the caller takes them once.
    RamFlash(unsafe { slice::from_raw_parts_mut(MAP.store as *mut u8, MAP.store_size()) })
}
