//! Every function of the C library, which `build.rs` has the linker keep. It links only if none
//! of them can panic.
#![no_std]
#![no_main]

#[path = "../no_panic.rs"]
mod no_panic;

use tinyvote_c as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        core::hint::spin_loop();
    }
}
