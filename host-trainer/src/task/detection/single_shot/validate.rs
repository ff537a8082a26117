//! Scans the held-out photos with the finished integers, and with the floats that they came from.

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::pictures::boxes::Marked;
use crate::learn::nn::augment::LEVEL;
use crate::learn::nn::fully_convolutional::{Batch, Network, Workspace};
use crate::learn::nn::maps::halved;
use crate::model::quantize::single_shot::output_byte;
use crate::model::{ScanOptions, Trained};
use rayon::prelude::*;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Detection, Detector, Frame};
use tinyvote_firmware::trainer::{Rows, detect_with, resize_row};
use tinyvote_format::layout::layer::Size;

/// The floats take 100 bytes a pixel, so they are tried only where no level has more pixels.
const FLOAT_PIXELS: usize = 1 << 21;

/// Every box in one photo.
pub struct Scans {
    pub integers: Vec<Detection>,
    pub floats: Option<Vec<Detection>>,
}

/// Gives `rows` the `outputs` channels that `network` makes of `frame` at `size`, as bytes.
fn in_floats(network: &Network, frame: &Frame<'_>, size: Size, outputs: usize, rows: Rows<'_>) {
    let (sides, mut pixels, last) = (
        (size.width, size.height),
        vec![0; size.values()],
        network.last(),
    );
    for (y, row) in pixels.chunks_mut(size.row()).enumerate() {
        resize_row(frame, sides, y, row);
    }
    let mut batch = Batch::default();
    for (value, pixel) in batch.push(sides, size.channels).iter_mut().zip(pixels) {
        *value = (f32::from(pixel) - 128.0) * LEVEL;
    }
    let (work, width) = (&mut Workspace::default(), halved(sides, last.halvings).0);
    for (y, row) in network
        .forward(&batch, work)
        .chunks(width * last.channels)
        .enumerate()
    {
        let values = row
            .chunks(last.channels)
            .flat_map(|cell| cell[..outputs].iter().enumerate());
        rows(
            y,
            &Vec::from_iter(values.map(|(channel, &value)| output_byte(channel, value))),
        );
    }
}

/// The boxes that `trained`, and the `network` that it was made from, give in each of `photos`.
pub fn scan(
    trained: &Trained,
    network: &Network,
    photos: &[Marked],
    progress: &dyn Progress,
) -> Result<Vec<Scans>> {
    let (model, mut options) = (trained.model(), ScanOptions::default().suited(trained));
    options.threshold = Some(Score::MIN);
    let trunk = model.single_shot().expect("it is single-shot").trunk;
    let (channels, outputs) = (trunk.input().channels, trunk.output().size.channels);
    let one = |photo: &Marked| {
        let picture = options.pictures.open(&photo.path)?;
        let (frame, options) = (&picture.frame(), &options.for_picture(&picture)?);
        let scratch = &mut vec![0; Detector::scratch_size(&model, frame.size(), options)?];
        let detector = &mut Detector::new(&model, frame.size(), options, scratch)?;
        let (integers, mut fits) = (detector.detect(frame)?.iter().collect(), true);
        let floats = detect_with(detector, frame, |frame, (width, height), rows| {
            fits &= width * height <= FLOAT_PIXELS;
            if fits {
                in_floats(
                    network,
                    frame,
                    Size {
                        width,
                        height,
                        channels,
                    },
                    outputs,
                    rows,
                );
            }
        })?;
        progress.step();
        let floats = fits.then(|| floats.iter().collect());
        Ok(Scans { integers, floats })
    };
    photos.par_iter().map(one).collect()
}
