//! Prints the instructions that the FFT of 256 samples takes, and a checksum for each size; then
//! those of each frame of the tracker, and a checksum of its tracks.
#![no_std]
#![no_main]

mod checksum;
mod crowd;

use core::{array, hint::black_box};
use semihosting::{println, process::exit};
use tinyvote_firmware::{Score, device::Board, events::Tracker, trainer::fft};
use tinyvote_qemu::{Emulator, Parts, entry};

#[entry]
fn main() -> ! {
    // SAFETY: this is the only call.
    unsafe { Parts::take() };
    count();
    for n in checksum::SIZES {
        println!("checksum {n} {}", checksum::checksum(n));
    }
    track();
    exit(0)
}

#[inline(never)]
fn track() {
    // The micro:bit's stack has no room for it.
    static mut TRACKER: Tracker = Tracker::new(Score::ZERO);
    // SAFETY: this is the only use.
    let tracker = unsafe { (&raw mut TRACKER).as_mut() }.unwrap();
    let hash = crowd::follow(tracker, &mut |task| report("frame", task));
    println!("tracks {hash}");
}

fn report(what: &str, task: &mut dyn FnMut()) {
    match Emulator.count_instructions(task) {
        Some(count) => println!("{what} {count}"),
        None => exit(1),
    }
}

// Not inlined, so that its buffers are off the stack before the checksums' are on it.
#[inline(never)]
fn count() {
    let frame: [i16; 256] = array::from_fn(|i| (i * i * 40_503) as i16);
    let (level, mut work) = (fft::level(black_box(&frame)), [0; fft::work_words(256)]);
    report("transform", &mut || {
        fft::transform(black_box(&frame), level, black_box(&mut work));
    });
    report("powers", &mut || {
        black_box(fft::powers(black_box(&frame), black_box(&mut work)));
    });
}
