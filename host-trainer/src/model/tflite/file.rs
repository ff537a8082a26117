//! The parts of a TensorFlow Lite file that an import needs.

use super::checks::{MOST_DIMENSIONS, Result, list, require};
use super::schema::{BufferRef, ModelRef, QuantizationRef, TensorRef};
use super::{operators, options::Options};
use crate::base::error::ImportFault;
use planus::errors::ErrorKind;
use planus::{ReadAsRoot, Vector, VectorRead};
use tinyvote_format::layout::trunk::Scale;

/// The schema's types of tensor.
pub const FLOAT32: u8 = 0;
pub const INT32: u8 = 2;
pub const UINT8: u8 = 3;
pub const INT8: u8 = 9;

/// The most operators, and tensors in one, which bound what a file can cost.
const MOST_OPERATORS: usize = 4096;
const MOST_OPERANDS: usize = 64;

type Tables<'a, T> = Option<Vector<'a, planus::Result<T>>>;

fn nth<'a, T: 'a>(tables: Tables<'a, T>, index: usize) -> Result<T>
where
    planus::Result<T>: VectorRead<'a>,
{
    let table = tables.and_then(|tables| tables.get(index));
    Ok(table.ok_or(ImportFault::Damaged)??)
}

pub struct Operator {
    pub name: String,
    /// Its tensors. An optional one that is absent is below zero.
    pub inputs: Vec<i32>,
    pub output: i32,
    pub options: Options,
}

pub struct Tensor<'a> {
    pub kind: u8,
    pub shape: Vec<usize>,
    /// Empty unless it is a constant.
    pub data: &'a [u8],
    quantization: Option<QuantizationRef<'a>>,
}

impl Tensor<'_> {
    /// The scale of each channel or of all, and their common zero point.
    pub fn scales(&self) -> Result<(Vec<f32>, i64)> {
        let quantization = self.quantization.ok_or(ImportFault::Damaged)?;
        let scales = list(quantization.scale()?, u16::MAX.into())?;
        let zero_points = list(quantization.zero_point()?, u16::MAX.into())?;
        require(
            scales
                .iter()
                .all(|scale| scale.is_finite() && *scale >= 0.0),
        )?;
        require(zero_points.iter().all(|point| *point == zero_points[0]))?;
        Ok((scales, zero_points.first().copied().unwrap_or(0)))
    }

    /// The scale and zero point of an int8 tensor that has only one of each.
    pub fn scale(&self) -> Result<Scale> {
        let (scales, zero_point) = self.scales()?;
        match (&scales[..], i8::try_from(zero_point)) {
            (&[step], Ok(zero)) if step.is_normal() => Ok(Scale { step, zero }),
            _ => Err(ImportFault::Damaged),
        }
    }

    pub fn integers(&self) -> Result<Vec<i32>> {
        require(self.kind == INT32 && self.data.len() <= 4 << 16)?;
        Ok(self
            .data
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(i32::from_le_bytes)
            .collect())
    }
}

/// A file's main graph.
pub struct File<'a> {
    bytes: &'a [u8],
    tensors: Tables<'a, TensorRef<'a>>,
    buffers: Tables<'a, BufferRef<'a>>,
    pub operators: Vec<Operator>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if bytes.get(4..8) != Some(b"TFL3") {
            return Err(ImportFault::NotTflite);
        }
        let model = ModelRef::read_as_root(bytes)?;
        let graph = nth(model.subgraphs()?, 0)?;
        let operators = graph.operators()?.ok_or(ImportFault::Damaged)?;
        require(operators.len() <= MOST_OPERATORS)?;
        let operator = |index| {
            let operator = nth(Some(operators), index)?;
            let code = nth(model.operator_codes()?, operator.opcode_index()? as usize)?;
            let built_in = code.builtin_code()?.max(code.short_code()?.into());
            let options = match operator.options() {
                // The schema stops at the last kind of options that is read.
                Err(error) if matches!(error.error_kind, ErrorKind::UnknownUnionTag { .. }) => None,
                table => table?.map(Options::read).transpose()?,
            };
            Ok(Operator {
                name: match (operators::name(built_in), code.custom_code()?) {
                    (name, Some(own)) if name == "CUSTOM" => format!("custom {own:.80}"),
                    (name, _) => name,
                },
                inputs: list(operator.inputs()?, MOST_OPERANDS)?,
                output: *list(operator.outputs()?, MOST_OPERANDS)?
                    .first()
                    .unwrap_or(&-1),
                options: options.unwrap_or_default(),
            })
        };
        Ok(Self {
            bytes,
            tensors: graph.tensors()?,
            buffers: model.buffers()?,
            operators: (0..operators.len()).map(operator).collect::<Result<_>>()?,
            inputs: list(graph.inputs()?, MOST_OPERANDS)?,
            outputs: list(graph.outputs()?, MOST_OPERANDS)?,
        })
    }

    pub fn tensor(&self, index: i32) -> Result<Tensor<'a>> {
        let tensor = nth(self.tensors, index as usize)?;
        let buffer = nth(self.buffers, tensor.buffer()? as usize)?;
        let shape = list(tensor.shape()?, MOST_DIMENSIONS)?;
        let data = match (buffer.offset()? as usize, buffer.size()? as usize) {
            (0 | 1, _) => Some(buffer.data()?.unwrap_or_default()),
            (start, length) => self.bytes.get(start..).and_then(|rest| rest.get(..length)),
        };
        Ok(Tensor {
            kind: tensor.element_type()?,
            shape: shape.iter().map(|&side| side.max(0) as usize).collect(),
            data: data.ok_or(ImportFault::Damaged)?,
            quantization: tensor.quantization()?,
        })
    }
}
