//! Which part of a model the firmware is running, going by the functions that it enters.
//!
//! The firmware spends nothing on this. It only keeps the functions of [`MARKS`] out of line.

use crate::model::cycles::has_gate;
use tinyvote_firmware::{device::frames::parse, trainer::Levels};
use tinyvote_format::layout::trunk::Trunk;
use tinyvote_format::{Body, Model, link::Job};

/// A part of a model, in the order of the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// What comes before any other part is entered, which depends on the job.
    #[default]
    Start,
    Features,
    Fft,
    Pyramid,
    Layer(usize),
    Encoding,
    Windows,
    Stage(usize),
    Neighbours,
    Networks,
    Rules,
    Boxes,
    Decision,
    Judge,
    Merging,
}

/// What it means to enter a function.
#[derive(Clone, Copy)]
pub enum Mark {
    /// It and what it calls are this part.
    Is(Part),
    /// It takes a trunk's turns.
    Trunk,
    /// It ends one of them.
    EndOfTurn,
    /// It runs a window through a cascade's stages.
    Window,
    /// It scores the next of them.
    Score,
    /// It sweeps a row of windows, with the first stage if that is a gate.
    Sweep,
    /// It decides, and runs a lone network itself.
    Vote,
}

/// The first of these whose words are all in a function's path gives its mark.
const MARKS: &[(&str, Mark)] = &[
    ("window::features", Mark::Is(Part::Features)),
    ("window::spectrogram", Mark::Is(Part::Features)),
    ("fft::powers", Mark::Is(Part::Fft)),
    ("front_end::encode_features", Mark::Is(Part::Encoding)),
    ("front_end::encode_outputs", Mark::Is(Part::Encoding)),
    ("Machine::advance", Mark::Trunk),
    ("machine::end_turn", Mark::EndOfTurn),
    ("Sweep::slice", Mark::Trunk),
    ("sweep::end_turn", Mark::EndOfTurn),
    ("Finder::add_row", Mark::Is(Part::Merging)),
    ("Candidates::finish", Mark::Is(Part::Merging)),
    ("Classifier::decide", Mark::Vote),
    ("Ballot::decide_together", Mark::Is(Part::Decision)),
    ("Ballot::run_networks", Mark::Is(Part::Networks)),
    ("rules::count", Mark::Is(Part::Rules)),
    ("Ballot::unless_novel", Mark::Is(Part::Boxes)),
    ("scanner::next_row", Mark::Is(Part::Pyramid)),
    ("scanner::sweep", Mark::Is(Part::Windows)),
    ("Gate::sweep_all", Mark::Sweep),
    ("Gate::sweep_every_second", Mark::Sweep),
    ("Gate::sweep_wanted", Mark::Sweep),
    ("scanner::examine", Mark::Window),
    ("stages::shallow", Mark::Score),
    ("stages::direct", Mark::Score),
    ("Stages::score_vote", Mark::Score),
    ("scanner::neighbours", Mark::Is(Part::Neighbours)),
    ("Review::advance", Mark::Is(Part::Judge)),
    ("scanner::report", Mark::Is(Part::Merging)),
    ("scanner::boxes", Mark::Is(Part::Merging)),
    ("frames::read", Mark::Is(Part::Merging)),
];

impl Mark {
    /// That of the function with this mangled `name`, where each word follows its length.
    pub fn of(name: &str) -> Option<Self> {
        let after = |path: &str| {
            path.split("::").try_fold(name, |rest, word| {
                Some(rest.split_once(&format!("{}{word}", word.len()))?.1)
            })
        };
        (MARKS.iter().find(|(path, _)| after(path).is_some())).map(|&(_, mark)| mark)
    }
}

/// What must be known of a model to tell its parts apart.
#[derive(Clone, Default)]
pub struct Plan {
    /// The layer of each of its trunk's turns.
    turns: Vec<usize>,
    /// What each layer does.
    layers: Vec<String>,
    has_networks: bool,
    has_gate: bool,
    /// The first stage that a hit's neighbours take.
    revisit: usize,
}

