//! Trains a detector: a cascade whose every stage learns from the false alarms of those before it.

mod budget;
pub(crate) mod draft;
mod grow;
mod material;
mod relu;
mod render;
mod scenes;
mod summary;
mod verifier;
pub(crate) mod windows;

pub use material::Material;
pub use summary::Summary;

use crate::progress::Progress;
use crate::quantize::file::Sections;
use crate::trained::Trained;
use anyhow::{Result, ensure};
use draft::Draft;
use grow::{Grower, Recipe};
use scenes::Scenes;
use tinyvote_format::layout::cascade::{Settings, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{Provenance, limits, write};
use windows::Views;

/// Three levels to an octave.
const STEPS: [u8; 3] = [0, 67, 150];
/// The deviation, in grey levels, under which a window is not worth a look.
const FLAT: u8 = 3;
/// The views of each object at an effort of one, and the bytes that they may fill together.
const VIEWS_AN_OBJECT: f32 = 50.0;
const VIEW_BYTES: f32 = 4e8;

/// What has the last word on a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Verifier {
    /// One wide network
    #[default]
    Mlp,
    /// A GloBoost vote over the scores of several narrow networks
    Globoost,
    /// Train both, and keep the one that finds more in the validation scenes
    Auto,
}

/// How a detector is trained.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
#[command(next_help_heading = "Training")]
pub struct Options {
    /// What the object is called
    #[arg(long, default_value = "object")]
    pub name: String,
    /// What has the last word on a window
    #[arg(long, value_enum, default_value_t)]
    pub verifier: Verifier,
    /// Millions of Cortex-M4 instructions to aim at for a 160x120 frame of the backgrounds; fewer miss more
    #[arg(long, value_name = "MILLIONS", default_value_t = Self::default().budget)]
    pub budget: f32,
    /// Multiplies the number of training views, and so the time taken
    #[arg(long, value_name = "X", default_value_t = Self::default().effort)]
    pub effort: f32,
    /// The object's mirror image is not the object, as with a letter or an arrow
    #[arg(long)]
    pub no_mirror: bool,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Self::default().seed)]
    pub seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT")]
    pub terms: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "object".into(),
            verifier: Verifier::default(),
            budget: 7.0,
            effort: 1.0,
            no_mirror: false,
            seed: 1,
            terms: None,
        }
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (1..=limits::NAME_BYTES).contains(&self.name.len()),
            "--name takes from 1 to {} bytes",
            limits::NAME_BYTES
        );
        ensure!(
            (0.01..=100.0).contains(&self.effort),
            "--effort is from 0.01 to 100"
        );
        ensure!(
            self.budget >= 4.0,
            "--budget is at least 4: the pyramid and the gate take most of that"
        );
        Ok(())
    }
}

/// Trains a detector. The same material and options give the same bytes on any machine.
pub fn train(
    material: &Material,
    options: &Options,
    progress: &dyn Progress,
) -> Result<(Trained, Summary)> {
    options.check()?;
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
            let trial = scenes.try_out(&draft)?;
            budget::tighten(&mut draft, &trial, options.budget);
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
    Ok((draft.finish()?, summary))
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
