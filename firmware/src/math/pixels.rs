//! Grey pixels as networks take them.

/// The top bit of each byte of a word.
pub const SIGNS: u32 = 0x8080_8080;

/// Four pixels from -127 to 127. Raising the darker half by one keeps -128, which the kernels
/// cannot take, from arising.
#[inline(always)]
pub fn signed(word: u32) -> u32 {
    (word + (!word >> 7 & 0x0101_0101)) ^ SIGNS
}
