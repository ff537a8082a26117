//! Turns a file's operators into a graph of layers, or names all those that cannot be run.

use super::checks::Result;
use super::file::{self, FLOAT32, File, INT8, INT32, Operator, UINT8};
use super::flow::{Flow, Known, Step, size};
use super::operators::{MAPS, OF_SHAPES, OTHERS, POOLS, RESHAPES, among};
use super::{convolutions, pointwise, shapes, tables};
use crate::base::error::ImportFault;
use crate::model::trunk::graph::{Graph, Tensor};
use std::collections::BTreeSet;
use tinyvote_format::limits;

/// The operators between a network's ends, where all is int8, and the tensors at those ends.
pub struct Core<'a> {
    file: &'a File<'a>,
    operators: &'a [Operator],
    input: i32,
    output: i32,
}

impl<'a> Core<'a> {
    /// The whole network, without the conversions of a float or uint8 input and output.
    pub fn whole(file: &'a File<'a>) -> Result<Self> {
        let mut core = Self::from_the_start(file)?;
        let [output] = file.outputs[..] else {
            return Err(core
                .check()
                .err()
                .unwrap_or(ImportFault::Limit("only one output")));
        };
        core.output = output;
        if let [before @ .., last] = core.operators
            && is_end(file, last, output)?
            && let [inner] = last.inputs[..]
        {
            (core.operators, core.output) = (before, inner);
        }
        core.check()
    }

    /// The network up to its last pooling.
    pub fn features(file: &'a File<'a>) -> Result<Self> {
        let mut core = Self::from_the_start(file)?;
        let last = core
            .operators
            .iter()
            .rposition(|operator| among(POOLS, &operator.name));
        let last = last.ok_or(ImportFault::NoPooling)?;
        (core.operators, core.output) = (&core.operators[..=last], core.operators[last].output);
        core.check()
    }

    fn from_the_start(file: &'a File<'a>) -> Result<Self> {
        let [mut input] = file.inputs[..] else {
            return Err(ImportFault::Limit("only one input"));
        };
        let mut operators = &file.operators[..];
        if let [first, after @ ..] = operators
            && first.inputs == [input]
            && is_end(file, first, input)?
        {
            (operators, input) = (after, first.output);
        }
        Ok(Self {
            file,
            operators,
            input,
            output: input,
        })
    }

    fn is_of_shapes(&self, operator: &Operator) -> Result<bool> {
        Ok(among(OF_SHAPES, &operator.name) && self.file.tensor(operator.output)?.kind == INT32)
    }

    fn check(self) -> Result<Self> {
        let (mut unknown, mut not_int8) = (BTreeSet::new(), BTreeSet::new());
        for operator in self.operators {
            let name = &operator.name;
            let is_int8 = |&index: &i32| self.file.tensor(index).map(|tensor| tensor.kind == INT8);
            if self.is_of_shapes(operator)? {
                continue;
            } else if ![RESHAPES, MAPS, POOLS, OTHERS]
                .iter()
                .any(|names| among(names, name))
            {
                unknown.insert(name.clone());
            } else if !is_int8(&operator.output)?
                || !operator.inputs.first().map_or(Ok(true), is_int8)?
            {
                not_int8.insert(name.clone());
            }
        }
        match unknown.is_empty() && not_int8.is_empty() {
            true => Ok(self),
            false => Err(ImportFault::Operators {
                unknown: unknown.into_iter().collect(),
                not_int8: not_int8.into_iter().collect(),
            }),
        }
    }

    /// The int8 input.
    pub fn input(&self) -> Result<file::Tensor<'a>> {
        self.file.tensor(self.input)
    }

    /// Whether the outputs are probabilities.
    pub fn gives_shares(&self) -> bool {
        let mut working = self
            .operators
            .iter()
            .rev()
            .filter(|operator| !among(RESHAPES, &operator.name));
        working
            .next()
            .is_some_and(|last| among("SOFTMAX LOGISTIC", &last.name))
    }

    /// The layers and their output. `pixels` is as for [`Graph::new`].
    pub fn translate(&self, pixels: &[(f32, f32)]) -> Result<(Graph, Tensor)> {
        let input = self.input()?;
        let graph = Graph::new(size(&input.shape)?, input.scale()?, pixels);
        let mut known = Known {
            flows: [(self.input, Flow::new(graph.input, input.shape)?)].into(),
            graph,
            shapes: Default::default(),
            paddings: Default::default(),
        };
        for operator in self.operators {
            let step = &mut Step {
                file: self.file,
                operator,
                known: &mut known,
            };
            if self.is_of_shapes(operator)? {
                let values = shapes::compute(step)?;
                known.shapes.insert(operator.output, values);
                continue;
            }
            let flow = one(step)?;
            known.flows.insert(operator.output, flow);
            if known
                .graph
                .nodes
                .iter()
                .map(|node| node.data.len())
                .sum::<usize>()
                > limits::MODEL_BYTES
            {
                return Err(ImportFault::Limit("at most 16 MiB of weights"));
            }
        }
        let output = known
            .flows
            .get(&self.output)
            .filter(|flow| flow.dilation.is_none());
        Ok((known.graph, output.ok_or(ImportFault::Damaged)?.tensor))
    }
}

/// Whether `operator` only converts `tensor`, which is float or uint8, to or from int8.
fn is_end(file: &File<'_>, operator: &Operator, tensor: i32) -> Result<bool> {
    let touches = operator.output == tensor || operator.inputs == [tensor];
    Ok(touches
        && among("QUANTIZE DEQUANTIZE", &operator.name)
        && [FLOAT32, UINT8].contains(&file.tensor(tensor)?.kind))
}

fn one(step: &mut Step<'_>) -> Result<Flow> {
    match step.operator.name.as_str() {
        "CONV_2D" | "DEPTHWISE_CONV_2D" => convolutions::convolve(step),
        "FULLY_CONNECTED" => convolutions::dense(step),
        "MAX_POOL_2D" | "AVERAGE_POOL_2D" => convolutions::pool(step),
        "MEAN" | "REDUCE_MAX" => convolutions::reduce(step),
        "PAD" | "SPACE_TO_BATCH_ND" => convolutions::pad(step),
        "BATCH_TO_SPACE_ND" => convolutions::close(step),
        "ADD" | "SUB" | "MUL" => pointwise::pair(step),
        "CONCATENATION" => pointwise::join(step),
        "SOFTMAX" => tables::softmax(step),
        name if among(MAPS, name) => tables::map(step),
        name if among(RESHAPES, name) => shapes::reshape(step),
        _ => Err(ImportFault::Damaged),
    }
}
