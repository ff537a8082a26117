//! The cycles of a cascade's scan. How many windows reach each stage depends on the scene, so the
//! PC scans some of the built-in photos to count them.

use super::cpu::Cycles;
use super::networks;
use crate::data::samples;
use tinyvote_firmware::scan::{Detector, Frame, Layout, Options, PixelFormat};
use tinyvote_firmware::trainer::{Visit, observe};
use tinyvote_format::layout::cascade::{Cascade, Settings, Source, Stage};
use tinyvote_format::layout::judge::{Judge, WHOLE_SIDE};
use tinyvote_format::layout::networks::Shallow;
use tinyvote_format::{Model, Score};

/// Photos are scanned until they have this many pixels, which takes some tens of milliseconds.
const PIXELS_SCANNED: usize = 16 * 160 * 120;
/// Those photos are busier than a room, in which about this share of their windows get through.
const CALM: f64 = 0.88;

/// In the pyramid: a row; a pixel of the frame that is blended; one that is sampled, copied or
/// halved; and a column's sums.
const ROW: Cycles = Cycles(500.0, 330.0);
const BLENDED: Cycles = Cycles(8.7, 4.0);
const SAMPLED: Cycles = Cycles(17.5, 12.3);
const COPIED: Cycles = Cycles(3.8, 2.0);
const HALVED: Cycles = Cycles(16.0, 8.0);
const SUMMED: Cycles = Cycles(26.0, 17.0);
/// A row of windows, a window of it, and eight of its weights in the gate.
const BAND: Cycles = Cycles(1100.0, 700.0);
const WINDOW: Cycles = Cycles(75.0, 50.0);
const TAP: Cycles = Cycles(32.5, 12.5);
/// A window that the gate let through, a pixel of one that is copied whole, and a stage's call.
const VISIT: Cycles = Cycles(550.0, 330.0);
const WINDOW_PIXEL: Cycles = Cycles(22.0, 8.0);
const STAGE: Cycles = Cycles(60.0, 70.0);
/// A neuron of a stage with one hidden layer, with its part of the output.
const RECTIFIER: Cycles = Cycles(39.0, 18.0);
/// A look of a judge, each pixel and value of its maps, and its looks for each box that it keeps.
const LOOK: Cycles = Cycles(330_000.0, 130_000.0);
const JUDGED: [Cycles; 2] = [Cycles(700.0, 420.0), Cycles(22.0, 13.0)];
const LOOKS_A_BOX: f64 = 1.4;

/// Whether the first stage of `cascade` is one neuron, which the sweep runs itself.
pub fn has_gate(cascade: &Cascade<'_>) -> bool {
    cascade.stages().next().is_some_and(|stage| {
        let vote = stage.vote(cascade.settings.shape(stage.source, 0));
        stage.source == Source::Half
            && vote.is_some_and(|vote| stage.is_direct(&vote) && vote.layers().count() == 1)
    })
}

/// The cycles in which `model` scans a frame of `size`, if it is a cascade that can.
pub fn scan(model: &Model<'_>, size: (u16, u16)) -> Option<Cycles> {
    let (cascade, mut options) = (model.cascade()?, Options::default());
    (options.threshold, options.max_boxes) = (Some(Score::MIN), u8::MAX.into());
    let mut scratch = vec![0; Detector::scratch_size(model, size, &options).ok()?];
    let mut detector = Detector::new(model, size, &options, &mut scratch).ok()?;
    let (settings, first) = (cascade.settings, usize::from(has_gate(&cascade)));
    let stages = cascade.stages().enumerate();
    let mut stages =
        Vec::from_iter(stages.map(|(at, it)| stage(&settings, at, &it, model.bytes())));
    let whole = cascade.stages().position(|it| it.source == Source::Window);
    if let Some(copies) = whole.and_then(|at| stages.get_mut(at)) {
        *copies += WINDOW_PIXEL * (usize::from(settings.width) * usize::from(settings.height));
    }
    let look = model.judge().map(|judge| look(&judge, model.bytes()));

    let photos = samples::scenes(size)
        .take(PIXELS_SCANNED.div_ceil(usize::from(size.0) * usize::from(size.1)));
    let (mut visits, mut count) = (Cycles::default(), 0);
    for photo in photos {
        let frame = Frame::new(&photo, Layout::new(size.0, size.1, PixelFormat::Grey)).ok()?;
        let mut visit = |visit: &Visit<'_>| {
            let reached = stages.iter().take(visit.scores.len()).skip(first);
            visits += VISIT + reached.copied().sum();
        };
        let boxes = observe(&mut detector, &frame, &mut visit).ok()?.len();
        visits += look.unwrap_or_default() * (LOOKS_A_BOX * boxes as f64);
        count += 1;
    }
    Some(sweeps(model, &cascade, size) + visits * (CALM / f64::from(count)))
}

