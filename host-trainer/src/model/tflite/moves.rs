//! Translates the operators that move or repeat values.

use super::checks::{Result, require};
use super::flow::{Flow, Step, dimension, size};
use crate::model::trunk::graph::Wanted;
use tinyvote_format::layout::layer::{MAX_STEP, Op};
use tinyvote_format::write::trunk::integers;

/// The order of a transposition that takes PyTorch's channels to the end.
pub const CHANNELS_LAST: [i32; 4] = [0, 2, 3, 1];

/// `TRANSPOSE`.
pub fn transpose(step: &mut Step<'_>) -> Result<Flow> {
    let flow = step.flow(0)?;
    let (rank, order) = (flow.shape.len(), step.integers(1)?);
    let order = order.into_iter().map(|axis| dimension(axis, rank));
    let order = order.collect::<Result<Vec<_>>>()?;
    require(order.len() == rank && (0..rank).all(|axis| order.contains(&axis)))?;
    let shape = Vec::from_iter(order.iter().map(|&axis| flow.shape[axis]));
    // Each side of the output with its step in the input. Those that stay neighbours are one.
    let mut sides: Vec<(usize, usize)> = Vec::new();
    for &axis in order.iter().filter(|&&axis| flow.shape[axis] > 1) {
        let (side, stride) = (flow.shape[axis], flow.shape[axis + 1..].iter().product());
        match sides.last_mut() {
            Some(outer) if outer.1 == side * stride => *outer = (outer.0 * side, stride),
            _ => sides.push((side, stride)),
        }
    }
    if sides.len() < 2 {
        return Flow::new(flow.tensor, shape);
    }
    step.support(sides.len() <= 3, "reorders more than three axes")?;
    sides.splice(..0, vec![(1, 0); 3 - sides.len()]);
    let (lengths, strides): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
    let wanted = Wanted::new(size(&lengths)?, flow.tensor.scale);
    let data = integers(strides.into_iter().map(|stride| stride as i32));
    let graph = &mut step.known.graph;
    Flow::new(
        graph.add(Op::Transpose, &[flow.tensor], wanted, data),
        shape,
    )
}

/// `RESIZE_NEAREST_NEIGHBOR`, where it repeats each pixel.
pub fn resize(step: &mut Step<'_>) -> Result<Flow> {
    let (flow, options) = (step.flow(0)?, &step.operator.options);
    let (&[1, height, width, channels], &[rows, columns]) = (&*flow.shape, &*step.integers(1)?)
    else {
        return step.support(false, "works on a batch").map(|()| flow);
    };
    require(rows > 0 && columns > 0)?;
    let shape = vec![1, rows as usize, columns as usize, channels];
    let wanted = size(&shape)?;
    // How often it repeats a pixel, going by the arithmetic of the reference kernel.
    let times = |from: usize, to: usize| {
        let ends = usize::from(options.align_corners && to > 1);
        let scale = (from - ends) as f32 / (to - ends) as f32;
        let nearest = |at: usize| {
            let exact = (at as f32 + if options.half_pixel_centres { 0.5 } else { 0.0 }) * scale;
            (if options.align_corners {
                exact.round()
            } else {
                exact
            }) as usize
        };
        let times = to.div_ceil(from);
        let repeats = (0..to).all(|at| nearest(at).min(from - 1) == at / times);
        step.support(
            repeats && times <= MAX_STEP,
            "does not repeat every pixel equally",
        )
        .map(|()| times)
    };
    let times = [times(width, wanted.width)?, times(height, wanted.height)?];
    Flow::new(step.known.graph.enlarge(flow.tensor, wanted, times), shape)
}
