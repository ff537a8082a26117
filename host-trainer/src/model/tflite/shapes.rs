//! Works out shapes, and the operators that only change them.

use super::checks::{MOST_DIMENSIONS, Result, require};
use super::flow::{Flow, Step, dimension};
use crate::base::error::ImportFault;

/// The values of an operator on a shape, which is a short list of whole numbers.
pub fn compute(step: &Step<'_>) -> Result<Vec<i32>> {
    let options = &step.operator.options;
    let values = match step.operator.name.as_str() {
        "SHAPE" => step
            .any_flow(0)?
            .shape
            .iter()
            .map(|&side| side as i32)
            .collect(),
        "REDUCE_PROD" => vec![step.integers(0)?.into_iter().fold(1, i32::saturating_mul)],
        "GATHER" => {
            let all = step.integers(0)?;
            let picked = step
                .integers(1)?
                .into_iter()
                .map(|at| Ok(all[dimension(at, all.len())?]));
            picked.collect::<Result<_>>()?
        }
        "STRIDED_SLICE" => {
            let (all, start, end) = (step.integers(0)?, step.integers(1)?, step.integers(2)?);
            let plain = start.len() == 1 && end.len() == 1 && step.integers(3)? == [1];
            step.support(plain, "takes more than a run of a shape")?;
            let length = all.len() as i32;
            let place = |at: i32| (if at < 0 { at + length } else { at }).clamp(0, length) as usize;
            let start = if options.begin_mask {
                0
            } else {
                place(start[0])
            };
            let end = match (options.shrink_axis_mask, options.end_mask) {
                (false, false) => place(end[0]),
                (false, true) => all.len(),
                _ => start + 1,
            };
            all.get(start..end).ok_or(ImportFault::Damaged)?.to_vec()
        }
        _ => {
            let parts = (0..step.operator.inputs.len()).map(|operand| step.integers(operand));
            parts.collect::<Result<Vec<_>>>()?.concat()
        }
    };
    require(values.len() <= 64)?;
    Ok(values)
}

/// The same values in another shape.
pub fn reshape(step: &Step<'_>) -> Result<Flow> {
    let (flow, options) = (step.any_flow(0)?, &step.operator.options);
    let mut shape = flow.shape.clone();
    match step.operator.name.as_str() {
        // Around a dilated convolution along one axis, the batch that the file speaks of is not made.
        _ if flow.dilation.is_some() => {
            step.support(flow.tensor.size.height == 1, "follows a SPACE_TO_BATCH_ND")?;
            let size = flow.tensor.size;
            shape = [1, 1, size.width, size.channels][usize::from(shape.len() == 4)..].into();
        }
        "EXPAND_DIMS" => {
            let axis = step
                .integers(1)?
                .first()
                .copied()
                .ok_or(ImportFault::Damaged)?;
            shape.insert(dimension(axis, shape.len() + 1)?, 1);
        }
        "SQUEEZE" => {
            let named = options
                .dimensions
                .iter()
                .map(|&axis| dimension(axis, shape.len()));
            let named = named.collect::<Result<Vec<_>>>()?;
            let stays = |&(at, &side): &(usize, &usize)| {
                side > 1 || !named.is_empty() && !named.contains(&at)
            };
            shape = flow
                .shape
                .iter()
                .enumerate()
                .filter(stays)
                .map(|(_, &side)| side)
                .collect();
        }
        _ => {
            let sides = match step.operator.inputs.len() {
                1 => options.dimensions.clone(),
                _ => step.integers(1)?,
            };
            let given = sides
                .iter()
                .map(|&side| side.max(1) as usize)
                .fold(1, usize::saturating_mul);
            let side =
                |&side: &i32| usize::try_from(side).unwrap_or(flow.tensor.size.values() / given);
            shape = sides.iter().map(side).collect();
        }
    }
    require(shape.len() <= MOST_DIMENSIONS)?;
    Ok(Flow {
        dilation: flow.dilation,
        ..Flow::new(flow.tensor, shape)?
    })
}
