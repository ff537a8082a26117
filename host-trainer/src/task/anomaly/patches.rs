//! Anomalies in pictures, patch by patch: boxes around what a trunk makes of the good ones, and a
//! threshold on a picture's worst patch.

use super::boundary::{too_few, with_rate};
use crate::base::error::{Result, TrainFault};
use crate::data::{Column, Dataset, Examples, FrontEnd, Trunk, pictures};
use crate::frontend::{self, Patches};
use crate::learn::nn::patches::{OUTPUTS, PATCH};
use crate::learn::{random::Random, split::Split, split::Splitter, tail};
use crate::model::quantize::{encoding, network::ONE, single_shot::DEFECT_STEPS};
use crate::model::{Trained, sections::Sections};
use crate::task::describe::{self, describe};
use crate::task::learner::Context;
use crate::task::outcome::{HeldOut, OperatingPoint, Outcome};
use rayon::prelude::*;
use std::path::PathBuf;
use tinyvote_firmware::trainer::least_general::{generalise, push};
use tinyvote_firmware::{Classifier, scratch_size};
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::layout::head::{Boxes, MAX_DISTANCE};
use tinyvote_format::{layout::header::tag, write};

/// The default budget.
pub const BYTES: usize = 96 << 10;

const COLUMNS: usize = OUTPUTS[0].len();
const OPERANDS: usize = 2 * COLUMNS;
/// The boxes that the patches of a texture share.
const SHARED_BOXES: usize = 8;
/// The bytes of all but the trunk, the boxes and the user's text.
const FIXED_BYTES: usize = 520;
/// One picture in so many is not learnt, and sets the threshold.
const HELD_ONE_IN: usize = 3;
/// About so many views of the pictures make the boxes, and as many the threshold; and the fewest and
/// most of each picture.
const VIEWS: (usize, [usize; 2]) = (600, [3, 24]);
/// The least standard deviation of a filter, in its steps.
const LEAST_DEVIATION: f64 = 2.0;
/// What each of those costs, beside a unit of the log-odds of a defect. A box covers all that was seen,
/// so little is enough.
const DEVIATION_COST: f64 = 3.0;
/// The share of its width by which the box of a place is widened at each end of a filter. Where an edge
/// comes and goes, a new view often lies a little outside, which would raise the threshold for every patch.
const MARGIN: f32 = 0.06;

/// A patch as boxes test it.
type Operands = [u8; OPERANDS];

fn operands(outputs: &[f32]) -> Operands {
    std::array::from_fn(|at| {
        let code = (outputs[at / 2].max(-127.0) + 127.0) as u8;
        if at % 2 == 0 { code } else { 254 - code }
    })
}

/// The variance of each column among `patches`.
fn variances<'a>(patches: impl Iterator<Item = &'a Operands>) -> [f64; COLUMNS] {
    let (mut count, mut sums) = (0.0, [[0.0; 2]; COLUMNS]);
    for patch in patches {
        count += 1.0;
        for ([sum, squares], &code) in sums.iter_mut().zip(patch.iter().step_by(2)) {
            (*sum, *squares) = (*sum + f64::from(code), *squares + f64::from(code).powi(2));
        }
    }
    sums.map(|[sum, squares]| squares / count - (sum / count).powi(2))
}

/// Gives the two `bounds` of a filter their margin.
fn widen(bounds: &mut [u8; 2]) {
    let width = 254.0 - f32::from(bounds[0]) - f32::from(bounds[1]);
    *bounds = bounds.map(|bound| bound.saturating_sub((MARGIN * width).round() as u8));
}

/// The boxes around the patches of good pictures.
struct Memory {
    costs: Vec<[u16; 2]>,
    boxes: Vec<Vec<u8>>,
}

