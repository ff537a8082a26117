//! `predict`, and the reading of examples that `eval` and `bench` share with it.

use super::device::DeviceArgs;
use super::reading::InputArgs;
use super::terminal::{Bar, note, notes, remark};
use crate::base::error::{Error, OptionFault};
use crate::data::{self, Examples, table::Labels};
use crate::measure;
use crate::model::{Runner, Trained};
use crate::report::{self, Drawings, Extras};
use crate::train::Task;
use anyhow::Result;
use std::io::{self, Write};
use std::path::PathBuf;
use tinyvote_format::Kind;

const NO_RULES: &str =
    "note: this model has no rules; train with --method auto or globoost for explanations";

/// Reads `paths` for `trained`, and prints what is odd about them.
pub fn read(
    trained: &Trained,
    paths: &[PathBuf],
    options: &data::Options,
    labels: Labels,
) -> Result<Examples> {
    read_as(trained, &trained.inputs()?, paths, options, labels)
}

/// As [`read`], where the model's `inputs` call a class otherwise.
pub fn read_as(
    trained: &Trained,
    inputs: &data::Inputs,
    paths: &[PathBuf],
    options: &data::Options,
    labels: Labels,
) -> Result<Examples> {
    let examples = data::for_model(paths, options, inputs, labels)?;
    remark_on(trained, &examples);
    Ok(examples)
}

/// Prints what is odd about `examples`, which were read for `trained`.
pub fn remark_on(trained: &Trained, examples: &Examples) {
    notes(&examples.notes);
    for warning in measure::drift(trained, examples) {
        remark("note", warning, None);
    }
}

#[derive(clap::Args)]
pub struct Predict {
    /// A .tvm file, or "held" for the device's own
    model: PathBuf,
    /// A CSV, ARFF or xlsx file, or - for standard input, whose columns are matched by name; or pictures or recordings, for a model that takes them; or a .npy array of an imported network's inputs
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Copy these columns of the table, such as an ID, to the output (repeat, or separate with commas)
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,
    /// Add a column with the probability of the answer against the runner-up
    #[arg(long)]
    probability: bool,
    /// Add a column with the rules that fired or, for novelty, the inputs that are out of range
    #[arg(long)]
    explain: bool,
    /// Add a column with every intermediate integer, to compare with firmware's `decide_traced`
    #[arg(long)]
    trace: bool,
    /// Print a line for each window of a recording, not one for their vote; --explain and --trace do too
    #[arg(long)]
    windows: bool,
    /// Print the int8 outputs of an imported network or of a trunk, in place of the answers
    #[arg(long, conflicts_with_all = ["keep", "probability", "explain", "trace"])]
    outputs: bool,
    /// Also write each picture to this folder, under the map of a model that finds defects
    #[arg(long, value_name = "DIR", conflicts_with = "outputs")]
    draw: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let options = data::Options {
            keep: self.keep,
            ..self.input.options()
        };
        let extras = Extras {
            probability: self.probability,
            explain: self.explain,
            trace: self.trace,
            windows: self.windows,
        };
        let predict = |trained: &Trained, runner: &mut dyn Runner| {
            let model = trained.model();
            let task = Task::of(&model);
            let has_windows = matches!(model.kind(), Kind::Signal { .. });
            OptionFault::refuse([("windows", extras.windows && !has_windows)], "recordings")?;
            OptionFault::refuse(
                [(
                    "probability",
                    extras.probability && !task.learner().has_probabilities(),
                )],
                "classes, without \"none of these\"",
            )?;
            if self.outputs && trained.is_detector() {
                let outputs = trained.detector_outputs(&self.inputs)?;
                OptionFault::refuse(
                    [("device", self.device.device.is_some())],
                    "a classifier's outputs",
                )?;
                return Ok(report::outputs(&outputs, None, &data::Origins::Memory));
            }
            let wants_answers = extras.probability || extras.explain;
            if wants_answers {
                trained.check_answers().map_err(Error::from)?;
            }
            let examples = read(trained, &self.inputs, &options, Labels::Ignored)?;
            if let Some(folder) = &self.draw {
                Drawings::write_maps(folder, trained, &examples)?;
            }
            if self.outputs || !extras.trace && trained.check_answers().is_err() {
                let trunk = examples.front_end.trunk().filter(|_| !self.outputs);
                let outputs = runner.outputs(trained, &examples, &Bar::new())?;
                return Ok(report::outputs(
                    &outputs,
                    trunk.map(|it| it.view().scales[1]),
                    &examples.origins,
                ));
            }
            let decisions = runner.classify(trained, &examples, &Bar::new())?;
            if extras.explain
                && model.vote().stored.rules.is_empty()
                && model.vote().boxes().is_none()
            {
                note(NO_RULES);
            }
            Ok(report::predictions(trained, &examples, &decisions, extras)?)
        };
        Ok(io::stdout().write_all(&self.device.run(&self.model, predict)?)?)
    }
}
