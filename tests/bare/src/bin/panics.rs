//! Indexes without a check, so it must fail to link. That shows that the others prove something.
#![no_std]
#![no_main]

#[path = "../no_panic.rs"]
mod no_panic;

use core::hint::black_box;

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        black_box(black_box::<&[u8]>(&[])[3]);
    }
}
