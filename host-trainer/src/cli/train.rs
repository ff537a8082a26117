//! `train` and `merge`.

use super::terminal::{Bar, note, report};
use super::unused::refuse;
use super::vision::pictures;
use crate::dataset::{Dataset, Schema};
use crate::output::{check_destination, printable, replace_file};
use crate::quantize::file::Sections;
use crate::read;
use crate::report::evaluation::{Answers, Evaluation};
use crate::report::inspection::{VoteSummary, counted, kind};
use crate::report::page::Page;
use crate::train::{self, Outcome, shard};
use crate::trained::Trained;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Says why a page has no comparison of floats and integers.
pub const RULES_LOSE_NOTHING: &str =
    "Rules are learnt on the encoded integers, so they lose nothing to quantization.";
/// `train` lists this many columns; `inspect` lists all.
const COLUMNS_LISTED: usize = 60;

/// The table and options that `train` and `cv` share.
#[derive(clap::Args)]
pub struct Learning {
    /// A CSV, ARFF or xlsx file, - for standard input, or a folder with a subfolder of pictures for each class
    pub table: PathBuf,
    /// The size that pictures are resized to [default: the first one's shape, at most 16 pixels a side]
    #[arg(long, value_name = "WxH", value_parser = pictures::size::<u8>)]
    resize: Option<(u8, u8)>,
    /// Keep this model's inputs, categories and class order, so that firmware written for it accepts the new one
    #[arg(long, value_name = "OLD.tvm", help_heading = "Columns")]
    like: Option<PathBuf>,
    #[command(flatten)]
    roles: read::Roles,
    #[command(flatten)]
    pub options: train::Options,
    #[command(flatten)]
    reading: read::Options,
}

impl Learning {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.table].into_iter().chain(&self.like)
    }

    /// Reads the table, with any further sections that its model needs.
    pub fn read(&self) -> Result<(Dataset, Sections)> {
        let like = self.like.as_ref().map(Trained::open).transpose()?;
        if self.table.is_dir() {
            refuse(&self.reading, "tables")?;
            let read::Roles {
                label,
                ignore,
                nominal,
                group,
            } = &self.roles;
            ensure!(
                label.is_none() && ignore.is_empty() && nominal.is_empty(),
                "these options are only for tables: --label, --ignore, --nominal"
            );
            return pictures::training(&self.table, self.resize, like.as_ref(), group.as_deref());
        }
        ensure!(
            self.resize.is_none(),
            "--resize is for a folder of pictures, not a table"
        );
        let like = like.map(|old| Schema::of(&old.model()));
        let loaded = read::training(&self.table, &self.reading, &self.roles, like.as_ref())?;
        loaded
            .notes
            .iter()
            .for_each(|text| note(format_args!("note: {text}")));
        Ok((loaded.dataset, Sections::default()))
    }
}

#[derive(clap::Args)]
pub struct Train {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Write an HTML report on the training rows
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Learn only part I of N and write it as a shard, for `merge`
    #[arg(long, value_name = "I/N", conflicts_with = "report")]
    shard: Option<shard::Part>,
    #[command(flatten)]
    learning: Learning,
}

