//! A TensorFlow Lite file to a model, or to a trunk for a new head.

use super::file::{self, File};
use super::flow::size;
use super::translate::Core;
use crate::base::error::{Error, ImportFault, OptionFault, Result};
use crate::data::{FrontEnd, Trunk, dataset::HASH};
use crate::model::trunk::graph::{Graph, Tensor};
use crate::model::{sections::Sections, trained::Trained};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::trunk::{Ending, Scale};
use tinyvote_format::layout::vote::Shape;
use tinyvote_format::{Provenance, limits, write};

/// The values of black and white that networks are usually trained with.
const USUAL_PIXELS: [(f32, f32); 3] = [(0.0, 1.0), (-1.0, 1.0), (0.0, 255.0)];
/// An import runs the network once, for its self-test, and no device could wait for more than this.
const MOST_MULTIPLICATIONS: u64 = 2_000_000_000;
/// The most rows of all layers together, which bounds the planning.
const MOST_ROWS: usize = 50_000;

/// How a network is imported.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The name of each output's class, or of two classes for a single output. By default they are numbered.
    pub classes: Vec<String>,
    /// The values that the network was trained with for a black and a white pixel: one pair, or one
    /// each for red, green and blue. By default it is 0 to 1, -1 to 1 or 0 to 255, if the input's
    /// range is near one of those. Otherwise the model takes no pictures.
    pub pixels: Vec<(f32, f32)>,
    /// The terms of the network, to be stored in the model.
    pub terms: Option<String>,
}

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
        let (graph, output) = layers(&Core::features(&file)?, options)?;
        if output.size.values() > limits::COLUMNS {
            Err(ImportFault::Limit(
                "at most 4,096 features after its last pooling",
            ))?;
        }
        let trunk = checked(&graph, output, Ending::Features)?;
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
    let (graph, output) = layers(&core, options)?;
    let classes = classes(output.size.values(), &options.classes)?;
    let Scale { step, zero } = output.scale;
    let ending = match core.gives_shares() {
        true => Ending::Shares,
        false => Ending::Logits {
            zero,
            gain: ((step * 4096.0).round() as u16).max(1),
        },
    };
    let trunk = checked(&graph, output, ending)?;
    let (names, mut columns) = (trunk.columns(), Vec::new());
    (names.iter()).for_each(|_| write::numeric_column(&mut columns, 0, &[]));
    let names = write::names(
        "class",
        classes.iter().map(String::as_str),
        names.iter().map(|column| &*column.name),
    );
    let mut provenance = Provenance::default();
    (provenance.method, provenance.terms) =
        ("import", options.terms.as_deref().unwrap_or_default());
    provenance.data_hash = HASH.checksum(bytes);
    Sections::from(&FrontEnd::Trunk(trunk))
        .with(tag::NAMES, names)
        .with(tag::COLUMNS, columns)
        .with(tag::VOTE, write::Vote::default().to_bytes(Shape::default()))
        .with_provenance(provenance)
        .finish()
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

fn layers(core: &Core<'_>, options: &ImportOptions) -> Result<(Graph, Tensor)> {
    let input = core.input()?;
    if input.shape.len() > 1 && input.shape[0] != 1 {
        Err(ImportFault::Limit("a batch of only one input"))?;
    }
    let (mut graph, output) = core.translate(&pixels(&input, &options.pixels)?)?;
    let layers = Vec::from_iter(graph.leading_to(output).into_iter().map(|node| node.layer));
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
    graph.prune(&[output]);
    Ok((graph, output))
}

fn checked(graph: &Graph, output: Tensor, ending: Ending) -> Result<Trunk, ImportFault> {
    let limit = "only layers whose sums fit 32 bits and whose windows have at most 65,536 values, in 16 MiB of memory";
    Trunk::new(graph.section(output, ending)).ok_or(ImportFault::Limit(limit))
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

fn classes(outputs: usize, given: &[String]) -> Result<Vec<String>> {
    let needed = outputs.max(2);
    if needed > limits::CLASSES {
        Err(ImportFault::Limit("at most 1,024 outputs"))?;
    } else if given.is_empty() {
        return Ok((0..needed).map(|class| class.to_string()).collect());
    } else if given.len() != needed {
        Err(ImportFault::Classes {
            given: given.len(),
            needed,
        })?;
    }
    let fit = BTreeSet::from_iter(
        given
            .iter()
            .filter(|name| (1..=limits::NAME_BYTES).contains(&name.len())),
    );
    OptionFault::check(
        fit.len() == needed,
        "classes",
        "different names of 1 to 255 bytes",
    )?;
    Ok(given.into())
}
