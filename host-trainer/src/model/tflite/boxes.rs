//! The sections of an imported detector: a FOMO grid, or a Darknet YOLO.

use super::answer::{checked, names};
use super::settings::ImportOptions;
use super::translate::Translated;
use crate::base::error::{ImportFault, OptionFault, Result};
use crate::model::sections::Sections;
use crate::model::trunk::graph::Tensor;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::layer::Size;
use tinyvote_format::layout::single_shot::{
    ANCHOR_CHANNELS, ANCHOR_PARTS, Decoder, GRID_SIDE, MOST_ANCHORS, Output, Settings, Stored,
};
use tinyvote_format::layout::trunk::Ending;
use tinyvote_format::{limits, write};

/// Darknet's own defaults: the bits of the log-odds of a probability of 0.25, and an IoU of 0.45 in 256ths.
const YOLO_THRESHOLD: i32 = -4500;
const OVERLAP: u8 = 115;

/// How the outputs of a network become boxes.
struct Reading {
    /// One for each output.
    decoders: Vec<Decoder>,
    objects: Vec<String>,
    /// The smallest box.
    window: [f32; 2],
    threshold: i32,
}

/// For a `network` with this `last` operator.
pub fn detector(network: &Translated, last: &str, options: &ImportOptions) -> Result<Sections> {
    let (graph, input) = (&network.graph, network.graph.input.size);
    let tensors = Vec::from_iter(network.outputs.iter().map(|output| output.tensor));
    let is_grid = |tensor: &Tensor| tensor.size == graph.nodes[tensor.node].layer.output.size;
    if !tensors.iter().all(is_grid) || network.outputs.iter().any(|it| it.shape.len() != 4) {
        Err(ImportFault::Outputs(
            "boxes are read from grids of cells, as a last convolution leaves them",
        ))?;
    }
    let reading = match options.anchors.is_empty() {
        true => grid(&tensors, input, last, &options.classes)?,
        false => yolo(&tensors, options)?,
    };
    let (section, layers) = graph.section_of_all(&tensors, Ending::Features);
    if !checked(section.clone())?.takes_pictures() {
        Err(ImportFault::NoPictures)?;
    } else if reading.objects.len() > 255 || input.width.max(input.height) > limits::FRAME_SIDE {
        Err(ImportFault::Limit(
            "at most 255 classes of object, in pictures no larger than a frame",
        ))?;
    }
    let mut outputs = Vec::from_iter(layers.into_iter().zip(reading.decoders));
    outputs.sort_by_key(|output| output.0);
    let record = |(layer, decoder): (usize, Decoder)| {
        let layer = layer as u8;
        write::record(&Output { layer, decoder })
    };
    let head = Stored {
        settings: Settings {
            window: reading.window.map(|side| (side.round() as u8).max(1)),
            size: [input.width as u16, input.height as u16],
            overlap: OVERLAP,
            gain: 256,
            threshold: reading.threshold,
            ..Settings::default()
        },
        outputs: &Vec::from_iter(outputs.into_iter().flat_map(record)),
        ..Stored::default()
    };
    let classes = ["background"]
        .into_iter()
        .chain(reading.objects.iter().map(String::as_str));
    Ok(Sections::default()
        .with(tag::NAMES, write::names("object", classes, []))
        .with(tag::TRUNK, section)
        .with(tag::SINGLE_SHOT, write::record(&head)))
}

/// The names of so many objects, which are numbered from `first` unless they are `given` or alone.
fn objects(given: &[String], count: usize, first: usize) -> Result<Vec<String>> {
    match (given, count) {
        ([], 1) => Ok(vec!["object".into()]),
        _ => names(given, count, first),
    }
}

fn grid(tensors: &[Tensor], input: Size, last: &str, given: &[String]) -> Result<Reading> {
    let (&[Tensor { size, .. }], "SOFTMAX") = (tensors, last) else {
        Err(ImportFault::NoGrid)?
    };
    if size.channels < 2 || size.width * size.height == 1 {
        Err(ImportFault::NoGrid)?;
    } else if size.width.max(size.height) > GRID_SIDE {
        Err(ImportFault::Limit("a grid of at most 128 cells a side"))?;
    }
    // The names may start with the background's, as FOMO's list of labels does.
    let given = &given[usize::from(given.len() == size.channels)..];
    Ok(Reading {
        decoders: vec![Decoder::Grid],
        objects: objects(given, size.channels - 1, 1)?,
        window: [input.width / size.width, input.height / size.height].map(|side| side as f32),
        threshold: 0,
    })
}

fn yolo(tensors: &[Tensor], options: &ImportOptions) -> Result<Reading> {
    let (anchors, channels) = (&options.anchors, tensors[0].size.channels);
    let is_side = |side: f32| (0.5..=4000.0).contains(&side);
    let are_sizes = anchors
        .iter()
        .all(|&(width, height)| is_side(width) && is_side(height));
    OptionFault::check(
        are_sizes,
        "anchors",
        "widths and heights in pixels of the input, from 0.5 to 4,000",
    )?;
    let each = anchors.len() / tensors.len();
    let fits = (1..=MOST_ANCHORS).contains(&each)
        && each * tensors.len() == anchors.len()
        && tensors
            .iter()
            .all(|tensor| tensor.size.channels == channels)
        && channels % each == 0
        && channels / each > ANCHOR_CHANNELS;
    let expected = format_args!(
        "a width and a height for each anchor of each of the {} outputs. An output has {channels} channels, which is its anchors times 5 more than its classes",
        tensors.len()
    );
    OptionFault::check(fits, "anchors", expected)?;
    if tensors.iter().any(|tensor| tensor.scale.step >= 16.0) {
        Err(ImportFault::Outputs(
            "their steps are too large for log-odds",
        ))?;
    }
    // The finest grid has the smallest anchors.
    let mut order = Vec::from_iter(0..tensors.len());
    order.sort_by_key(|&output| std::cmp::Reverse(tensors[output].size.values()));
    let mut decoders = vec![Decoder::Grid; tensors.len()];
    for (output, own) in order.into_iter().zip(anchors.chunks(each)) {
        let (scale, mut anchors) = (tensors[output].scale, [[0; 2]; MOST_ANCHORS]);
        for (to, &from) in anchors.iter_mut().zip(own) {
            *to = <[f32; 2]>::from(from).map(|side| (side * ANCHOR_PARTS as f32).round() as u16);
        }
        decoders[output] = Decoder::Anchors {
            zero: scale.zero,
            step: (scale.step * 65_536.0).round() as u32,
            anchors,
        };
    }
    Ok(Reading {
        decoders,
        objects: objects(&options.classes, channels / each - ANCHOR_CHANNELS, 0)?,
        window: anchors[0].into(),
        threshold: YOLO_THRESHOLD,
    })
}
