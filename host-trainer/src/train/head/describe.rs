//! What every head's file says of itself, and how large it may be.

use crate::base::error::{Error, TrainFault};
use crate::data::{Dataset, FrontEnd, Schema, Task};
use crate::model::{quantize::encoding, sections::Sections};
use crate::train::options::{Options, SLOT_BYTES, SMALL_BYTES};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{Provenance, limits, write};

/// The names, markers and provenance of the model.
pub fn describe(data: &Dataset, options: &Options, extra: Sections) -> Sections {
    let method = match data.schema.task {
        Task::Novelty => "boxes".into(),
        _ => options.method.name(),
    };
    let mut provenance = Provenance::default();
    (provenance.method, provenance.terms) = (&method, options.terms.as_deref().unwrap_or_default());
    (provenance.seed, provenance.examples, provenance.data_hash) =
        (options.seed, data.row_count() as u32, data.hash());
    encoding::with_markers(extra, &data.schema)
        .with(tag::NAMES, names(&data.schema))
        .with_provenance(provenance)
}

/// The names section.
pub fn names(schema: &Schema) -> Vec<u8> {
    let columns = schema.columns.iter().flat_map(|column| {
        [&column.name]
            .into_iter()
            .chain(column.categories.iter().flatten())
    });
    write::names(
        &schema.label,
        schema.classes.iter().map(String::as_str),
        columns.map(String::as_str),
    )
}

/// The largest file to make.
pub fn max_bytes(schema: &Schema, options: &Options, front_end: &FrontEnd) -> usize {
    let own = if schema.task == Task::Classes {
        SLOT_BYTES
    } else {
        SMALL_BYTES
    };
    options
        .max_bytes
        .unwrap_or_else(|| match front_end.trunk() {
            Some(trunk) => {
                (trunk.section().len() + own.min(SLOT_BYTES / 2)).min(limits::MODEL_BYTES)
            }
            None => own,
        })
}

/// The error for a budget of `max_bytes`, where the options need `smallest`.
pub fn too_small(max_bytes: usize, smallest: usize) -> Error {
    match smallest > limits::MODEL_BYTES {
        true => TrainFault::TooLarge(smallest),
        false => TrainFault::TooSmall {
            max_bytes,
            smallest,
        },
    }
    .into()
}
