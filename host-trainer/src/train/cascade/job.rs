//! One run of training a detector.

use super::draft::Draft;
use super::grow::{Grower, Recipe};
use super::material::Material;
use super::options::{Options, Sources, Verifier};
use super::scenes::Scenes;
use super::summary::Summary;
use super::views::Views;
use super::{budget, verifier};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::Note;
use crate::measure::Warning;
use crate::model::Trained;
use crate::model::sections::Sections;
use tinyvote_format::layout::cascade::{Settings, Shortcuts, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{Provenance, write};

/// Three levels to an octave.
const STEPS: [u8; 3] = [0, 67, 150];
/// The deviation, in grey levels, under which a window is not worth a look.
const FLAT: u8 = 3;
/// In a sparse scan, a window that passes the gate and the first network has others tried by it.
const FOLLOW: u8 = 2;
/// And a box of this weight, about twice what the default threshold asks, needs no closer look.
const ENOUGH: u16 = 512;
/// The views of each object at an effort of one, and the bytes that they may fill together.
const VIEWS_AN_OBJECT: f32 = 50.0;
const VIEW_BYTES: f32 = 4e8;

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

/// Trains a detector. The same sources and options give the same bytes on any machine.
pub fn fit(sources: &Sources, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    options.check()?;
    let material = &Material::read(sources, options.window)?;
    let (training, validation) = material.split(options.seed)?;
    let (width, height) = material.window;
    let settings = Settings {
        width,
        height,
        flat: FLAT,
        revisit: u8::MAX,
        box_gain: 0,
        box_offset: 0,
        threshold: 0,
    };
    let views = Views {
        part: &training,
        settings,
        steps: &STEPS,
        mirror: !options.no_mirror,
        seed: options.seed,
    };
    let held_out = Views {
        part: &validation,
        seed: !options.seed,
        ..views
    };

    // A few objects are worth many views each.
    let wanted = training.objects.len().max(2000) as f32 * VIEWS_AN_OBJECT * options.effort;
    let count = wanted.min(VIEW_BYTES / (1.25 * f32::from(width) * f32::from(height))) as usize;
    progress.begin("making views of the objects", 1);
    let objects = views.objects(count);
    let scenes = Scenes::new(&held_out, (count / 50).clamp(90, 4500));
    let mut grower = Grower {
        draft: Draft {
            sections: sections(material, options, training.objects.len()),
            settings,
            shortcuts: Shortcuts::default(),
            steps: STEPS.into(),
            stages: Vec::new(),
        },
        views,
        progress,
        objects: &objects,
        held_out: held_out.objects((count / 10).clamp(500, 20_000)),
        alarms: Vec::new(),
    };
    add_filters(&mut grower)?;

    let mut best: Option<(Draft, Summary)> = None;
    for verifier in [Verifier::Mlp, Verifier::Globoost] {
        if [verifier, Verifier::Auto].contains(&options.verifier) {
            let mut draft = verifier::add(grower.clone(), verifier)?;
            progress.begin("setting thresholds on the validation scenes", 1);
            draft.shortcuts.follow = if options.sparse { FOLLOW } else { 0 };
            let trial = scenes.try_out(&draft)?;
            budget::tighten(&mut draft, &trial, options.budget);
            // Only now, since tightening weighs an object by all its windows.
            draft.shortcuts.enough = if options.sparse { ENOUGH } else { 0 };
            let trial = scenes.calibrate(&mut draft)?;
            let summary = Summary::new(&draft, &trial);
            if best
                .as_ref()
                .is_none_or(|(_, best)| summary.found_pct > best.found_pct)
            {
                best = Some((draft, summary));
            }
        }
    }
    let (draft, summary) = best.expect("every choice trains a verifier");
    Ok(Outcome {
        model: draft.finish()?,
        notes: material.notes.clone(),
        warnings: Vec::from_iter((summary.found_pct < 50.0).then_some(Warning::DetectorMisses)),
        validation: summary,
    })
}

/// The cheap stages: a linear gate, two small networks on the half-size window, and the pre-filter.
fn add_filters(grower: &mut Grower<'_>) -> Result<()> {
    for (hidden, epochs) in [(&[][..], 1.0), (&[8], 6.0), (&[32], 6.0)] {
        grower.mine(0.3, 0.01)?;
        grower.add_filter(
            Recipe {
                source: Source::Half,
                hidden,
                epochs,
                caution: 2.0,
            },
            &[0],
        )?;
    }
    grower.mine(0.3, 0.01)?;
    grower.add_prefilter()
}

fn sections(material: &Material, options: &Options, examples: usize) -> Sections {
    let mut provenance = Provenance::default();
    provenance.method = "cascade";
    provenance.seed = options.seed;
    provenance.examples = examples as u32;
    provenance.data_hash = material.hash();
    provenance.terms = options.terms.as_deref().unwrap_or_default();
    let names = write::names("object", ["background", &options.name], []);
    Sections::default()
        .with(tag::NAMES, names)
        .with_provenance(provenance)
}
