//! NumPy arrays as the inputs of a trunk.

use crate::base::error::ReadFault;
use npyz::{NpyFile, Order};
use std::io::{self, BufReader};
use std::{fs::File, path::Path};
use tinyvote_format::layout::layer::Size;
use tinyvote_format::layout::trunk::Scale;

/// The int8 value in `scale` that is nearest to `value`.
pub fn nearest(scale: Scale, value: f32) -> i8 {
    ((value / scale.step).round() + f32::from(scale.zero)) as i8
}

/// The tensors of `size` along the first axis of the array at `path`. A uint8 is 128 above its int8,
/// and a float is put in `scale`, as a network with such an input does.
pub(super) fn read(path: &Path, size: Size, scale: Scale) -> Result<Vec<Vec<i8>>, ReadFault> {
    let unfit = |cause: io::Error| match cause.kind() {
        io::ErrorKind::UnexpectedEof => ReadFault::Array("the array is cut short".into()),
        _ => ReadFault::Array(cause.to_string()),
    };
    let array =
        NpyFile::new(BufReader::new(File::open(path)?)).map_err(|_| ReadFault::NotAnArray)?;
    let given = array.shape().to_vec();
    let long = |sides: &[u64]| Vec::from_iter(sides.iter().copied().filter(|&side| side != 1));
    let needed = long(&[size.height, size.width, size.channels].map(|side| side as u64));
    // An input may be flat, and one alone needs no axis of its own.
    let is_input = |sides: &[u64]| long(sides) == needed || sides == [size.values() as u64];
    if given.contains(&0) || !is_input(&given) && !given.get(1..).is_some_and(is_input) {
        return Err(ReadFault::Shape { given, needed });
    } else if array.order() != Order::C {
        return Err(ReadFault::Array(
            "it is in Fortran order; save numpy.ascontiguousarray of it".into(),
        ));
    }
    let kind = array.dtype().descr();
    let values: io::Result<Vec<i8>> = match array.try_data::<i8>().map_err(NpyFile::try_data::<u8>)
    {
        Ok(values) => values.collect(),
        Err(Ok(values)) => values.map(|value| Ok((value? ^ 0x80) as i8)).collect(),
        Err(Err(array)) => match array.try_data::<f32>() {
            Ok(values) => values
                .collect::<io::Result<Vec<f32>>>()
                .and_then(|all| quantized(&all, scale)),
            Err(_) => Err(io::Error::other(format!(
                "its type is {kind}; convert it to int8, uint8 or float32 with astype"
            ))),
        },
    };
    Ok(values
        .map_err(unfit)?
        .chunks(size.values())
        .map(Vec::from)
        .collect())
}

/// Floats in `scale`, unless they are plainly in another.
fn quantized(values: &[f32], scale: Scale) -> io::Result<Vec<i8>> {
    let [low, high] = [-128.0, 127.0].map(|end| (end - f32::from(scale.zero)) * scale.step);
    let near = 2.0 * low - high..=2.0 * high - low;
    if values.iter().any(|value| value.is_nan()) {
        Err(io::Error::other("it holds a NaN"))
    } else if 2 * values.iter().filter(|&value| near.contains(value)).count() < values.len() {
        let said = format!(
            "most of its values are far outside the network's range of {low:.3} to {high:.3}; scale them as in training"
        );
        Err(io::Error::other(said))
    } else {
        Ok(values.iter().map(|&value| nearest(scale, value)).collect())
    }
}
