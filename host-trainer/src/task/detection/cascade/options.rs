//! What a user may choose about training a detector.

use crate::base::error::OptionFault;
use crate::data::table;
use std::path::PathBuf;
use tinyvote_format::layout::cascade::UPRIGHT_TILT;
use tinyvote_format::limits;

/// The files that a detector is learnt from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// Folders of pictures that the object fills. Each subfolder is one person or specimen.
    pub crops: Vec<PathBuf>,
    /// Photos with every object marked: tables of `file,x,y,w,h`, COCO files, or VOC or YOLO folders.
    pub boxes: Vec<PathBuf>,
    /// The labels of the boxes to learn; all by default. Boxes of other labels are background.
    pub classes: Vec<String>,
    /// How those tables are parsed.
    pub reading: table::Options,
    /// Folders of photos without the object.
    pub backgrounds: Vec<PathBuf>,
}

/// What has the last word on a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verifier {
    /// A convolutional judge, which also fits the boxes and tells classes apart
    #[default]
    Cnn,
    /// One wide network
    Mlp,
    /// A GloBoost vote over the scores of several narrow networks
    Globoost,
    /// Train all three, and keep the one that finds more in the validation scenes
    Auto,
}

/// How a detector is trained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The width and height of the smallest box, in pixels; by default it is picked from the boxes
    pub window: Option<(u8, u8)>,
    /// What the object is called, which makes all labels one class; by default the labels' own names
    pub name: Option<String>,
    /// What has the last word on a window
    pub verifier: Verifier,
    /// Millions of Cortex-M4 instructions to aim at for a 160x120 frame of the backgrounds; fewer miss more.
    /// By default 20 with a judge, and 7 without
    pub budget: Option<f32>,
    /// Scan every second window, and the others only beside promising ones
    pub sparse: bool,
    /// Multiplies the number of training views, and so the time taken
    pub effort: f32,
    /// Whether the object's mirror image is the object, unlike a letter's; by default the examples decide
    pub mirror: Option<bool>,
    /// Also learn objects that are rolled by up to this many degrees, for scans that ask for it
    pub tilt: u8,
    /// The weight of the variance in the pre-filter's VMSE cost; zero is plain MSE
    pub nu: f32,
    /// The seed of every random choice
    pub seed: u64,
    /// The terms of the training data, to be stored in the model
    pub terms: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            window: None,
            name: None,
            verifier: Verifier::default(),
            budget: None,
            sparse: false,
            effort: 1.0,
            mirror: None,
            tilt: 0,
            nu: 1.0,
            seed: 1,
            terms: None,
        }
    }
}

impl Options {
    /// The budget of a detector with this `verifier`.
    pub(super) fn millions(&self, verifier: Verifier) -> f32 {
        self.budget
            .unwrap_or(if verifier == Verifier::Cnn { 20.0 } else { 7.0 })
    }

    /// Fails if `option` is `given` and no judge will be trained.
    pub(super) fn needs_judge(
        &self,
        option: &'static str,
        with: &'static str,
        given: bool,
    ) -> Result<(), OptionFault> {
        match self.verifier {
            Verifier::Mlp | Verifier::Globoost if given => Err(OptionFault::Needs {
                option,
                with,
                needs: &["verifier"],
                value: "cnn",
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn check(&self) -> Result<(), OptionFault> {
        let (sides, pixels) = (limits::WINDOW_SIDE, limits::WINDOW_PIXELS);

        let (least, most) = (sides.start(), sides.end());
        OptionFault::check(
            self.window.is_none_or(|(width, height)| {
                let (width, height) = (usize::from(width), usize::from(height));
                sides.contains(&width) && sides.contains(&height) && width * height <= pixels
            }),
            "window",
            format_args!("from {least} to {most} a side, with at most {pixels} pixels"),
        )?;
        OptionFault::check(
            (self.name.iter()).all(|name| (1..=limits::NAME_BYTES).contains(&name.len())),
            "name",
            format_args!("from 1 to {} bytes long", limits::NAME_BYTES),
        )?;
        OptionFault::check(
            (0.01..=100.0).contains(&self.effort),
            "effort",
            "from 0.01 to 100",
        )?;
        OptionFault::check(self.tilt <= 45, "tilt", "from 0 to 45")?;
        self.needs_judge("tilt", "over 15", self.tilt > UPRIGHT_TILT)?;
        OptionFault::check((0.0..=100.0).contains(&self.nu), "nu", "from 0 to 100")?;
        OptionFault::check(
            self.budget.is_none_or(|budget| budget >= 2.5),
            "budget",
            "at least 2.5: the pyramid and the gate take most of that",
        )
    }
}
