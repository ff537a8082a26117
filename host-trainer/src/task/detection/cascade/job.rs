//! One run of training a detector.

use super::draft::Draft;
use super::geometry::Geometry;
use super::grow::{Grower, Mining, Recipe};
use super::judge::{self, JudgeTraining};
use super::material::{Material, Split};
use super::options::{Options, Sources, Verifier};
use super::photos::{FalseBoxes, Photo};
use super::scenes::{Scenes, Trial};
use super::summary::Summary;
use super::views::Views;
use super::{budget, verifier};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::data::Note;
use crate::model::Trained;
use crate::model::sections::Sections;
use crate::task::warning::Warning;
use tinyvote_firmware::Score;
use tinyvote_format::layout::cascade::{Settings, Shortcuts, Source, UPRIGHT_TILT};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::UNIT_GAIN;
use tinyvote_format::{Provenance, limits, write};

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
/// The share of the budget that goes to a judge.
const JUDGE_SHARE: f32 = 0.5;

/// What a cascade's score counts beside its judge's, in 256ths. More finds fewer of the rare poses.
const PRIOR: u16 = 85;
/// A scan for tilted objects may take this many times the budget. Its judge, whose memory
/// for boxes is the same, takes less than that in a busy frame.
const TILTED_BUDGET: f32 = 2.0;

/// A trained detector, and what was measured on the way.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The detector.
    pub model: Trained,
    /// How it did on held-out objects and backgrounds.
    pub validation: Summary,
    /// What the user should know about the reading of the sources.
    pub notes: Vec<Note>,
    /// Why the detector should not be trusted, if there is cause.
    pub warnings: Vec<Warning>,
}

/// What all parts of a run share.
struct Job<'a> {
    options: &'a Options,
    progress: &'a dyn Progress,
    classes: &'a [String],
    geometry: Geometry,
    /// A draft without stages.
    blank: Draft,
    training: Views<'a>,
    held_out: Views<'a>,
    photos: &'a [Photo],
    /// The windows on objects to learn from.
    count: usize,
}

