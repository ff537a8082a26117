//! The stack gauge and the work buffer. `build.rs` has the layout.

use core::slice;

/// Neither an address nor a small number, so that a stack is unlikely to hold it.
const PAINT: u32 = 0xA5C3_5A3C;

unsafe extern "C" {
    static mut _stack_end: u32;
    static mut _stack_start: u32;
    static mut __sheap: u8;
}

/// Marks the stack below the caller as unused.
#[inline(never)]
pub fn paint_stack() {
    let here: *mut u32;
    // SAFETY: this only reads the stack pointer, and nothing lives below it: no interrupt is on.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("mov {}, sp", out(reg) here);
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("mv {}, sp", out(reg) here);
        let mut word = &raw mut _stack_end;
        while word < here {
            word.write_volatile(PAINT);
            word = word.wrapping_add(1);
        }
    }
}

/// The bytes of stack whose paint has been disturbed.
pub fn peak_stack() -> u32 {
    let (mut word, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the words read are the stack's.
    while word < top && unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (top.addr() - word.addr()) as u32
}

/// What the stack and the statics leave of the first `ram` bytes.
///
/// # Safety
/// Call it once, with no more RAM than the machine has.
pub unsafe fn work(ram: usize) -> &'static mut [u8] {
    let start = &raw mut __sheap;
    let length = ((&raw const _stack_end).addr() + ram).saturating_sub(start.addr());
    // SAFETY: the linker put nothing there.
    unsafe { slice::from_raw_parts_mut(start, length) }
}
