//! Every function in the C header. It links only if none of them can panic.
#![no_std]
#![no_main]

#[path = "../no_panic.rs"]
mod no_panic;

use tinyvote_c as _;

/// Hides each function's address from the compiler, which must then keep all of it.
macro_rules! keep {
    ($($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        $(core::hint::black_box($name as *const ());)*
    }};
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        include!(concat!(env!("OUT_DIR"), "/functions.rs"));
    }
}
