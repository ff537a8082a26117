//! `device learn` and `device forget`.

use super::device::{DeviceArgs, seconds};
use super::predict::read;
use super::reading::InputArgs;
use super::terminal::{Bar, note, report, warn};
use crate::base::error::{Error, OptionFault};
use crate::base::{file::check_destination, file::replace_file, text::counted, text::printable};
use crate::data::{Examples, table::Labels};
use crate::deliver::{Connection, Target};
use crate::{measure, model::Trained};
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;
use std::{fs, time::Duration};
use tinyvote_firmware::Learning;

#[derive(clap::Args)]
pub struct Learn {
    /// A model to give to sim or an emulated core first; a board must hold it already [default: the device's own]
    model: Option<PathBuf>,
    /// How long to learn for; with --replay, how much of a recording [default: until it has seen enough, or all of the replay]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Take only this for ordinary, and not what the device knew before too
    #[arg(long)]
    afresh: bool,
    /// Also write the model with what was learnt, as `export held` does
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Learn {
    pub fn run(mut self) -> Result<()> {
        if let Some(output) = &self.output {
            check_destination(output, self.device.files().chain(&self.model))?;
        }
        let (replay, target) = (self.device.replay.take(), self.device.target()?);
        let is_board = matches!(target, Target::Serial(_) | Target::Auto);
        let expected = "given, since sim and the emulated cores have no sensor of their own";
        OptionFault::check(is_board || replay.is_some(), "replay", expected)
            .map_err(Error::from)?;
        let named = self.model.as_ref().filter(|model| *model != "held");
        let (named, mut device) = (named.map(Trained::load).transpose()?, self.device.open()?);
        let learning = if self.afresh {
            Learning::Afresh
        } else {
            Learning::Add
        };
        // What a simulator's file holds, in case the lesson fails after another model was flashed.
        let before = match &target {
            Target::Sim(Some(file)) if named.is_some() => Some((file, fs::read(file).ok())),
            _ => None,
        };
        let mut teach = || {
            match &named {
                Some(trained) if is_board => device.expect(&trained.model())?,
                Some(trained) => drop(device.flash(trained, &Default::default(), &())?),
                None => {}
            }
            let Some(path) = replay.clone() else {
                return anyhow::Ok(device.learn(learning, self.seconds, &Bar::new())?);
            };
            let trained = named.clone().map_or_else(|| device.held(), Ok)?;
            let all = read(&trained, &[path], &self.input.options(), Labels::Ignored)?;
            Ok(device.learn_from(learning, &trained, &first(all, self.seconds), &Bar::new())?)
        };
        let lesson = teach();
        match before.filter(|_| lesson.is_err()) {
            Some((file, Some(flash))) => replace_file(file, &flash)?,
            Some((file, None)) => drop(fs::remove_file(file)),
            None => {}
        }
        // A device may withhold its model, which only the file needs.
        let (lesson, held) = (lesson?, device.held());
        warn(&held.as_ref().ok().and_then(measure::clipped_state));
        let examples = counted(lesson.examples as usize, "example");
        let mut text = format!(
            "{} has learnt from {examples}, and keeps that",
            device.name()
        );
        text += &match lesson.wanted {
            0 => "; it has seen enough".into(),
            more => {
                format!("; it wants {more} more to be sure of the model's rate of false alarms")
            }
        };
        if let Some(output) = &self.output {
            held?.write(output)?;
            text += &format!("; wrote {}", output.display());
        } else if matches!(target, Target::Sim(None) | Target::Qemu(_)) {
            text += "; it forgets now, as only sim:FILE keeps its flash";
        }
        let value = json!({ "examples": lesson.examples, "wanted": lesson.wanted, "enough": lesson.wanted == 0 });
        report(self.json, &value, printable(&text))
    }
}

/// The windows of `examples` that come in so much `time`.
fn first(examples: Examples, time: Option<Duration>) -> Examples {
    let Some(time) = time else { return examples };
    let signal = examples.front_end.signal();
    let Some((signal, rate)) = signal.and_then(|it| Some((it, it.rate()?))) else {
        note("note: the replay has no known rate, so it is shown whole, whatever --seconds says");
        return examples;
    };
    let samples = (time.as_secs_f64() * f64::from(rate)) as usize;
    let windows = samples
        .saturating_add(signal.hop)
        .saturating_sub(signal.window)
        / signal.hop;
    examples.select(&Vec::from_iter(
        0..windows.min(examples.dataset.row_count()),
    ))
}

pub fn forget(device: &mut Connection, json: bool) -> Result<()> {
    device.active()?;
    let had = device.learnt_bytes()? > 0;
    device.forget()?;
    let text = match had {
        true => format!("{} runs its model as that was shipped again", device.name()),
        false => format!(
            "{} has learnt nothing since its model was flashed",
            device.name()
        ),
    };
    report(json, &json!({ "had_learnt": had }), printable(&text))
}
