//! `-M virt -bios none`: a 32-bit RISC-V core with nothing but RAM.

use crate::{counter, register::Register};
use core::{arch::asm, slice};
use tinyvote_firmware::store::{MemoryMap, RamFlash};

pub const MAP: MemoryMap = MemoryMap::QEMU_RV32;
pub const RAM_SIZE: usize = 4 << 20;

const UART_DATA: Register<u8> = Register::at(0x1000_0000);
const UART_STATE: Register<u8> = Register::at(0x1000_0005);
const RX_FULL: u8 = 0x01;
const TX_EMPTY: u8 = 0x20;

pub fn start() {}

pub fn uart_ready() -> bool {
    UART_STATE.get() & RX_FULL != 0
}

pub fn uart_read() -> u8 {
    UART_DATA.get()
}

pub fn uart_write(byte: u8) {
    while UART_STATE.get() & TX_EMPTY == 0 {}
    UART_DATA.set(byte);
}

/// Exact under `-icount shift=0`.
pub fn instructions(task: &mut dyn FnMut()) -> u64 {
    let start = retired();
    task();
    retired() - start
}

fn retired() -> u64 {
    let (before, low, after): (u32, u32, u32);
    // SAFETY: this only reads counters.
    unsafe {
        asm!("csrr {}, minstreth", "csrr {}, minstret", "csrr {}, minstreth",
            out(reg) before, out(reg) low, out(reg) after, options(nostack));
    }
    counter::joined(before, low, after)
}

/// The slots.
pub type Flash = RamFlash<&'static mut [u8]>;

pub unsafe fn flash() -> Flash {
    // SAFETY: the linker stops short of the slots, and the caller takes them once.
    RamFlash(unsafe { slice::from_raw_parts_mut(MAP.store as *mut u8, MAP.store_size()) })
}
