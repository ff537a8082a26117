//! What a model file holds.

use super::detector::DetectorSummary;
use super::events::worded_trigger;
use super::layers::{Fit, TrunkSummary, fits};
use super::wording::{Worded, Wording};
use crate::base::text::{printable, rounded};
use crate::data::pictures::{Region, Regions};
use crate::data::{Column, FrontEnd, Schema, signals::Signal};
use crate::model::cycles::{Cpu, Estimate};
use crate::model::{
    Place, Places, Trained, quantize::encoding::trained_range, summary::VoteSummary,
};
use crate::train::Task;
use serde::Serialize;
use std::fmt;
use tinyvote_format::{FORMAT_VERSION, Outline, Trigger};

#[derive(Clone, Debug, Serialize)]
struct Origin {
    tool_version: String,
    method: String,
    seed: u64,
    examples: u32,
    data_hash: String,
    terms: String,
}

#[derive(Clone, Debug, Serialize)]
struct SignalSummary {
    rate: Option<f32>,
    window: usize,
    hop: usize,
    frame: usize,
    channels: Vec<String>,
    /// What each channel's readings are multiplied by, to make a device's whole numbers.
    gains: Vec<f64>,
}

impl SignalSummary {
    fn new(signal: &Signal) -> Self {
        let (channels, gains) = signal
            .channels()
            .map(|(name, gain)| (String::from(name), gain))
            .unzip();
        Self {
            rate: signal.rate(),
            window: signal.window,
            hop: signal.hop,
            frame: 1 << signal.order,
            channels,
            gains,
        }
    }
}

/// A model's inputs, classes, rules, size and origin, as text or through serde.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    model_bytes: usize,
    scratch_bytes: usize,
    format_version: u16,
    id: String,
    fingerprint: String,
    provenance: Option<Origin>,
    /// The number in its signature, which is not checked here.
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<u32>,
    #[serde(flatten)]
    schema: Schema,
    task: &'static str,
    /// For a number, the value to which its rules and networks add.
    #[serde(skip_serializing_if = "Option::is_none")]
    centre: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<SignalSummary>,
    vote: VoteSummary,
    rules: Vec<Worded>,
    #[serde(skip)]
    ranges: Vec<Option<(f32, f32)>>,
    #[serde(skip)]
    front_end: Option<FrontEnd>,
    /// The width and height that a whole-frame model resizes pictures to.
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<(usize, usize)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    regions: Vec<Region>,
    /// The only width and height of frame that the regions or places are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<(u16, u16)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<Place>,
    /// Whether the still parts of a frame are skipped, if it has places or they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_still: Option<bool>,
    /// Its trigger, if one is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger: Option<Trigger>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trunk: Option<TrunkSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cycles: Option<Estimate>,
    boards: Vec<Fit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detector: Option<DetectorSummary>,
}

impl Inspection {
    /// Looks into `trained`.
    pub fn new(trained: &Trained) -> Self {
        Self::with_frame(trained, None)
    }

    /// The same, with its cycles estimated for a `frame` of this width and height if it takes frames.
    pub fn with_frame(trained: &Trained, frame: Option<(u16, u16)>) -> Self {
        let model = &trained.model();
        let estimate = Estimate::new(model, frame);
        let (inputs, mut schema) = (trained.inputs().ok(), Schema::of(model));
        // As the file has them, whatever the task.
        schema.classes = model.classes().map(String::from).collect();
        let worded = inputs
            .iter()
            .flat_map(|inputs| Wording::new(*model, inputs).rules().into_values());
        let mut rules: Vec<Worded> = worded.collect();
        let front_end = inputs.map(|inputs| inputs.front_end);
        let in_units = |column, end| {
            front_end
                .as_ref()
                .map_or(end, |it| it.in_units(column, end))
        };
        rules.sort_by_cached_key(|rule| {
            (
                schema.classes.iter().position(|class| *class == rule.class),
                u8::MAX - rule.weight,
            )
        });
        let (regions, places) = (Regions::of(model), Places::of(model));
        let skips_still = model.places().is_ok_and(|it| it.skips_still);
        Self {
            regions: regions.each,
            frame: regions.frame.or(places.frame),
            skip_still: (skips_still || !places.each.is_empty()).then_some(skips_still),
            places: places.each,
            trigger: model.trigger().ok().filter(|_| model.has_trigger()),
            model_bytes: model.bytes().len(),
            scratch_bytes: tinyvote_firmware::scratch_size(model),
            format_version: FORMAT_VERSION,
            id: format!("{:08x}", model.id()),
            fingerprint: format!("{:08x}", model.fingerprint()),
            provenance: model.provenance().map(|from| Origin {
                tool_version: from.tool_version.into(),
                method: from.method.into(),
                seed: from.seed,
                examples: from.examples,
                data_hash: format!("{:016x}", from.data_hash),
                terms: from.terms.into(),
            }),
            release: model.release(),
            task: match schema.catch_all {
                true => "novelty",
                false if model.task() == tinyvote_format::Task::Outputs => "outputs",
                false => Task::of(model).name(),
            },
            centre: model.vote().head.scale().map(|scale| scale.0),
            signal: front_end
                .as_ref()
                .and_then(FrontEnd::signal)
                .map(SignalSummary::new),
            schema: Schema {
                columns: schema.columns[..model.column_count()].into(),
                ..schema
            },
            vote: VoteSummary::new(model.vote()),
            rules,
            ranges: (model.encoding().enumerate())
                .map(|(at, column)| {
                    trained_range(&column)
                        .map(|(low, high)| (in_units(at, low), in_units(at, high)))
                })
                .collect(),
            picture: front_end.as_ref().and_then(FrontEnd::picture_size),
            trunk: front_end
                .as_ref()
                .and_then(FrontEnd::trunk)
                .map(TrunkSummary::new),
            boards: fits(model, estimate.as_ref()),
            estimated_cycles: estimate,
            front_end,
            detector: DetectorSummary::new(model),
        }
    }
}

