//! `-M mps2-an386`: a Cortex-M4 with nothing but RAM.

use crate::{counter, register::Register};

pub use crate::cmsdk::*;

// The dual timer's halves, which count down.
const FINE_VALUE: Register = Register::at(0x4000_2004);
const FINE_CONTROL: Register = Register::at(0x4000_2008);
const COARSE_VALUE: Register = Register::at(0x4000_2024);
const COARSE_CONTROL: Register = Register::at(0x4000_2028);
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
    counter::from_ticks(counter::unwrapped(fine, coarse), 25)
}
