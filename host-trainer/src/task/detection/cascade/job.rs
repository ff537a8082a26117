//! One run of training a cascade.

use super::draft::Draft;
use super::geometry::Geometry;
use super::grow::{Grower, Mining, Recipe};
use super::material::{Material, Split};
use super::photos::{FalseBoxes, Photo};
use super::scenes::Scenes;
use super::summary::summary;
use super::views::Views;
use super::{budget, verifier};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::model::Trained;
use crate::model::sections::Sections;
use crate::task::detection::options::{Options, Verifier};
use crate::task::detection::outcome::{Outcome, Summary};
use crate::task::detection::sources::Listing;
use tinyvote_firmware::Score;
use tinyvote_format::Provenance;
use tinyvote_format::layout::cascade::{Settings, Shortcuts, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// Three levels to an octave.
const STEPS: [u8; 3] = [0, 67, 150];
/// The deviation, in grey levels, under which a window is not worth a look.
const FLAT: u8 = 2;
/// In a sparse scan, a window that passes the gate and the first network has others tried by it.
const FOLLOW: u8 = 2;
/// And a box of this weight, about twice what the default threshold asks, needs no closer look.
const ENOUGH: u16 = 512;
/// The views of each object at an effort of one, and the bytes that they may fill together.
const VIEWS_AN_OBJECT: f32 = 50.0;
const VIEW_BYTES: f32 = 4e8;
/// Fewer objects than this get more views each, since the work should not shrink with them.
const LEAST_WORTH: usize = 2000;
/// The fewest and most held-out windows and scenes: enough to set a threshold, and quick to score.
const HELD_OUT_WINDOWS: (usize, usize) = (500, 20_000);
const SCENES: (usize, usize) = (90, 4500);
/// About the millions of instructions that a frame would take if its gate let every window through.
const OPEN_GATE: f32 = 30.0;
const OPEN_SPARSE_GATE: f32 = 18.0;
/// The share of its negatives that each cheap stage may pass. A tighter gate loses objects, and a
/// looser one saves nothing. The pre-filter meets only hard negatives.
const GATE_PASSING: std::ops::RangeInclusive<f32> = 0.12..=0.5;
const FILTER_PASSING: f32 = 0.25;
const PREFILTER_PASSING: f32 = 0.7;
/// The passes over the object windows. A linear gate has few weights, and needs few.
const GATE_EPOCHS: f32 = 2.0;
const FILTER_EPOCHS: f32 = 12.0;
/// The millions of instructions to aim at by default, and the fewest: the pyramid and the gate take
/// most of those.
const BUDGET: (f32, f32) = (7.0, 2.5);

/// What all parts of a run share.
struct Job<'a> {
    options: &'a Options,
    progress: &'a dyn Progress,
    millions: f32,
    geometry: Geometry,
    /// A draft without stages.
    blank: Draft,
    training: Views<'a>,
    held_out: Views<'a>,
    photos: &'a [Photo],
    /// The windows on objects to learn from.
    count: usize,
}

/// Trains a cascade on what `listing` names, which is of one class.
pub(in super::super) fn fit(
    listing: &Listing,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let (millions, least) = (options.budget.unwrap_or(BUDGET.0), BUDGET.1);
    let why = "the pyramid and the gate take most of that";
    OptionFault::check(
        millions >= least,
        "budget",
        format_args!("at least {least}: {why}"),
    )?;
    let material = &Material::read(listing)?;
    let Split {
        training,
        validation,
        photos,
    } = material.split(options.seed)?;
    let geometry = Geometry::pick(material, options);
    let (width, height) = geometry.window;
    let settings = Settings {
        width,
        height,
        flat: FLAT,
        revisit: u8::MAX,
        box_gain: UNIT_GAIN,
        box_offset: 0,
        threshold: 0,
    };
    let views = Views {
        part: &training,
        settings,
        steps: &STEPS,
        mirror: geometry.mirror,
        seed: options.seed,
    };
    let wanted = training.objects.len().max(LEAST_WORTH) as f32 * VIEWS_AN_OBJECT * options.effort;
    let job = Job {
        options,
        progress,
        millions,
        geometry,
        blank: Draft {
            sections: sections(material, options, training.objects.len())
                .with(tag::NAMES, listing.names()),
            settings,
            shortcuts: Shortcuts::default(),
            steps: STEPS.into(),
            stages: Vec::new(),
        },
        training: views,
        held_out: Views {
            part: &validation,
            seed: !options.seed,
            ..views
        },
        photos: &photos,
        count: wanted.min(VIEW_BYTES / (1.25 * f32::from(width) * f32::from(height))) as usize,
    };
    let (model, mut summary) = job.best()?;
    summary.classes = listing.counts();
    Ok(Outcome {
        model,
        validation: summary,
        photos: None,
        notes: material.notes.clone(),
        warnings: Vec::new(),
    })
}

