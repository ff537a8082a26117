//! Trains a detector.
#![allow(missing_docs)]
mod budget;
pub(crate) mod draft;
mod grow;
mod material;
mod relu;
mod render;
mod scenes;
pub(crate) mod windows;

pub use material::Material;

use crate::progress::Progress;
use crate::quantize::file::Sections;
use crate::trained::Trained;
use anyhow::Result;
use draft::Draft;
use grow::{Grower, Recipe};
use scenes::Scenes;
use tinyvote_format::layout::cascade::{Settings, Source};
use tinyvote_format::layout::header::tag;
use tinyvote_format::write;
use windows::Views;

pub(crate) fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
pub(crate) fn log(text: String) {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    eprintln!(
        "[{:4}s cpu] {text}",
        stat.split(' ').nth(13).unwrap().parse::<u64>().unwrap() / 100
    );
}
fn list(name: &str, default: &str) -> Vec<usize> {
    std::env::var(name)
        .unwrap_or(default.into())
        .split(',')
        .filter(|v| !v.is_empty())
        .map(|v| v.parse().unwrap())
        .collect()
}

pub fn train(
    material: &Material,
    from: Option<Trained>,
    out: &str,
    progress: &dyn Progress,
) -> Result<()> {
    let seed = 1;
    let (training, validation) = material.split(seed)?;
    let settings = Settings {
        width: 15,
        height: 20,
        flat: knob("FLAT", 3.0) as u8,
        revisit: u8::MAX,
        box_gain: 256,
        box_offset: 0,
        threshold: 0,
    };
    let steps: &[u8] = if knob("STEPS", 3.0) == 3.0 {
        &[0, 67, 150]
    } else {
        &[0, 48, 106, 175]
    };
    let views = Views {
        part: &training,
        settings,
        steps,
        mirror: true,
        seed,
    };
    let held = Views {
        part: &validation,
        seed: seed + 1,
        ..views
    };
    let sections = Sections::default().with(
        tag::NAMES,
        write::names("object", ["background", "face"], []),
    );
    log("loaded".into());
    let mut draft = if let Some(from) = from {
        Draft::of(&from.model().cascade().unwrap(), sections)
    } else {
        let objects =
            views.objects((training.objects.len() as f32 * knob("COPIES", 40.0)) as usize);
        let draft = Draft {
            sections,
            settings,
            steps: steps.to_vec(),
            stages: Vec::new(),
        };
        let mut grower = Grower {
            draft,
            views,
            progress,
            objects: &objects,
            held_out: held.objects(20_000),
            alarms: Vec::new(),
        };
        log("objects".into());
        let recall = knob("RECALL", 0.97);
        let add = |grower: &mut Grower, source, hidden: &[usize], epochs, mix: &[usize]| {
            let recipe = Recipe {
                source,
                hidden,
                epochs,
                caution: 2.0,
            };
            grower.add_network(&mut grower.new_network(recipe), recipe, mix);
            grower.keep(recall)
        };
        grower.mine(0.2, 0.01)?;
        add(&mut grower, Source::Half, &[], 1.0, &[0])?;
        grower.mine(0.3, 0.01)?;
        add(&mut grower, Source::Half, &list("H1", "8"), 6.0, &[0])?;
        if !list("H2", "").is_empty() {
            grower.mine(0.3, 0.01)?;
            add(&mut grower, Source::Half, &list("H2", ""), 6.0, &[0])?;
        }
        grower.mine(0.3, 0.01)?;
        grower.add_prefilter(1.0);
        grower.keep(recall)?;
        grower.mine(0.5, 0.015)?;
        add(
            &mut grower,
            Source::Window,
            &list("NARROW", "24"),
            8.0,
            &[0, 0, 0, 1],
        )?;
        grower.mine(0.7, 0.03)?;
        let wide = list("WIDE", "96,32");
        let recipe = Recipe {
            source: Source::Window,
            hidden: &wide,
            epochs: knob("EPOCHS", 12.0),
            caution: 0.5,
        };
        let mut network = grower.new_network(recipe);
        grower.add_network(&mut network, recipe, &[0, 0, 0, 1]);
        for round in 0..knob("ROUNDS", 1.0) as usize {
            grower.draft.settings.revisit = grower.draft.stages.len() as u8 - 2;
            grower.clone().keep(0.9)?;
            grower.draft.stages.last_mut().unwrap().threshold =
                (knob("MINE", -1.0) * 4096.0) as i32;
            grower.mine(0.7, knob("VIEWS", 0.04))?;
            grower.draft.stages.pop();
            grower.add_network(
                &mut network,
                recipe,
                if round == 0 {
                    &[0, 0, 1, 1, 1, 2]
                } else {
                    &[0, 1, 2, 2, 2, 3]
                },
            );
        }
        grower.keep(0.9)?;
        grower.draft.settings.revisit = grower.draft.stages.len() as u8 - 2;
        grower.draft.finish()?.save(format!("{out}-loose.tvm"))?;
        grower.draft
    };
    let scenes = Scenes::new(&held, 4500);
    draft.settings.revisit = knob("REVISIT", draft.settings.revisit.into()) as u8;
    let last = draft.stages.last_mut().unwrap();
    last.threshold = (4096.0 * knob("LAST", last.threshold as f32 / 4096.0)) as i32;
    let show = |draft: &Draft, trial: &scenes::Trial| {
        let thresholds: Vec<i32> = draft.stages.iter().map(|s| s.threshold).collect();
        let n = thresholds.len();
        let pass: Vec<_> = (0..n)
            .map(|s| {
                trial
                    .elsewhere
                    .iter()
                    .filter(|w| budget::depth(w, &thresholds) > s)
                    .count()
                    / trial.counted
            })
            .collect();
        let rec: Vec<_> = (0..n)
            .map(|s| {
                1000 * trial
                    .on_objects
                    .iter()
                    .filter(|o| o.iter().any(|w| budget::depth(w, &thresholds) > s))
                    .count()
                    / trial.on_objects.len()
            })
            .collect();
        let at: Vec<_> = [5, 15, 50]
            .iter()
            .map(|&f| {
                1000 * trial.outcomes.at(trial.outcomes.threshold_for(f)).found
                    / trial.outcomes.objects
            })
            .collect();
        log(format!(
            "cost {:.2}M pass {pass:?} recall {rec:?} found@5,15,50 {at:?}",
            budget::cost(trial, &budget::stage_costs(draft), &thresholds) / 1e6
        ));
    };
    let trial = scenes.try_out(&draft)?;
    show(&draft, &trial);
    for b in list("BUDGET", "45") {
        let mut draft = draft.clone();
        budget::tighten(&mut draft, &trial, b as f64 * 1e5);
        let trial = scenes.calibrate(&mut draft)?;
        show(&draft, &trial);
        log(format!(
            "{:?} {}",
            draft.settings,
            draft.finish()?.bytes().len()
        ));
        draft.finish()?.save(format!("{out}-{b}.tvm"))?;
    }
    Ok(())
}
