//! Predictions and boxes, as CSV that a spreadsheet will not run.

use super::{maps::worst_places, wording::Wording};
use crate::base::{error::Error, error::Result, text::spreadsheet_cell};
use crate::data::{Dataset, Examples, Origins, Raw};
use crate::model::{Scanned, Trained, tracks::Sighting};
use crate::train::Task;
use std::path::{Path, PathBuf};
use tinyvote_firmware::{Input, Step, probability, scan::Detection};
use tinyvote_format::{Decision, layout::trunk::Scale};

/// The most inputs that are named as out of range, and the least spreads by which each is.
const NAMED: usize = 3;
const NOTABLE: f32 = 0.5;

/// Further columns of [`predictions`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Extras {
    /// The probability of the answer against the runner-up.
    pub probability: bool,
    /// The rules that fired, and for novelty the inputs that are furthest out of range.
    pub explain: bool,
    /// Every intermediate integer, as firmware's `decide_traced` gives them.
    pub trace: bool,
    /// A line for each window of a recording, with its first sample, and not one for their vote.
    /// `explain` and `trace` imply it.
    pub windows: bool,
}

fn csv<'a>(rows: impl Iterator<Item: IntoIterator<Item = &'a String>>) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in rows {
        let cells = row
            .into_iter()
            .map(|cell| spreadsheet_cell(cell).into_owned());
        csv.write_record(cells).expect("the rows are equally long");
    }
    csv.into_inner().expect("memory takes any bytes")
}

/// The columns of a detector's boxes: `file,x,y,w,h,score`, then `frame` if there are videos, and
/// `class` if the model has several.
#[derive(Clone, Copy, Debug)]
pub struct BoxColumns<'a> {
    trained: &'a Trained,
    frame: bool,
    class: bool,
}

impl<'a> BoxColumns<'a> {
    /// For the boxes that `trained` finds, in inputs of which some may be `videos`.
    pub fn new(trained: &'a Trained, videos: bool) -> Self {
        Self {
            trained,
            frame: videos,
            class: trained.objects().len() > 1,
        }
    }

    /// The line of their names.
    pub fn header(&self) -> Vec<u8> {
        csv([
            &self.chosen(["file", "x", "y", "w", "h", "score", "frame", "class"].map(String::from))
        ]
        .into_iter())
    }

    /// A line for each box of a picture or frame from the file at `path`.
    pub fn lines(&self, path: &Path, scanned: &Scanned) -> Vec<u8> {
        let line = |&Detection {
                        rect, score, class, ..
                    }: &Detection| {
            let [x, y, w, h] = [rect.x, rect.y, rect.width, rect.height].map(|at| at.to_string());
            let frame = scanned
                .frame
                .map(|frame| frame.to_string())
                .unwrap_or_default();
            let class = self
                .trained
                .model()
                .class_name(class)
                .unwrap_or_default()
                .into();
            self.chosen([
                path.to_string_lossy().into(),
                x,
                y,
                w,
                h,
                score.to_string(),
                frame,
                class,
            ])
        };
        csv(Vec::from_iter(scanned.found.boxes.iter().map(line)).iter())
    }

    fn chosen(&self, [always @ .., frame, class]: [String; 8]) -> Vec<String> {
        let more = [self.frame.then_some(frame), self.class.then_some(class)];
        always
            .into_iter()
            .chain(more.into_iter().flatten())
            .collect()
    }
}

/// A line of MOTChallenge's text, whose score is from 0 to 1.
pub(crate) fn mot_line(
    Sighting {
        frame,
        id,
        area,
        score,
    }: &Sighting,
) -> String {
    let (x, y, width, height) = (area.x, area.y, area.width, area.height);
    let score = probability(*score);
    format!("{frame},{id},{x},{y},{width},{height},{score:.3},-1,-1,-1\n")
}