impl Job<'_> {
    fn best(&self) -> Result<(Trained, Summary)> {
        let verifiers: &[_] = match &self.options.verifier {
            Verifier::Auto => &[Verifier::Globoost, Verifier::Mlp],
            other => std::slice::from_ref(other),
        };
        let scenes = Scenes::new(&self.held_out, (self.count / 50).clamp(SCENES.0, SCENES.1));
        // They have one budget, and so the same cheap stages.
        let (grower, mut tried) = (self.filters()?, Vec::new());
        for &verifier in verifiers {
            tried.push(self.finish(verifier::add(grower.clone(), verifier)?, &scenes)?);
        }
        // At one recall, the fewer false boxes decide.
        let merit = |it: &Summary| (it.found_pct, -it.false_boxes_a_photo);
        let best = tried
            .into_iter()
            .reduce(|a, b| if merit(&a.1) > merit(&b.1) { a } else { b });
        Ok(best.expect("every choice trains a verifier"))
    }

    /// The cheap stages: a linear gate, two small networks and the pre-filter.
    fn filters(&self) -> Result<Grower<'_>> {
        self.progress.begin("making views of the objects", 1);
        let (views, millions) = (self.training, self.millions);
        let mut grower = Grower {
            draft: self.blank.clone(),
            views,
            progress: self.progress,
            count: self.count,
            objects: views.objects(self.count)?,
            held_out: self
                .held_out
                .objects((self.count / 10).clamp(HELD_OUT_WINDOWS.0, HELD_OUT_WINDOWS.1))?,
            negatives: Vec::new(),
        };
        // A little more than the budget will let through the gate.
        let open = if self.options.sparse {
            OPEN_SPARSE_GATE
        } else {
            OPEN_GATE
        };
        let gate = ((millions - 1.0) / open).clamp(*GATE_PASSING.start(), *GATE_PASSING.end());
        let second = [if gate < 0.25 { 8 } else { 16 }];
        // Half of a small window shows too little for a third look.
        let third = match grower.objects.inputs(Source::Half) {
            ..48 => Recipe::filter(Source::Window, &[16], FILTER_EPOCHS),
            _ => Recipe::filter(Source::Half, &[32], FILTER_EPOCHS),
        };
        for (recipe, passing) in [
            (Recipe::filter(Source::Half, &[], GATE_EPOCHS), gate),
            (
                Recipe::filter(Source::Half, &second, FILTER_EPOCHS),
                FILTER_PASSING,
            ),
            (third, FILTER_PASSING),
        ] {
            grower.mine(Mining::FILTER)?;
            grower.add_filter(recipe, &[0], passing)?;
        }
        grower.mine(Mining::PREFILTER)?;
        grower.add_prefilter(self.options.nu, PREFILTER_PASSING)?;
        Ok(grower)
    }

    /// Tightens `draft` to the budget, calibrates its scores, and sets its threshold.
    fn finish(&self, mut draft: Draft, scenes: &Scenes) -> Result<(Trained, Summary)> {
        let Options {
            sparse,
            recall,
            false_alarms,
            ..
        } = *self.options;
        self.progress
            .begin("setting thresholds on the validation scenes", 1);
        draft.shortcuts.follow = if sparse { FOLLOW } else { 0 };
        let trial = scenes.try_out(&draft)?;
        budget::tighten(&mut draft, &trial, self.millions, trial.default_threshold());
        // Only now, since tightening weighs an object by all its windows.
        draft.shortcuts.enough = if sparse { ENOUGH } else { 0 };
        let trial = scenes.calibrate(&mut draft)?;
        let false_boxes = FalseBoxes::find(&draft.finish()?, self.photos)?;
        let allowed = false_boxes.threshold(false_alarms);
        let threshold = match (recall, false_alarms) {
            (Some(recall), _) => trial.outcomes.threshold_finding(recall),
            (_, Some(_)) => allowed.max(trial.outcomes.threshold_finding(1.0)),
            // One that both the scenes and the whole photos allow.
            _ => allowed.max(trial.default_threshold()).max(Score::ZERO),
        };
        draft.settings.threshold = threshold.to_bits();
        Ok((
            draft.finish()?,
            summary(&draft, &trial, &false_boxes, self.geometry),
        ))
    }
}

fn sections(material: &Material, options: &Options, examples: usize) -> Sections {
    let mut provenance = Provenance::default();
    provenance.method = "cascade";
    provenance.seed = options.seed;
    provenance.examples = examples as u32;
    provenance.data_hash = material.hash();
    provenance.terms = options.terms.as_deref().unwrap_or_default();
    Sections::default().with_provenance(provenance)
}
