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

use core::mem::MaybeUninit;
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::{device::Link, store::Store};
use tinyvote_qemu::{Parts, entry};

type Application = App<replay::Replay, log::WakePin, clock::Sleep, log::Log>;

#[entry]
fn main() -> ! {
    // SAFETY: this is the only call.
    let Parts { port, flash, work } = unsafe { Parts::take() };
    // SAFETY: and so is this.
    if let Some(app) = unsafe { application() }
        && let Ok(mut store) = Store::open(flash, None, work)
    {
        app.run(&mut Link::new(clock::Paced::new(port)), &mut store, work);
    }
    log::fail("the memory map or the options are wrong")
}

/// Makes the application in a static, since its tracks are too large to stay on the stack.
///
/// # Safety
/// Call it once.
#[inline(never)]
unsafe fn application() -> Option<&'static mut Application> {
    static mut APP: MaybeUninit<Application> = MaybeUninit::uninit();
    let Some(camera) = replay::Replay::from_arguments() else {
        log::fail("give grey frames, end to end, with -semihosting-config arg=FILE,arg=W,arg=H")
    };
    let (period_ns, frames, mut options) = (camera.period_ns, 0, Options::default());
    if period_ns.is_some() {
        options.presence.settle = 0;
    }
    // The PC's recording may well repeat a frame exactly.
    if camera.piped {
        options.presence.frozen_after = 0;
    }
    let (pin, log) = (log::WakePin, log::Log { period_ns, frames });
    // SAFETY: by the caller's promise, nothing else refers to it.
    let place = unsafe { (&raw mut APP).as_mut()? };
    Some(place.write(App::new(camera, pin, clock::Sleep, log, options).ok()?))
}