/// The pyramid, and the gate's sweeps over it.
fn sweeps(model: &Model<'_>, cascade: &Cascade<'_>, (width, height): (u16, u16)) -> Cycles {
    let (settings, side) = (&cascade.settings, f64::from(width.max(height)));
    let (half_width, half_height) = settings.half();
    let taps = usize::from(has_gate(cascade)) * half_width.div_ceil(8) * half_height;
    // On a chessboard the gate tries half the windows, and a few more beside those that pass.
    let tried = if model.shortcuts().follow > 0 {
        0.55
    } else {
        1.0
    };
    let shares = model.judge().map_or([0; 2], |judge| judge.widths);
    let [least, most] = shares.map(|share| side * f64::from(share) / f64::from(WHOLE_SIDE));
    let most = if most > 0.0 {
        most.max(settings.width.into())
    } else {
        side
    };
    let mut cycles = Cycles::default();
    for &step in cascade.steps {
        let shrunk = |side: u16| usize::from(side) * 256 / (256 + usize::from(step));
        let (mut across, mut down) = (shrunk(width), shrunk(height));
        let mut window = f64::from(settings.width) * (1.0 + f64::from(step) / 256.0);
        let mut unpaid =
            (ROW + match step {
                0 => COPIED * across,
                _ => BLENDED * usize::from(width) + SAMPLED * across,
            }) * down;
        // A scan goes an eighth past its range of widths.
        while across >= 2 * half_width && down >= 2 * half_height && window <= most * 1.125 {
            (across, down) = (across / 2, down / 2);
            unpaid += (ROW * 0.5 + HALVED * across) * down;
            if window >= least * 0.875 {
                // The last group of four is filled up.
                let windows = (across + 4 - half_width) as f64 * tried;
                let band = BAND + (WINDOW + TAP * taps) * windows;
                cycles += std::mem::take(&mut unpaid)
                    + SUMMED * (across * down)
                    + band * (down + 1 - half_height);
            }
            window *= 2.0;
        }
    }
    cycles
}

/// A window's `stage`, which has this `index` and lies in `file`.
fn stage(settings: &Settings, index: usize, stage: &Stage<'_>, file: &[u8]) -> Cycles {
    /// What a vote that is not one bare network takes to be read, for each pixel and for each rule.
    const GENERAL: [Cycles; 3] = [
        Cycles(2500.0, 1500.0),
        Cycles(55.0, 35.0),
        Cycles(22.0, 18.0),
    ];
    let Some(vote) = stage.vote(settings.shape(stage.source, index)) else {
        return Cycles::default();
    };
    let hidden = vote
        .layers()
        .next()
        .filter(|_| Shallow::hidden(vote.layers()).is_some());
    match (stage.is_direct(&vote), hidden) {
        (true, Some(hidden)) => {
            STAGE + networks::dots(&hidden, file) + RECTIFIER * hidden.neurons.len()
        }
        (true, None) => STAGE + networks::vote(&vote, file),
        (false, _) => {
            GENERAL[0]
                + GENERAL[1] * vote.shape.features
                + GENERAL[2] * vote.rules().count()
                + networks::vote(&vote, file)
        }
    }
}

/// One look of `judge`, which lies in `file`.
fn look(judge: &Judge<'_>, file: &[u8]) -> Cycles {
    let blocks = judge.blocks().map(|block| {
        let places = block.multiplications() / block.layer.weights.len().max(1);
        let gathered = block.layer.weights.len() / block.output.channels.max(1) / 4;
        let values = gathered + block.output.channels;
        (networks::dots(&block.layer, file) + JUDGED[0] + JUDGED[1] * values) * places
    });
    LOOK + blocks.sum()
}
