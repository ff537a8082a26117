//! The parts of a TensorFlow Lite file that an import needs. Numbers are the places of fields in its schema.

use super::operators;
use crate::base::error::ImportFault;
use planus::errors::ErrorKind;
use planus::table_reader::Table;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorRead};
use tinyvote_format::layout::trunk::Scale;

pub type Result<T> = std::result::Result<T, ImportFault>;

/// The schema's types of tensor.
pub const FLOAT32: u8 = 0;
pub const INT32: u8 = 2;
pub const UINT8: u8 = 3;
pub const INT8: u8 = 9;

/// The most operators, tensors in one, and dimensions of those, which bound what a file can cost.
const MOST_OPERATORS: usize = 4096;
const MOST_OPERANDS: usize = 64;
const MOST_DIMENSIONS: usize = 8;

/// Fails as damaged unless `holds`.
pub fn require(holds: bool) -> Result<()> {
    holds.then_some(()).ok_or(ImportFault::Damaged)
}

/// A table, which may be absent: then each field has its default.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(Option<Table<'a>>);

impl<'a> TableRead<'a> for Fields<'a> {
    fn from_buffer(
        buffer: SliceWithStartOffset<'a>,
        at: usize,
    ) -> std::result::Result<Self, ErrorKind> {
        Table::from_buffer(buffer, at).map(|table| Self(Some(table)))
    }
}

/// A list of tables, from its length on.
#[derive(Clone, Copy)]
struct Tables<'a>(SliceWithStartOffset<'a>, usize);

impl<'a> TableRead<'a> for Tables<'a> {
    fn from_buffer(
        buffer: SliceWithStartOffset<'a>,
        at: usize,
    ) -> std::result::Result<Self, ErrorKind> {
        let list = buffer
            .advance(at)?
            .advance(<u32 as TableRead>::from_buffer(buffer, at)? as usize)?;
        Ok(Self(
            list,
            <u32 as TableRead>::from_buffer(list, 0)? as usize,
        ))
    }
}

impl<'a> Tables<'a> {
    fn get(self, index: usize) -> Result<Fields<'a>> {
        require(index < self.1)?;
        Fields::from_buffer(self.0, 4 + 4 * index).map_err(|_| ImportFault::Damaged)
    }
}

impl<'a> Fields<'a> {
    pub fn get<T: TableRead<'a>>(self, field: usize) -> Result<Option<T>> {
        let value = self.0.map_or(Ok(None), |table| table.access(field, "", ""));
        value.map_err(|_| ImportFault::Damaged)
    }

    pub fn or<T: TableRead<'a>>(self, field: usize, default: T) -> Result<T> {
        Ok(self.get(field)?.unwrap_or(default))
    }

    /// A list of at most `most` numbers.
    pub fn list<T: VectorRead<'a> + 'a>(self, field: usize, most: usize) -> Result<Vec<T>> {
        let list: Vector<T> = self.or(field, Vector::new_empty())?;
        require(list.len() <= most)?;
        Ok(list.iter().collect())
    }

    fn tables(self, field: usize) -> Result<Tables<'a>> {
        self.get(field)?.ok_or(ImportFault::Damaged)
    }
}

pub struct Operator<'a> {
    pub name: String,
    /// Its tensors. An optional one that is absent is below zero.
    pub inputs: Vec<i32>,
    pub output: i32,
    pub options: Fields<'a>,
}

pub struct Tensor<'a> {
    pub kind: u8,
    pub shape: Vec<usize>,
    /// Empty unless it is a constant.
    pub data: &'a [u8],
    quantization: Fields<'a>,
}

impl Tensor<'_> {
    /// The step of each channel or of all, and their common zero.
    pub fn steps(&self) -> Result<(Vec<f32>, i64)> {
        let steps: Vec<f32> = self.quantization.list(2, u16::MAX.into())?;
        let zeros: Vec<i64> = self.quantization.list(3, u16::MAX.into())?;
        require(steps.iter().all(|step| step.is_finite() && *step >= 0.0))?;
        require(zeros.iter().all(|zero| *zero == zeros[0]))?;
        Ok((steps, zeros.first().copied().unwrap_or(0)))
    }

    /// The scale of an int8 tensor that has only one.
    pub fn scale(&self) -> Result<Scale> {
        let (steps, zero) = self.steps()?;
        match (&steps[..], i8::try_from(zero)) {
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
    tensors: Tables<'a>,
    buffers: Tables<'a>,
    pub operators: Vec<Operator<'a>>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if bytes.get(4..8) != Some(b"TFL3") {
            return Err(ImportFault::NotTflite);
        }
        let whole = SliceWithStartOffset {
            buffer: bytes,
            offset_from_start: 0,
        };
        let model = Fields::from_buffer(whole, 0).map_err(|_| ImportFault::Damaged)?;
        let (codes, graph) = (model.tables(1)?, model.tables(2)?.get(0)?);
        let operators = graph.tables(3)?;
        require(operators.1 <= MOST_OPERATORS)?;
        let operator = |index| {
            let operator = operators.get(index)?;
            let code = codes.get(operator.or(0, 0u32)? as usize)?;
            let built_in = code.or(3, 0i32)?.max(code.or(0, 0i8)?.into());
            Ok(Operator {
                name: match (operators::name(built_in), code.get::<&str>(1)?) {
                    (name, Some(own)) if name == "CUSTOM" => format!("custom {own:.80}"),
                    (name, _) => name,
                },
                inputs: operator.list(1, MOST_OPERANDS)?,
                output: *operator.list(2, MOST_OPERANDS)?.first().unwrap_or(&-1),
                options: operator.or(4, Fields::default())?,
            })
        };
        Ok(Self {
            bytes,
            tensors: graph.tables(0)?,
            buffers: model.tables(4)?,
            operators: (0..operators.1).map(operator).collect::<Result<_>>()?,
            inputs: graph.list(1, MOST_OPERANDS)?,
            outputs: graph.list(2, MOST_OPERANDS)?,
        })
    }

    pub fn tensor(&self, index: i32) -> Result<Tensor<'a>> {
        let tensor = self.tensors.get(index as usize)?;
        let buffer = self.buffers.get(tensor.or(2, 0u32)? as usize)?;
        let shape: Vec<i32> = tensor.list(0, MOST_DIMENSIONS)?;
        // A buffer may lie after the tables, at an offset.
        let data = match (buffer.or(1, 0u64)? as usize, buffer.or(2, 0u64)? as usize) {
            (0 | 1, _) => Some(buffer.or(0, &[][..])?),
            (start, length) => self.bytes.get(start..).and_then(|rest| rest.get(..length)),
        };
        Ok(Tensor {
            kind: tensor.or(1, FLOAT32)?,
            shape: shape.iter().map(|&side| side.max(0) as usize).collect(),
            data: data.ok_or(ImportFault::Damaged)?,
            quantization: tensor.or(4, Fields::default())?,
        })
    }
}
