//! Which levels of the pyramid a scan visits, and in which passes.

use super::options::Options;
use crate::error::Error;
use crate::input::frame::Rect;
use crate::input::pyramid::Pass;
use tinyvote_format::layout::cascade::{Cascade, Settings};

/// A region narrower than this has its largest octave scanned in a pass of its own. That takes a
/// little longer and a third less scratch, which is what a device with such frames lacks.
const FRUGAL_BELOW: u16 = 128;
/// Windows this part of their width outside the range are scanned too, since an object at the end
/// of the range may lie between two steps.
const SLACK: usize = 8;

/// The passes that a scan makes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan<'a> {
    pub settings: Settings,
    pub steps: &'a [u8],
    pub region: Rect,
    widths: (u16, u16),
}

impl<'a> Plan<'a> {
    /// `usual` is the model's own range of widths, which applies unless `options` give one.
    pub fn new(
        cascade: &Cascade<'a>,
        usual: [u16; 2],
        size: (u16, u16),
        options: &Options,
    ) -> Result<Self, Error> {
        let (region, mut widths) = (options.checked_region(size)?, options.widths(usual, size));
        if options.max_width == u16::MAX {
            // The window's own size is scanned in a frame of any size.
            widths.1 = widths.1.max(cascade.settings.width.into());
        }
        Ok(Self {
            settings: cascade.settings,
            steps: cascade.steps,
            region,
            widths,
        })
    }

    /// The most that any pass needs: words of rings, columns of running sums, and words for a row.
    pub fn needs(&self) -> (usize, usize, usize) {
        let passes = (0..)
            .map_while(|index| self.pass(index))
            .filter(|pass| !pass.scanned.is_empty());
        passes.fold((0, 0, 0), |most, pass| {
            let (rings, columns) = pass.needs();
            (rings.max(most.0), columns.max(most.1), pass.scratch_words())
        })
    }

    /// Pass `index`, of which there are two for each step. Either may have nothing to scan.
    #[inline(never)]
    pub fn pass(&self, index: usize) -> Option<Pass> {
        let (half_width, half_height) = self.settings.half();
        let step = 256 + usize::from(*self.steps.get(index / 2)?);
        let mut pass = Pass::new(self.region, step, 0..0, half_height);
        let (width, height) = pass.size;
        let size = |octave: usize| ((usize::from(self.settings.width) * pass.step) << octave) >> 8;
        let (least, most) = (usize::from(self.widths.0), usize::from(self.widths.1));
        let (mut first, mut end) = (0, 0);
        while width >> end >= 2 * half_width
            && height >> end >= 2 * half_height
            && size(end) <= most + most / SLACK
        {
            first += usize::from(size(end) < least - least / SLACK);
            end += 1;
        }
        let split = if self.region.width < FRUGAL_BELOW {
            end.min(first + 1)
        } else {
            end
        };
        pass.scanned = if index.is_multiple_of(2) {
            first..split
        } else {
            split..end
        };
        Some(pass)
    }
}
