//! Training windows, in the scanner's own bytes.

use tinyvote_firmware::trainer::{Contrast, GAIN_BITS};
use tinyvote_format::layout::cascade::{Settings, Source};

/// The integer deviation of a normalised window.
pub(crate) const DEVIATION: f32 = 32.0;
/// Windows, each followed by its half-size copy.
#[derive(Clone)]
pub(crate) struct Windows {
    pub settings: Settings,
    pub pixels: Vec<i8>,
}

impl Windows {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            pixels: Vec::new(),
        }
    }

    pub fn inputs(&self, source: Source) -> usize {
        self.settings.shape(source, 0).features
    }

    fn stride(&self) -> usize {
        self.inputs(Source::Window) + self.inputs(Source::Half)
    }

    pub fn len(&self) -> usize {
        self.pixels.len() / self.stride()
    }

    pub fn append(&mut self, other: &Self) {
        self.pixels.extend(&other.pixels);
    }

    pub fn push(&mut self, (window, half): (&[i8], &[i8])) {
        self.pixels.extend(window);
        self.pixels.extend(half);
    }

    /// The pixels of one window and of its half-size copy.
    pub fn get(&self, index: usize) -> (&[i8], &[i8]) {
        self.pixels[index * self.stride()..][..self.stride()].split_at(self.inputs(Source::Window))
    }

    /// Those for which `keep` holds.
    pub fn filtered(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let mut kept = Self::new(self.settings);
        (0..self.len())
            .filter(|&index| keep(index))
            .for_each(|index| kept.push(self.get(index)));
        kept
    }

    /// Writes one as a network sees it: with a mean of zero and a deviation of about one.
    #[inline(always)]
    pub fn normalised(&self, index: usize, source: Source, input: &mut [f32]) {
        let (window, half) = self.get(index);
        let pixels = if source == Source::Half { half } else { window };
        let (sum, squares) = pixels.iter().fold((0i32, 0i32), |(sum, squares), &pixel| {
            let pixel = i32::from(pixel);
            (sum.wrapping_add(pixel), squares.wrapping_add(pixel * pixel))
        });
        let contrast = Contrast::new(pixels.len(), self.settings.flat);
        let gain = contrast.gain(contrast.spread(sum, squares as u32)) as f32
            / (DEVIATION * (1 << GAIN_BITS) as f32);
        let mean = sum as f32 / pixels.len() as f32;
        for (input, &pixel) in input.iter_mut().zip(pixels) {
            *input = (f32::from(pixel) - mean) * gain;
        }
    }
}
