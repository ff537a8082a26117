//! Augmentation: made-up scenes of the word, of near misses and of other sound, in rooms and in noise.
//!
//! Sounds are mixed as the powers of their bands, so that no scene needs an FFT.

use super::sounds::{BANDS, Frame, Sound, Word, level, power};
use crate::learn::random::Random;
use multiversion::multiversion;
use std::ops::Range;

/// What one level is to the network.
pub const STEP: f32 = 1.0 / 32.0;

// Levels are in half decibels, and a foreground sound is at zero.
/// The most that a voice's speed is changed, as a level of power: by 41%.
const SPEED: f32 = 3.0;
/// The same between the two parts of a word.
const UNEVEN: f32 = 2.0;
/// The most bands that a voice is moved by: about a fifth of its frequencies.
const WARP: f32 = 3.0;
/// The levels by which a microphone may colour a voice, and hiss.
const HILLS: (f32, f32) = (16.0, 24.0);
/// The share of the words that have other sound before them, and after; and its longest pause, in frames.
const SURROUNDED: (f32, usize) = (0.35, 20);
/// The share of the scenes with an echo, what is left of it after a frame, and its levels.
const ECHO: (f32, Range<f32>, Range<f32>) = (0.3, 0.3..0.8, -30.0..0.0);
/// The share with other sound behind them, and its levels: 5 to 30 dB down.
const BABBLE: (f32, Range<f32>) = (0.6, -60.0..-10.0);
/// The same for hiss: 5 to 45 dB down.
const HISS: (f32, Range<f32>) = (0.9, -90.0..-10.0);
/// The volumes, from a few counts to near full scale.
const VOLUME: Range<f32> = -10.0..70.0;
/// The share of a word that a near miss keeps, and the share of those in which other sound takes the rest's place.
const NEAR: (Range<f32>, f32) = (0.3..0.6, 0.75);
/// The frames of a piece in spliced sound, and the share of the pieces that are no pause.
const SPLICE: (Range<usize>, f32) = (3..20, 0.8);

type Bands = [f32; BANDS];

/// What scenes are made of.
pub struct Material<'a> {
    pub words: Vec<&'a Word>,
    /// Stretches of everything else, none much longer than the others.
    pub others: Vec<&'a Sound>,
    /// White noise, as a device hears it.
    pub hiss: &'a Sound,
}

/// How a sound is played.
#[derive(Clone, Copy)]
struct Voice {
    /// Its frames for each of the scene's.
    speed: f32,
    /// The bands by which its highest frequencies are moved, as by a longer or shorter throat.
    warp: f32,
    /// What is added to the level of each band.
    colour: Bands,
}

impl Voice {
    /// One at about this `level`, whose colour has hills of up to `hills` levels.
    fn random(level: f32, hills: f32, random: &mut Random) -> Self {
        let knots: [f32; 6] = std::array::from_fn(|_| random.peaked(hills));
        let tilt = random.peaked(hills);
        let colour = std::array::from_fn(|band| {
            let place = band as f32 / BANDS as f32;
            let (knot, part) = ((5.0 * place) as usize, (5.0 * place).fract());
            level
                + knots[knot]
                + part * (knots[knot + 1] - knots[knot])
                + tilt * (2.0 * place - 0.6)
        });
        Self {
            speed: power(random.peaked(SPEED)),
            warp: random.peaked(WARP),
            colour,
        }
    }
}

