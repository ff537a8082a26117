//! What a model file holds.

use super::detector::CascadeSummary;
use super::wording::{self, Worded};
use crate::dataset::{Column, Schema};
use crate::output::printable;
use crate::quantize::{encoding::trained_range, network::ONE};
use serde::Serialize;
use std::fmt;
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::layout::vote::{NoRule, UNIT_GAIN, Vote};
use tinyvote_format::{FORMAT_VERSION, Kind, Model};

/// The size and parts of a vote.
#[derive(Clone, Debug, Serialize)]
pub struct VoteSummary {
    /// Each network's layer sizes, inputs first.
    pub networks: Vec<Vec<usize>>,
    pub network_bytes: usize,
    pub rule_count: usize,
    pub rule_bytes: usize,
    network_gain: f64,
    rule_gain: f64,
    nearest_rule_decides: bool,
    offsets: Vec<f64>,
    unsure_below_score: f64,
}

impl VoteSummary {
    pub fn new(vote: &Vote<'_>) -> Self {
        let layers: Vec<_> = vote.layers().collect();
        let networks = layers.split_inclusive(|layer| layer.activation == Activation::Output);
        let policy = vote.stored.policy;
        Self {
            networks: networks
                .map(|layers| {
                    [vote.shape.features]
                        .into_iter()
                        .chain(layers.iter().map(|layer| layer.neurons.len()))
                        .collect()
                })
                .collect(),
            network_bytes: vote.stored.networks.len(),
            rule_count: vote.rules().count(),
            rule_bytes: vote.stored.rules.len(),
            network_gain: f64::from(policy.network_gain) / f64::from(UNIT_GAIN),
            rule_gain: f64::from(policy.rule_gain) / f64::from(UNIT_GAIN),
            nearest_rule_decides: policy.no_rule == NoRule::Nearest,
            offsets: vote
                .offsets()
                .map(|offset| f64::from(offset) / ONE)
                .collect(),
            unsure_below_score: f64::from(policy.unsure_below) / ONE,
        }
    }
}

impl fmt::Display for VoteSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for same in self.networks.chunk_by(|a, b| a == b) {
            let sizes: Vec<String> = same[0].iter().map(usize::to_string).collect();
            parts.push(format!(
                "{} of {}",
                counted(same.len(), "network"),
                sizes.join("-")
            ));
        }
        if self.rule_count > 0 {
            parts.push(counted(self.rule_count, "rule"));
        }
        f.write_str(&parts.join(" and "))
    }
}

/// "1 rule", "2 rules".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[derive(Clone, Debug, Serialize)]
struct Origin {
    tool_version: String,
    method: String,
    seed: u64,
    examples: u32,
    data_hash: String,
    terms: String,
}

/// Everything that `inspect` says.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub model_bytes: usize,
    pub scratch_bytes: usize,
    format_version: u16,
    id: String,
    fingerprint: String,
    provenance: Option<Origin>,
    #[serde(flatten)]
    schema: Schema,
    pub vote: VoteSummary,
    rules: Vec<Worded>,
    #[serde(skip)]
    ranges: Vec<Option<(f32, f32)>>,
    /// The width and height that a whole-frame model resizes pictures to.
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<(u8, u8)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detector: Option<CascadeSummary>,
}

impl Inspection {
    pub fn new(model: &Model<'_>) -> Self {
        let schema = Schema::of(model);
        let mut rules: Vec<Worded> = wording::rules(model).into_values().collect();
        rules.sort_by_cached_key(|rule| {
            (
                schema.classes.iter().position(|class| *class == rule.class),
                u8::MAX - rule.weight,
            )
        });
        Self {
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
            schema,
            vote: VoteSummary::new(model.vote()),
            rules,
            ranges: model
                .encoding()
                .map(|column| trained_range(&column))
                .collect(),
            picture: match model.kind() {
                Kind::Image { width, height } => Some((width, height)),
                _ => None,
            },
            detector: CascadeSummary::new(model),
        }
    }
}

/// A column's kind, in words.
pub fn kind(column: &Column) -> String {
    column
        .categories
        .as_ref()
        .map_or("number".into(), |names| numbered(names))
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
            line(format!("finds: {}", self.schema.classes[1]))?;
            detector
                .to_string()
                .lines()
                .try_for_each(|text| line(text.into()))?;
        } else {
            line(format!(
                "flash: {} bytes ({} of networks, {} of rules)",
                self.model_bytes, vote.network_bytes, vote.rule_bytes
            ))?;
            line(format!("RAM:   {} bytes of scratch", self.scratch_bytes))?;
            line(format!("vote:  {vote}"))?;
        }
        if !vote.networks.is_empty() && vote.rule_count > 0 {
            line(format!(
                "mix:   networks {:.2}, rules {:.2}",
                vote.network_gain, vote.rule_gain
            ))?;
        }
        if !vote.offsets.is_empty() {
            line(format!("class offsets (log-odds): {:.3?}", vote.offsets))?;
        }
        if vote.unsure_below_score > 0.0 {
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
            line(format!(
                "made by tinyvote {tool_version}: {method}, seed {seed}, {examples} examples, data hash {data_hash}"
            ))?;
            if !terms.is_empty() {
                line(format!("terms: {terms}"))?;
            }
        }
        if self.detector.is_some() {
            return Ok(());
        }
        line(String::new())?;
        line(format!(
            "classes of {}: {}",
            self.schema.label,
            numbered(&self.schema.classes)
        ))?;
        if let Some((width, height)) = self.picture {
            line(format!("input: a picture, resized to {width}x{height}"))?;
        } else {
            line("inputs, in order:".into())?;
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
