//! Bilinear interpolation, for every view of a picture that training draws.

/// The two pixels on either side of a place along one axis. Whole numbers are pixel centres, and
/// past the edge, the edge goes on.
#[derive(Clone, Copy)]
pub struct Between {
    before: usize,
    after: usize,
    /// How far the place is towards the second.
    share: f32,
}

impl Between {
    /// For `place` on an axis of `length` pixels.
    #[inline(always)]
    pub fn new(place: f32, length: usize) -> Self {
        let last = length as i32 - 1;
        let place = place.clamp(0.0, last as f32);
        let before = place as i32;
        Self {
            before: before as usize,
            after: (before + 1).min(last) as usize,
            share: place - before as f32,
        }
    }

    #[inline(always)]
    fn blend(self, value: impl Fn(usize) -> f32) -> f32 {
        let first = value(self.before);
        first + (value(self.after) - first) * self.share
    }
}

/// The level at `x`, `y` of the picture whose levels `pixel` gives by column and row.
#[inline(always)]
pub fn sample(x: Between, y: Between, pixel: impl Fn(usize, usize) -> u8) -> f32 {
    y.blend(|row| x.blend(|column| pixel(column, row).into()))
}
