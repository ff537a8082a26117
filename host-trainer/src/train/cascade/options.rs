//! What a user may choose about training a detector.

use crate::base::error::OptionFault;
use crate::data::table;
use std::path::PathBuf;
use tinyvote_format::limits;

/// The files that a detector is learnt from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// Folders of pictures that the object fills. Each subfolder is one person or specimen.
    pub crops: Vec<PathBuf>,
    /// Tables of `file,x,y,w,h` and perhaps `group`, with a row for each object in some photos.
    pub boxes: Vec<PathBuf>,
    /// How those tables are parsed.
    pub reading: table::Options,
    /// Folders of photos without the object.
    pub backgrounds: Vec<PathBuf>,
}

/// What has the last word on a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verifier {
    /// One wide network
    #[default]
    Mlp,
    /// A GloBoost vote over the scores of several narrow networks
    Globoost,
    /// Train both, and keep the one that finds more in the validation scenes
    Auto,
}

/// How a detector is trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The width and height of the smallest box, in pixels, which is the shape of all boxes
    pub window: (u8, u8),
    /// What the object is called
    pub name: String,
    /// What has the last word on a window
    pub verifier: Verifier,
    /// Millions of Cortex-M4 instructions to aim at for a 160x120 frame of the backgrounds; fewer miss more
    pub budget: f32,
    /// Scan every second window, and the others only beside promising ones; firmware of release 0.1 refuses this
    pub sparse: bool,
    /// Multiplies the number of training views, and so the time taken
    pub effort: f32,
    /// The object's mirror image is not the object, as with a letter or an arrow
    pub no_mirror: bool,
    /// The seed of every random choice
    pub seed: u64,
    /// The terms of the training data, to be stored in the model
    pub terms: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            window: (15, 20),
            name: "object".into(),
            verifier: Verifier::default(),
            budget: 7.0,
            sparse: false,
            effort: 1.0,
            no_mirror: false,
            seed: 1,
            terms: None,
        }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<(), OptionFault> {
        let (sides, pixels) = (limits::WINDOW_SIDE, limits::WINDOW_PIXELS);
        let (width, height) = (usize::from(self.window.0), usize::from(self.window.1));
        let (least, most) = (sides.start(), sides.end());
        OptionFault::check(
            sides.contains(&width) && sides.contains(&height) && width * height <= pixels,
            "window",
            format_args!("from {least} to {most} a side, with at most {pixels} pixels"),
        )?;
        OptionFault::check(
            (1..=limits::NAME_BYTES).contains(&self.name.len()),
            "name",
            format_args!("from 1 to {} bytes long", limits::NAME_BYTES),
        )?;
        OptionFault::check(
            (0.01..=100.0).contains(&self.effort),
            "effort",
            "from 0.01 to 100",
        )?;
        OptionFault::check(
            self.budget >= 2.5,
            "budget",
            "at least 2.5: the pyramid and the gate take most of that",
        )
    }
}
