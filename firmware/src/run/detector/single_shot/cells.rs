//! What a decoder takes and gives.

use tinyvote_format::layout::layer::Size;

/// A box in a level, in 256ths of its pixels.
#[derive(Clone, Copy)]
pub struct Decoded {
    pub centre: [i32; 2],
    pub size: [i32; 2],
    /// The bits of its log-odds, within 24.
    pub odds: i32,
    /// From 1.
    pub class: u8,
}

/// Row `y` of an output, or all of a grid.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub values: &'a [u8],
    pub y: usize,
    /// That of the output.
    pub size: Size,
    /// The width and height of the level.
    pub level: (usize, usize),
    /// The level's pixels along a cell.
    pub stride: usize,
    /// The model's classes of object.
    pub objects: usize,
}

impl Cells<'_> {
    /// A length in 256ths of a cell along an `axis`, as 256ths of the level's pixels.
    pub fn pixels(&self, axis: usize, parts: usize) -> i32 {
        let (side, cells) = match axis {
            0 => (self.level.0, self.size.width),
            _ => (self.level.1, self.size.height),
        };
        let cells = cells.max(1);
        (parts / cells * side + parts % cells * side / cells) as i32
    }
}