impl Plan {
    pub fn new(model: &Model<'_>) -> Self {
        let (trunk, cascade) = (trunk(model), model.cascade());
        let turns = (0..).map_while(|turn| Some(trunk?.turn(turn)?.0));
        let layers = trunk.into_iter().flat_map(Trunk::layers);
        Self {
            turns: turns.collect(),
            layers: (layers.map(|layer| format!("{:?}", layer.op).to_lowercase())).collect(),
            has_networks: model.vote().network_count > 0,
            has_gate: cascade.as_ref().is_some_and(has_gate),
            revisit: cascade.map_or(0, |cascade| cascade.settings.revisit.into()),
        }
    }

    /// This, for the `input` of a `job`. A single-shot detector's turns depend on the frame and the scan.
    pub fn for_input(&self, model: &Model<'_>, job: Job, input: &[u8]) -> Self {
        let turns = || {
            let shot = model.single_shot()?;
            let (frame, options) =
                parse(input.get(usize::from(job == Job::DetectTilted)..)?).ok()?;
            let levels = Levels::new(&shot.head.settings, frame.size(), &options).ok()?;
            let mut turns = Vec::new();
            for level in levels.iter() {
                let mut at = 0;
                while let Some((layer, _)) = shot.turn(&mut at, level.size.1) {
                    turns.push(layer);
                    at += 1;
                }
            }
            Some(turns)
        };
        Self {
            turns: turns().unwrap_or_else(|| self.turns.clone()),
            ..self.clone()
        }
    }

    /// What users call `part`. Only a signal has a start that is no other part's.
    pub fn name(&self, part: Part) -> String {
        match part {
            Part::Start => "samples".into(),
            Part::Fft => "FFT".into(),
            Part::Layer(index) => format!("layer {index}, {}", self.layers[index]),
            Part::Stage(index) => format!("stage {}", index + 1),
            _ => format!("{part:?}").to_lowercase(),
        }
    }
}

fn trunk<'a>(model: &Model<'a>) -> Option<Trunk<'a>> {
    match model.body() {
        Body::Classifier(front_end) => front_end.trunk(),
        Body::Detector(_) => Some(model.single_shot()?.trunk),
    }
}

/// Where the firmware is in a model.
#[derive(Default)]
pub struct Place {
    /// The part of the function that is running. Its caller's comes back when it returns.
    pub within: Part,
    turn: usize,
    stage: usize,
}

impl Place {
    pub fn enter(&mut self, mark: Mark, plan: &Plan) {
        match mark {
            Mark::Is(_) | Mark::Vote if matches!(self.within, Part::Stage(_)) => {}
            Mark::Is(part) => self.within = part,
            // A closure has its function's name, and starts no new turns.
            Mark::Trunk if matches!(self.within, Part::Layer(_)) => {}
            Mark::Trunk if !plan.turns.is_empty() => (self.within, self.turn) = (Part::Layer(0), 0),
            Mark::EndOfTurn => self.turn += 1,
            Mark::Window if self.within == Part::Neighbours => self.stage = plan.revisit,
            Mark::Window => self.stage = plan.has_gate.into(),
            Mark::Score => (self.within, self.stage) = (Part::Stage(self.stage), self.stage + 1),
            Mark::Sweep if plan.has_gate => self.within = Part::Stage(0),
            Mark::Vote if plan.has_networks => self.within = Part::Networks,
            Mark::Vote => self.within = Part::Decision,
            Mark::Trunk | Mark::Sweep => {}
        }
    }

    /// The part that is running.
    pub fn part(&self, plan: &Plan) -> Part {
        match self.within {
            Part::Layer(_) => Part::Layer(plan.turns[self.turn.min(plan.turns.len() - 1)]),
            part => part,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closure_of_the_sweep_does_not_start_the_turns_again() {
        let plan = &Plan {
            turns: vec![0, 1, 2],
            ..Plan::default()
        };
        let mut place = Place::default();
        for mark in [Mark::Trunk, Mark::EndOfTurn, Mark::Trunk, Mark::EndOfTurn] {
            place.enter(mark, plan);
        }
        assert_eq!(place.part(plan), Part::Layer(2));
    }
}
