//! Measures a model on labelled examples.

use super::answers::Answers;
use super::events;
use super::metrics::Evaluation;
use super::options::Task;
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use crate::data::{Examples, Schema};
use crate::model::{Runner, Trained};
use tinyvote_format::Decision;

/// Measures `trained` on labelled `examples`, which were read for it. A recording counts once.
pub fn evaluate(
    trained: &Trained,
    examples: &Examples,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let (model, data) = (trained.model(), &examples.dataset);
    let task = Task::of(&model);
    let names = |schema: &Schema| {
        Vec::from_iter(
            schema
                .columns
                .iter()
                .map(|it| (it.name.clone(), it.categories.clone())),
        )
    };
    if names(&Schema::of(&model)) != names(&data.schema) {
        Err(ModelFault::OtherInputs)?;
    }
    if model.regions().next().is_some() {
        Err(ModelFault::Regions)?;
    }
    if data.row_count() == 0
        || data
            .targets
            .count()
            .is_some_and(|count| count != data.row_count())
    {
        Err(ModelFault::NoLabels)?;
    }
    task.learner().check_labels(&model, data)?;
    let mut answers = Answers::of_rows(trained, data)?;
    for (answer, decision) in
        (answers.each.iter_mut()).zip(runner.classify(trained, examples, progress)?)
    {
        answer.decision = decision;
    }
    let runs = [answers.pooled(examples, |windows| task.learner().pool(&model, windows))];
    Ok(Evaluation {
        events: events::of_answers(&runs)?,
        ..task.learner().measure(&runs, 1.0)
    })
}

/// The answers of `trained` on `examples`, which were read for it. A recording counts once.
pub(super) fn answers(trained: &Trained, examples: &Examples) -> Result<Answers> {
    let model = trained.model();
    let task = Task::of(&model);
    Ok(Answers::of_rows(trained, &examples.dataset)?
        .pooled(examples, |windows| task.learner().pool(&model, windows)))
}

/// As [`Trained::weigh`], for `examples` that were read for `trained`. A recording counts once, with
/// its windows' mean evidence.
pub fn weigh(trained: &Trained, examples: &Examples) -> Result<(Vec<Decision>, Vec<Vec<i32>>)> {
    let each = answers(trained, examples)?.each.into_iter();
    Ok(each
        .map(|answer| (answer.decision, answer.evidence))
        .unzip())
}
