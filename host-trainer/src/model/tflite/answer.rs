//! The sections of an imported network that gives classes, a number, or only its outputs.

use super::flow::Flow;
use super::translate::Translated;
use crate::base::error::{ImportFault, OptionFault, Result};
use crate::data::Trunk;
use crate::model::sections::Sections;
use crate::model::trunk::graph::{Tensor, Wanted};
use std::collections::BTreeSet;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::layer::{Op, Size};
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::layout::vote::Shape;
use tinyvote_format::{limits, write};

/// The bits of a score in one step of a number. A power of two keeps the value exact.
const NUMBER_GAIN: u16 = 128;

/// The trunk in `section`, unless it is past what loading allows.
pub fn checked(section: Vec<u8>) -> Result<Trunk, ImportFault> {
    let limit = "only layers whose sums fit 32 bits and whose windows have at most 65,536 values, in 16 MiB of memory";
    Trunk::new(section).ok_or(ImportFault::Limit(limit))
}

/// The `given` names of so many classes, or else their numbers from `first`.
pub fn names(given: &[String], needed: usize, first: usize) -> Result<Vec<String>> {
    if given.is_empty() {
        return Ok((first..first + needed)
            .map(|class| class.to_string())
            .collect());
    } else if given.len() != needed {
        Err(ImportFault::Classes {
            given: given.len(),
            needed,
        })?;
    }
    let fits = |name: &&String| (1..=limits::NAME_BYTES).contains(&name.len());
    let fit = BTreeSet::from_iter(given.iter().filter(fits));
    OptionFault::check(
        fit.len() == needed,
        "classes",
        "different names of 1 to 255 bytes",
    )?;
    Ok(given.into())
}

/// For a network whose `last` operator gives the evidence of each class.
pub fn classes(network: Translated, last: &str, given: &[String]) -> Result<Sections> {
    let [Flow { tensor, .. }] = network.outputs[..] else {
        Err(ImportFault::Outputs("classes take one output tensor"))?
    };
    let needed = tensor.size.values().max(2);
    if needed > limits::CLASSES {
        Err(ImportFault::Limit("at most 1,024 classes"))?;
    }
    let ending = match last {
        "SOFTMAX" | "LOGISTIC" => Ending::Shares,
        _ => Ending::Logits {
            zero: tensor.scale.zero,
            gain: ((tensor.scale.step * 4096.0).round() as u16).max(1),
        },
    };
    let names = names(given, needed, 0)?;
    let names = names.iter().map(String::as_str);
    classifier(
        network.graph.section(tensor, ending),
        "class",
        names,
        write::Vote::default(),
    )
}

/// For a network whose one output is a number.
pub fn number(network: Translated) -> Result<Sections> {
    let tensor = network.outputs[0].tensor;
    if network.outputs.len() > 1 || tensor.size.values() > 1 {
        Err(ImportFault::Outputs(
            "a number is one value, and it gives several",
        ))?;
    }
    let (Scale { step, zero }, gain) = (tensor.scale, NUMBER_GAIN);
    let section = network.graph.section(tensor, Ending::Logits { zero, gain });
    let sections = classifier(section, "value", ["below", "above"], write::Vote::default())?;
    Ok(sections.with(tag::NUMBER, write::number(0.0, step / f32::from(gain))))
}

/// For a network whose outputs have no known meaning. Several tensors are put end to end.
pub fn outputs(Translated { mut graph, outputs }: Translated) -> Result<Sections> {
    let tensors = Vec::from_iter(outputs.iter().map(|output| output.tensor));
    if tensors.iter().map(|it| it.size.values()).sum::<usize>() > limits::COLUMNS {
        Err(ImportFault::Limit(
            "at most 4,096 outputs, unless they are boxes",
        ))?;
    }
    let line = |channels: usize| Size {
        width: 1,
        height: 1,
        channels,
    };
    // Values of unlike scales stand for themselves.
    let scale = match tensors.iter().all(|it| it.scale == tensors[0].scale) {
        true => tensors[0].scale,
        false => Scale { step: 1.0, zero: 0 },
    };
    let joined = |a: Tensor, b: Tensor| {
        let wanted = Wanted::new(line(a.size.values() + b.size.values()), scale);
        let flat = [a, b].map(|tensor| Tensor {
            size: line(tensor.size.values()),
            ..tensor
        });
        graph.add(Op::Join, &flat, wanted, Vec::new())
    };
    let all = tensors
        .into_iter()
        .reduce(joined)
        .ok_or(ImportFault::Damaged)?;
    let mut vote = write::Vote::default();
    vote.policy.unsure_below = 1;
    let sections = classifier(graph.section(all, Ending::Features), "", ["", ""], vote)?;
    Ok(sections.with(tag::OUTPUTS, Vec::new()))
}

/// A trunk in front of a `vote` without networks or rules.
fn classifier<'a>(
    section: Vec<u8>,
    label: &str,
    classes: impl IntoIterator<Item = &'a str>,
    vote: write::Vote,
) -> Result<Sections> {
    let trunk = checked(section)?;
    let (names, mut columns) = (trunk.columns(), Vec::new());
    (names.iter()).for_each(|_| write::numeric_column(&mut columns, 0, &[]));
    let classes = Vec::from_iter(classes);
    let names = write::names(label, classes, names.iter().map(|column| &*column.name));
    Ok(Sections::default()
        .with(tag::TRUNK, trunk.section().into())
        .with(tag::NAMES, names)
        .with(tag::COLUMNS, columns)
        .with(tag::VOTE, vote.to_bytes(Shape::default())))
}
