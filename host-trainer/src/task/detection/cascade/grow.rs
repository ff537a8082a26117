//! Grows a cascade a stage at a time, each trained on the hard negatives of those before it.

use super::draft::Draft;
use super::views::Views;
use super::windows::WindowSet;
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::learn::nn::dense::{BATCH, Relu, Target};
use crate::learn::random::Random;
use crate::learn::vmse::{self, Update};
use tinyvote_format::layout::cascade::Source;

/// The share of validation windows that a filter keeps, until the budget tightens it.
const FILTER_RECALL: f32 = 0.97;

/// And the least share that it keeps, however many false alarms come with them.
const LEAST_RECALL: f32 = 0.6;

/// One negative in this many is scored to set a threshold.
const SAMPLED: usize = 4;
/// Fewer batches than this would end before the rate has warmed up and fallen again.
const FEWEST_BATCHES: usize = 200;

/// How much is mined, in shares of the object windows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mining {
    /// The hard negatives to find.
    pub windows: f32,
    /// The views to search. The longer the cascade, the rarer its false alarms.
    pub views: f32,
}

impl Mining {
    /// For a cheap filter, and for the pre-filter, whose eight neurons need fewer.
    pub const FILTER: Self = Self {
        windows: 0.7,
        views: 0.01,
    };
    pub const PREFILTER: Self = Self {
        windows: 0.3,
        views: 0.01,
    };
    /// For the networks after it.
    pub const NARROW: Self = Self {
        windows: 0.4,
        views: 0.012,
    };
    pub const VERIFIER: Self = Self {
        windows: 0.7,
        views: 0.03,
    };
    /// For rules, which learn from a few thousand.
    pub const RULES: Self = Self {
        windows: 0.1,
        views: 0.01,
    };
}

/// A stage of rectifiers, and how it is trained.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe<'a> {
    pub source: Source,
    pub hidden: &'a [usize],
    /// The examples to train on, as a multiple of the object windows.
    pub epochs: f32,
    /// How much more a missed object costs than a false alarm.
    pub positive_weight: f32,
    /// The first learning rate.
    pub rate: f32,
}

impl<'a> Recipe<'a> {
    /// For a stage that is to pass nearly all objects on.
    pub fn filter(source: Source, hidden: &'a [usize], epochs: f32) -> Self {
        Self {
            source,
            hidden,
            epochs,
            positive_weight: 2.0,
            rate: 0.012,
        }
    }

