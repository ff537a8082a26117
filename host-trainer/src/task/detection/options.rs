//! What a user may choose about training a detector.

use crate::base::error::OptionFault;
use tinyvote_format::layout::cascade::UPRIGHT_TILT;
use tinyvote_format::limits;

/// The least side that frames are stretched to: a few cells.
const LEAST_RESIZE: u16 = 32;

/// What decides on a box. Each but the first has the last word in a cascade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verifier {
    /// A single-shot convolutional network, for any objects and classes
    #[default]
    Cnn,
    /// One wide network
    Mlp,
    /// A GloBoost vote over the scores of several narrow networks
    Globoost,
    /// The better of those two on the validation scenes; or `Cnn`, for what no cascade can do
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
    /// What decides on a box
    pub verifier: Verifier,
    /// The millions of a Cortex-M4's cycles that a network may take for a frame of 160x120, or of
    /// `resize`; by default 800 cycles a pixel. For a cascade, the instructions to aim at, by default 7
    pub budget: Option<f32>,
    /// The width and height that a network stretches every frame to; by default it takes each as it is
    pub resize: Option<(u16, u16)>,
    /// Whether a network sees colour; by default it does if most pictures have any
    pub colour: Option<bool>,
    /// The most bytes of a network's file; by default 96 KiB
    pub max_bytes: Option<usize>,
    /// Sets the threshold to find this share of the held-out objects
    pub recall: Option<f64>,
    /// Sets the threshold for at most this many false boxes a held-out photo
    pub false_alarms: Option<f64>,
    /// Scan every second window, and the others only beside promising ones
    pub sparse: bool,
    /// Multiplies the number of training views, and so the time taken
    pub effort: f32,
    /// Whether the object's mirror image is the object, unlike a letter's; by default the examples decide
    pub mirror: Option<bool>,
    /// Also learn objects that are rolled by up to this many degrees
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
            resize: None,
            colour: None,
            max_bytes: None,
            recall: None,
            false_alarms: None,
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
    /// What decides on boxes of so many `classes`.
    pub(super) fn verifier_for(&self, classes: usize) -> Result<Verifier, OptionFault> {
        let network_only = [
            ("class", "with several labels", classes > 1),
            ("tilt", "over 15", self.tilt > UPRIGHT_TILT),
            ("resize", "", self.resize.is_some()),
            ("colour", "", self.colour == Some(true)),
            ("max_bytes", "", self.max_bytes.is_some()),
        ];
        match (self.verifier, network_only.into_iter().find(|it| it.2)) {
            (Verifier::Cnn | Verifier::Auto, Some(_)) => Ok(Verifier::Cnn),
            (_, Some((option, with, _))) => Err(OptionFault::Needs {
                option,
                with,
                needs: &["verifier"],
                value: "cnn",
            }),
            (verifier, None) => Ok(verifier),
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
        self.verifier_for(1)?;
        let (least, most) = (LEAST_RESIZE, limits::FRAME_SIDE as u16);
        OptionFault::check(
            (self.resize.iter())
                .all(|&(width, height)| width.min(height) >= least && width.max(height) <= most),
            "resize",
            format_args!("from {least} to {most} a side"),
        )?;
        OptionFault::share("recall", self.recall)?;
        OptionFault::check(
            (self.false_alarms.iter()).all(|rate| (0.0..=1000.0).contains(rate)),
            "false_alarms",
            "the false boxes a photo, from 0 to 1000, such as 0.1",
        )?;
        if self.recall.and(self.false_alarms).is_some() {
            return Err(OptionFault::Conflict("recall", "false_alarms"));
        }
        OptionFault::check((0.0..=100.0).contains(&self.nu), "nu", "from 0 to 100")?;
        OptionFault::check(
            self.budget.is_none_or(|budget| budget > 0.0),
            "budget",
            "above 0",
        )
    }
}
