//! From frames and detections to a steady wake signal.

use crate::frame::{self, tv_frame};
use crate::pointer::{Opaque, Output, initialise, object, object_mut};
use crate::status::{status, tv_status};
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};

/// Turns frames and detections into a steady wake signal.
#[repr(C)]
pub struct tv_presence {
    opaque: [u64; 40],
}

impl Opaque for tv_presence {
    type Inner = Presence;
    const TAG: usize = 0x7476_5052;
}

/// What the camera has been seeing.
#[repr(u8)]
pub enum tv_scene {
    /// A scene without the object.
    TV_ABSENT = 0,
    /// The object.
    TV_PRESENT = 1,
    /// Nothing at all: the lens is covered, or the scene is dark or dazzling.
    TV_COVERED = 2,
    /// Captures fail, or give the very same bytes again and again.
    TV_DEAD = 3,
}

/// The settings of a `tv_presence`, with times in frames. Start from `tv_presence_defaults`.
#[repr(C)]
pub struct tv_presence_options {
    /// Wake when this many frames had a box...
    pub needed: u8,
    /// ...of the last so many, at most 32.
    pub window: u8,
    /// The least time awake.
    pub hold: u16,
    /// The frames in a row without a box that end it.
    pub release: u16,
    /// The frames ignored at the start.
    pub settle: u16,
    /// The blank frames, or failed captures, in a row that make a fault.
    pub fault_after: u16,
    /// The identical frames that make the camera dead; 0 never does.
    pub frozen_after: u16,
    /// The most scans to skip in a row while the scene is still; 0 scans every frame.
    pub skip_still: u16,
    /// A frame whose blocks span fewer grey levels than this is blank.
    pub blank_below: u8,
    /// A scene whose blocks have all changed by fewer grey levels than this is still.
    pub still_below: u8,
}

/// Wakes on two frames of three, and scans every frame.
#[unsafe(no_mangle)]
pub extern "C" fn tv_presence_defaults() -> tv_presence_options {
    let defaults = PresenceOptions::default();
    tv_presence_options {
        needed: defaults.needed,
        window: defaults.window,
        hold: defaults.hold,
        release: defaults.release,
        settle: defaults.settle,
        fault_after: defaults.fault_after,
        frozen_after: defaults.frozen_after,
        skip_still: defaults.skip_still,
        blank_below: defaults.blank_below,
        still_below: defaults.still_below,
    }
}

/// Starts with the object absent. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_presence_init(
    presence: *mut tv_presence,
    options: *const tv_presence_options,
) -> tv_status {
    let mut chosen = PresenceOptions::default();
    if let Some(given) = unsafe { options.as_ref() } {
        chosen.needed = given.needed;
        chosen.window = given.window;
        chosen.hold = given.hold;
        chosen.release = given.release;
        chosen.settle = given.settle;
        chosen.fault_after = given.fault_after;
        chosen.frozen_after = given.frozen_after;
        chosen.skip_still = given.skip_still;
        chosen.blank_below = given.blank_below;
        chosen.still_below = given.still_below;
    }
    status(|| unsafe { initialise(presence, || Ok(Presence::new(chosen)?)) })
}

/// Takes in a new frame. If it sets `scan`, detect and then call `tv_presence_scanned`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_presence_look(
    presence: *mut tv_presence,
    frame: *const tv_frame,
    scan: *mut bool,
) -> tv_status {
    status(|| unsafe { Output::new(scan)?.set(object_mut(presence)?.look(&frame::frame(frame)?)) })
}

/// Counts the scan that `tv_presence_look` asked for: whether it `found` any box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_presence_scanned(presence: *mut tv_presence, found: bool) -> tv_status {
    status(|| unsafe { object_mut(presence) }.map(|presence| presence.scanned(found)))
}

/// Counts a frame that the camera failed to give.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_presence_capture_failed(presence: *mut tv_presence) -> tv_status {
    status(|| unsafe { object_mut(presence) }.map(Presence::capture_failed))
}

/// What the frames so far amount to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_presence_scene(
    presence: *const tv_presence,
    scene: *mut tv_scene,
) -> tv_status {
    status(|| unsafe {
        Output::new(scene)?.set(match object(presence)?.state() {
            PresenceState::Absent => tv_scene::TV_ABSENT,
            PresenceState::Present => tv_scene::TV_PRESENT,
            PresenceState::Covered => tv_scene::TV_COVERED,
            _ => tv_scene::TV_DEAD,
        })
    })
}
