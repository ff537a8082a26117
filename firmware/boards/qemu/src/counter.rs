//! Exact instruction counts, from the clock that `-icount` drives.

use crate::machine;
use core::hint::black_box;

/// The NOPs of the known run: an odd number, so that a timer that rounds by twos would show.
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

/// Instructions from the ticks of a timer.
///
/// Under `-icount shift=7` an instruction takes 128 ns. That is over two ticks of each Arm
/// machine's timer, so rounding gives the exact count.
#[cfg(target_arch = "arm")]
pub fn from_ticks(ticks: u64, megahertz: u64) -> u64 {
    (ticks * 1000 + 64 * megahertz) / (128 * megahertz)
}

/// Ticks from the advance of a 32-bit timer and of one 256 times slower, which counts its wraps.
#[cfg(any(machine = "m0", machine = "m4", machine = "m33"))]
pub fn unwrapped(fine: u32, coarse: u32) -> u64 {
    let wraps = ((u64::from(coarse) << 8) + (1 << 31)).saturating_sub(fine.into()) >> 32;
    (wraps << 32) + u64::from(fine)
}

/// A 64-bit counter, from its `low` word and its high word as read `before` and `after` that.
#[cfg(any(machine = "m55", machine = "rv32"))]
pub fn joined(before: u32, low: u32, after: u32) -> u64 {
    // If the low word wrapped meanwhile, its top bit says on which side it was read. A branch here
    // would change the count.
    let high = after - black_box(low >> 31) * (after - before);
    u64::from(high) << 32 | u64::from(low)
}
