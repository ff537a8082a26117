//! `-M mps2-an386` and `-M mps2-an505`: a Cortex-M4 and a Cortex-M33, with nothing but RAM. The
//! second starts, and stays, in the secure state.

use crate::{counter, register::Register};

pub use crate::cmsdk::*;

/// The address of the dual timer, and its megahertz.
const TIMER: (usize, u64) = match cfg!(machine = "m4") {
    true => (0x4000_2000, 25),
    false => (0x5000_2000, 20),
};

// Its halves, which count down.
const FINE_VALUE: Register = Register::at(TIMER.0 + 0x04);
const FINE_CONTROL: Register = Register::at(TIMER.0 + 0x08);
const COARSE_VALUE: Register = Register::at(TIMER.0 + 0x24);
const COARSE_CONTROL: Register = Register::at(TIMER.0 + 0x28);
const FREE_RUNNING_32_BITS: u32 = 0x82;
const DIVIDE_BY_256: u32 = 0x08;

pub fn start() {
    start_uart();
    FINE_CONTROL.set(FREE_RUNNING_32_BITS);
    COARSE_CONTROL.set(FREE_RUNNING_32_BITS | DIVIDE_BY_256);
}

pub fn instructions(task: &mut dyn FnMut()) -> u64 {
    let (coarse, fine) = (COARSE_VALUE.get(), FINE_VALUE.get());
    task();
    let fine = fine.wrapping_sub(FINE_VALUE.get());
    let coarse = coarse.wrapping_sub(COARSE_VALUE.get());
    counter::from_ticks(counter::unwrapped(fine, coarse), TIMER.1)
}
