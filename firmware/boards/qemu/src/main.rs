//! The image behind `--device qemu:m0`, `qemu:m4` and `qemu:rv32`: the device loop and nothing else.
#![no_std]
#![no_main]

use tinyvote_firmware::{device::Link, store::Store};
use tinyvote_qemu::{Emulator, Parts, entry};

#[entry]
fn main() -> ! {
    // SAFETY: this is the only call.
    let Parts { port, flash, work } = unsafe { Parts::take() };
    let Ok(mut store) = Store::open(flash, None, work) else {
        panic!()
    };
    let mut link = Link::new(port);
    loop {
        let Ok(_) = link.serve(&mut store, work, &mut Emulator);
    }
}
