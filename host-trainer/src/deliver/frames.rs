//! Frames on a device.

use super::connection::{Connection, decode_all};
use super::session::unexpected;
use crate::base::error::Result;
use tinyvote_firmware::device::frames::{Classified, Found, Header, Scanned};
use tinyvote_firmware::scan::{Detection, Detector, Frame, Layout, Options};
use tinyvote_firmware::scratch_size;
use tinyvote_format::{ClassId, Decision, Kind, Model, Score, link::Job};

/// What a device found in a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detected {
    /// The boxes, best first.
    pub boxes: Vec<Detection>,
    /// Whether weaker boxes were dropped for want of room.
    pub dropped: bool,
    /// The instructions from pixels to merged boxes, if the device can count them.
    pub instructions: Option<u32>,
}

/// What a device made of a frame or a tensor.
pub(super) struct Answered {
    pub decision: Decision,
    /// From the input to the decision, if the device can count them.
    pub instructions: Option<u32>,
    /// Those of the model's trunk, if it has one.
    pub outputs: Vec<i8>,
}

impl Connection {
    /// Scans a frame on the device, which must hold `model`.
    #[doc(hidden)]
    pub fn detect(
        &mut self,
        model: &Model,
        pixels: &[u8],
        layout: Layout,
        options: &Options,
    ) -> Result<Detected> {
        let mut input = input(pixels, layout, options)?;
        let scratch = match Detector::scratch_size(model, layout.size(), options) {
            Err(error @ tinyvote_firmware::Error::Tilt { .. }) => return Err(error.into()),
            scratch => scratch.unwrap_or(0),
        };
        // Older firmware refuses the later job, so it is sent only where the first would not do.
        let job = if options.tilt > 0 || model.classes().count() > 2 {
            input.insert(0, options.tilt);
            Job::DetectTilted
        } else {
            Job::Detect
        };
        let output = self.run(model, job, &input, scratch)?;
        let ((dropped, instructions), rest): (Scanned, _) =
            postcard::take_from_bytes(&output).map_err(|_| unexpected())?;
        let detection = |(rect, score): Found| Detection::new(rect, Score::from_bits(score));
        let with_class = |(found, class)| {
            let mut detection = detection(found);
            detection.class = ClassId(class);
            detection
        };
        let boxes = match job {
            Job::Detect => decode_all(rest)?.into_iter().map(detection).collect(),
            _ => decode_all(rest)?.into_iter().map(with_class).collect(),
        };
        Ok(Detected {
            boxes,
            dropped,
            instructions,
        })
    }

    /// Classifies a frame, or each of its regions, on the device, which must hold `model`.
    pub(super) fn classify_frame(
        &mut self,
        model: &Model,
        pixels: &[u8],
        layout: Layout,
    ) -> Result<Vec<Answered>> {
        let input = input(pixels, layout, &Options::default())?;
        self.classify_whole(model, Job::ClassifyFrame, &input)
    }

    /// Does a `job` that is given all of `input` at once.
    pub(super) fn classify_whole(
        &mut self,
        model: &Model,
        job: Job,
        input: &[u8],
    ) -> Result<Vec<Answered>> {
        let output = self.run(model, job, input, scratch_size(model))?;
        let count = match job {
            Job::ClassifyFrame => model.regions().count().max(1),
            _ => 1,
        };
        let has_trunk = matches!(model.kind(), Kind::Trunk { .. });
        let (width, mut rest) = (usize::from(has_trunk) * model.output_count(), &output[..]);
        let answer = |_| {
            let ((decision, instructions), after): (Classified, _) =
                postcard::take_from_bytes(rest).map_err(|_| unexpected())?;
            let outputs;
            (outputs, rest) = after.split_at_checked(width).ok_or_else(unexpected)?;
            Ok(Answered {
                decision,
                instructions,
                outputs: outputs.iter().map(|&byte| byte as i8).collect(),
            })
        };
        (0..count).map(answer).collect()
    }

    /// The instructions that the device takes to see that a frame has not changed, and skip its scan.
    #[doc(hidden)]
    pub fn bench_still(&mut self, model: &Model, pixels: &[u8], layout: Layout) -> Result<u32> {
        let input = input(pixels, layout, &Options::default())?;
        let output = self.run(model, Job::BenchStill, &input, 0)?;
        postcard::from_bytes(&output).map_err(|_| unexpected())
    }
}

fn input(pixels: &[u8], layout: Layout, options: &Options) -> Result<Vec<u8>> {
    // Refuse a bad frame now, not after sending it.
    Frame::new(pixels, layout)?;
    let mut input = tinyvote_format::write::record(&Header::new(&layout, options));
    input.extend(pixels);
    Ok(input)
}
