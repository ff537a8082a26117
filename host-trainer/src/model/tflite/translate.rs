//! Turns a file's operators into a graph of layers, or names all those that cannot be run.

use super::checks::{Result, require};
use super::file::{self, FLOAT32, File, INT8, INT32, Operator, UINT8};
use super::flow::{Flow, Known, Step, size};
use super::moves::{self, CHANNELS_LAST};
use super::operators::{MAPS, OF_SHAPES, OTHERS, POOLS, RESHAPES, among};
use super::{convolutions, pointwise, shapes, tables};
use crate::base::error::ImportFault;
use crate::model::trunk::graph::Graph;
use std::collections::BTreeSet;
use tinyvote_format::limits;

/// The operators between a network's ends, where all is int8, and the tensors at those ends.
pub struct Core<'a> {
    file: &'a File<'a>,
    operators: Vec<&'a Operator>,
    input: i32,
    outputs: Vec<i32>,
}

/// A network's layers.
pub struct Translated {
    pub graph: Graph,
    /// In the file's order.
    pub outputs: Vec<Flow>,
}

impl<'a> Core<'a> {
    /// The whole network, without the conversions of a float or uint8 input and outputs.
    pub fn whole(file: &'a File<'a>) -> Result<Self> {
        let mut core = Self::from_the_start(file)?;
        require(!file.outputs.is_empty())?;
        for &output in &file.outputs {
            let last = core.operators.iter().position(|it| it.output == output);
            core.outputs.push(match last {
                Some(at) if is_end(file, core.operators[at], output)? => {
                    let inner = core.operators.remove(at).inputs.first();
                    *inner.ok_or(ImportFault::Damaged)?
                }
                _ => output,
            });
        }
        core.check()
    }

    /// The network up to its last pooling.
    pub fn features(file: &'a File<'a>) -> Result<Self> {
        let mut core = Self::from_the_start(file)?;
        let last = core.operators.iter().rposition(|it| among(POOLS, &it.name));
        let last = last.ok_or(ImportFault::NoPooling)?;
        core.outputs.push(core.operators[last].output);
        core.operators.truncate(last + 1);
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
            operators: operators.iter().collect(),
            input,
            outputs: Vec::new(),
        })
    }

    fn is_of_shapes(&self, operator: &Operator) -> Result<bool> {
        Ok(among(OF_SHAPES, &operator.name) && self.file.tensor(operator.output)?.kind == INT32)
    }

    fn check(self) -> Result<Self> {
        let (mut unknown, mut not_int8) = (BTreeSet::new(), BTreeSet::new());
        for operator in &self.operators {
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

    /// If the input's only reader takes its channels to the end, as in PyTorch's exports: the shape
    /// that this leaves.
    pub fn channels_last(&self) -> Result<Option<Vec<usize>>> {
        let mut readers = self
            .operators
            .iter()
            .filter(|it| it.inputs.contains(&self.input));
        let (Some(first), None, &[batch, channels, height, width]) =
            (readers.next(), readers.next(), &*self.input()?.shape)
        else {
            return Ok(None);
        };
        let is_such = match (first.name.as_str(), &*first.inputs) {
            ("TRANSPOSE", &[_, order]) => self.file.tensor(order)?.integers()? == CHANNELS_LAST,
            // One channel needs no moving.
            ("RESHAPE", _) => self.file.tensor(first.output)?.shape == [1, height, width, 1],
            _ => false,
        };
        Ok(is_such.then(|| vec![batch, height, width, channels]))
    }

    /// The last operator that does more than reshape.
    pub fn ending(&self) -> &str {
        let mut working = self
            .operators
            .iter()
            .filter(|it| !among(RESHAPES, &it.name));
        working.next_back().map_or("", |last| &last.name)
    }

    /// `pixels` is as for [`Graph::new`]. With any, the input layer itself takes the channels to the end.
    pub fn translate(&self, pixels: &[(f32, f32)]) -> Result<Translated> {
        let (input, moved) = (
            self.input()?,
            self.channels_last()?.filter(|_| !pixels.is_empty()),
        );
        let shape = moved.clone().unwrap_or(input.shape.clone());
        let mut graph = Graph::new(size(&shape)?, input.scale()?, pixels);
        if moved.is_some() {
            graph.take_planes();
        }
        let mut known = Known {
            flows: [(self.input, Flow::new(graph.input, shape)?)].into(),
            graph,
            shapes: Default::default(),
            paddings: Default::default(),
        };
        for operator in &self.operators {
            if moved.is_some() && operator.inputs.contains(&self.input) {
                let flow = known.flows[&self.input].clone();
                known.flows.insert(operator.output, flow);
                continue;
            }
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
        let flow = |output| {
            known
                .flows
                .get(output)
                .filter(|flow| flow.dilation.is_none())
        };
        let outputs = self.outputs.iter().map(|output| flow(output).cloned());
        Ok(Translated {
            outputs: outputs.collect::<Option<_>>().ok_or(ImportFault::Damaged)?,
            graph: known.graph,
        })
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
        "TRANSPOSE" => moves::transpose(step),
        "RESIZE_NEAREST_NEIGHBOR" => moves::resize(step),
        "PAD" | "PADV2" | "SPACE_TO_BATCH_ND" => convolutions::pad(step),
        "BATCH_TO_SPACE_ND" => convolutions::close(step),
        "ADD" | "SUB" | "MUL" => pointwise::pair(step),
        "CONCATENATION" => pointwise::join(step),
        "SOFTMAX" => tables::softmax(step),
        name if among(MAPS, name) => tables::map(step),
        name if among(RESHAPES, name) => shapes::reshape(step),
        _ => Err(ImportFault::Damaged),
    }
}
