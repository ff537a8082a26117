//! The gain that gives a window a standard deviation of 32, whatever its lighting.

/// The fraction bits of a gain.
pub const GAIN_BITS: u32 = 9;

/// Turns the sums over windows of one size into gains.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contrast {
    pixels: u32,
    /// The spread of a window that is just not flat.
    floor: u32,
}

impl Contrast {
    /// For windows of at most 1024 `pixels`, which are flat under a deviation of `flat`.
    pub fn new(pixels: usize, flat: u8) -> Self {
        let root = pixels as u32 * u32::from(flat.min(127));
        Self {
            pixels: pixels as u32,
            floor: ((u64::from(root) * u64::from(root)) >> 2) as u32,
        }
    }

    /// A quarter of the variance times the square of the pixel count: under 2^32.
    #[inline]
    pub fn spread(&self, sum: i32, squares: u32) -> u32 {
        let sum = u64::from(sum.unsigned_abs());
        ((u64::from(self.pixels) * u64::from(squares) - sum * sum) >> 2) as u32
    }

    /// The same for at most 512 pixels, as a half-size window has, without a long multiply.
    #[inline(always)]
    pub(crate) fn small_spread(&self, sum: i32, squares: u32) -> u32 {
        let square = sum.wrapping_mul(sum) as u32;
        self.pixels.wrapping_mul(squares).wrapping_sub(square) >> 2
    }

    #[inline(always)]
    pub(crate) fn is_flat(&self, spread: u32) -> bool {
        spread < self.floor
    }

    /// The largest gain of a window that is not flat.
    pub(crate) fn most_gain(&self) -> i32 {
        self.gain(self.floor)
    }

    /// `32 / sqrt(variance + flat^2)` to within half a percent, at most 2^14 as an integer.
    /// The floor keeps a nearly flat window's noise from being raised to full contrast.
    #[inline(always)]
    pub fn gain(&self, spread: u32) -> i32 {
        /// `2^18 / sqrt(i + 1/2)`, of which the first quarter is never read.
        static TABLE: [u16; 256] = {
            let mut table = [0; 256];
            let mut i = 64;
            while i < 256 {
                table[i] = ((1u64 << 37) / (2 * i as u64 + 1)).isqrt() as u16;
                i += 1;
            }
            table
        };
        let (spread, half_zeros) = raised(spread.saturating_add(self.floor) | 1);
        let root = TABLE[(spread >> 24) as usize];
        ((self.pixels * u32::from(root)) >> (17 - half_zeros)) as i32
    }
}

/// `value`, which is not zero, shifted up by as many pairs of bits as it can be, and their number.
#[inline(always)]
fn raised(mut value: u32) -> (u32, u32) {
    if !cfg!(any(kernel = "thumb1", kernel = "rv32")) {
        let pairs = value.leading_zeros() / 2;
        return (value << (2 * pairs), pairs);
    }
    // These cores cannot count zeros.
    let mut pairs = 0;
    macro_rules! steps {
        ($($pairs:literal)*) => {$(
            if value >> (32 - 2 * $pairs) == 0 {
                (value, pairs) = (value << (2 * $pairs), pairs + $pairs);
                // The barrier keeps it one branch.
                core::hint::black_box(());
            }
        )*};
    }
    steps!(8 4 2 1);
    (value, pairs)
}

/// A dot product of raw pixels as that of the normalised window: under 2^22.
///
/// Weights that sum to zero ignore the window's mean, and then the product cannot wrap.
#[inline(always)]
pub(crate) fn normalise(dot: i32, gain: i32) -> i32 {
    dot.wrapping_mul(gain) >> GAIN_BITS
}
