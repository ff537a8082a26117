//! About how many cycles a model takes, without an emulator.
//!
//! Each file counts the steps of one part of the firmware. The cycles of a step were read from the
//! traces of `bench`, and `tests/tests/cycles.rs` holds the sums to its figures.

mod cascade;
mod columns;
mod cpu;
mod networks;
mod rules;
mod signal;
pub(crate) mod single_shot;
pub(crate) mod trunk;

pub(crate) use cascade::has_gate;
pub use cpu::Cpu;

use crate::base::text::counted;
use columns::Given;
pub(crate) use cpu::Cycles;
use serde::Serialize;
use tinyvote_format::layout::front_end::FrontEnd;
use tinyvote_format::layout::{single_shot::Settings, trunk::Trunk};
use tinyvote_format::{Body, Model, Task};

/// The frame that a detector, or a model of shrunk pixels, is taken to see.
const USUAL_FRAME: (u16, u16) = (160, 120);

/// The estimated cycles from one raw input to the answer.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Estimate {
    m0: u64,
    m4: u64,
    /// Such as "a row".
    pub input: String,
}

impl Estimate {
    /// That of `model`. If it takes frames, they have the size `frame`, if that is given. They are
    /// grey, unless it reads colours.
    pub fn new(model: &Model<'_>, frame: Option<(u16, u16)>) -> Option<Self> {
        let (cycles, input) = match model.body() {
            Body::Classifier(front_end) if model.regions().next().is_some() => {
                let add = |sum: Cycles, region: tinyvote_format::Region<'_>| {
                    let size = Some((region.width, region.height));
                    sum + encoding(model, front_end, size).0 + deciding(model)
                };
                let regions = counted(model.regions().count(), "region");
                (
                    model.regions().fold(Cycles::default(), add),
                    format!("a frame's {regions}"),
                )
            }
            Body::Classifier(front_end) => {
                let (encoding, input) = encoding(model, front_end, frame);
                (encoding + deciding(model), input)
            }
            Body::Detector(_) => {
                let shot = model.single_shot();
                let usual = shot.map_or(USUAL_FRAME, |shot| stated_frame(&shot.head.settings));
                let size = frame.unwrap_or(usual);
                let cycles = match shot {
                    Some(shot) => single_shot::scan(&shot, size),
                    None => cascade::scan(model, size),
                };
                let is_colour = shot.is_some_and(|shot| shot.takes_colour());
                (
                    cycles?,
                    a_frame(size) + if is_colour { " in RGB888" } else { "" },
                )
            }
        };
        let [m0, m4] = Cpu::ALL.map(|cpu| cycles.on(cpu) as u64);
        Some(Self { m0, m4, input })
    }

    pub fn on(&self, cpu: Cpu) -> f64 {
        Cycles(self.m0 as f64, self.m4 as f64).on(cpu)
    }
}

/// The frame that a single-shot detector's cycles are stated for.
pub(crate) fn stated_frame(settings: &Settings) -> (u16, u16) {
    match settings.size {
        [0, _] => USUAL_FRAME,
        fixed => fixed.into(),
    }
}

/// About the cycles of a Cortex-M4 for a scan of a frame of `size`, if `model` is single-shot.
pub(crate) fn scan_cycles(model: &Model<'_>, size: (u16, u16)) -> Option<u64> {
    Some(single_shot::scan(&model.single_shot()?, size)?.on(Cpu::M4) as u64)
}

fn is_imported(model: &Model<'_>, trunk: &Trunk<'_>) -> bool {
    trunk.is_headless() || model.task() == Task::Outputs
}

fn a_frame((width, height): (u16, u16)) -> String {
    format!("a {width}x{height} frame")
}

/// The cycles from the raw input to the codes, and what that input is.
fn encoding(
    model: &Model<'_>,
    front_end: &FrontEnd<'_>,
    frame: Option<(u16, u16)>,
) -> (Cycles, String) {
    let layers = front_end.trunk().map(trunk::trunk).unwrap_or_default();
    let (before, given, input) = match *front_end {
        FrontEnd::Row(_) => (Cycles::default(), Given::Floats, "a row".into()),
        FrontEnd::MarkedRow(..) => (Cycles::default(), Given::Marked, "a row".into()),
        FrontEnd::Picture { width, height, .. } => {
            let size = frame.unwrap_or(USUAL_FRAME);
            let cycles = columns::shrinking(size, (width.into(), height.into()));
            (cycles, Given::Integers, a_frame(size))
        }
        FrontEnd::Trunk { .. } => {
            // An imported network is given its tensor, and one that was trained here a picture.
            let pictures = front_end.trunk().filter(|trunk| trunk.takes_frames());
            match pictures.filter(|trunk| frame.is_some() || !is_imported(model, trunk)) {
                Some(trunk) => {
                    let own = trunk.input();
                    let size = frame.unwrap_or((own.width as u16, own.height as u16));
                    let grey = trunk::resizing(size, &trunk.layer(0).unwrap_or_default());
                    match own.channels {
                        1 => (grey, Given::Integers, a_frame(size)),
                        _ => (
                            grey + trunk::colouring(size),
                            Given::Integers,
                            a_frame(size) + " in RGB888",
                        ),
                    }
                }
                None => (Cycles::default(), Given::Integers, "a tensor".into()),
            }
        }
        FrontEnd::Signal { trunk, .. } => {
            let window = |signal| signal::window(&signal, !trunk.is_empty());
            let cycles = front_end.signal().map(window).unwrap_or_default();
            if let Some(slices) = front_end.signal().and_then(|it| it.slices) {
                let row = columns::row(&front_end.row(), model.vote(), Given::Integers);
                let slice =
                    cycles + layers + row + front_end.trunk().map(trunk::slide).unwrap_or_default();
                return (slice * usize::from(slices.hop), "a hop".into());
            }
            (cycles, Given::Integers, "a window".into())
        }
    };
    let row = columns::row(&front_end.row(), model.vote(), given);
    (before + layers + row, input)
}

/// The cycles from the codes to the answer.
fn deciding(model: &Model<'_>) -> Cycles {
    const DECISION: Cycles = Cycles(200.0, 160.0);
    const CLASS: Cycles = Cycles(20.0, 14.0);
    const PATCH: Cycles = Cycles(700.0, 450.0);
    const BOX: Cycles = Cycles(120.0, 100.0);
    const BOUND: Cycles = Cycles(81.0, 45.0);
    let vote = model.vote();
    let (grid, states) = (
        vote.head.grid(),
        vote.own_state().into_iter().chain(vote.learnt_states()),
    );
    let boxes: usize = states.map(|boxes| boxes.at(grid, 0).each().count()).sum();
    let patch = match model.body() {
        Body::Classifier(front_end) => columns::row(&front_end.row(), vote, Given::Integers),
        Body::Detector(_) => Cycles::default(),
    };
    DECISION
        + (patch + PATCH) * grid.count()
        + CLASS * vote.shape.classes
        + networks::vote(vote, model.bytes())
        + rules::vote(vote, model.encoding())
        + (BOX + BOUND * vote.shape.operands) * (boxes * (1 + grid.count()))
}
