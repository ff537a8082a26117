//! The FFT's answers to seeded frames. The test on the PC compiles this file too.

use tinyvote_firmware::trainer::fft::{powers, work_words};

/// The lengths of a frame.
pub const SIZES: [usize; 6] = [16, 32, 64, 128, 256, 512];

/// A hash of the powers of loud, quiet and extreme frames of `n` samples, at both alignments.
#[inline(never)]
pub fn checksum(n: usize) -> u32 {
    let (mut samples, mut work) = ([0; 513], [0; work_words(512)]);
    let (mut state, mut hash) = (n as u32, 0_u32);
    for round in 0..256 {
        let (shift, bin) = (round / 16, 1 + state as usize % (n / 2));
        let frame = &mut samples[round % 2..][..n];
        for (i, sample) in frame.iter_mut().enumerate() {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let (noise, high) = ((state >> 16) as i16, (i * bin) & (n / 2) == 0);
            *sample = match round / 2 % 8 {
                0 => noise >> shift,
                1 => (noise >> shift).saturating_sub(30_000),
                2 => (noise >> 15) ^ i16::MAX,
                3 => [i16::MIN, i16::MAX][usize::from(high)],
                4 => [-22_999, 22_999][usize::from(high)] >> shift,
                5 => [i16::MIN, i16::MAX][usize::from(i == bin)] >> shift,
                6 => [i16::MAX, i16::MIN][usize::from(i == n - bin)] >> shift,
                _ => i16::MIN >> shift,
            };
        }
        let (powers, exponent) = powers(frame, &mut work[..work_words(n)]);
        for &word in powers.iter().chain(&[exponent as u32]) {
            hash = (hash.rotate_left(5) ^ word).wrapping_mul(0x9E37_79B1);
        }
    }
    hash
}
