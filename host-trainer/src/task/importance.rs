//! What each input is worth to a model: how much worse it does when that input is taken from other
//! examples (Breiman's permutation importance), or where the task can, left out.

use super::answers::Answers;
use super::options::Task;
use crate::base::error::Result;
use crate::data::{Dataset, Examples, FrontEnd, Raw, pick};
use crate::learn::random::Random;
use crate::model::Trained;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// About how many cells are encoded in all, which bounds the time for a wide table.
const CELLS: usize = 50_000_000;
/// The fewest and the most tries for each input, and the most where each runs a trunk.
const TRIES: [usize; 3] = [30, 5000, 600];
/// The most times that one row is tried, each with another donor.
const REPEATS: usize = 5;
/// The parts that a spectrogram's bands are tried in.
const BAND_GROUPS: usize = 8;

/// What is lost without one input: a column, a channel, a feature or a range of frequencies.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Importance {
    /// Its name.
    pub input: String,
    /// The rise in the task's two losses or, if models were `retrained`, in the error and the first loss.
    pub rises: [f64; 2],
    /// Whether models were trained anew without it.
    pub retrained: bool,
}

/// What each input of labelled `examples` is worth to `trained`, the most valuable first. It is
/// empty for pictures, whose pixels mean nothing alone.
pub fn importance(trained: &Trained, examples: &Examples) -> Result<Vec<Importance>> {
    of_trials(&[Trial::new(
        trained,
        examples,
        examples,
        examples.dataset.row_count(),
    )?])
}

/// One input, and the columns or the spectrogram's bands that it makes.
struct Input {
    name: String,
    places: Vec<usize>,
}

fn inputs(examples: &Examples) -> Vec<Input> {
    let columns = examples.dataset.schema.columns.iter().enumerate();
    let columns = columns.map(|(at, column)| (column.name.clone(), vec![at]));
    let all = match &examples.front_end {
        FrontEnd::Columns => columns.collect(),
        FrontEnd::Signal(signal) if signal.trunk.is_some() => signal.band_groups(BAND_GROUPS),
        FrontEnd::Signal(signal) => signal.channel_groups().into_iter().chain(columns).collect(),
        FrontEnd::Shrink { .. } | FrontEnd::Trunk(_) => Vec::new(),
    };
    Vec::from_iter(all.into_iter().map(|(name, places)| Input { name, places }))
}

/// One model, the rows that it is tried on, and a donor for each.
pub(super) struct Trial {
    inputs: Vec<Input>,
    tested: Examples,
    donors: Examples,
    plain: Answers,
}

impl Trial {
    /// For `trained` on `tested`, which are part of `all` rows.
    pub fn new(
        trained: &Trained,
        tested: &Examples,
        donors: &Examples,
        all: usize,
    ) -> Result<Self> {
        let (width, rows) = (
            tested.dataset.schema.columns.len(),
            tested.dataset.row_count(),
        );
        let most = if tested.front_end.trunk().is_some() {
            TRIES[2]
        } else {
            TRIES[1]
        };
        let tries = ((CELLS / (width * width)).clamp(TRIES[0], most) * rows)
            .div_ceil(all)
            .min(REPEATS * rows);
        let random = &mut Random::new(0, "importance", rows);
        let chosen = random.sample(&Vec::from_iter(0..rows), tries);
        let tested = tested.select(&pick(
            &chosen,
            &Vec::from_iter((0..tries).map(|at| at % chosen.len())),
        ));
        let donated = Vec::from_iter((0..tries).map(|_| random.below(donors.dataset.row_count())));
        Ok(Self {
            inputs: inputs(&tested),
            plain: Answers::of_rows(trained, &tested.dataset)?,
            donors: donors.select(&donated),
            tested,
        })
    }

    /// The answers without the input called `name`.
    fn without(&self, task: &Task, name: &str) -> Result<Answers> {
        let Some(input) = self.inputs.iter().find(|input| input.name == name) else {
            return Ok(self.plain.clone());
        };
        let (model, data) = (&self.plain.model, &self.tested.dataset);
        let reduced = (self.tested.front_end.trunk().is_none())
            .then(|| task.learner().without(model, &input.places));
        match reduced.flatten() {
            Some(reduced) => Answers::of_rows(&reduced?, data),
            None => Answers::of_rows(model, &self.permuted(&input.places)?),
        }
    }

    /// The tested rows, with the donors' values at `places`.
    fn permuted(&self, places: &[usize]) -> Result<Dataset> {
        fn donate<T: Copy>(own: &mut [T], donated: &[T], width: usize, places: &[usize]) {
            for (own, donated) in own.chunks_mut(width).zip(donated.chunks(width)) {
                places.iter().for_each(|&at| own[at] = donated[at]);
            }
        }
        let mut data = self.tested.dataset.clone();
        match (
            self.tested.raw(),
            self.donors.raw(),
            self.tested.front_end.trunk(),
        ) {
            (Raw::Samples(own, signal), Raw::Samples(donated, _), Some(trunk)) => {
                data.cells.clear();
                for (mut own, donated) in signal
                    .pictures(own)
                    .into_iter()
                    .zip(signal.pictures(donated))
                {
                    donate(&mut own, &donated, signal.features.len(), places);
                    data.cells.extend(signal.outputs(trunk, &own)?);
                }
            }
            _ => donate(
                &mut data.cells,
                &self.donors.dataset.cells,
                data.schema.columns.len(),
                places,
            ),
        }
        Ok(data)
    }
}

/// What each input is worth over all `trials`, of which there is at least one.
pub(super) fn of_trials(trials: &[Trial]) -> Result<Vec<Importance>> {
    let task = Task::of(&trials[0].plain.model.model());
    let losses = |runs: Vec<Answers>| task.learner().measure(&runs, 1.0).losses;
    let before = losses(trials.iter().map(|trial| trial.plain.clone()).collect());
    // Anomalies cannot be found better or worse where there are none.
    let inputs = trials
        .iter()
        .flat_map(|trial| &trial.inputs)
        .filter(|_| before[0].is_finite());
    let one = |name: &String| {
        let after = losses(
            trials
                .iter()
                .map(|trial| trial.without(&task, name))
                .collect::<Result<_>>()?,
        );
        Ok(Importance {
            input: name.clone(),
            rises: [0, 1].map(|at| after[at] - before[at]),
            retrained: false,
        })
    };
    let names = BTreeSet::from_iter(inputs.map(|input| &input.name));
    names
        .into_par_iter()
        .map(one)
        .collect::<Result<_>>()
        .map(ranked)
}

/// `all`, the most valuable first.
pub(super) fn ranked(mut all: Vec<Importance>) -> Vec<Importance> {
    all.sort_by(|a, b| (b.rises[0].total_cmp(&a.rises[0])).then(b.rises[1].total_cmp(&a.rises[1])));
    all
}
