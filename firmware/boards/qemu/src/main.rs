//! The image behind `--device qemu:CORE`: the device loop and nothing else.
#![no_std]
#![no_main]

use tinyvote_firmware::{device::Link, store::Store};
use tinyvote_qemu::{Emulator, Flash, Parts, Port, entry};

#[entry]
fn main() -> ! {
    let (link, store, work) = &mut start();
    loop {
        let Ok(_) = link.serve(store, work, &mut Emulator);
    }
}

// Not inlined, so that the copies that it makes are off the stack before the loop starts.
#[inline(never)]
fn start() -> (Link<Port>, Store<Flash>, &'static mut [u8]) {
    // SAFETY: this is the only call.
    let Parts { port, flash, work } = unsafe { Parts::take() };
    let Ok(store) = Store::open(flash, None, work) else {
        panic!()
    };
    (Link::new(port), store, work)
}
