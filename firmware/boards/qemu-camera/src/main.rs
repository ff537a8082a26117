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
use log::{Log, WakePin};
use replay::Replay;
use tinyvote_firmware::app::{App, Options};
use tinyvote_firmware::{Error, device::Link, store::Store};
use tinyvote_qemu::{Parts, entry};

type Application = App<Replay, WakePin, clock::Sleep, Log>;
type Made = Result<Application, Error>;

#[entry]
fn main() -> ! {
    // SAFETY: this is the only call of each.
    if let (parts, Some(app)) = unsafe { (Parts::take(), application()) } {
        run(app, parts);
    }
    log::fail("the memory map or the options are wrong")
}

/// Apart, so that the link and the store are not on the stack while the application is made.
#[inline(never)]
fn run(app: &mut Application, Parts { port, flash, work }: Parts) {
    if let Ok(mut store) = Store::open(flash, None, work) {
        app.run(&mut Link::new(clock::Paced::new(port)), &mut store, work);
    }
}

/// Makes the application in a static, since its tracks are too large to stay on the stack.
///
/// # Safety
/// Call it once.
#[inline(never)]
unsafe fn application() -> Option<&'static mut Application> {
    static mut APP: MaybeUninit<Made> = MaybeUninit::uninit();
    let Some(camera) = Replay::from_arguments() else {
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
    // SAFETY: by the caller's promise, nothing else refers to it.
    let place = unsafe { (&raw mut APP).as_mut()? };
    make(place, camera, Log { period_ns, frames }, options)
        .as_mut()
        .ok()
}

/// Apart, so that only one copy of the application passes over the stack.
#[inline(never)]
fn make(place: &mut MaybeUninit<Made>, camera: Replay, log: Log, options: Options) -> &mut Made {
    place.write(App::new(camera, WakePin, clock::Sleep, log, options))
}