impl Inspection {
    /// What the model is made of, in one line.
    #[cfg(feature = "plots")]
    pub(crate) fn brief(&self) -> String {
        match (&self.trunk, self.vote.networks.len() + self.vote.rule_count) {
            (None, _) if self.detector.is_some() => {
                format!(
                    "a detector of {}",
                    printable(&self.schema.classes[1..].join(", "))
                )
            }
            (None, _) => self.vote.to_string(),
            // A signal's features can take more than its layers.
            (Some(trunk), 0) if self.signal.is_some() => {
                format!("{}, beside the spectrogram", trunk.brief())
            }
            (Some(trunk), 0) => trunk.brief(),
            (Some(trunk), _) => format!("{}, and then {}", trunk.brief(), self.vote),
        }
    }

    /// What its trunk or its signal takes, and the firmware's features for them, if it has either.
    #[cfg(feature = "cli")]
    pub(crate) fn special_input(&self) -> Option<String> {
        if let Some(detector) = &self.detector {
            let lines = detector.to_string();
            let lines = lines
                .lines()
                .filter(|line| line.starts_with("input:") || line.starts_with("cost:"));
            let needs =
                "firmware needs the feature \"conv\" for it, as the boards' camera programs have\n";
            return Some(String::from_iter(lines.map(|line| format!("{line}\n"))) + needs);
        }
        let needs = match (&self.signal, &self.trunk) {
            (None, None) => return None,
            (None, Some(_)) => "the feature \"conv\" for it, as the boards' camera programs have",
            (Some(_), None) => "the feature \"signal\" for it",
            (Some(_), Some(_)) => "the features \"signal\" and \"conv\" for it",
        };
        let scaling = self.trunk.iter().filter_map(TrunkSummary::scaling);
        let input = Vec::from_iter(
            self.front_end
                .iter()
                .map(FrontEnd::to_string)
                .chain(scaling),
        );
        Some(format!(
            "input: {}\nfirmware needs {needs}\n",
            printable(&input.join("; "))
        ))
    }
}

/// A column's kind, in words.
pub(super) fn kind(column: &Column) -> String {
    let markers = Vec::from_iter(column.markers.iter().map(f32::to_string));
    match &column.categories {
        Some(names) => numbered(names),
        None if markers.is_empty() => "number".into(),
        None => format!("number (missing if {})", markers.join(" or ")),
    }
}

