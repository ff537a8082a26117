//! NumPy arrays as the inputs of a trunk.

use crate::base::error::ReadFault;
use npyz::{NpyFile, Order};
use std::{io, path::Path};
use tinyvote_format::layout::trunk::Scale;

/// NumPy's own header for an array of numbers takes 128 bytes.
const HEADER_BYTES: usize = 1024;

/// The int8 value in `scale` that is nearest to `value`.
pub fn nearest(scale: Scale, value: f32) -> i8 {
    ((value / scale.step).round() + f32::from(scale.zero)) as i8
}

/// The tensors with these `sides` along the first axis of the array at `path`. A uint8 is 128 above its int8,
/// and a float is put in `scale`, as a network with such an input does.
pub(super) fn read(
    path: &Path,
    sides: [usize; 3],
    scale: Scale,
) -> Result<Vec<Vec<i8>>, ReadFault> {
    let unfit = |cause: io::Error| match cause.kind() {
        io::ErrorKind::UnexpectedEof => ReadFault::Array("the array is cut short".into()),
        _ => ReadFault::Array(cause.to_string()),
    };
    let file = std::fs::read(path)?;
    check_header(&file)?;
    let array = NpyFile::new(&file[..]).map_err(|_| ReadFault::NotAnArray)?;
    let given = array.shape().to_vec();
    let long = |sides: &[u64]| Vec::from_iter(sides.iter().copied().filter(|&side| side != 1));
    let needed = long(&sides.map(|side| side as u64));
    let length: usize = sides.iter().product();
    // An input may be flat, and one alone needs no axis of its own.
    let is_input = |sides: &[u64]| long(sides) == needed || sides == [length as u64];
    if given.contains(&0) || !is_input(&given) && !given.get(1..).is_some_and(is_input) {
        return Err(ReadFault::Shape { given, needed });
    }
    let (kind, order) = (array.dtype().descr(), array.order());
    let floats = |all: io::Result<Vec<f32>>| quantized(&all?, scale);
    let values = (array.try_data::<i8>().map(Iterator::collect))
        .or_else(|array| {
            let bytes = array.try_data::<u8>()?;
            Ok(bytes.map(|byte| Ok((byte? ^ 0x80) as i8)).collect())
        })
        .or_else(|array: NpyFile<_>| Ok(floats(array.try_data::<f32>()?.collect())))
        .or_else(|array: NpyFile<_>| {
            let doubles = array.try_data::<f64>()?;
            Ok(floats(doubles.map(|value| Ok(value? as f32)).collect()))
        })
        .unwrap_or_else(|_: NpyFile<_>| {
            Err(io::Error::other(format!(
                "its type is {kind}; convert it to int8, uint8 or float32 with astype"
            )))
        });
    let mut values: Vec<i8> = values.map_err(unfit)?;
    if order == Order::Fortran {
        values = Vec::from_iter((0..values.len()).map(|at| values[fortran_index(at, &given)]));
    }
    Ok(values.chunks(length).map(Vec::from).collect())
}

/// Bounds what the parser would trust: the header's length, its nesting, and the product of the shape.
fn check_header(file: &[u8]) -> Result<(), ReadFault> {
    let (length, rest) = match *file
        .strip_prefix(b"\x93NUMPY")
        .ok_or(ReadFault::NotAnArray)?
    {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return Err(ReadFault::NotAnArray),
    };
    let refuse = |why: &str| Err(ReadFault::Array(why.into()));
    if length as usize > HEADER_BYTES {
        return refuse(&format!(
            "its header has {length} bytes, and the limit is {HEADER_BYTES}"
        ));
    }
    let header = String::from_utf8_lossy(rest.get(..length as usize).unwrap_or(rest));
    // One pair of brackets holds the fields, and one the shape.
    if header.matches(['{', '(', '[']).count() > 2 {
        return refuse(
            "its header describes records or nested lists; save a plain array of numbers",
        );
    }
    let shape = header
        .split(['(', '[', ')', ']'])
        .nth(1)
        .unwrap_or_default();
    let sides = shape
        .split(',')
        .map(|side| side.trim().trim_end_matches('L'));
    let values: f64 = (sides.filter(|side| !side.is_empty()))
        .map(|side| {
            side.parse::<u64>()
                .map_or(f64::INFINITY, |side| side.max(1) as f64)
        })
        .product();
    match values <= file.len() as f64 || shape.trim_start().starts_with("0,") && values < 1e9 {
        true => Ok(()),
        false => refuse("the array is cut short"),
    }
}

/// Where an array of this `shape` in Fortran order has the value that C order puts `at`.
fn fortran_index(mut at: usize, shape: &[u64]) -> usize {
    shape.iter().rev().fold(0, |index, &side| {
        let along = at % side as usize;
        at /= side as usize;
        index * side as usize + along
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn read_array(header: &str, data: &[u8]) -> Result<Vec<Vec<i8>>, ReadFault> {
        let length = (header.len() as u32).to_le_bytes();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            [b"\x93NUMPY\x02\0", &length[..], header.as_bytes(), data].concat(),
        )
        .unwrap();
        read(file.path(), [1, 3, 2], Scale { step: 1.0, zero: 0 })
    }

    fn header(kind: &str, fortran: &str, shape: &str) -> String {
        format!("{{'descr': {kind}, 'fortran_order': {fortran}, 'shape': ({shape}), }}\n")
    }

    #[test]
    fn doubles_and_fortran_order_give_the_same_inputs() {
        let expected = [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]];
        let doubles = Vec::from_iter((0..12).flat_map(|at| f64::from(at).to_be_bytes()));
        assert_eq!(
            read_array(&header("'>f8'", "False", "2, 3, 2"), &doubles).unwrap(),
            expected
        );
        let by_column = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
        assert_eq!(
            read_array(&header("'|i1'", "True", "2, 3, 2"), &by_column).unwrap(),
            expected
        );
    }

    #[test]
    fn a_header_past_the_limits_is_refused() {
        let nested = "[".repeat(30) + &"]".repeat(30);
        for (header, why) in [
            (header(&nested, "False", "1,"), "nested"),
            (
                header("'|i1'", "False", "9223372036854775808, 3, 2"),
                "cut short",
            ),
            (
                header("'|i1'", "False", "2, 3, 2") + &" ".repeat(HEADER_BYTES),
                "the limit is 1024",
            ),
        ] {
            let said = read_array(&header, &[0; 12]).unwrap_err().to_string();
            assert!(said.contains(why), "{said}");
        }
    }
}
