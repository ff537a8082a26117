//! The cycles of encoding a row.

use super::cpu::Cycles;
use tinyvote_format::layout::columns::{Column, FEATURE};
use tinyvote_format::layout::{front_end::Row, vote::Vote};

/// How a row's numbers come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Given {
    Floats,
    /// As floats, some of which stand for missing readings.
    Marked,
    Integers,
}

const CALL: Cycles = Cycles(280.0, 130.0);
/// A column on the line that all share, from a float and from a whole number.
const ALIKE: [Cycles; 2] = [Cycles(51.0, 23.0), Cycles(105.0, 55.0)];
/// The start of a run of plain numbers, one of them, and one of a column that has no knots.
const RUN: Cycles = Cycles(110.0, 170.0);
const NUMBER: Cycles = Cycles(290.0, 80.0);
const UNUSED: Cycles = Cycles(110.0, 28.0);
/// The M4 starts again after each 64 columns.
const RESTART: Cycles = Cycles(0.0, 450.0);
/// Any other column, each byte that it writes, and its knots if it has any.
const SINGLE: Cycles = Cycles(285.0, 240.0);
const BYTE: Cycles = Cycles(11.0, 7.5);
const KNOTS: Cycles = Cycles(350.0, 150.0);
/// Making a float of a whole number, or looking for a marker.
const CONVERSION: Cycles = Cycles(85.0, 28.0);
const MARKER: Cycles = Cycles(110.0, 75.0);
/// Adding up a feature.
const FEATURE_SUM: Cycles = Cycles(3.5, 1.0);

/// The cycles of `row`, for a `vote` that may not read all forms of its codes.
pub fn row(row: &Row<'_>, vote: &Vote<'_>, given: Given) -> Cycles {
    let (count, has_networks) = (usize::from(row.count), vote.network_count > 0);
    let has_operands = !vote.stored.rules.is_empty() || vote.boxes().is_some();
    let mut cycles = CALL + FEATURE_SUM * (usize::from(has_networks) * vote.shape.features);
    if given == Given::Marked {
        cycles += MARKER * count;
    }
    if row.alike && has_networks {
        let operands = BYTE * (2 * usize::from(has_operands));
        return cycles
            + RUN * 2
            + (ALIKE[usize::from(given == Given::Integers)] + operands) * count;
    }
    if given == Given::Integers {
        cycles += CONVERSION * count;
    }
    let is_plain = |column: &Column<'_>| column.flags & !FEATURE == 0;
    let columns = Vec::from_iter(row.columns);
    let runs = columns.chunk_by(|a, b| is_plain(a) == is_plain(b));
    cycles += RUN * runs.filter(|run| is_plain(&run[0])).count();
    cycles += RESTART * (count / 64);
    let each = |column: &Column<'_>| {
        let bytes = usize::from(has_networks) * column.features()
            + usize::from(has_operands) * column.operands();
        match (is_plain(column), column.knots.is_empty()) {
            (true, true) => UNUSED,
            (true, false) => NUMBER,
            (false, true) => SINGLE + BYTE * bytes,
            (false, false) => SINGLE + BYTE * bytes + KNOTS,
        }
    };
    cycles + columns.iter().map(each).sum()
}

/// The cycles of shrinking a grey `frame` to pixels of `size`.
pub fn shrinking(frame: (u16, u16), (width, height): (usize, usize)) -> Cycles {
    const READ: Cycles = Cycles(19.0, 13.0);
    const LINE: Cycles = Cycles(40.0, 30.0);
    const PIXEL: Cycles = Cycles(1080.0, 210.0);
    let (across, down) = (width.max(frame.0.into()), height.max(frame.1.into()));
    READ * (across * down) + LINE * (width * down) + PIXEL * (width * height)
}
