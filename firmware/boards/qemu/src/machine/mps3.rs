//! `-M mps3-an547`: a Cortex-M55 with nothing but RAM. It starts, and stays, in the secure state.

use crate::{counter, register::Register};

pub use crate::cmsdk::*;

// The system counter, which has 64 bits.
const COUNTER_CONTROL: Register = Register::at(0x5810_0000);
const COUNTER_LOW: Register = Register::at(0x5810_0008);
const COUNTER_HIGH: Register = Register::at(0x5810_000C);

pub fn start() {
    start_uart();
    COUNTER_CONTROL.set(1);
}

pub fn instructions(task: &mut dyn FnMut()) -> u64 {
    let now = || counter::joined(COUNTER_HIGH.get(), COUNTER_LOW.get(), COUNTER_HIGH.get());
    let start = now();
    task();
    counter::from_ticks(now() - start, 32)
}