impl Memory {
    /// The least general boxes that cover every patch of these `views`. The odds of a defect alone are
    /// bounded at their median, so that they grade every patch, and not only the novel ones.
    fn new(views: &[Vec<Operands>], is_placed: bool) -> Self {
        let (count, overall) = (views[0].len(), variances(views.iter().flatten()));
        let at = |place: usize| views.iter().map(move |view| &view[place]);
        let each = Vec::from_iter((0..count).map(|place| variances(at(place))));
        let within: [f64; COLUMNS] = std::array::from_fn(|column| {
            each.iter().map(|it| it[column]).sum::<f64>() / count as f64
        });
        let cost = |(column, variance): (usize, f64)| match column {
            0 => ONE / f64::from(DEFECT_STEPS),
            _ => ONE * DEVIATION_COST / variance.sqrt().max(LEAST_DEVIATION),
        };
        let steps = if is_placed { within } else { overall }
            .into_iter()
            .enumerate()
            .map(cost);
        let costs = Vec::from_iter(steps.flat_map(|step| [[step.round() as u16, 0]; 2]));

        let mut all = vec![u8::MAX; OPERANDS * if is_placed { count } else { SHARED_BOXES }];
        if is_placed {
            for (place, bounds) in all.chunks_mut(OPERANDS).enumerate() {
                at(place).for_each(|patch| generalise(bounds, patch));
                bounds.as_chunks_mut().0.iter_mut().for_each(widen);
            }
        } else {
            let section = write::novelty((0, 1), &costs, &[]);
            let metric = Boxes::new(&section, OPERANDS).unwrap_or_default();
            let patches = views.iter().flatten();
            let used = patches.fold(0, |used, patch| {
                push(&metric, (&mut all, &mut []), used, patch)
            });
            all.truncate(used * OPERANDS);
        }
        let mut odds = Vec::from_iter(views.iter().flatten().map(|patch| patch[1]));
        let middle = odds.len() / 2;
        let median = *odds.select_nth_unstable(middle).1;
        let boxes = all
            .chunks(OPERANDS)
            .map(|bounds| [&[0, median], &bounds[2..]].concat());
        Self {
            costs,
            boxes: boxes.collect(),
        }
    }

    fn section(&self, threshold: u32) -> Vec<u8> {
        write::novelty((threshold, 1), &self.costs, &self.boxes)
    }
}

/// Learns the pictures of `examples`, at `paths`, so that about this `share` of good ones are novel.
pub fn fit(
    examples: &Examples,
    files: (&[PathBuf], &pictures::Options),
    (options, share): (&frontend::Options, f64),
    context: &Context<'_>,
) -> Result<Outcome> {
    let (data, seed) = (&examples.dataset, context.seed);
    options.check(examples)?;
    let folds = Splitter::new(data).folds(HELD_ONE_IN, &mut Random::new(seed, "threshold", 0));
    // The first fold has the largest group, so the second leaves more to learn from.
    let Split { training, held } = folds.apart(1);
    if training.is_empty() || held.is_empty() {
        Err(TrainFault::FewOrdinary(data.row_count().min(1)))?;
    }
    let text = context.terms.len() + data.schema.label.len() + data.schema.classes.concat().len();
    let rest = |patches: usize| FIXED_BYTES + text + OPERANDS * patches.max(SHARED_BOXES);
    let patches = Patches::read(files, options, (context.max_bytes, &rest), seed)?;
    let is_placed = patches.is_placed(&training, seed);
    let trunk = patches.train(
        (&training, is_placed),
        (context.epochs, seed),
        context.progress,
    )?;

    let views = |rows: &[usize]| {
        let each = (VIEWS.0 / rows.len()).clamp(VIEWS.1[0], VIEWS.1[1]);
        context
            .progress
            .begin("looking at good pictures", rows.len());
        let all = |&row: &usize| {
            let views = (0..each).map(|view| patches.outputs(&trunk, row, view, seed));
            views
                .collect::<Result<Vec<_>>>()
                .inspect(|_| context.progress.step())
        };
        rows.par_iter().map(all).collect::<Result<Vec<_>>>()
    };
    let encoded = |view: &Vec<f32>| Vec::from_iter(view.chunks(COLUMNS).map(operands));
    let learnt = views(&training)?;
    let memory = Memory::new(
        &Vec::from_iter(learnt.iter().flatten().map(encoded)),
        is_placed,
    );
    let sections = sections(data, &trunk, is_placed, context)?;
    let draft = sections
        .clone()
        .with(tag::NOVELTY, memory.section(0))
        .finish()?;
    let (threshold, point) = threshold(&draft, &views(&held)?, &learnt, share)?;
    let model = sections.with(tag::NOVELTY, memory.section(threshold));
    Ok(Outcome {
        warnings: Vec::from_iter(too_few(&point, share)),
        held_out: Some(HeldOut::FalseAlarms(point)),
        ..Outcome::of(with_rate(model, share).finish()?)
    })
}