    /// For one that has the last word.
    pub fn verifier(hidden: &'a [usize], epochs: f32) -> Self {
        Self {
            source: Source::Window,
            hidden,
            epochs,
            positive_weight: 0.5,
            rate: 0.003,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Grower<'a> {
    pub draft: Draft,
    pub views: Views<'a>,
    pub progress: &'a dyn Progress,
    /// The windows on objects that there were at first, which sets the amount of work.
    pub count: usize,
    /// Those that pass every stage so far.
    pub objects: WindowSet,
    /// The validation windows on objects that pass every stage so far.
    pub held_out: WindowSet,
    /// Windows without the object, each set harder than the one before.
    pub negatives: Vec<WindowSet>,
}

impl Grower<'_> {
    /// Hard negative mining: adds a set of the false alarms of the stages so far.
    pub fn mine(&mut self, Mining { windows, views }: Mining) -> Result<()> {
        let share = |share: f32| (self.count as f32 * share).ceil() as usize;
        let mut draft = self.draft.clone();
        if draft.stages.is_empty() {
            draft.push_open_gate();
        }
        let negatives =
            self.views
                .hard_negatives(&draft, share(windows), share(views), self.progress)?;
        // A few negatives would be learnt by heart; the earlier sets then serve again.
        if negatives.len() >= BATCH {
            self.negatives.push(negatives);
        }
        if self.negatives.is_empty() {
            Err(TrainFault::TooFewWindows)?;
        }
        Ok(())
    }

    pub fn new_network(&self, recipe: Recipe<'_>) -> Relu {
        let random = &mut Random::new(self.views.seed, "weights", self.draft.stages.len());
        Relu::random(self.objects.inputs(recipe.source), recipe.hidden, random)
    }

    /// Trains `network` and appends it. `mix` names, counting back from the newest, the sets of
    /// negatives that it draws from in turn.
    pub fn add_network(&mut self, network: &mut Relu, recipe: Recipe<'_>, mix: &[usize]) {
        let stage = self.draft.stages.len() + 100 * self.negatives.len();
        let seed = Random::new(self.views.seed, "batches", stage).bits();
        let width = usize::from(self.draft.settings.width);
        let mirror = self.views.mirror && recipe.source == Source::Window;
        let draw = |place: usize, random: &mut Random, input: &mut [f32]| {
            let (windows, (probability, weight)) = if place.is_multiple_of(3) {
                (&self.objects, (1.0, 2.0 * recipe.positive_weight))
            } else {
                let back = mix[random.below(mix.len())];
                (
                    &self.negatives[self.negatives.len().saturating_sub(1 + back)],
                    (0.0, 1.0),
                )
            };
            windows.normalised(random.below(windows.len()), recipe.source, input);
            if mirror && random.below(2) == 0 {
                input.chunks_exact_mut(width).for_each(<[f32]>::reverse);
            }
            Target {
                probability,
                weight,
            }
        };
        let batches = ((self.count as f32 * recipe.epochs) as usize / BATCH).max(FEWEST_BATCHES);
        network.train(batches, recipe.rate, seed, &draw, self.progress);
        self.draft.push_network(recipe.source, network.layers());
    }

    /// Trains a network that leaves at most the share `passing` of the false alarms, and appends it.
    pub fn add_filter(&mut self, recipe: Recipe<'_>, mix: &[usize], passing: f32) -> Result<()> {
        self.add_network(&mut self.new_network(recipe), recipe, mix);
        self.keep(FILTER_RECALL, passing)
    }

    /// Trains the paper's pre-filter, eight sigmoids on the VMSE cost, and appends it.
    pub fn add_prefilter(&mut self, nu: f32, passing: f32) -> Result<()> {
        self.progress.begin("training the pre-filter", 1);
        let negatives = &self.negatives[self.negatives.len() - 1];
        let examples = Pairs([negatives, &self.objects]);
        let count = negatives.len().min(self.objects.len());
        let rows = Vec::from_iter(0..2 * count);
        let (validation, training) = rows.split_at(rows.len() / 10);
        let settings = vmse::Settings {
            update: Update {
                rate: 0.003,
                momentum: 0.9,
                decay: 0.0,
            },
            nu: vec![nu],
            patience: 1,
            slowdowns: 3,
            max_epochs: 14,
            ..Default::default()
        };
        let random = &mut Random::new(self.views.seed, "pre-filter", 0);
        let network = vmse::train(&examples, training, validation, &settings, random, &());
        self.draft
            .push_network(Source::Window, network.layers().into());
        self.progress.step();
        self.keep(FILTER_RECALL, passing)
    }

    /// Sets the newest stage's threshold to keep `recall` of the validation windows that reach it,
    /// unless that leaves more than the share `passing` of its false alarms. The budget would
    /// raise it anyway, and the later stages should learn from what they will meet.
    pub fn keep(&mut self, recall: f32, passing: f32) -> Result<()> {
        let last = self.draft.stages.len() - 1;
        let first = if self.draft.stages[last].source == Source::Scores {
            0
        } else {
            last
        };
        let scores = |windows: &WindowSet| -> Result<Vec<i32>> {
            let all = self.draft.scores(windows, first)?;
            Ok(all.iter().map(|scores| scores[last - first]).collect())
        };
        let keeping = |scores: &[i32], share: f32| {
            let at = (scores.len() as f32 * (1.0 - share)) as usize;
            *scores.to_vec().select_nth_unstable(at).1
        };
        let negatives =
            self.negatives[self.negatives.len() - 1].filtered(|index| index % SAMPLED == 0)?;
        let (held_out, objects) = (scores(&self.held_out)?, scores(&self.objects)?);
        let threshold = keeping(&held_out, recall)
            .max(keeping(&scores(&negatives)?, passing))
            .min(keeping(&held_out, LEAST_RECALL));
        self.draft.stages[last].threshold = threshold;
        self.held_out = self
            .held_out
            .filtered(|index| held_out[index] >= threshold)?;
        let passed = self.objects.filtered(|index| objects[index] >= threshold)?;
        if passed.len() >= BATCH {
            self.objects = passed;
        }
        Ok(())
    }
}

/// Even rows are false alarms and odd rows are objects.
struct Pairs<'a>([&'a WindowSet; 2]);

impl vmse::Examples for Pairs<'_> {
    fn width(&self) -> usize {
        self.0[0].inputs(Source::Window)
    }

    fn classes(&self) -> usize {
        2
    }

    fn label(&self, row: usize) -> usize {
        row % 2
    }

    fn input(&self, row: usize, input: &mut [f32]) {
        self.0[row % 2].normalised(row / 2, Source::Window, input);
    }
}
