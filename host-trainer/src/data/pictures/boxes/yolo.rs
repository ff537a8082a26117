//! YOLO: a text file for each photo, with a line for each object.

use super::folder::Folder;
use super::sheet::{Sheet, Units};
use super::source::{number, text};
use super::yolo_names::Names;
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use std::path::Path;

const LINE: &str = "a class number and then the box's middle, width and height, or a polygon's corners, all from 0 to 1";
/// Tools let a box or a corner stray this far beyond its photo, in parts of the photo's side.
const STRAY: f32 = 0.5;

/// Whether the text file at `path` starts as labels do.
pub(super) fn is_meant(path: &Path) -> bool {
    let starts = |text: String| {
        let first = text.trim_start().lines().next().and_then(numbers);
        first.is_some_and(|numbers| numbers.len() >= 5)
    };
    text(path).is_ok_and(starts)
}

/// Reads the file at `path`, unless its photo is not in `folder`.
pub(super) fn read(path: &Path, folder: &Folder, names: &Names) -> Result<Option<Sheet>> {
    let at_fault = |fault| Error::read(path, fault);
    let Some(photo) = folder.photo_of(path, None).map_err(at_fault)? else {
        return Ok(None);
    };
    let mut sheet = Sheet::new(path, photo, Units::Fractions);
    for (count, line) in (1..).zip(text(path)?.lines()) {
        let place = BoxPlace::Line(count);
        if !line.trim().is_empty() {
            sheet
                .marks
                .push((place, mark(place, line, names).map_err(at_fault)?));
        }
    }
    Ok(Some(sheet))
}

fn numbers(line: &str) -> Option<Vec<f32>> {
    line.split_whitespace().map(number).collect()
}

fn mark(place: BoxPlace, line: &str, names: &Names) -> Result<Mark, BoxFault> {
    let numbers = numbers(line).unwrap_or_default();
    let (class, area) = (numbers.split_first())
        .filter(|(class, _)| **class >= 0.0 && class.fract() == 0.0)
        .and_then(|(&class, rest)| Some((class as usize, area(rest, names.has_keypoints)?)))
        .ok_or(BoxFault::Incomplete(place, LINE))?;
    let name = names
        .of(class)
        .ok_or_else(|| BoxFault::UnlistedClass(place, class.to_string()))?;
    Ok(Mark::new(area, &name))
}

/// A box, which a confidence or keypoints may follow, or the box around a polygon.
fn area(numbers: &[f32], has_keypoints: bool) -> Option<Area> {
    let are_fractions = |numbers: &[f32]| {
        numbers
            .iter()
            .all(|value| (-STRAY..=1.0 + STRAY).contains(value))
    };
    match *numbers {
        [x, y, width, height, ref more @ ..] if more.len() < 2 || has_keypoints => {
            are_fractions(&numbers[..4]).then(|| Area::around((x, y), width, height))
        }
        [x, y, _, _, _, _, ..] if numbers.len().is_multiple_of(2) && are_fractions(numbers) => {
            let corner = |pick: fn(f32, f32) -> f32| {
                let corners = numbers.as_chunks().0.iter();
                corners.fold((x, y), |(x, y), &[a, b]| (pick(x, a), pick(y, b)))
            };
            Some(Area::between(corner(f32::min), corner(f32::max)))
        }
        _ => None,
    }
}
