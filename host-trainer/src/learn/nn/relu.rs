//! Batch normalisation and a ReLU without a ceiling, forwards and back.

use super::block::Norm;
use super::maps::Buffer;
use multiversion::multiversion;

/// Work on single values takes whole pixels, at least this many values at a time.
const STRETCH: usize = 256;

/// A value for each channel, repeated to fill a [`STRETCH`].
fn stretched(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let values = Vec::from_iter(values);
    values.repeat(STRETCH.div_ceil(values.len()))
}

/// The mean of one `channel` over so many `pixels`, from `sums` that are [`stretched`].
fn mean(sums: &[f32], channel: usize, channels: usize, pixels: usize) -> f32 {
    sums[channel..].iter().step_by(channels).sum::<f32>() / pixels as f32
}

/// What each value is multiplied by, and what is then added.
fn lines(norms: &[Norm], shifts: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let offsets = (norms.iter().zip(shifts)).map(|(norm, shift)| shift - norm.centre * norm.gain);
    (
        stretched(norms.iter().map(|norm| norm.gain)),
        stretched(offsets),
    )
}

/// `values` normalised and shifted, through a ReLU.
#[multiversion(targets("x86_64+avx2"))]
pub fn activate(values: &[f32], norms: &[Norm], shifts: &[f32], outputs: &mut Buffer) {
    let (gains, offsets) = lines(norms, shifts);
    let outputs = outputs.sized(values.len());
    for (outputs, values) in outputs
        .chunks_mut(gains.len())
        .zip(values.chunks(gains.len()))
    {
        for (((output, value), gain), offset) in
            outputs.iter_mut().zip(values).zip(&gains).zip(&offsets)
        {
            let shifted = value * gain + offset;
            *output = if shifted > 0.0 { shifted } else { 0.0 };
        }
    }
}

/// Takes `gradients` back through [`activate`], and returns those of the shifts. Unless they are
/// `fixed`, the norms were measured on these `values`.
#[multiversion(targets("x86_64+avx2"))]
pub fn activate_back(
    values: &[f32],
    norms: &[Norm],
    shifts: &[f32],
    fixed: bool,
    gradients: &mut [f32],
) -> Vec<f32> {
    let ((gains, offsets), channels) = (lines(norms, shifts), norms.len());
    let (length, pixels) = (gains.len(), values.len() / channels);
    let (mut sums, mut products) = (vec![0.0; length], vec![0.0; length]);
    for (gradients, values) in gradients.chunks_mut(length).zip(values.chunks(length)) {
        let settings = gains
            .iter()
            .zip(&offsets)
            .zip(sums.iter_mut().zip(&mut products));
        for ((gradient, value), ((gain, offset), (sum, product))) in
            gradients.iter_mut().zip(values).zip(settings)
        {
            let passed = f32::from_bits(
                gradient.to_bits() & u32::from(value * gain + offset > 0.0).wrapping_neg(),
            );
            (*gradient, *sum, *product) = (passed * gain, *sum + passed, *product + passed * value);
        }
    }
    let level = |channel: usize| mean(&sums, channel, channels, pixels);
    if !fixed {
        let slope = |(channel, &Norm { centre, gain }): (usize, &Norm)| {
            (mean(&products, channel, channels, pixels) - centre * level(channel))
                * gain
                * gain
                * gain
        };
        let slopes = stretched(norms.iter().enumerate().map(slope));
        let base = |(channel, norm): (usize, &Norm)| {
            level(channel) * norm.gain - slopes[channel] * norm.centre
        };
        let bases = stretched(norms.iter().enumerate().map(base));
        for (gradients, values) in gradients.chunks_mut(length).zip(values.chunks(length)) {
            for (((gradient, value), slope), base) in
                gradients.iter_mut().zip(values).zip(&slopes).zip(&bases)
            {
                *gradient -= value * slope + base;
            }
        }
    }
    Vec::from_iter((0..channels).map(|channel| level(channel) * pixels as f32))
}
