//! From boxes and answers to tracks, counts and events, and from a device to its host.

mod commands;
mod counting;
mod host;
mod tracking;

use tinyvote::Trained;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Detection, Rect};
use tinyvote_tests::{Shell, sample, shell};

/// A shell with the sample frames in `door`, and in `door.tvm` a detector that counts in them.
pub fn at_the_door() -> Shell {
    let shell = shell!();
    std::os::unix::fs::symlink(sample("door"), shell.path("door")).unwrap();
    shell.ok("configure face-fast --line door=80,0,80,120 --zone hall=100,0,60,120 -o door.tvm");
    shell
}

pub fn door_model(shell: &Shell) -> Trained {
    Trained::load(shell.path("door.tvm")).unwrap()
}

pub fn door_frames() -> Vec<Vec<u8>> {
    let frame = |number| {
        let picture =
            tinyvote::data::pictures::Picture::open(sample(&format!("door/{number:02}.jpg")));
        picture.unwrap().bytes().to_vec()
    };
    (1..=28).map(frame).collect()
}

/// A box of 20x50 with its middle here, and a score that is believed at once.
fn person(x: f32, y: f32) -> Detection {
    let (x, y, width, height) = ((x - 10.0) as u16, (y - 25.0) as u16, 20, 50);
    Detection::new(
        Rect {
            x,
            y,
            width,
            height,
        },
        Score::from_num(50),
    )
}