/// `0=a, 1=b`: the indices are what firmware uses.
fn numbered(names: &[String]) -> String {
    names
        .iter()
        .enumerate()
        .map(|(index, name)| format!("{index}={name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", printable(&text));
        let vote = &self.vote;
        line(format!(
            "model {}, format {}, fingerprint {}",
            self.id, self.format_version, self.fingerprint
        ))?;
        if let Some(detector) = &self.detector {
            line(format!("flash: {} bytes", self.model_bytes))?;
            line(format!("finds: {}", self.schema.classes[1..].join(", ")))?;
            detector
                .to_string()
                .lines()
                .try_for_each(|text| line(text.into()))?;
        } else {
            let trunk = self.trunk.as_ref().map_or(String::new(), |trunk| {
                format!("{} of the trunk, ", trunk.bytes)
            });
            line(format!(
                "flash: {} bytes ({trunk}{} of networks, {} of rules)",
                self.model_bytes, vote.network_bytes, vote.rule_bytes
            ))?;
            line(format!("RAM:   {} bytes of scratch", self.scratch_bytes))?;
            line(format!("vote:  {vote}"))?;
        }
        if let Some(estimate) = &self.estimated_cycles {
            let [m0, m4] =
                Cpu::ALL.map(|cpu| format!("{} on a {cpu}", rounded(estimate.on(cpu), 2)));
            line(format!(
                "cycles: for {}, about {m0} and {m4}",
                estimate.input
            ))?;
        }
        let boards = Vec::from_iter(self.boards.iter().map(Fit::to_string));
        if !boards.is_empty() {
            line(format!("boards: {}", boards.join("; ")))?;
        }
        for text in vote.novelty.iter().flat_map(|novelty| novelty.lines()) {
            line(text)?;
        }
        if !vote.networks.is_empty() && vote.rule_count > 0 && self.centre.is_none() {
            line(format!(
                "mix:   networks {:.2}, rules {:.2}",
                vote.network_gain, vote.rule_gain
            ))?;
        }
        if !vote.offsets.is_empty() {
            line(format!("class offsets (log-odds): {:.3?}", vote.offsets))?;
        }
        if vote.unsure_below_score > 0.0 && !self.schema.classes.is_empty() {
            line(format!(
                "unsure below a score of {:.3}",
                vote.unsure_below_score
            ))?;
        }
        if let Some(Origin {
            tool_version,
            method,
            seed,
            examples,
            data_hash,
            terms,
        }) = &self.provenance
        {
            line(match examples {
                0 => format!(
                    "made by tinyvote {tool_version}: {method}, from a file with the hash {data_hash}"
                ),
                _ => format!(
                    "made by tinyvote {tool_version}: {method}, seed {seed}, {examples} examples, data hash {data_hash}"
                ),
            })?;
            if !terms.is_empty() {
                line(format!("terms: {terms}"))?;
            }
        }
        if let Some(release) = self.release {
            line(format!("signed as release {release} (not checked here)"))?;
        }
        for (
            index,
            Place {
                name,
                outline,
                points,
            },
        ) in self.places.iter().enumerate()
        {
            let [[x, y], [right, bottom]] = *points;
            line(match outline {
                Outline::Line => {
                    format!("place {index}: the line {name}, from {x},{y} to {right},{bottom}")
                }
                Outline::Zone => format!(
                    "place {index}: the zone {name}, {}x{} at {x},{y}",
                    right - x,
                    bottom - y
                ),
            })?;
        }
        if let Some((width, height)) = self.frame.filter(|_| !self.places.is_empty()) {
            line(format!(
                "its places are for frames of {width}x{height} only"
            ))?;
        }
        if self.skip_still == Some(true) {
            line("still parts of a frame are skipped".into())?;
        }
        if let Some(trigger) = &self.trigger {
            line(format!(
                "trigger: {}",
                worded_trigger(trigger, &self.schema.classes)
            ))?;
        }
        if self.detector.is_some() {
            return Ok(());
        }
        line(String::new())?;
        let Schema { label, classes, .. } = &self.schema;
        line(match self.centre {
            Some(centre) => format!(
                "value of {label}: {}, and what the networks and rules add",
                rounded(centre.into(), 5)
            ),
            None if classes.is_empty() => "no classes: it gives its outputs".into(),
            None => format!("classes of {label}: {}", numbered(classes)),
        })?;
        let own = self.front_end.as_ref().filter(|it| !it.has_users_columns());
        if let Some(front_end) = own {
            line(format!("input: {front_end}"))?;
            if !self.regions.is_empty() {
                line(match self.frame {
                    Some((width, height)) => {
                        format!("regions of a {width}x{height} frame, in order:")
                    }
                    None => "regions of any frame that holds them, in order:".into(),
                })?;
            }
            for (index, Region { name, rect }) in self.regions.iter().enumerate() {
                let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height];
                line(format!("{index:>4}  {name}={x},{y},{width},{height}"))?;
            }
            let layers = self.trunk.as_ref().map(TrunkSummary::to_string);
            layers
                .unwrap_or_default()
                .lines()
                .try_for_each(|text| line(text.into()))?;
        }
        if own.is_none() || self.signal.is_some() && self.trunk.is_none() {
            line(own.map_or("inputs, in order:", |_| "features:").into())?;
            for (index, column) in self.schema.columns.iter().enumerate() {
                let range = self.ranges[index].map(|(low, high)| format!(", {low} to {high}"));
                let (name, range) = (&column.name, range.unwrap_or_default());
                line(format!("{index:>4}  {name}: {}{range}", kind(column)))?;
            }
        }
        if !self.rules.is_empty() {
            line(String::new())?;
            let otherwise = if vote.nearest_rule_decides {
                "; if none fires, the nearest decides"
            } else {
                ""
            };
            line(format!(
                "rules (a missing value meets any condition{otherwise}):"
            ))?;
        }
        self.rules
            .iter()
            .try_for_each(|rule| line(format!("  {rule}")))
    }
}
