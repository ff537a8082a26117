//! YOLO: a text file for each photo, with a line for each object.

use super::folder::Folder;
use super::sheet::{Sheet, Units};
use super::source::{NAMES_MIB, SHEET_MIB, number, start, text};
use super::yolo_names::Names;
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use std::path::Path;

const LINE: &str = "a class number and then the box's middle, width and height, or a polygon's corners, all from 0 to 1";
/// Tools let a box or a corner stray this far beyond its photo, in parts of the photo's side.
const STRAY: f32 = 0.5;
/// Keypoints lie within a box that is this many times as large as their object's.
const KEYPOINT_REACH: f32 = 1.3;
/// The rounding of a file's numbers, in parts of the photo's side.
const ROUNDING: f32 = 0.01;

/// Whether the text file at `path` starts as labels do.
pub(super) fn is_meant(path: &Path) -> bool {
    let starts = |text: String| {
        let first = text.trim_start().lines().next().and_then(numbers);
        first.is_some_and(|numbers| numbers.len() >= 5)
    };
    start(path, NAMES_MIB).is_ok_and(starts)
}

/// Reads the file at `path`, unless its photo is not in `folder`.
pub(super) fn read(
    path: &Path,
    folder: &Folder,
    names: &Names,
    has_keypoints: bool,
) -> Result<Option<Sheet>> {
    let at_fault = |fault| Error::read(path, fault);
    let Some(photo) = folder.photo_of(path, None).map_err(at_fault)? else {
        return Ok(None);
    };
    let mut sheet = Sheet::new(path, photo, Units::Fractions);
    for (count, line) in (1..).zip(text(path, SHEET_MIB)?.lines()) {
        let place = BoxPlace::Line(count);
        if !line.trim().is_empty() {
            sheet.marks.push((
                place,
                mark(place, line, names, has_keypoints).map_err(at_fault)?,
            ));
        }
    }
    Ok(Some(sheet))
}

fn numbers(line: &str) -> Option<Vec<f32>> {
    line.split_whitespace().map(number).collect()
}

fn mark(place: BoxPlace, line: &str, names: &Names, has_keypoints: bool) -> Result<Mark, BoxFault> {
    let numbers = numbers(line).unwrap_or_default();
    let (class, area) = (numbers.split_first())
        .filter(|(class, _)| **class >= 0.0 && class.fract() == 0.0)
        .and_then(|(&class, rest)| {
            Some((
                class as usize,
                area(rest, has_keypoints || names.has_keypoints)?,
            ))
        })
        .ok_or(BoxFault::Incomplete(place, LINE))?;
    let name = names
        .of(class)
        .ok_or_else(|| BoxFault::UnlistedClass(place, class.to_string()))?;
    Ok(Mark::new(area, &name))
}

/// A box, which a confidence, a track's ID or keypoints may follow, or the box around a polygon.
fn area(numbers: &[f32], has_keypoints: bool) -> Option<Area> {
    let are_fractions = |numbers: &[f32]| {
        numbers
            .iter()
            .all(|value| (-STRAY..=1.0 + STRAY).contains(value))
    };
    match *numbers {
        // Some tools put an angle there, and in no agreed unit.
        [_, _, _, _, fifth] if fifth < 0.0 || fifth > 1.0 && fifth.fract() != 0.0 => None,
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

/// Whether the long lines of `files` are boxes with more numbers after them, and not polygons.
///
/// One line may be read either way, so all decide together: those of poses have one length, most
/// fit their boxes, and some cannot be an outline.
pub(super) fn are_keypoints(files: &[&Path]) -> bool {
    let (mut length, mut lines, mut fitting, mut is_proved) = (None, 0, 0, false);
    for text in files.iter().filter_map(|file| text(file, SHEET_MIB).ok()) {
        for line in text
            .lines()
            .filter_map(numbers)
            .filter(|line| line.len() > 6)
        {
            if *length.get_or_insert(line.len()) != line.len() {
                return false;
            }
            let fits = fits_its_box(&line[1..]);
            (lines, fitting) = (lines + 1, fitting + usize::from(fits));
            is_proved = is_proved || fits && !is_outline(&line[1..]);
        }
    }
    is_proved && 10 * fitting >= 9 * lines
}

fn is_near_box(numbers: &[f32], point: &[f32]) -> bool {
    (0..2)
        .all(|axis| 2.0 * (point[axis] - numbers[axis]).abs() <= KEYPOINT_REACH * numbers[2 + axis])
}

/// Whether a confidence and a track's ID follow the box.
fn is_tracked(numbers: &[f32]) -> bool {
    matches!(numbers[4..], [_, id] if id.fract() == 0.0)
}

/// Whether what follows the box is keypoints in it, with or without their visibility. One that is
/// not seen is at zero.
fn fits_its_box(numbers: &[f32]) -> bool {
    let fits = |point: &[f32]| {
        point[..2] == [0.0; 2] || point.get(2) == Some(&0.0) || is_near_box(numbers, point)
    };
    let all_fit = |size| numbers.len() >= 4 + size && numbers[4..].chunks_exact(size).all(fits);
    is_tracked(numbers) || all_fit(2) || all_fit(3)
}

/// Whether `numbers` may well be the corners of a polygon or of a rotated box.
fn is_outline(numbers: &[f32]) -> bool {
    let (corners, odd) = numbers.as_chunks::<2>();
    if let [a, b, c, d] = corners
        && odd.is_empty()
        && (0..2).all(|axis| (a[axis] + c[axis] - b[axis] - d[axis]).abs() < ROUNDING)
    {
        return true;
    }
    let has_visibility = numbers.len() % 3 == 1
        && numbers[6..]
            .iter()
            .step_by(3)
            .all(|flag| flag.fract() == 0.0);
    // Taken for a corner, a box's width and height are mostly far from all the others.
    odd.is_empty()
        && !is_tracked(numbers)
        && !has_visibility
        && is_near_box(numbers, &corners[1])
        && !crosses_itself(corners)
}

fn crosses_itself(corners: &[[f32; 2]]) -> bool {
    /// More corners than any pose has keypoints.
    const MOST: usize = 200;
    let corners = &corners[..corners.len().min(MOST)];
    let edge = |at: usize| [corners[at], corners[(at + 1) % corners.len()]];
    let side = |[a, b]: [[f32; 2]; 2], [x, y]: [f32; 2]| {
        (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])
    };
    let splits = |line: usize, other: usize| {
        side(edge(line), edge(other)[0]) * side(edge(line), edge(other)[1]) < 0.0
    };
    (0..corners.len()).any(|a| (0..a).any(|b| splits(a, b) && splits(b, a)))
}
