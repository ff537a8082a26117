//! The tracker in a seeded crowd. The test on the PC compiles this file too.

use core::array;
use tinyvote_firmware::Score;
use tinyvote_firmware::events::{MAX_TRACKS, Tracker};
use tinyvote_firmware::scan::{Detection, Rect};

/// The frames that are tracked.
pub const FRAMES: u16 = 12;

/// Has `measure` run each frame of 32 people, who jostle so closely that most boxes could be most
/// tracks'. Returns a hash of the tracks.
#[inline(never)]
pub fn follow(tracker: &mut Tracker, measure: &mut dyn FnMut(&mut dyn FnMut())) -> u32 {
    let (mut state, mut hash) = (1_u32, 0_u32);
    let mut noise = |most: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((state >> 16) % most) as u16
    };
    for frame in 0..FRAMES {
        let boxes: [Detection; MAX_TRACKS] = array::from_fn(|index| {
            let (index, walked) = (index as u16, [frame, FRAMES - frame][index % 2]);
            let rect = Rect {
                x: index + 2 * walked + noise(12),
                y: 5 * (index % 4) + noise(12),
                width: 40 + noise(10),
                height: 100 + noise(20),
            };
            Detection::new(rect, Score::from_num(noise(8)))
        });
        measure(&mut || tracker.update(&boxes, 200));
        for track in tracker.tracks() {
            let Rect {
                x,
                y,
                width,
                height,
            } = track.rect;
            for word in [track.id as u16, x, y, width, height] {
                hash = (hash.rotate_left(5) ^ u32::from(word)).wrapping_mul(0x9E37_79B1);
            }
        }
    }
    hash
}
