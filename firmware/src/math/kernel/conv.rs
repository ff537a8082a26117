//! The inner loops of convolutions, behind the checks that make the tuned ones safe.
//!
//! Values are signed bytes at any alignment, four to a word. No weight is -128.
#![allow(unsafe_code)]

#[cfg(kernel = "dsp")]
use super::dsp::convolve as tuned;
#[cfg(kernel = "helium")]
use super::helium::convolve as tuned;
#[cfg(kernel = "portable")]
use super::portable::convolve as tuned;
#[cfg(kernel = "rv32")]
use super::rv32::convolve as tuned;
#[cfg(kernel = "thumb1")]
use super::thumb1::convolve as tuned;
use tinyvote_format::proved::broken;

pub use super::shapes::Packed;
pub use tuned::{copy, scaled};

/// Lays out four equally long windows for [`four`]. `packed` has one item more than each has words.
#[inline(always)]
#[allow(unused_unsafe, reason = "some kernels are safe")]
pub fn pack(windows: [&[[u8; 4]]; 4], packed: &mut [Packed]) {
    if packed.len() < 2 || windows.iter().any(|words| words.len() + 1 != packed.len()) {
        return broken();
    }
    // SAFETY: the lengths are as documented, and not zero.
    unsafe { tuned::pack(windows, packed) }
}

/// Sets each row of `sums` to the dot products of one filter of `weights` with the `packed` windows.
#[inline(always)]
#[allow(unused_unsafe, reason = "some kernels are safe")]
pub fn four(weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    if weights.is_empty() || weights.len() != packed.len().saturating_sub(1) * sums.len() {
        return broken();
    }
    // SAFETY: there are weights for each word and row of sums, and some of each.
    unsafe { tuned::four(weights, packed, sums) }
}

/// Sets each of `sums` to the dot product of one filter of `weights` with `window`.
#[inline(always)]
#[allow(unused_unsafe, reason = "some kernels are safe")]
pub fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    if weights.is_empty() || weights.len() != window.len() * sums.len() {
        return broken();
    }
    // SAFETY: as for `four`.
    unsafe { tuned::one(weights, window, sums) }
}

/// Sets the sums of each four channels. They have a word of `weights` for each of `taps`, which is
/// where a pixel starts in `memory`.
#[inline(always)]
#[allow(unused_unsafe, reason = "some kernels are safe")]
pub fn depthwise(weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    let last = memory.len().checked_sub(4 * sums.len());
    let within = last.is_some_and(|last| taps.iter().all(|&tap| tap as usize <= last));
    if !within || weights.is_empty() || weights.len() != taps.len() * sums.len() {
        return broken();
    }
    // SAFETY: as for `four`, and the memory has a word for each row of sums after each tap.
    unsafe { tuned::depthwise(weights, memory, taps, sums) }
}
