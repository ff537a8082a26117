//! Translates the operators that join tensors pixel by pixel.

use super::checks::{Result, require};
use super::flow::{Flow, Step, dimension, size};
use crate::model::trunk::graph::{Tensor, addends, rescale};
use tinyvote_format::layout::layer::Op;
use tinyvote_format::write::trunk::operands;

/// `ADD`, `SUB` and `MUL`, of two tensors or of a tensor and a constant.
pub fn pair(step: &mut Step<'_>) -> Result<Flow> {
    let (name, first) = (
        step.operator.name.as_str(),
        usize::from(!step.is_computed(0)),
    );
    step.support(
        first == 0 || name != "SUB",
        "takes a tensor from a constant",
    )?;
    let flow = step.flow(first)?;
    let (other, constant) = match step.is_computed(1 - first) {
        true => (step.flow(1 - first)?, None),
        false => {
            let stored = step.constant(1 - first)?;
            let tensor = Tensor {
                node: 0,
                size: size(&stored.shape)?,
                scale: stored.scale()?,
            };
            (Flow::new(tensor, stored.shape)?, Some(stored.data.to_vec()))
        }
    };
    let side = |flow: &Flow, from_end| flow.shape.iter().nth_back(from_end).copied().unwrap_or(1);
    let rank = flow.shape.len().max(other.shape.len());
    let shape = Vec::from_iter(
        (0..rank)
            .rev()
            .map(|at| side(&flow, at).max(side(&other, at))),
    );
    let wanted = step.wanted(&shape)?;
    let (a, b, out) = (
        flow.tensor.scale.step,
        other.tensor.scale.step,
        wanted.scale.step,
    );
    let mut settings = addends(
        [flow.tensor.scale, other.tensor.scale],
        wanted.scale,
        name == "SUB",
    );
    let op = if name == "MUL" { Op::Multiply } else { Op::Add };
    if op == Op::Multiply {
        // A product's factor is an f32.
        settings.rescales = [0.5, 0.5, f64::from(a * b / out)].map(rescale);
    }
    let (data, graph) = (
        operands(settings, constant.as_deref().unwrap_or_default()),
        &mut step.known.graph,
    );
    let tensor = graph.add(op, &[flow.tensor, other.tensor], wanted, data);
    // A constant keeps its size, but comes from no layer.
    graph.nodes[tensor.node]
        .sources
        .truncate(2 - usize::from(constant.is_some()));
    Flow::new(tensor, shape)
}

/// `CONCATENATION` of channels, two tensors at a time.
pub fn join(step: &mut Step<'_>) -> Result<Flow> {
    let (mut all, options) = (step.flow(0)?, &step.operator.options);
    let last = dimension(options.axis, all.shape.len())?;
    step.support(
        last + 1 == all.shape.len(),
        "joins along another axis than the channels",
    )?;
    for operand in 1..step.operator.inputs.len() {
        let (next, mut shape) = (step.flow(operand)?, all.shape.clone());
        require(next.shape.len() == shape.len() && next.shape[..last] == shape[..last])?;
        shape[last] += next.shape[last];
        let wanted = step.wanted(&shape)?;
        let is_plain = [all.tensor.scale, next.tensor.scale] == [wanted.scale; 2]
            && options.activation.is_none();
        step.support(is_plain, "changes the values that it joins")?;
        all = Flow::new(
            step.known
                .graph
                .add(Op::Join, &[all.tensor, next.tensor], wanted, Vec::new()),
            shape,
        )?;
    }
    Ok(all)
}
