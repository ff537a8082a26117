//! What Arm's MPS boards share: a UART, and slots that are really RAM.

use crate::register::Register;
use core::slice;
use tinyvote_firmware::store::{MemoryMap, RamFlash};

#[cfg(machine = "m4")]
const BOARD: (MemoryMap, usize) = (MemoryMap::QEMU_M4, 0x4000_4000);
#[cfg(machine = "m33")]
const BOARD: (MemoryMap, usize) = (MemoryMap::QEMU_M33, 0x5020_0000);
#[cfg(machine = "m55")]
const BOARD: (MemoryMap, usize) = (MemoryMap::QEMU_M55, 0x5930_3000);

pub const MAP: MemoryMap = BOARD.0;
pub const RAM_SIZE: usize = 4 << 20;

const UART_DATA: Register = Register::at(BOARD.1);
const UART_STATE: Register = Register::at(BOARD.1 + 0x04);
const UART_CONTROL: Register = Register::at(BOARD.1 + 0x08);
const UART_BAUD_DIVIDER: Register = Register::at(BOARD.1 + 0x10);
const TX_FULL: u32 = 1;
const RX_FULL: u32 = 2;

pub fn start_uart() {
    UART_BAUD_DIVIDER.set(25_000_000 / 115_200);
    UART_CONTROL.set(3);
    // QEMU listens to a port that is already open only once the data register has been read.
    UART_DATA.get();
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

/// The slots.
pub type Flash = RamFlash<&'static mut [u8]>;

pub unsafe fn flash() -> Flash {
    // SAFETY: the linker stops short of the slots, and the caller takes them once.
    RamFlash(unsafe { slice::from_raw_parts_mut(MAP.store as *mut u8, MAP.store_size()) })
}
