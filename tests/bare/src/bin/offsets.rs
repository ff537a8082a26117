//! Self-tests the models that the emulator loaded at byte offsets 0 to 7, and exits with the result.
#![no_std]
#![no_main]

use cortex_m_semihosting::debug::{EXIT_FAILURE, EXIT_SUCCESS, exit};
use tinyvote_firmware::{Model, self_test};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut scratch = [0; 2048];
    for offset in 0..8 {
        // SAFETY: this is flash past the program, which nothing writes.
        let flash = unsafe {
            core::slice::from_raw_parts((0x20000 + 0x4001 * offset) as *const u8, 0x3000)
        };
        self_test(&Model::load(flash).unwrap(), &mut scratch[offset..]).unwrap();
    }
    loop {
        exit(EXIT_SUCCESS);
    }
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    panic!()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        exit(EXIT_FAILURE);
    }
}