/// Adds `frames` to `powers` in this `voice`, with their frame `from` at the first.
#[multiversion(targets("x86_64+avx2"))]
fn play(powers: &mut [Bands], frames: &[Frame], from: f32, voice: &Voice, gain: f32) {
    // The mel scale is linear at its low end, where scaling a frequency moves it less.
    let places: Bands = std::array::from_fn(|band| {
        let moved = voice.warp * (band as f32 + 1.0) / (band as f32 + 11.0) * 1.25;
        (band as f32 + moved).clamp(0.0, BANDS as f32 - 1.001)
    });
    let (below, parts) = (places.map(|it| it as usize), places.map(f32::fract));
    for (at, sums) in powers.iter_mut().enumerate() {
        let place = from + at as f32 * voice.speed;
        let Some(frame) = frames.get(place as usize).filter(|_| place >= 0.0) else {
            continue;
        };
        let (mut low, mut high) = ([0; BANDS], [0; BANDS]);
        for band in 0..BANDS {
            (low[band], high[band]) = (frame[below[band]], frame[below[band] + 1]);
        }
        for band in 0..BANDS {
            let (low, high) = (f32::from(low[band]), f32::from(high[band]));
            sums[band] += power(low + parts[band] * (high - low) + voice.colour[band] + gain);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn levels(powers: &[f32], gain: f32) -> Vec<f32> {
    let heard = |&power: &f32| STEP * (level(power) + gain).clamp(-128.0, 127.0);
    powers.iter().map(heard).collect()
}

/// A scene as it is put together. What is in the foreground has a level of about zero.
struct Scene<'a> {
    material: &'a Material<'a>,
    powers: Vec<Bands>,
    random: &'a mut Random,
}

impl Scene<'_> {
    fn voice(&mut self, level: f32) -> Voice {
        Voice::random(level, HILLS.0, self.random)
    }

    fn draw(&mut self, range: Range<f32>) -> f32 {
        self.random.between(range.start, range.end)
    }

    /// Fills those of `rows` that are in the scene with any stretch of other sound.
    fn other(&mut self, rows: Range<isize>, voice: &Voice) {
        let mut rows = self.within(rows);
        while !rows.is_empty() {
            let sound = self.material.others[self.random.below(self.material.others.len())];
            let spare = sound.frames.len() as f32 - rows.len() as f32 * voice.speed;
            let from = self.random.between(0.0, spare.max(0.0));
            let powers = &mut self.powers[rows.clone()];
            play(powers, &sound.frames, from, voice, -sound.loudness);
            rows.start += (sound.frames.len() as f32 / voice.speed) as usize + 1;
        }
    }

    fn within(&self, rows: Range<isize>) -> Range<usize> {
        let [start, end] = [rows.start, rows.end].map(|it| it.clamp(0, self.powers.len() as isize));
        start as usize..end.max(start) as usize
    }

    /// Plays the part of `word` between two `shares` of it, from the row `start`. Returns the row
    /// after it. An end of the word brings its margin along.
    fn part(&mut self, word: &Word, shares: [f32; 2], start: isize, voice: &Voice) -> isize {
        let (length, all) = (word.spoken.len() as f32, self.powers.len() as isize);
        let end = start + ((shares[1] - shares[0]) * length / voice.speed).round() as isize;
        let rows = self.within(
            if shares[0] > 0.0 { start } else { 0 }..if shares[1] < 1.0 { end } else { all },
        );
        let first = word.spoken.start as f32 + shares[0] * length + self.random.between(0.0, 1.0);
        let from = first + (rows.start as isize - start) as f32 * voice.speed;
        let Sound { frames, loudness } = &word.sound;
        play(&mut self.powers[rows], frames, from, voice, -loudness);
        end
    }

    /// Perhaps puts other sound before and after `rows`, at once or after a pause.
    fn surround(&mut self, rows: Range<isize>) {
        let level = self.random.peaked(HILLS.0);
        let voice = self.voice(level);
        let [before, after] = [(); 2].map(|()| self.random.below(SURROUNDED.1) as isize);
        if self.random.chance(SURROUNDED.0) {
            self.other(0..rows.start - before, &voice);
        }
        if self.random.chance(SURROUNDED.0) {
            self.other(rows.end + after..isize::MAX, &voice);
        }
    }

    /// The scene in a room, in noise and at any volume.
    fn heard(mut self) -> Vec<f32> {
        if self.random.chance(ECHO.0) {
            let (decay, share) = (self.draw(ECHO.1), power(self.draw(ECHO.2)));
            let mut tail = [0.0; BANDS];
            for row in &mut self.powers {
                for (sum, tail) in row.iter_mut().zip(&mut tail) {
                    // A constant keeps the tail from fading into subnormals, which are slow.
                    (*sum, *tail) = (
                        *sum + share * *tail,
                        decay * *tail + (1.0 - decay) * *sum + 1e-20,
                    );
                }
            }
        }
        if self.random.chance(BABBLE.0) {
            let level = self.draw(BABBLE.1);
            let voice = self.voice(level);
            self.other(0..isize::MAX, &voice);
        }
        if self.random.chance(HISS.0) {
            let level = self.draw(HISS.1);
            let (mut voice, hiss) = (
                Voice::random(level, HILLS.1, self.random),
                self.material.hiss,
            );
            // From white to brown.
            let slope = self.random.between(0.0, 2.0);
            for (band, colour) in voice.colour.iter_mut().enumerate() {
                *colour += slope * (14.0 - band as f32);
            }
            voice.speed = 1.0;
            for powers in self.powers.chunks_mut(hiss.frames.len() / 2) {
                let from = self.random.below(hiss.frames.len() / 2) as f32;
                play(powers, &hiss.frames, from, &voice, -hiss.loudness);
            }
        }
        let volume = self.draw(VOLUME);
        levels(self.powers.as_flattened(), volume)
    }
}

impl<'a> Material<'a> {
    fn scene(&'a self, rows: usize, random: &'a mut Random) -> Scene<'a> {
        Scene {
            material: self,
            powers: vec![[0.0; BANDS]; rows],
            random,
        }
    }

    /// So many `rows` in which word `index` ends at the row `end`.
    pub fn word(&self, index: usize, rows: usize, end: usize, random: &mut Random) -> Vec<f32> {
        let (word, mut scene) = (self.words[index], self.scene(rows, random));
        let mut voice = scene.voice(0.0);
        // Its two parts are said at different speeds.
        let (cut, mut later) = (scene.random.between(0.25, 0.75), voice);
        let uneven = power(scene.random.peaked(UNEVEN));
        (voice.speed, later.speed) = (voice.speed * uneven, voice.speed / uneven);
        let length = word.spoken.len() as f32 * (cut / voice.speed + (1.0 - cut) / later.speed);
        let start = end as isize - length.round() as isize;
        let middle = scene.part(word, [0.0, cut], start, &voice);
        let end = scene.part(word, [cut, 1.0], middle, &later);
        scene.surround(start..end);
        scene.heard()
    }

    /// The same for something like the word, in a voice that said it: a part of it, its parts in
    /// the wrong order, or it backwards. Without these, the voices or one syllable would do.
    pub fn near_miss(&self, rows: usize, end: usize, random: &mut Random) -> Vec<f32> {
        let word = self.words[random.below(self.words.len())];
        let mut scene = self.scene(rows, random);
        let voice = scene.voice(0.0);
        let length = (word.spoken.len() as f32 / voice.speed) as isize;
        let (start, end) = (end as isize - length, end as isize);
        let kept = scene.draw(NEAR.0);
        let row = |share: f32| start + (share * length as f32) as isize;
        let lost = match scene.random.below(6) {
            0 | 1 => scene.part(word, [0.0, kept], start, &voice)..end,
            2 | 3 => {
                scene.part(word, [1.0 - kept, 1.0], row(1.0 - kept), &voice);
                start..row(1.0 - kept)
            }
            4 => {
                scene.part(word, [1.0 - kept / 2.0, 1.0], row(1.0 - kept / 2.0), &voice);
                scene.part(word, [0.0, kept / 2.0], start, &voice)..row(1.0 - kept / 2.0)
            }
            _ => {
                scene.part(word, [0.0, 1.0], rows as isize - end, &voice);
                scene.powers.reverse();
                0..0
            }
        };
        if scene.random.chance(NEAR.1) {
            scene.other(lost, &voice);
        }
        scene.surround(start..end);
        scene.heard()
    }

    /// So many `rows` of other sound. Where it is `spliced`, short pieces make words that nobody said.
    pub fn other(&self, rows: usize, spliced: bool, random: &mut Random) -> Vec<f32> {
        let mut scene = self.scene(rows, random);
        let (voice, mut start) = (scene.voice(0.0), 0);
        while start < rows {
            let length = if spliced {
                SPLICE.0.start + scene.random.below(SPLICE.0.len())
            } else {
                rows
            };
            if !spliced || scene.random.chance(SPLICE.1) {
                scene.other(start as isize..(start + length) as isize, &voice);
            }
            start += length;
        }
        scene.heard()
    }
}
