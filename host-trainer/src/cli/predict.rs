//! `predict`, and the reading and classifying of rows that `eval` and `bench` share with it.

use super::device::DeviceArgs;
use super::terminal::note;
use super::unused::refuse_for;
use super::vision::pictures::PictureArgs;
use crate::dataset::{Dataset, Schema};
use crate::deliver::Device;
use crate::output::spreadsheet_cell;
use crate::read::{self, Labels};
use crate::report::{drift, wording};
use crate::trained::Trained;
use anyhow::{Result, bail};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tinyvote_firmware::{Step, probability};
use tinyvote_format::{Decision, Kind, Reading};

/// Reads `table` as the inputs of `trained`.
pub fn read_rows(
    trained: &Trained,
    table: &Path,
    options: &read::Options,
    labels: Labels,
) -> Result<Dataset> {
    let loaded = read::matching(table, options, &Schema::of(&trained.model()), labels)?;
    for text in [
        loaded.notes,
        drift::notes(&trained.model(), &loaded.dataset),
    ]
    .concat()
    {
        note(format_args!("note: {text}"));
    }
    Ok(loaded.dataset)
}

/// Each row of `data`, as a device is given it.
pub fn readings(data: &Dataset) -> impl Iterator<Item = Vec<Reading>> {
    data.rows().map(|row| data.schema.readings(row).collect())
}

/// The decisions on `data`, by `device` if there is one.
pub fn classify(
    trained: &Trained,
    device: Option<Device>,
    data: &Dataset,
) -> Result<Vec<Decision>> {
    match device {
        Some(mut device) => device.classify(&trained.model(), readings(data)),
        None => trained.classify(data),
    }
}

#[derive(clap::Args)]
pub struct Predict {
    /// A .tvm file, or "held" for the device's own
    model: PathBuf,
    /// A CSV, ARFF or xlsx file, or - for standard input, whose columns are matched by name; or pictures, for a model trained on them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Add a column with the probability of the answer against the runner-up
    #[arg(long)]
    probability: bool,
    /// Add a column with the rules that fired
    #[arg(long)]
    explain: bool,
    /// Add a column with every intermediate integer, to compare with firmware's `decide_traced`
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    reading: read::Options,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (trained, device) = self.device.ready(&self.model)?;
        let kind = trained.model().kind();
        refuse_for(kind, &self.reading, &self.pictures, &Default::default())?;
        let (data, paths) = match (kind, &self.inputs[..]) {
            (Kind::Image { width, height }, inputs) => {
                let paths = self.pictures.list(inputs)?;
                (
                    self.pictures.rows(&trained, (width, height), &paths)?,
                    paths,
                )
            }
            (Kind::Detector { .. }, _) => bail!("this model is a detector: use `tinyvote detect`"),
            (_, [table]) => (
                read_rows(&trained, table, &self.reading, Labels::Ignored)?,
                Vec::new(),
            ),
            _ => bail!("this model takes one table"),
        };
        let decisions = match device {
            Some(mut device) if !paths.is_empty() => {
                self.pictures.classify_on(&mut device, &trained, &paths)?
            }
            device => classify(&trained, device, &data)?,
        };
        let classes = &data.schema.classes;
        let each = |cell: &dyn Fn(&Decision) -> String| {
            decisions.iter().map(cell).collect::<Vec<String>>()
        };
        let mut columns = vec![
            (
                "class",
                each(&|decision| classes[usize::from(decision.class.0)].clone()),
            ),
            ("score", each(&|decision| decision.score.to_string())),
        ];
        if !paths.is_empty() {
            columns.push((
                "file",
                paths
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect(),
            ));
        }
        if trained.model().vote().stored.policy.unsure_below > 0 {
            columns.push(("unsure", each(&|decision| decision.unsure.to_string())));
        }
        if self.probability {
            columns.push((
                "probability",
                each(&|decision| format!("{:.3}", probability(decision.score))),
            ));
        }
        if self.explain {
            columns.push(("rules", explanations(&trained, &data)?));
        }
        if self.trace {
            columns.push((
                "trace",
                steps(&trained, &data, |step| Some(format!("{step:?}")))?,
            ));
        }
        // In memory first: `csv` would wrap a closed pipe in an error of its own.
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(columns.iter().map(|(name, _)| name))?;
        for row in 0..decisions.len() {
            csv.write_record(
                columns
                    .iter()
                    .map(|(_, cells)| spreadsheet_cell(&cells[row]).into_owned()),
            )?;
        }
        Ok(io::stdout().write_all(&csv.into_inner()?)?)
    }
}

/// For each row, what `say` makes of each step of its classification.
fn steps(
    trained: &Trained,
    data: &Dataset,
    say: impl Fn(Step<'_>) -> Option<String> + Sync,
) -> Result<Vec<String>> {
    trained.each_row(data, |classifier| {
        let mut said = Vec::new();
        classifier.decide_traced(|step| said.extend(say(step)));
        said.join(" | ")
    })
}

fn explanations(trained: &Trained, data: &Dataset) -> Result<Vec<String>> {
    let rules = wording::rules(&trained.model());
    if rules.is_empty() {
        note(
            "note: this model has no rules; train with --method auto or globoost for explanations",
        );
    }
    let said = steps(trained, data, |step| match step {
        Step::Fired(position) => Some(rules[&position].to_string()),
        Step::Nearest(position) => Some(format!(
            "no rule fired; the nearest is: {}",
            rules[&position]
        )),
        _ => None,
    })?;
    Ok(said
        .into_iter()
        .map(|said| {
            if said.is_empty() {
                "no rule fired".into()
            } else {
                said
            }
        })
        .collect())
}
