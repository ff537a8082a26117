//! Lines from numbers to codes, followed without float arithmetic.

use tinyvote_format::layout::columns::{INFINITE, Knot, MISSING, knot};

/// The tuned kernels give a hidden bit even to a number that has none. From this scale up it is
/// shifted out, and they leave smaller scales to [`number`].
#[cfg(any(kernel = "dsp", kernel = "helium", kernel = "thumb1"))]
pub const LEAST_SCALE: u32 = 25;

/// Follows the broken line through `knots` to the code of the `f32` with these `bits`. The line is
/// level past either end.
#[inline(never)]
pub fn number(knots: &[Knot], bits: u32) -> u8 {
    // With this, floats of the value's sign order as integers do, and the others stay on their side.
    let flip = (bits as i32 >> 31) as u32 >> 1;
    let is_above = |k: &Knot| (knot(k).0 ^ flip) as i32 > (bits ^ flip) as i32;
    let Some((mut low, rest)) = knots.split_first().filter(|_| bits << 1 <= INFINITE << 1) else {
        return MISSING;
    };
    if !is_above(low) {
        for high in rest {
            if is_above(high) {
                return Line::new(low, high).between(bits);
            }
            low = high;
        }
    }
    knot(low).1
}

/// The feature and the operands of a numeric column with this `code`.
#[inline(always)]
pub fn numeric(code: u8) -> (i8, [u8; 2]) {
    match code {
        MISSING => (0, [MISSING; 2]),
        _ => (code.wrapping_sub(127) as i8, [code, 254 - code]),
    }
}

/// The line between two neighbouring knots, in units of the last place of the larger one.
///
/// A tuned kernel loads its fields in this order.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    /// The larger knot's exponent.
    pub scale: u32,
    pub low: i32,
    /// From the low knot to the high one.
    pub length: u32,
    /// Lengths reach 2^25; two bits less leaves room to multiply by 254.
    pub coarse: u32,
    pub from: u32,
    pub rise: u32,
}

impl Line {
    #[inline(always)]
    pub fn new(low: &Knot, high: &Knot) -> Self {
        let ((low, from), (high, to)) = (knot(low), knot(high));
        let scale = exponent(low).max(exponent(high));
        let low = fixed(low, scale);
        let length = (fixed(high, scale) - low) as u32;
        Self {
            scale,
            low,
            length,
            coarse: if length >> 23 == 0 { 0 } else { 2 },
            from: from.into(),
            rise: (to - from).into(),
        }
    }

    /// The code of the `f32` with these `bits`, which lies between the knots.
    #[inline(always)]
    fn between(&self, bits: u32) -> u8 {
        self.at((fixed(bits, self.scale) - self.low) as u32)
    }

    /// The code of the `f32` with these `bits`, or `None` if it is NaN or beyond the knots.
    #[inline(always)]
    pub fn number(&self, bits: u32) -> Option<u8> {
        (exponent(bits) <= self.scale).then_some(())?;
        self.within(fixed(bits, self.scale))
    }

    /// The same for a whole number. It is also `None` if the knots are too large or small for this.
    #[inline(always)]
    pub fn whole(&self, value: i32) -> Option<u8> {
        let shift = Some(150u32.wrapping_sub(self.scale)).filter(|&shift| shift < 24)?;
        ((value << shift) >> shift == value).then_some(())?;
        self.within(value << shift)
    }

    /// Sets `features` from `items` for as long as `code` gives theirs, and returns how many it did.
    #[inline(always)]
    pub fn each<T: Copy>(
        &self,
        items: &[T],
        features: &mut [i8],
        code: impl Fn(&Self, T) -> Option<u8>,
    ) -> usize {
        let (line, mut done) = (*self, 0);
        for (feature, &item) in features.iter_mut().zip(items) {
            let Some(code) = code(&line, item) else { break };
            *feature = code.wrapping_sub(127) as i8;
            done += 1;
        }
        done
    }

    #[inline(always)]
    fn within(&self, value: i32) -> Option<u8> {
        let part = value.wrapping_sub(self.low) as u32;
        (part <= self.length).then(|| self.at(part))
    }

    /// Rounds to nearest.
    #[inline(always)]
    fn at(&self, part: u32) -> u8 {
        let span = self.length >> self.coarse;
        self.from as u8 + quotient((part >> self.coarse) * self.rise + span / 2, span.max(1))
    }
}

/// `above / below`, which is under 256; `below` is at most 2^23.
#[inline(always)]
fn quotient(mut above: u32, below: u32) -> u8 {
    if !cfg!(kernel = "thumb1") {
        return (above / below) as u8;
    }
    // These cores cannot divide. Each step shifts a bit of the quotient in under the remainder.
    let below = below << 7;
    macro_rules! steps {
        ($($_step:tt)*) => {$(
            above = if above >= below { 2 * (above - below) + 1 } else { 2 * above };
            _ = $_step;
        )*};
    }
    steps!(0 1 2 3 4 5 6 7);
    above as u8
}

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    (bits << 1 >> 24).max(1)
}

/// The significand of an `f32` whose exponent is at most `scale`, shifted to that exponent
/// and cut towards zero.
#[inline(always)]
fn fixed(bits: u32, scale: u32) -> i32 {
    let significand = (bits & 0x7FFF_FFFF) - ((exponent(bits) - 1) << 23);
    let (magnitude, sign) = (
        significand.unbounded_shr(scale - exponent(bits)) as i32,
        bits as i32 >> 31,
    );
    (magnitude ^ sign) - sign
}
