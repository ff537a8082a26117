//! The windows that the firmware's scanner meets in CMU set A.
//!
//! The photos are scanned once. A sample of the windows without a face then gives each network's
//! rate of false alarms, in a small part of the time of a scan.

use super::faces::{FLAT, FRAMING, WINDOW, framed, normalised};
use super::outputs::{Inputs, Outputs};
use super::protocol::unusable;
use crate::base::error::Result;
use crate::data::pictures::boxes::{self, Area};
use crate::data::pictures::picture::Picture;
use crate::learn::{random::Random, vmse::Network};
use crate::model::Trained;
use crate::model::sections::Sections;
use crate::task::detection::cascade::{draft::Draft, watched::scan};
use std::path::Path;
use tinyvote_firmware::scan::Options;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::header::tag;
use tinyvote_format::write;

/// Three levels to an octave.
const STEPS: [u8; 3] = [0, 67, 150];
/// The least overlap of a window that is on a face with the face's own window.
const ON_FACE: f32 = 0.5;
/// One in this many of the windows without a face is kept.
const THINNING: usize = 40;

/// Normalised windows of some photos.
#[derive(Default)]
pub struct Scenes {
    windows: Inputs,
    /// For each face, the rows that are on it.
    pub faces: Vec<Vec<usize>>,
    /// The rows that are near no face.
    pub others: Vec<usize>,
}

impl Scenes {
    /// Scans the photos whose boxes are in `csv`.
    pub fn read(csv: &Path) -> Result<Self> {
        let (file, mut scenes) = (pass_all()?, Self::default());
        let random = &mut Random::new(0, "scene windows", 0);
        for photo in boxes::read(csv, &Default::default(), &[])?.0 {
            scenes.add(&photo, &file, random)?;
        }
        if scenes.faces.is_empty() || scenes.others.is_empty() {
            return Err(unusable(csv, "its photos need both faces and other detail"));
        }
        Ok(scenes)
    }

    fn add(&mut self, photo: &boxes::Marked, file: &Trained, random: &mut Random) -> Result<()> {
        // A box is two face sizes wide, and a twentieth of its height above the face's centre.
        let window = |boxes::Mark { area, .. }: &boxes::Mark| {
            let (x, y) = area.centre();
            framed((x, y + area.height / 20.0), FRAMING * area.width / 2.0)
        };
        let (faces, first) = (
            Vec::from_iter(photo.objects.iter().map(window)),
            self.faces.len(),
        );
        self.faces.resize(first + faces.len(), Vec::new());
        let (picture, mut options) = (Picture::open(&photo.path)?.grey(), Options::default());
        options.max_boxes = 1;
        scan(&file.model(), &picture, &options, &mut |visit| {
            let Some((pixels, _)) = visit.pixels else {
                return;
            };
            let area = Area::from(visit.rect);
            let (rows, label) = if !faces.iter().any(|face| face.is_found_by(visit.rect)) {
                if random.below(THINNING) > 0 {
                    return;
                }
                (&mut self.others, 0)
            } else if let Some(face) = faces.iter().position(|face| face.iou(&area) >= ON_FACE) {
                (&mut self.faces[first + face], 1)
            } else {
                // A near miss is neither a find nor a false alarm.
                return;
            };
            rows.push(self.windows.labels.len());
            self.windows.labels.push(label);
            self.windows
                .values
                .extend(normalised(pixels.iter().map(|&pixel| pixel.into())));
        })?;
        Ok(())
    }

    /// The best output of `network` on each face, against its output on each other window.
    pub fn outputs(&self, network: &Network) -> Outputs {
        let outputs = self.windows.through(network);
        let best = |rows: &Vec<usize>| rows.iter().map(|&row| outputs[row]).fold(0.0, f64::max);
        let others = self.others.iter().map(|&row| (0, outputs[row]));
        others
            .chain(self.faces.iter().map(|rows| (1, best(rows))))
            .collect()
    }
}

/// A detector that passes every window that is not flat.
fn pass_all() -> Result<Trained> {
    let names = write::names("object", ["background", "face"], []);
    let mut draft = Draft {
        sections: Sections::default().with(tag::NAMES, names),
        settings: Settings {
            width: WINDOW.0,
            height: WINDOW.1,
            flat: FLAT,
            revisit: u8::MAX,
            box_gain: 256,
            box_offset: 0,
            threshold: 0,
        },
        shortcuts: Default::default(),
        steps: STEPS.into(),
        stages: Vec::new(),
    };
    draft.push_open_gate();
    draft.finish()
}
