//! Exact instruction counts, from the clock that `-icount` drives.

use crate::machine;
use core::hint::black_box;

const CALIBRATION: u32 = 333;

/// The instructions that `task` takes beyond those of an empty function.
///
/// Gives `None` unless a known run of instructions comes out exactly, as it does not when QEMU runs
/// without the machine's `-icount` setting.
pub fn count(task: &mut dyn FnMut()) -> Option<u32> {
    let empty = measure(&mut empty);
    if measure(&mut nops).checked_sub(empty)? != u64::from(CALIBRATION) {
        return None;
    }
    measure(task).checked_sub(empty)?.try_into().ok()
}

#[inline(never)]
fn measure(task: &mut dyn FnMut()) -> u64 {
    machine::instructions(black_box(task))
}

#[inline(never)]
fn empty() {
    // SAFETY: it does nothing, but is called just as `nops` is.
    unsafe { core::arch::asm!("", options(nostack)) }
}

#[inline(never)]
fn nops() {
    // SAFETY: it does nothing.
    unsafe { core::arch::asm!(".rept {}", "nop", ".endr", const CALIBRATION, options(nostack)) }
}

/// Instructions from the advance of a 32-bit timer and of one 256 times slower, which counts its wraps.
///
/// Under `-icount shift=7` an instruction takes 128 ns. That is over two ticks of either Arm
/// machine's timer, so rounding gives the exact count.
#[cfg(target_arch = "arm")]
pub fn from_ticks(fine: u32, coarse: u32, megahertz: u64) -> u64 {
    let wraps = ((u64::from(coarse) << 8) + (1 << 31)).saturating_sub(fine.into()) >> 32;
    let ticks = (wraps << 32) + u64::from(fine);
    (ticks * 1000 + 64 * megahertz) / (128 * megahertz)
}