/// All of a model but its boxes.
fn sections(
    data: &Dataset,
    trunk: &Trunk,
    is_placed: bool,
    context: &Context<'_>,
) -> Result<Sections> {
    let (size, mut named, mut columns) = (trunk.view().input(), data.clone(), Vec::new());
    let names = OUTPUTS[usize::from(size.channels > 1)];
    named.schema.columns = Vec::from_iter(names.map(|name| Column::numeric(name.to_owned())));
    for _ in names {
        write::numeric_column(&mut columns, FEATURE, &[(-127.0, 0), (127.0, 254)]);
    }
    let vote = write::Vote::default().to_bytes(encoding::shape(&columns, 1)?);
    let grid = [size.width / PATCH, size.height / PATCH, is_placed.into()].map(|it| it as u8);
    let described = describe(data, &FrontEnd::Trunk(trunk.clone()), "patches", context);
    let classes = Vec::from_iter(data.schema.classes.iter().map(String::as_str));
    Ok(described
        .with(tag::NAMES, describe::names(&named.schema, &classes))
        .with(tag::COLUMNS, columns)
        .with(tag::VOTE, vote)
        .with(tag::PATCHES, grid.into()))
}

/// The threshold for a `draft` whose own is zero, from the views of some pictures that it has not
/// learnt. The `share` must hold for the pictures as they are, and for all their views.
fn threshold(
    draft: &Trained,
    pictures: &[Vec<Vec<f32>>],
    learnt: &[Vec<Vec<f32>>],
    share: f64,
) -> Result<(u32, OperatingPoint)> {
    let model = draft.model();
    let scratch = &mut vec![0; scratch_size(&model)];
    let mut classifier = Classifier::new(&model, scratch)?;
    let mut distance = |view: &Vec<f32>| {
        classifier.encode_outputs(&Vec::from_iter(view.iter().map(|&cell| cell as i8)))?;
        Ok(f64::from(classifier.decide().score.to_bits()))
    };
    let (views, each) = (pictures.iter().flatten(), pictures[0].len());
    let mut changed = views.map(&mut distance).collect::<Result<Vec<_>>>()?;
    let mut plain = Vec::from_iter(changed.iter().copied().step_by(each));
    // The learnt ones score low, but guard against a held-out third that is calm by chance.
    let mut every = plain.clone();
    for views in learnt {
        every.push(distance(&views[0])?);
    }
    for distances in [&mut plain, &mut every, &mut changed] {
        distances.sort_unstable_by(|a, b| b.total_cmp(a));
    }
    // So few pictures show a share only roughly, and it is a promise.
    let shares = [
        (&plain, share / 2.0),
        (&every, share / 2.0),
        (&changed, share),
    ];
    let passed = shares.into_iter().filter_map(|(falling, share)| {
        tail::threshold(falling, share.max(1e-9) * falling.len() as f64)
    });
    let threshold = passed.fold(0.0, f64::max).min(MAX_DISTANCE.into());
    let point = OperatingPoint {
        class: model.classes().last().unwrap_or_default().into(),
        positives: 0,
        found: 0,
        negatives: plain.len(),
        false_alarms: plain.iter().filter(|&&it| it > threshold).count(),
    };
    Ok((threshold as u32, point))
}
