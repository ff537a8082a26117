//! The camera application on QEMU's machines, with frames replayed from a file.
//!
//! The semihosting arguments are `FILE WIDTH HEIGHT`, and for a clock the nanoseconds between frames.
//! The link is the machine's UART, and each frame
//! gives a line on QEMU's standard error. After `pipe BYTES`, as `tinyvote` gives them, the link is
//! the pipe, which blocks, so frames are taken only when the PC asks for one.
#![no_std]
#![no_main]

mod clock;
mod log;
mod replay;

use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::{device::Link, store::Store};
use tinyvote_qemu::{Parts, entry};

#[entry]
fn main() -> ! {
    // SAFETY: this is the only call.
    let Parts { port, flash, work } = unsafe { Parts::take() };
    let Some(camera) = replay::Replay::from_arguments() else {
        log::fail("give grey frames, end to end, with -semihosting-config arg=FILE,arg=W,arg=H")
    };
    let (period_ns, frames) = (camera.period_ns, 0);
    let (pin, log, mut options) = (
        log::WakePin,
        log::Log { period_ns, frames },
        Options::default(),
    );
    if period_ns.is_some() {
        options.presence.settle = 0;
    }
    // The PC's recording may well repeat a frame exactly.
    if camera.piped {
        options.presence.frozen_after = 0;
    }
    if let Ok(mut store) = Store::open(flash, None, work)
        && let Ok(mut app) = App::new(camera, pin, clock::Sleep, log, options)
    {
        app.run(&mut Link::new(clock::Paced::new(port)), &mut store, work);
    }
    log::fail("the memory map or the options are wrong")
}
