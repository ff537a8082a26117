//! What every model's file says of itself.

use super::learner::Context;
use crate::data::{Dataset, FrontEnd, Schema};
use crate::model::{quantize::encoding, sections::Sections};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{ClassId, Provenance, Trigger, write};

/// The front end, names, markers, idle class and provenance of a model that `method` learns from `data`.
pub fn describe(
    data: &Dataset,
    front_end: &FrontEnd,
    method: &str,
    context: &Context<'_>,
) -> Sections {
    let mut provenance = Provenance::default();
    (provenance.method, provenance.terms) = (method, context.terms);
    (provenance.seed, provenance.examples, provenance.data_hash) =
        (context.seed, data.row_count() as u32, data.hash());
    let mut sections = encoding::with_markers(front_end.into(), &data.schema);
    if let Some(idle) = data.schema.idle {
        let mut trigger = Trigger::default();
        trigger.idle = Some(ClassId(idle));
        sections = sections.with(tag::TRIGGER, write::record(&trigger));
    }
    sections
        .with(
            tag::NAMES,
            names(
                &data.schema,
                &Vec::from_iter(data.schema.classes.iter().map(String::as_str)),
            ),
        )
        .with_provenance(provenance)
}

/// The names section, with these `classes`.
pub fn names<'a>(schema: &'a Schema, classes: &[&'a str]) -> Vec<u8> {
    let columns = schema.columns.iter().flat_map(|column| {
        [&column.name]
            .into_iter()
            .chain(column.categories.iter().flatten())
    });
    write::names(
        &schema.label,
        classes.iter().copied(),
        columns.map(String::as_str),
    )
}