/// Trains a detector. The same sources and options give the same bytes on any machine.
pub fn fit(sources: &Sources, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    options.check()?;
    let material = &Material::read(sources, options.name.as_deref())?;
    let classes = &material.classes;
    options.needs_judge("class", "with several labels", classes.len() > 1)?;
    let (most, bytes) = (limits::OBJECTS, limits::NAME_BYTES);
    OptionFault::check(
        classes.len() <= most && classes.iter().all(|class| class.len() <= bytes),
        "class",
        format_args!("given, to pick at most {most} labels of at most {bytes} bytes"),
    )?;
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
        tilt: 0,
        seed: options.seed,
    };
    let wanted = training.objects.len().max(LEAST_WORTH) as f32 * VIEWS_AN_OBJECT * options.effort;
    let job = Job {
        options,
        progress,
        classes,
        geometry,
        blank: Draft {
            sections: sections(material, options, training.objects.len()),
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
    summary.classes = material.counts();
    Ok(Outcome {
        model,
        notes: material.notes.clone(),
        warnings: (material.rare_classes().into_iter())
            .chain((summary.found_pct < 50.0).then_some(Warning::DetectorMisses))
            .collect(),
        validation: summary,
    })
}

impl Job<'_> {
    fn best(&self) -> Result<(Trained, Summary)> {
        let (judged, others): (_, &[_]) = match self.options.verifier {
            Verifier::Cnn => (true, &[]),
            Verifier::Auto if self.classes.len() > 1 || self.options.tilt > UPRIGHT_TILT => {
                (true, &[])
            }
            Verifier::Auto => (true, &[Verifier::Mlp, Verifier::Globoost]),
            other => (false, &[other]),
        };
        let (scenes, mut tried) = (self.scenes(0), Vec::new());
        if judged {
            tried.push(self.judged(&scenes, self.options.millions(Verifier::Cnn))?);
        }
        if let Some(&first) = others.first() {
            // They have one budget, and so the same cheap stages.
            let millions = self.options.millions(first);
            let grower = self.filters(0, millions)?;
            for &verifier in others {
                let draft = verifier::add(grower.clone(), verifier)?;
                tried.push(self.verified(draft, &scenes, millions)?);
            }
        }
        let best = tried
            .into_iter()
            .rev()
            .max_by(|a, b| a.1.found_pct.total_cmp(&b.1.found_pct));
        Ok(best.expect("every choice trains a verifier"))
    }

    fn scenes(&self, tilt: u8) -> Scenes {
        Scenes::new(
            &Views {
                tilt,
                ..self.held_out
            },
            (self.count / 50).clamp(SCENES.0, SCENES.1),
        )
    }

    /// The cheap stages for objects of this `tilt`, in a cascade of so many `millions` of
    /// instructions: a linear gate, two small networks and the pre-filter.
    fn filters(&self, tilt: u8, millions: f32) -> Result<Grower<'_>> {
        self.progress.begin("making views of the objects", 1);
        let views = Views {
            tilt,
            ..self.training
        };
        let mut grower = Grower {
            draft: self.blank.clone(),
            views,
            progress: self.progress,
            count: self.count,
            objects: views.objects(self.count)?,
            held_out: Views {
                tilt,
                ..self.held_out
            }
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

    /// Tightens `draft` to a budget of `millions`, for boxes from the score that `least` picks.
    fn tighten(
        &self,
        draft: &mut Draft,
        scenes: &Scenes,
        millions: f32,
        least: &dyn Fn(&Trial) -> Score,
    ) -> Result<()> {
        self.progress
            .begin("setting thresholds on the validation scenes", 1);
        draft.shortcuts.follow = if self.options.sparse { FOLLOW } else { 0 };
        let trial = scenes.try_out(draft)?;
        budget::tighten(draft, &trial, millions, least(&trial));
        // Only now, since tightening weighs an object by all its windows.
        draft.shortcuts.enough = if self.options.sparse { ENOUGH } else { 0 };
        Ok(())
    }

    /// Finishes a cascade whose last stage has the last word.
    fn verified(
        &self,
        mut draft: Draft,
        scenes: &Scenes,
        millions: f32,
    ) -> Result<(Trained, Summary)> {
        self.tighten(&mut draft, scenes, millions, &Trial::default_threshold)?;
        draft.sections = draft.sections.with(tag::NAMES, names(self.classes));
        let trial = scenes.calibrate(&mut draft)?;
        self.finish(draft, &trial, None)
    }

    /// A cascade for this `tilt` that proposes as many boxes as a judge can look at, within
    /// `millions` for both. Also returns their number.
    fn proposing(&self, tilt: u8, scenes: &Scenes, millions: f32) -> Result<(Draft, f64)> {
        // Both cascades and the judge are to fit in 64 KiB.
        let (own, neurons) = (
            millions * (1.0 - JUDGE_SHARE),
            if tilt == 0 { 48 } else { 32 },
        );
        let mut draft = verifier::add_proposer(self.filters(tilt, own)?, neurons)?;
        let boxes = f64::from(millions * JUDGE_SHARE) * 1e6 / judge::COST;
        let least = |trial: &Trial| trial.threshold_leaving(boxes);
        draft.settings.revisit = draft.stages.len() as u8 - 1;
        self.tighten(&mut draft, scenes, own, &least)?;
        let trial = scenes.try_out(&draft)?;
        draft.settings.box_offset = -least(&trial).to_bits();
        draft.scale_boxes(PRIOR);
        Ok((draft, trial.false_boxes(least(&trial))))
    }

    /// A cascade with a judge, and with another for tilted objects if that is wanted.
    fn judged(&self, scenes: &Scenes, millions: f32) -> Result<(Trained, Summary)> {
        let names = names(self.classes);
        let tilt = if self.options.tilt > UPRIGHT_TILT {
            self.options.tilt
        } else {
            0
        };
        let (upright, boxes) = self.proposing(0, scenes, millions)?;
        let mut cascades = vec![upright];
        if tilt > 0 {
            cascades.push(
                self.proposing(tilt, &self.scenes(tilt), TILTED_BUDGET * millions)?
                    .0,
            );
        }
        let training = JudgeTraining::new(
            Views {
                tilt,
                ..self.training
            },
            self.geometry,
            self.classes.len(),
        );
        let mut bench = training.train(
            &cascades,
            &names,
            self.count,
            self.options.effort,
            self.progress,
        )?;
        self.progress.begin("setting the threshold", 1);

        let (gain, offset) = scenes.calibration(&bench.after(&cascades[0], &names))?;
        (bench.settings.gain, bench.settings.offset) = (gain, offset);
        cascades
            .iter_mut()
            .for_each(|cascade| cascade.scale_boxes(gain));
        let trial = scenes.try_out(&bench.after(&cascades[0], &names))?;
        // Only now, since the scenes are cut close to their objects.
        bench.settings.widths = self.geometry.widths;
        let mut draft = bench.after(&cascades[0], &names);
        if let Some(tilted) = cascades.get(1) {
            draft = draft.with_tilted(tilt, tilted);
        }
        self.finish(draft, &trial, Some(boxes))
    }

    /// Sets the default threshold: one that both the scenes and the whole photos allow.
    fn finish(
        &self,
        mut draft: Draft,
        trial: &Trial,
        judged: Option<f64>,
    ) -> Result<(Trained, Summary)> {
        let false_boxes = FalseBoxes::find(&draft.finish()?, self.photos)?;
        let threshold = trial.default_threshold().max(false_boxes.threshold());
        draft.settings.threshold = threshold.max(Score::ZERO).to_bits();
        let summary = Summary::new(&draft, trial, &false_boxes, self.geometry, judged);
        Ok((draft.finish()?, summary))
    }
}

fn names(classes: &[String]) -> Vec<u8> {
    let objects = classes.iter().map(String::as_str);
    write::names("object", ["background"].into_iter().chain(objects), [])
}

/// Until it is finished, a cascade has one class.
fn sections(material: &Material, options: &Options, examples: usize) -> Sections {
    let mut provenance = Provenance::default();
    provenance.method = "cascade";
    provenance.seed = options.seed;
    provenance.examples = examples as u32;
    provenance.data_hash = material.hash();
    provenance.terms = options.terms.as_deref().unwrap_or_default();
    Sections::default()
        .with(tag::NAMES, names(&["object".into()]))
        .with_provenance(provenance)
}
