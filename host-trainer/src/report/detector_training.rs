//! What the training of a detector says.

use super::figures::shown;
use crate::base::text::printable;
use crate::task::detection::outcome::{Method, NetworkFigures, StageFigures, Summary};
use std::fmt;

fn stage_table(f: &mut fmt::Formatter<'_>, stages: &[StageFigures]) -> fmt::Result {
    writeln!(
        f,
        "{:<48} {:>7} {:>7} {:>13}",
        "stage", "recall", "passes", "instructions"
    )?;
    for figures in stages {
        let StageFigures {
            stage,
            recall_pct,
            pass_pct,
            instructions,
        } = figures;
        writeln!(
            f,
            "{:<48} {recall_pct:>6.1}% {pass_pct:>6.2}% {instructions:>13}",
            stage.to_string()
        )?;
    }
    writeln!(
        f,
        "recall: the objects that are left; passes: the empty windows that the stage lets on"
    )
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            threshold,
            objects,
            found_pct,
            false_boxes,
            photos,
            ..
        } = self;
        let ((width, height), mirror) = (self.window, if self.mirror { "with" } else { "without" });
        let each = |(name, count): &(String, usize)| format!("{} ({count})", printable(name));
        writeln!(
            f,
            "objects: {}",
            Vec::from_iter(self.classes.iter().map(each)).join(", ")
        )?;
        match &self.method {
            Method::Cascade {
                stages,
                empty_scenes,
                instructions,
            } => {
                writeln!(f, "a {width}x{height} window, {mirror} mirror images")?;
                stage_table(f, stages)?;
                let millions = instructions / 1e6;
                writeln!(
                    f,
                    "about {millions:.1} M Cortex-M4 instructions for a 160x120 frame, with the pyramid"
                )?;
                writeln!(
                    f,
                    "on held-out data: the object is found in {found_pct:.1}% of {objects} scenes; {false_boxes} false boxes in those and {empty_scenes} empty scenes",
                )?;
            }
            Method::SingleShot(network) => {
                let NetworkFigures {
                    learnt_photos,
                    frame: (across, down),
                    ..
                } = network;
                let pixels = if network.colour { "colour" } else { "grey" };
                writeln!(
                    f,
                    "a single-shot network in {pixels}, for boxes from {width}x{height}, learnt from {learnt_photos} photos"
                )?;
                let millions = network.estimated_cycles as f64 / 1e6;
                writeln!(
                    f,
                    "about {millions:.1} M Cortex-M4 cycles for a {across}x{down} frame"
                )?;
                let [integers, floats] =
                    [network.average_precision, network.float_average_precision]
                        .map(|it| shown(it, 3));
                writeln!(
                    f,
                    "on held-out photos: an average precision of {integers}, and {floats} before quantization"
                )?;
                writeln!(
                    f,
                    "the threshold {threshold:.3} finds {found_pct:.1}% of {objects} objects, with {false_boxes} false boxes"
                )?;
            }
        }
        let rate = match self.false_boxes_a_photo {
            rate if rate > 0.5 => format!("{rate:.1} false boxes a photo"),
            rate => format!("1 false box in {:.0} photos", 1.0 / rate),
        };
        write!(
            f,
            "expect up to {rate} like yours, going by {photos} held out"
        )
    }
}