/// A header, and a line for each of the `decisions` that `trained` made on `examples`.
pub fn predictions(
    trained: &Trained,
    examples: &Examples,
    decisions: &[Decision],
    extras: Extras,
) -> Result<Vec<u8>> {
    let (data, model) = (&examples.dataset, trained.model());
    let has_windows = extras.windows || extras.explain || extras.trace;
    let units = match has_windows {
        true => (0..decisions.len()).map(|row| row..row + 1).collect(),
        false => examples.units(),
    };
    let task = Task::of(&model);
    let learner = task.learner();
    let pooled = |unit: &std::ops::Range<usize>| match &decisions[unit.clone()] {
        [only] => *only,
        windows => learner.pool(&model, windows),
    };
    let decisions = &Vec::from_iter(units.iter().map(pooled));
    let mut columns: Vec<Vec<String>> = Vec::new();
    let mut add = |name: &str, cells: Vec<String>| {
        // A kept column may have the name of one of ours.
        let taken = columns.iter().any(|column| column[0] == name);
        let name = format!("{}{name}", if taken { "input_" } else { "" });
        columns.push([name].into_iter().chain(cells).collect());
    };
    let each = |cell: &dyn Fn(&Decision) -> String| decisions.iter().map(cell).collect();
    if trained.check_answers().is_ok() {
        for (name, cells) in learner.outputs(&model, decisions) {
            add(name, cells);
        }
    }
    if let Raw::Samples(windows, _) = examples.raw() {
        let firsts = || units.iter().map(|unit| &windows[unit.start]);
        add(
            "file",
            firsts()
                .map(|it| it.recording.path.display().to_string())
                .collect(),
        );
        if has_windows {
            add(
                "sample",
                firsts().map(|it| it.first().to_string()).collect(),
            );
        }
    }
    for (name, cells) in region_columns(&examples.origins) {
        add(name, cells);
    }
    if let Some(files) = examples.files() {
        add(
            "file",
            files
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
        );
    }
    for (name, cells) in worst_places(trained, examples)? {
        add(name, cells);
    }
    if trained.model().vote().stored.policy.unsure_below > 0 && trained.check_answers().is_ok() {
        add("unsure", each(&|said| said.unsure.to_string()));
    }
    if extras.probability {
        add(
            "probability",
            each(&|said| format!("{:.3}", probability(said.score))),
        );
    }
    if extras.explain && learner.has_rules() {
        add("rules", explanations(trained, data)?);
    }
    if extras.explain && model.vote().boxes().is_some() {
        add("outside", outside(trained, data)?);
    }
    if extras.trace {
        let head = steps(trained, data, |step| Some(format!("{step:?}")))?;
        let trace = |(example, head): (usize, String)| Ok(layers(examples, example)? + &head);
        add(
            "trace",
            head.into_iter()
                .enumerate()
                .map(trace)
                .collect::<Result<_>>()?,
        );
    }
    for (name, cells) in &examples.kept {
        add(name, cells.clone());
    }
    Ok(csv(
        (0..=decisions.len()).map(|row| columns.iter().map(move |column| &column[row]))
    ))
}

/// A header, and a line for the `outputs` of a trunk on each example. With a `scale`, they are the
/// values that they stand for.
pub fn outputs(outputs: &[Vec<i8>], scale: Option<Scale>, origins: &Origins) -> Vec<u8> {
    let header = (0..outputs.first().map_or(0, Vec::len)).map(|at| format!("output_{at}"));
    let cell = |&output: &i8| match scale {
        Some(Scale { step, zero }) => ((f32::from(output) - f32::from(zero)) * step).to_string(),
        None => output.to_string(),
    };
    let rows = outputs
        .iter()
        .map(|row| Vec::from_iter(row.iter().map(cell)));
    let mut lines = Vec::from_iter([header.collect()].into_iter().chain(rows));
    for (name, cells) in region_columns(origins) {
        let cells = [name.into()].into_iter().chain(cells);
        (lines.iter_mut().zip(cells)).for_each(|(line, cell)| line.push(cell));
    }
    csv(lines.iter())
}

