//! Gives examples the two classes of a number, or of novelty.

use super::dataset::{Schema, Task};
use super::examples::Examples;
use super::{names::Names, note::Note, table::Roles};
use crate::base::error::{OptionFault, Result};
use crate::base::text::first_few;

/// The class of a novel example, and that of the others where no label names it.
const NOVEL: [&str; 2] = ["novel", "ordinary"];

/// The roles and the schema by which to read examples for a model `like` an earlier one.
pub(super) fn following(roles: &Roles, like: Option<&Schema>) -> Result<(Roles, Option<Schema>)> {
    let (mut roles, mut like) = (roles.clone(), like.cloned());
    if let Some(like) = &mut like {
        if like.has_none_of_these() {
            // Training adds that class, if it is asked to.
            like.classes.pop();
            like.task = Task::Classes;
        }
        let agrees = [Task::Classes, like.task].contains(&roles.task);
        OptionFault::check(agrees, "task", "that of the earlier model")?;
        roles.task = like.task;
        *like = naming(like, &roles)?;
    }
    check_ordinary(&roles, roles.task == Task::Novelty)?;
    Ok((roles, like))
}

fn check_ordinary(roles: &Roles, is_novelty: bool) -> Result<(), OptionFault> {
    OptionFault::refuse(
        [("ordinary", roles.ordinary.is_some() && !is_novelty)],
        "the task novelty",
    )
}

/// A model's `schema`, with its ordinary class called as `roles` say.
pub(super) fn naming(schema: &Schema, roles: &Roles) -> Result<Schema> {
    check_ordinary(roles, schema.is_only_novelty())?;
    let mut schema = schema.clone();
    if let Some(name) = &roles.ordinary {
        schema.classes[0] = name.clone();
    }
    Ok(schema)
}

/// Gives labelled `examples` that were read by [`naming`] their model's own `schema`.
pub(super) fn restore(examples: &mut Examples, schema: &Schema) -> Result<()> {
    let data = &mut examples.dataset;
    let is_known = !schema.is_only_novelty() || data.labels.is_empty() || data.labels.contains(&0);
    let named = first_few(&data.schema.classes[..1]);
    let expected =
        format_args!("the label of the ordinary examples, and none has the label {named}");
    OptionFault::check(is_known, "ordinary", expected)?;
    data.schema.classes = schema.classes.clone();
    Ok(())
}

/// Turns the labels that were read for training into those of the task in `roles`.
pub(super) fn settle(examples: &mut Examples, roles: &Roles) -> Result<()> {
    let data = &mut examples.dataset;
    match roles.task {
        Task::Classes => {}
        Task::Number => data.schema.classes = vec!["low".into(), "high".into()],
        Task::Novelty => {
            data.labels.resize(data.row_count(), 0);
            let present = data.schema.classes.iter().enumerate();
            let present = present.filter(|&(class, _)| data.labels.contains(&(class as u16)));
            let (places, names): (Vec<_>, Vec<_>) =
                present.map(|(at, name)| (at as u16, name.clone())).unzip();
            let chosen = match &roles.ordinary {
                Some(name) => {
                    Some(
                        Names::new(&names)
                            .find(name)
                            .ok_or_else(|| OptionFault::Invalid {
                                option: "ordinary",
                                expected: format!("one of the labels: {}", first_few(&names)),
                            })?,
                    )
                }
                None => (names.len() == 1).then_some(0),
            };
            for label in &mut data.labels {
                *label = chosen.is_some_and(|chosen| *label != places[chosen]).into();
            }
            let ordinary = chosen.map_or(NOVEL[1], |chosen| &names[chosen]);
            data.schema.classes = vec![ordinary.into(), NOVEL[0].into()];
            if chosen.is_none() && !names.is_empty() {
                examples.notes.push(Note::AllOrdinary(names));
            }
        }
    }
    data.schema.task = roles.task;
    Ok(())
}
