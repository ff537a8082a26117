//! What is known of a file's tensors while its operators are translated, one at a time.

use super::checks::{Result, require};
use super::file::{self, File, INT8, Operator};
use super::schema::Activation;
use crate::base::error::ImportFault;
use crate::data::tensors::nearest;
use crate::model::trunk::graph::{Graph, Tensor, Wanted};
use std::collections::{BTreeMap, BTreeSet};
use tinyvote_format::layout::layer::{MAX_SIDE, Size};
use tinyvote_format::layout::trunk::Scale;
use tinyvote_format::limits;

/// A tensor that is computed. The file's own shapes are wrong where its batch size is open.
#[derive(Clone)]
pub struct Flow {
    pub tensor: Tensor,
    pub shape: Vec<usize>,
    /// The dilation, across and down, of a convolution that has been opened and not yet closed.
    pub dilation: Option<[usize; 2]>,
}

/// The last dimension is the channels, the one before is the width, and the rest are the height.
pub fn size(shape: &[usize]) -> Result<Size> {
    require(!shape.contains(&0))?;
    let mut sides = shape.iter().rev().copied();
    let (channels, width) = (sides.next().unwrap_or(1), sides.next().unwrap_or(1));
    let height = sides.fold(1, usize::saturating_mul);
    if width.max(height) > MAX_SIDE
        || channels > usize::from(u16::MAX)
        || width * height * channels > limits::TRUNK_MEMORY
    {
        return Err(ImportFault::Limit(
            "tensors of at most 32,767 pixels a side, 65,535 channels and 16 MiB",
        ));
    }
    Ok(Size {
        width,
        height,
        channels,
    })
}

impl Flow {
    /// `tensor`, seen in this shape.
    pub fn new(tensor: Tensor, shape: Vec<usize>) -> Result<Self> {
        let size = size(&shape)?;
        require(size.values() == tensor.size.values())?;
        Ok(Self {
            tensor: Tensor { size, ..tensor },
            shape,
            dilation: None,
        })
    }
}

/// The translation so far.
pub struct Known {
    pub graph: Graph,
    pub flows: BTreeMap<i32, Flow>,
    /// The values of the tensors that hold shapes.
    pub shapes: BTreeMap<i32, Vec<i32>>,
    /// The nodes that only add padding, which a convolution can do for itself.
    pub paddings: BTreeSet<usize>,
}

/// One operator, and what is known before it.
pub struct Step<'a> {
    pub file: &'a File<'a>,
    pub operator: &'a Operator,
    pub known: &'a mut Known,
}

impl Step<'_> {
    /// Fails unless the operator is used in a way that is `supported`.
    pub fn support(&self, supported: bool, how: &'static str) -> Result<()> {
        let operator = self.operator.name.clone();
        supported
            .then_some(())
            .ok_or(ImportFault::Unsupported { operator, how })
    }

    fn index(&self, operand: usize) -> Result<i32> {
        (self.operator.inputs.get(operand).copied()).ok_or(ImportFault::Damaged)
    }

    /// An operand as the file describes it.
    pub fn stored(&self, operand: usize) -> Result<file::Tensor<'_>> {
        self.file.tensor(self.index(operand)?)
    }

    pub fn is_computed(&self, operand: usize) -> bool {
        (self.index(operand)).is_ok_and(|index| self.known.flows.contains_key(&index))
    }

    /// A computed operand, even within a dilated convolution.
    pub fn any_flow(&self, operand: usize) -> Result<Flow> {
        self.support(self.is_computed(operand), "reads a constant")?;
        Ok(self.known.flows[&self.index(operand)?].clone())
    }

    pub fn flow(&self, operand: usize) -> Result<Flow> {
        let flow = self.any_flow(operand)?;
        self.support(flow.dilation.is_none(), "follows a SPACE_TO_BATCH_ND")?;
        Ok(flow)
    }

    /// A constant operand of bytes.
    pub fn constant(&self, operand: usize) -> Result<file::Tensor<'_>> {
        let stored = self.stored(operand)?;
        let values = stored.shape.iter().copied().fold(1, usize::saturating_mul);
        let is_whole = stored.kind == INT8 && values > 0 && stored.data.len() == values;
        self.support(is_whole, "has weights that are computed or sparse")?;
        Ok(stored)
    }

    /// An operand of whole numbers, constant or worked out from shapes.
    pub fn integers(&self, operand: usize) -> Result<Vec<i32>> {
        match self.known.shapes.get(&self.index(operand)?) {
            Some(values) => Ok(values.clone()),
            None => self.stored(operand)?.integers(),
        }
    }

    pub fn output_scale(&self) -> Result<Scale> {
        self.file.tensor(self.operator.output)?.scale()
    }

    /// An output of this shape, within the range of the fused activation.
    pub fn wanted(&self, shape: &[usize]) -> Result<Wanted> {
        let wanted = Wanted::new(size(shape)?, self.output_scale()?);
        let fused = self.operator.options.activation;
        let is_relu = !matches!(fused, Some(Activation::Tanh | Activation::SignBit));
        self.support(is_relu, "has an activation other than a ReLU built in")?;
        let (low, high) = match fused {
            Some(Activation::Relu) => (0.0, f32::MAX),
            Some(Activation::ReluUnit) => (-1.0, 1.0),
            Some(Activation::Relu6) => (0.0, 6.0),
            _ => (f32::MIN, f32::MAX),
        };
        Ok(Wanted {
            range: [low, high].map(|value| nearest(wanted.scale, value)),
            ..wanted
        })
    }
}

/// The dimension that `axis` names among `rank`. One below zero counts from the end.
pub fn dimension(axis: i32, rank: usize) -> Result<usize> {
    require((-(rank as i32)..rank as i32).contains(&axis))?;
    Ok(axis.rem_euclid(rank as i32) as usize)
}