impl Train {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, [&self.learning.table])?;
        if let Some(path) = &self.report {
            check_destination(path, self.learning.files().chain([&self.output]))?;
        }
        let (data, extra) = self.learning.read()?;
        describe(&data);
        let options = &self.learning.options;
        if let Some(part) = self.shard {
            let bytes = shard::learn(&data, options, extra, part, &Bar::new())?;
            replace_file(&self.output, &bytes)?;
            return report(
                self.json,
                &json!({ "shard_bytes": bytes.len() }),
                format_args!("wrote the shard {}", self.output.display()),
            );
        }
        let start = Instant::now();
        let outcome = train::train_with(&data, options, extra, &Bar::new())?;
        let seconds = start.elapsed().as_secs_f64();
        outcome.model.save(&self.output)?;
        if let Some(path) = &self.report {
            let answers = Answers::new(&outcome.model, &data)?;
            let page = Page {
                title: format!("{}", self.output.display()),
                basis: "On the training rows, which flatter any model; `tinyvote cv` estimates the error on new rows.".into(),
                evaluation: &Evaluation::new(&answers, &data.schema.classes),
                answers: &answers,
                quantization: outcome.quantization.ok_or(RULES_LOSE_NOTHING),
                sizes: sizes(&outcome.model),
            };
            replace_file(path, page.html()?.as_bytes())?;
        }
        summarise(&outcome, &self.output, seconds, self.json)
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// Every shard of one run, in any order
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, &self.shards)?;
        let files = self.shards.iter().map(|path| {
            let name = path.display().to_string();
            std::fs::read(path)
                .with_context(|| format!("cannot read {name}"))
                .map(|bytes| (name, bytes))
        });
        let start = Instant::now();
        let outcome = shard::merge(files, &Bar::new())?;
        outcome.model.save(&self.output)?;
        summarise(
            &outcome,
            &self.output,
            start.elapsed().as_secs_f64(),
            self.json,
        )
    }
}

/// The sizes that a page shows for one model.
pub fn sizes(trained: &Trained) -> Vec<(&'static str, String)> {
    let model = trained.model();
    let vote = VoteSummary::new(model.vote());
    vec![
        ("vote", vote.to_string()),
        ("file, bytes", trained.bytes().len().to_string()),
        ("of which networks", vote.network_bytes.to_string()),
        ("of which rules", vote.rule_bytes.to_string()),
        (
            "scratch RAM, bytes",
            tinyvote_firmware::scratch_size(&model).to_string(),
        ),
    ]
}

/// Shows how the table was understood.
pub fn describe(data: &Dataset) {
    let Schema {
        columns,
        label,
        classes,
    } = &data.schema;
    let line = |text: String| note(printable(&text));
    line(format!(
        "{}, {}:",
        counted(data.row_count(), "row"),
        counted(columns.len(), "input")
    ));
    let described = columns.iter().enumerate().map(|(index, column)| {
        let kind = match data.rows().filter(|row| row[index].is_nan()).count() {
            0 => kind(column),
            missing => format!("{} ({missing} missing)", kind(column)),
        };
        (&column.name, kind)
    });
    let described: Vec<_> = described.collect();
    for same in described.chunk_by(|a, b| columns.len() > COLUMNS_LISTED && a.1 == b.1) {
        match same {
            [(first, kind), _, .., (last, _)] => line(format!(
                "  {first} to {last} ({} columns): {kind}",
                same.len()
            )),
            _ => same
                .iter()
                .for_each(|(name, kind)| line(format!("  {name}: {kind}"))),
        }
    }
    let sizes: Vec<String> = classes
        .iter()
        .zip(data.class_sizes())
        .map(|(class, size)| format!("{class} ({size})"))
        .collect();
    line(format!("label {label}: {}", sizes.join(", ")));
}

fn summarise(outcome: &Outcome, path: &Path, seconds: f64, as_json: bool) -> Result<()> {
    let model = outcome.model.model();
    let (bytes, scratch, vote) = (
        model.bytes().len(),
        tinyvote_firmware::scratch_size(&model),
        VoteSummary::new(model.vote()),
    );
    let mut text = format!(
        "wrote {}: {vote}; {bytes} bytes of flash, {scratch} of RAM\n",
        path.display()
    );
    if let Some(compared) = &outcome.quantization {
        text += &format!("on the training rows: {compared}\n");
    }
    if let Some(point) = &outcome.threshold {
        text += &format!(
            "on held-out rows the threshold for {} finds {} of {}, with {} in {}\n",
            printable(&point.class),
            point.found,
            point.positives,
            counted(point.false_alarms, "false alarm"),
            point.negatives
        );
    }
    let json = json!({
        "model_bytes": bytes,
        "scratch_bytes": scratch,
        "vote": vote,
        "quantization": outcome.quantization,
        "threshold": outcome.threshold,
        "fit_seconds": seconds,
    });
    report(as_json, &json, text)
}
