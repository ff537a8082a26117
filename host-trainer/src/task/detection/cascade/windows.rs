//! Training windows, in the scanner's own bytes.

use crate::base::error::Result;
use crate::task::detection::spool::Spool;
use tinyvote_firmware::trainer::{Contrast, GAIN_BITS};
use tinyvote_format::layout::cascade::{Settings, Source};

/// The integer deviation of a normalised window.
pub(crate) const DEVIATION: f32 = 32.0;
/// The windows of a set that are in memory at once, for each thread.
const PAGE: usize = 4096;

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

    pub fn push(&mut self, (window, half): (&[i8], &[i8])) {
        self.pixels.extend(window);
        self.pixels.extend(half);
    }

    /// The pixels of one window and of its half-size copy.
    pub fn get(&self, index: usize) -> (&[i8], &[i8]) {
        self.pixels[index * self.stride()..][..self.stride()].split_at(self.inputs(Source::Window))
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

/// A set of windows that may be too large for memory. Its clones share them.
#[derive(Clone)]
pub(crate) struct WindowSet {
    /// None, of their shape.
    blank: Windows,
    spool: Spool,
    count: usize,
}

impl WindowSet {
    pub fn new(settings: Settings) -> Self {
        Self {
            blank: Windows::new(settings),
            spool: Spool::default(),
            count: 0,
        }
    }

    pub fn inputs(&self, source: Source) -> usize {
        self.blank.inputs(source)
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Adds to a set that has not been cloned.
    pub fn append(&mut self, windows: &Windows) -> Result<()> {
        self.spool.append(&Vec::from_iter(
            windows.pixels.iter().map(|&pixel| pixel as u8),
        ))?;
        self.count += windows.len();
        Ok(())
    }

    fn load(&self, first: usize, count: usize) -> Windows {
        let stride = self.blank.stride();
        let bytes = self.spool.read((first * stride) as u64, count * stride);
        Windows {
            pixels: bytes.into_iter().map(|byte| byte as i8).collect(),
            ..self.blank
        }
    }

    /// The number of pages that it is read in.
    pub fn pages(&self) -> usize {
        self.count.div_ceil(PAGE)
    }

    pub fn page(&self, page: usize) -> Windows {
        self.load(page * PAGE, PAGE.min(self.count - page * PAGE))
    }

    /// Those for which `keep` holds.
    pub fn filtered(&self, keep: impl Fn(usize) -> bool) -> Result<Self> {
        let mut all = Self::new(self.blank.settings);
        for page in 0..self.pages() {
            let (windows, mut kept) = (self.page(page), self.blank.clone());
            let indices = (0..windows.len()).filter(|index| keep(page * PAGE + index));
            indices.for_each(|index| kept.push(windows.get(index)));
            all.append(&kept)?;
        }
        Ok(all)
    }

    /// As [`Windows::normalised`].
    pub fn normalised(&self, index: usize, source: Source, input: &mut [f32]) {
        self.load(index, 1).normalised(0, source, input);
    }
}