/// The columns `file` and `region`, if the examples are regions of pictures.
fn region_columns(origins: &Origins) -> Vec<(&'static str, Vec<String>)> {
    let Origins::Regions(files, _, regions) = origins else {
        return Vec::new();
    };
    let of_file = |path: &PathBuf| {
        let file = path.display().to_string();
        (regions.each.iter()).map(move |region| (file.clone(), region.name.clone()))
    };
    let (files, names) = files.iter().flat_map(of_file).unzip();
    vec![("file", files), ("region", names)]
}

/// The values of each layer of the trunk, if there is one, for one example.
fn layers(examples: &Examples, example: usize) -> Result<String> {
    let Some(trunk) = examples.front_end.trunk() else {
        return Ok(String::new());
    };
    let mut layers = vec![Vec::new(); trunk.view().layer_count()];
    let listener = |layer: usize, _, row: &[i8]| layers[layer].extend_from_slice(row);
    match examples.raw() {
        Raw::Readings(_) => return Ok(String::new()),
        Raw::Frames(paths, options) => {
            let regions = match &examples.origins {
                Origins::Regions(.., regions) => regions,
                _ => &Default::default(),
            };
            let each = regions.each.len().max(1);
            let path = &paths[example / each];
            let picture = options.open(path)?;
            let frames = regions
                .frames(&picture)
                .map_err(|fault| Error::read(path, fault))?;
            trunk.run(Input::Frame(&frames[example % each]), listener)
        }
        Raw::Samples(windows, signal) => trunk.run(
            Input::Tensor(&signal.pictures(&windows[example..=example])[0]),
            listener,
        ),
        Raw::Tensors(tensors) => trunk.run(Input::Tensor(&tensors[example]), listener),
    }?;
    let said = |(index, values): (usize, &Vec<i8>)| format!("Layer({index}, {values:?}) | ");
    Ok(layers.iter().enumerate().map(said).collect())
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

/// For each row, its few inputs that are furthest outside the nearest box, the furthest first.
pub(super) fn outside(trained: &Trained, data: &Dataset) -> Result<Vec<String>> {
    let inputs = trained.inputs()?;
    let wording = Wording::new(trained.model(), &inputs);
    let found = trained.each_row(data, |classifier| {
        let mut number = 0;
        let said = classifier.decide_traced(|step| {
            if let Step::Outside { nearest, .. } = step {
                number = nearest;
            }
        });
        let is_novel = usize::from(said.class.0) + 1 == inputs.schema.classes.len();
        let mut far = Vec::from_iter(classifier.outside().zip(0..).filter(|it| it.0 > 0));
        far.sort_by_key(|&(distance, _)| -distance);
        // A novel row may be a little out in many inputs.
        let notable = far.partition_point(|it| it.0 >= NOTABLE);
        far.truncate(if is_novel && notable == 0 {
            NAMED
        } else {
            notable.min(NAMED)
        });
        (
            number,
            far,
            classifier.map().map_or(0, |map| map.worst_index()),
        )
    })?;
    let model = trained.model();
    let say = |((number, far, worst), row): ((usize, Vec<_>, usize), &[f32])| {
        // Where each patch has a box of its own, that is the nearest.
        let number = number + worst * usize::from(model.vote().head.grid().is_placed);
        let row = &row[worst * model.column_count()..];
        Vec::from_iter(
            far.iter()
                .map(|&(_, column)| wording.outside(number, column, row[column])),
        )
        .join(" | ")
    };
    Ok(found.into_iter().zip(data.rows()).map(say).collect())
}

fn explanations(trained: &Trained, data: &Dataset) -> Result<Vec<String>> {
    let rules = Wording::new(trained.model(), &trained.inputs()?).rules();
    let mut said = steps(trained, data, |step| match step {
        Step::Fired(position) => Some(rules[&position].to_string()),
        Step::Nearest(position) => Some(format!(
            "no rule fired; the nearest is: {}",
            rules[&position]
        )),
        _ => None,
    })?;
    for silent in said.iter_mut().filter(|said| said.is_empty()) {
        *silent = "no rule fired".into();
    }
    Ok(said)
}
