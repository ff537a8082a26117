//! Nearest-neighbour resizing.

use super::bench::shared;
use crate::math::kernel::conv as kernel;
use crate::math::kernel::work::Runs;
use tinyvote_format::layout::layer::Layer;
use tinyvote_format::proved::Proved;

/// Makes row `y` by repeating the input's pixels.
#[inline(never)]
pub fn row(layer: &Layer<'_>, y: usize, memory: &mut [u8]) {
    let ([across, down], size, memory) = (layer.window, layer.input.size, shared(memory));
    let nearest = |at: usize, times: usize, side: usize| (at / times.max(1)).min(side - 1);
    let from = layer.input.row(nearest(y, down.stride, size.height));
    let (to, width, length) = (layer.output.row(y), layer.output.size.width, size.channels);
    for x in (0..width).step_by(across.stride.max(1)) {
        let runs = Runs {
            count: (width - x).min(across.stride) as u8,
            length,
            from_step: 0,
            to_step: length,
        };
        let from = memory.get(from + nearest(x, across.stride, size.width) * length..);
        kernel::copy(from.proved(), memory.get(to + x * length..).proved(), runs);
    }
}
