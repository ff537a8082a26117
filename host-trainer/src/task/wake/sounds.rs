//! Recordings as the levels of their mel bands, and the words that lie in clips.

use std::ops::Range;

/// The bands of a frame.
pub const BANDS: usize = 40;
/// The frames in a second.
pub const FRAMES_A_SECOND: usize = 50;
/// A frame belongs to a word if it is within this many decibels of the word's loudest,
const WORD_RANGE: f32 = 28.0;
/// and this many over the clip's quiet frames, where the word is loud enough for that.
const OVER_QUIET: f32 = 9.0;
/// A pause of more frames ends a word.
const PAUSE: usize = 12;
/// A sound of fewer frames is a click.
const SHORTEST: usize = 6;
/// A clip of more frames may hold the word several times: each sound within so many decibels of its loudest.
const SEVERAL: (usize, f32) = (4 * FRAMES_A_SECOND, 12.0);
/// The frames that a word keeps on either side, where it fades.
const MARGIN: usize = 10;

/// The level of each band in half decibels, as a device measures it.
pub type Frame = [i8; BANDS];

/// The power of a `level`, within a thousandth. It is plain arithmetic, and so fast and the same everywhere.
#[inline(always)]
pub fn power(level: f32) -> f32 {
    // Adding 1.5 times 2^23 leaves the nearest whole number in the low bits.
    const WHOLE: f32 = 12_582_912.0;
    let octaves = level * (std::f32::consts::LOG2_10 / 20.0);
    let rounded = octaves + WHOLE;
    let part = octaves - (rounded - WHOLE);
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    scale * (1.0 + part * (std::f32::consts::LN_2 + part * (0.2422 + part * 0.0555)))
}

/// The inverse of [`power`], within a hundredth of a level.
#[inline(always)]
pub fn level(power: f32) -> f32 {
    let whole = (power.to_bits() >> 23) as i32 - 127;
    let part = f32::from_bits(power.to_bits() & 0x7F_FFFF | 0x3F80_0000) - 1.0;
    let octaves = whole as f32 + part * (1.4235 + part * (-0.5878 + part * 0.1656));
    octaves * (20.0 * std::f32::consts::LOG10_2)
}

/// The level of all bands of `frame` together.
fn loudness(frame: &Frame) -> f32 {
    level(frame.iter().map(|&band| power(band.into())).sum())
}

/// A stretch of a recording.
#[derive(Clone, Debug)]
pub struct Sound {
    pub frames: Vec<Frame>,
    /// The level of its mean power.
    pub loudness: f32,
}

impl Sound {
    pub fn new(frames: Vec<Frame>) -> Self {
        let loudness = mean_loudness(&frames);
        Self { frames, loudness }
    }
}

fn mean_loudness(frames: &[Frame]) -> f32 {
    let sum: f64 = (frames.iter().map(|it| f64::from(power(loudness(it))))).sum();
    level((sum / frames.len().max(1) as f64) as f32)
}

/// One saying of the wake word.
#[derive(Clone, Debug)]
pub struct Word {
    /// It, with a little of what lies around it. The loudness is its own.
    pub sound: Sound,
    /// Its own frames of those.
    pub spoken: Range<usize>,
}

/// The words in a `clip`, found by their loudness: one, unless it is long or silent.
pub fn words(clip: &[Frame]) -> Vec<Word> {
    let levels = Vec::from_iter(clip.iter().map(loudness));
    let mut sorted = levels.clone();
    sorted.sort_by(f32::total_cmp);
    // A click is too short to be taken for the peak, and padding is not the room's quiet.
    let silence = loudness(&[i8::MIN; BANDS]);
    sorted.retain(|&level| level > silence);
    let Some(&peak) = sorted.iter().rev().nth(SHORTEST / 2) else {
        return Vec::new();
    };
    let over_quiet = (sorted[sorted.len() / 10] + 2.0 * OVER_QUIET).min(peak - 2.0 * OVER_QUIET);
    let least = over_quiet.max(peak - 2.0 * WORD_RANGE);
    let mut bursts: Vec<Range<usize>> = Vec::new();
    for at in (0..clip.len()).filter(|&at| levels[at] >= least) {
        match bursts.last_mut() {
            Some(last) if at <= last.end + PAUSE => last.end = at + 1,
            _ => bursts.push(at..at + 1),
        }
    }
    bursts.retain(|burst| burst.len() >= SHORTEST);
    let energy =
        |burst: &Range<usize>| level(levels[burst.clone()].iter().map(|&it| power(it)).sum());
    let most = bursts.iter().map(energy).fold(f32::MIN, f32::max);
    let slack = if clip.len() > SEVERAL.0 {
        SEVERAL.1
    } else {
        0.0
    };
    bursts.retain(|burst| energy(burst) >= most - 2.0 * slack);
    let word = |burst: Range<usize>| {
        let start = burst.start.saturating_sub(MARGIN);
        Word {
            sound: Sound {
                frames: clip[start..clip.len().min(burst.end + MARGIN)].into(),
                loudness: mean_loudness(&clip[burst.clone()]),
            },
            spoken: burst.start - start..burst.end - start,
        }
    };
    bursts.into_iter().map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_and_powers_are_half_decibels() {
        for step in -2000..2000 {
            let (halves, exact) = (step as f32 / 7.0, 10f32.powf(step as f32 / 140.0));
            assert!((power(halves) / exact - 1.0).abs() < 1e-3, "{halves}");
            assert!((level(exact) - halves).abs() < 0.01, "{halves}");
        }
    }

    #[test]
    fn a_word_is_found_beside_a_click_and_each_of_a_long_clip_is() {
        let clip = |length: usize, loud: &[Range<usize>]| {
            let is_loud = |at| loud.iter().any(|range| range.contains(&at));
            Vec::from_iter((0..length).map(|at| [if is_loud(at) { 20 } else { -50 }; BANDS]))
        };
        let lengths =
            |clip: Vec<Frame>| Vec::from_iter(words(&clip).iter().map(|it| it.spoken.len()));
        assert_eq!(lengths(clip(150, &[3..5, 60..70, 75..90])), [30]);
        assert_eq!(lengths(clip(400, &[20..50, 200..225, 300..302])), [30, 25]);
        assert_eq!(lengths(vec![[i8::MIN; BANDS]; 50]), [0; 0]);
    }
}
