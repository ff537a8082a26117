//! A TensorFlow Lite file to a model, or to a trunk for a new head.

use super::file::{self, File};
use super::flow::size;
use super::settings::{ImportOptions, ImportTask};
use super::translate::{Core, Translated};
use super::{answer, boxes};
use crate::base::error::{Error, ImportFault, OptionFault, Result};
use crate::data::{Trunk, dataset::HASH};
use crate::model::trained::Trained;
use std::io::Read;
use std::path::Path;
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::{Provenance, limits};

/// The values of black and white that networks are usually trained with.
const USUAL_PIXELS: [(f32, f32); 3] = [(0.0, 1.0), (-1.0, 1.0), (0.0, 255.0)];
/// An import runs the network once, for its self-test, and no device could wait for more than this.
const MOST_MULTIPLICATIONS: u64 = 2_000_000_000;
/// The most rows of all layers together, which bounds the planning.
const MOST_ROWS: usize = 50_000;

/// Makes a model of the fully int8 TensorFlow Lite file at `path`. Its outputs are, bit for bit,
/// those of TensorFlow Lite's reference kernels.
pub fn import(path: &Path, options: &ImportOptions) -> Result<Trained> {
    from_file(path, |file| import_bytes(file, options))
}

/// The layers of the file at `path` up to its last pooling, for [`data::Options::trunk`](crate::data::Options::trunk).
/// Of the `options`, only the pixels count.
pub fn import_trunk(path: &Path, options: &ImportOptions) -> Result<Trunk> {
    from_file(path, |file| {
        let file = File::read(file)?;
        let Translated { graph, outputs } = layers(&Core::features(&file)?, options)?;
        let output = outputs[0].tensor;
        if output.size.values() > limits::COLUMNS {
            Err(ImportFault::Limit(
                "at most 4,096 features after its last pooling",
            ))?;
        }
        let trunk = answer::checked(graph.section(output, Ending::Features))?;
        Ok(trunk
            .takes_pictures()
            .then_some(trunk)
            .ok_or(ImportFault::NoPictures)?)
    })
}

/// As [`import`], for a file in memory.
pub fn import_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Trained> {
    let file = File::read(bytes)?;
    let core = Core::whole(&file)?;
    let network = layers(&core, options)?;
    let sections = match task(&core, &network, options)? {
        Some(ImportTask::Classes) => answer::classes(network, core.ending(), &options.classes),
        Some(ImportTask::Number) => answer::number(network),
        Some(ImportTask::Boxes) => boxes::detector(&network, core.ending(), options),
        None => answer::outputs(network),
    };
    let mut provenance = Provenance::default();
    (provenance.method, provenance.terms) =
        ("import", options.terms.as_deref().unwrap_or_default());
    provenance.data_hash = HASH.checksum(bytes);
    sections?.with_provenance(provenance).finish()
}

/// What the outputs mean, if `options` say or it is plain.
fn task(
    core: &Core<'_>,
    network: &Translated,
    options: &ImportOptions,
) -> Result<Option<ImportTask>> {
    let (size, is_alone) = (network.outputs[0].tensor.size, network.outputs.len() == 1);
    let (has_names, has_anchors) = (!options.classes.is_empty(), !options.anchors.is_empty());
    let is_plain = match core.ending() {
        "SOFTMAX" => size.values() == size.channels,
        "LOGISTIC" => size.values() == 1,
        _ => false,
    };
    let is_grid = size.width.min(size.height) > 1;
    let task = options.task.or(match has_anchors || has_names && is_grid {
        true => Some(ImportTask::Boxes),
        false => (has_names || is_alone && is_plain).then_some(ImportTask::Classes),
    });
    OptionFault::refuse(
        [("anchors", has_anchors && task != Some(ImportTask::Boxes))],
        "the task boxes",
    )?;
    OptionFault::refuse(
        [("classes", has_names && task == Some(ImportTask::Number))],
        "classes and boxes",
    )?;
    Ok(task)
}

fn from_file<T>(path: &Path, convert: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let (mut bytes, most) = (Vec::new(), 4 * limits::MODEL_BYTES);
        std::fs::File::open(path)?
            .take(most as u64)
            .read_to_end(&mut bytes)?;
        (bytes.len() < most)
            .then_some(bytes)
            .ok_or(ImportFault::Limit("a file of at most 64 MiB"))
    };
    read()
        .map_err(Error::from)
        .and_then(|bytes| convert(&bytes))
        .map_err(|error| match error {
            Error::Import { fault, .. } => Error::Import {
                path: Some(path.into()),
                fault,
            },
            other => other,
        })
}

fn layers(core: &Core<'_>, options: &ImportOptions) -> Result<Translated> {
    let mut input = core.input()?;
    input.shape = core.channels_last()?.unwrap_or(input.shape);
    if input.shape.len() > 1 && input.shape[0] != 1 {
        Err(ImportFault::Limit("a batch of only one input"))?;
    }
    let mut network = core.translate(&pixels(&input, &options.pixels)?)?;
    let outputs = Vec::from_iter(network.outputs.iter().map(|output| output.tensor));
    let (nodes, _) = network.graph.leading_to(&outputs);
    let layers = Vec::from_iter(nodes.into_iter().map(|node| node.layer));
    let multiplications = layers
        .iter()
        .map(|layer| layer.multiplications())
        .fold(0, u64::saturating_add);
    let rows: usize = layers.iter().map(|layer| layer.output.size.height).sum();
    if layers.len() > limits::LAYERS || multiplications > MOST_MULTIPLICATIONS || rows > MOST_ROWS {
        Err(ImportFault::Limit(
            "at most 254 layers after its input, with 50,000 rows and 2 billion multiplications in all",
        ))?;
    }
    network.graph.prune(&outputs);
    Ok(network)
}

/// The values of black and white in each channel of `input`, if it is to take pictures.
fn pixels(input: &file::Tensor<'_>, given: &[(f32, f32)]) -> Result<Vec<(f32, f32)>> {
    let (size, Scale { step, zero }) = (size(&input.shape)?, input.scale()?);
    let is_picture =
        input.shape.len() == 4 && matches!(size.channels, 1 | 3) && size.width.min(size.height) > 1;
    let [low, high] = [-128.0, 127.0].map(|value| (value - f32::from(zero)) * step);
    // The range is that of the examples that the converter saw, which may lack the brightest.
    let near = |&(black, white): &(f32, f32)| {
        let share = |value: f32| (value - black) / (white - black);
        (-0.02..0.2).contains(&share(low)) && (0.7..1.02).contains(&share(high))
    };
    let pairs = match given {
        [] => Vec::from_iter(USUAL_PIXELS.into_iter().find(near).filter(|_| is_picture)),
        given => given.into(),
    };
    OptionFault::refuse(
        [("pixels", !is_picture && !given.is_empty())],
        "networks whose input is a grey or colour picture",
    )?;
    OptionFault::check(
        pairs.len() <= 1 || pairs.len() == size.channels,
        "pixels",
        "one pair, or one for each channel",
    )?;
    let spreads = |&(black, white): &(f32, f32)| {
        let steps = |value: f32| (value / step).abs();
        steps(white - black) >= 8.0 && steps(black).max(steps(white)) <= 4096.0
    };
    let expected = format_args!(
        "the values of black and white, about the network's range of {low:.3} to {high:.3}"
    );
    OptionFault::check(pairs.iter().all(spreads), "pixels", expected)?;
    Ok(pairs.into_iter().cycle().take(size.channels).collect())
}
