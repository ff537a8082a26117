//! Runs a detector's judge on a patch. Each map has a border of one pixel that stands for zero.

use super::dense::{self, Input};
use crate::input::patch::Patch;
use crate::math::scratch::Arena;
use crate::math::{curves, kernel};
use tinyvote_format::layout::judge::{Block, FIRST_MAP, Judge, Map};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::proved::{Proved, broken, paired};

/// Four rectifiers at rest.
const RESTING: u32 = 0x8181_8181;

/// The memory in which a judge runs.
pub(crate) struct Maps<'s> {
    /// Layers read one of these and write the other, in turn.
    maps: [&'s mut [u32]; 2],
    /// What one neuron reads.
    gathered: &'s mut [u32],
    dots: &'s mut [i32],
    greatest: &'s mut [i32],
}

/// The words of a pixel of `map`, and of a row with its border.
fn strides(map: Map) -> (usize, usize) {
    (map.channels / 4, (map.side + 2) * (map.channels / 4))
}

impl<'s> Maps<'s> {
    #[inline(never)]
    pub fn new(judge: &Judge<'_>, arena: &mut Arena<'s>) -> Self {
        let (mut sizes, mut gathered, mut widest) = ([0, size_of::<Patch>() / 4], 0, 0);
        for (index, block) in judge.blocks().enumerate() {
            let (pixel, row) = strides(block.input);
            sizes[index % 2] = sizes[index % 2].max(row * (block.input.side + 2));
            gathered = gathered.max(block.reach() * block.reach() * pixel);
            widest = widest.max(block.output.channels);
        }
        Self {
            maps: [arena.take(sizes[0]), arena.take(sizes[1])],
            gathered: arena.take(gathered),
            dots: arena.take(widest),
            greatest: arena.take(widest),
        }
    }

    /// The bits of the outputs of `judge`, for the patch that `cut` makes.
    #[inline(never)]
    pub fn run(&mut self, judge: &Judge<'_>, cut: &dyn Fn(&mut Patch)) -> &[i32] {
        let [input, output] = &mut self.maps;
        let (mut input, mut output) = (&mut **input, &mut **output);
        bytemuck::cast_slice_mut(output)
            .first_chunk_mut()
            .map(cut)
            .proved();
        input.fill(0);
        let (side, row) = (FIRST_MAP.side, strides(FIRST_MAP).1);
        for (y, from) in output.chunks_exact(side).take(side).enumerate() {
            let to = input.get_mut((y + 1) * row + 1..).proved();
            to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        }
        for block in judge.blocks() {
            let (layer, channels) = (&block.layer, block.output.channels);
            if layer.activation == Activation::Output {
                let dots = self.dots.get_mut(..channels).proved();
                weigh(&block, input, (1, 1), self.gathered, dots);
                for (dot, neuron) in paired(dots.iter_mut(), layer.neurons) {
                    *dot = dense::clamped(dense::scaled(layer.shift, neuron, *dot));
                }
                return dots;
            }
            let dots = self.dots.get_mut(..channels).proved();
            let greatest = self.greatest.get_mut(..channels).proved();
            convolve(
                &block,
                Ends { input, output },
                self.gathered,
                Pool { dots, greatest },
            );
            (input, output) = (output, input);
        }
        broken()
    }
}

/// The maps that a layer reads and writes.
struct Ends<'m> {
    input: &'m [u32],
    output: &'m mut [u32],
}

/// For max pooling: each channel's dot product at one pixel, and the greatest so far.
struct Pool<'m> {
    dots: &'m mut [i32],
    greatest: &'m mut [i32],
}

/// A scale is never negative, so the greatest dot product is pooled before it is scaled.
#[inline(never)]
fn convolve(
    block: &Block<'_>,
    Ends { input, output }: Ends<'_>,
    gathered: &mut [u32],
    Pool { dots, greatest }: Pool<'_>,
) {
    let (side, (pixel, row)) = (block.output.side, strides(block.output));
    let pools = usize::from(side < block.input.side);
    output.fill(RESTING);
    for y in 0..side {
        for x in 0..side {
            weigh(block, input, (x << pools, y << pools), gathered, greatest);
            for other in 1..1 + 3 * pools {
                let at = (2 * x + other % 2, 2 * y + other / 2);
                weigh(block, input, at, gathered, dots);
                paired(greatest.iter_mut(), &*dots).for_each(|(most, &dot)| *most = dot.max(*most));
            }
            let to = output.get_mut((y + 1) * row + (x + 1) * pixel..).proved();
            let sums = paired(block.layer.neurons, &*greatest);
            for ((neuron, &dot), value) in sums.zip(bytemuck::cast_slice_mut::<_, i8>(to)) {
                *value = curves::relu(dense::scaled(block.layer.shift, neuron, dot));
            }
        }
    }
}

/// Sets `dots` for the pixels of `input` from `x`, `y` on, counting its border.
#[inline(never)]
fn weigh(
    block: &Block<'_>,
    input: &[u32],
    (x, y): (usize, usize),
    gathered: &mut [u32],
    dots: &mut [i32],
) {
    let (reach, (pixel, row)) = (block.reach(), strides(block.input));
    let (mut from, mut filled, run) = (y * row + x * pixel, 0, reach * pixel);
    for _ in 0..reach {
        let to = gathered.get_mut(filled..filled + run).proved();
        for (to, word) in paired(to, input.get(from..from + run).proved()) {
            *to = *word;
            dense::keep_rolled();
        }
        (from, filled) = (from + row, filled + run);
    }
    let words = gathered.get(..filled).proved();
    let sum = kernel::sum(words);
    dense::dots(&block.layer, Input { words, sum }, dots);
}
