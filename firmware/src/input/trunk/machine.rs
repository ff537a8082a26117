//! Takes a trunk's turns, in as many slices as the caller likes.

use super::bench::{Bench, Needs};
use super::{convolve, depthwise, each, enlarge, picture, pool};
use crate::error::Error;
use crate::input::{draws::Draws, frame::Frame};
use crate::math::curves::ln;
use crate::math::scratch::Arena;
use tinyvote_format::layout::layer::{Layer, Op};
use tinyvote_format::layout::trunk::{Ending, Trunk};
use tinyvote_format::proved::{Proved, broken, paired};

/// Raw input for a classifier that works in slices, or is traced.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A frame of any size and format.
    Frame(&'a Frame<'a>),
    /// The input of a trunk, as the network that it was imported from takes it.
    Tensor(&'a [i8]),
}

/// Where a trunk's first layer gets its rows.
pub enum Source<'a> {
    Input(Input<'a>),
    /// Noise for a self-test.
    Draws(&'a mut Draws),
}

/// Is shown each row that is made, after its layer's index and its own.
pub type Listener<'a> = Option<&'a mut dyn FnMut(usize, usize, &[i8])>;

/// A trunk with its memory.
pub struct Machine<'a> {
    trunk: Trunk<'a>,
    /// The turn that comes next, and the pixels of it that are done.
    place: &'a mut [u32],
    bench: Bench<'a>,
}

impl<'a> Machine<'a> {
    /// Takes from `arena` what `trunk` needs, and leaves it as it was.
    #[inline(never)]
    pub fn new(trunk: Trunk<'a>, arena: &mut Arena<'a>) -> Self {
        let needs = trunk.layers().fold(Needs::default(), Needs::with);
        Self {
            trunk,
            place: arena.take(2),
            bench: Bench::new(trunk.memory as usize, needs, arena),
        }
    }

    /// Forgets an input that is half done.
    pub fn restart(&mut self) {
        self.place.fill(0);
    }

    /// Does about `budget` multiplications. Returns whether the outputs are ready.
    #[inline(never)]
    pub fn advance(
        &mut self,
        mut source: Source<'_>,
        budget: Option<u32>,
        mut listener: Listener<'_>,
    ) -> Result<bool, Error> {
        self.check(&source)?;
        let [turn, done] = self.place else {
            return Ok(broken());
        };
        let mut spent = 0usize;
        while let Some((index, rows)) = self.trunk.turn(*turn as usize) {
            // Borrowed where it lies, to keep one copy off the stack.
            let Some(layer) = &self.trunk.layer(index) else {
                return Ok(broken());
            };
            let (size, terms) = (layer.output.size, layer.terms());
            let pixels = rows.start * size.width..rows.end * size.width;
            while let at = pixels.start + *done as usize
                && at < pixels.end
            {
                if budget.is_some_and(|budget| spent > budget as usize) {
                    return Ok(false);
                }
                let left = budget.map_or(usize::MAX, |budget| {
                    affordable(layer, budget as usize - spent)
                });
                let left = left.min(pixels.end - at);
                let count = piece(layer, at, left, &mut source, &mut self.bench);
                *done += count as u32;
                spent = spent.saturating_add((count * size.channels).saturating_mul(terms));
            }
            if let Some(listener) = &mut listener {
                for y in rows {
                    let row = self.bench.memory.get(layer.output.row(y)..).proved();
                    listener(index, y, signed(row.get(..size.row()).proved()));
                }
            }
            end_turn(turn, done);
        }
        *turn = 0;
        Ok(true)
    }

    /// For a streaming trunk: drops the rows that each layer is done with, and moves the others up.
    #[inline(never)]
    pub fn slide(&mut self) {
        for Layer {
            input,
            output,
            window: [_, down],
            ..
        } in self.trunk.layers().skip(1)
        {
            let rest = self.bench.memory.get_mut(input.offset..).proved();
            let kept = rest.get_mut(..input.rows * input.size.row()).proved();
            let done = (output.size.height * down.stride).saturating_mul(input.size.row());
            if done < kept.len() {
                kept.copy_within(done.., 0);
            }
        }
    }

    fn check(&self, source: &Source<'_>) -> Result<(), Error> {
        let need = self.trunk.input().values();
        match source {
            Source::Input(Input::Frame(_)) if !self.trunk.takes_frames() => Err(Error::WrongModel),
            Source::Input(Input::Tensor(values)) if values.len() != need => Err(Error::Tensor {
                have: values.len() as u32,
                need: need as u32,
            }),
            _ => Ok(()),
        }
    }

    /// The last layer's values.
    pub fn outputs(self) -> &'a [i8] {
        last_values(&self.trunk, self.bench.memory)
    }

    /// Puts `values` in place of the last layer's.
    pub fn set_outputs(self, values: &[i8]) -> Result<(), Error> {
        let output = self.trunk.output();
        let (have, need) = (values.len() as u32, output.size.values() as u32);
        if have != need {
            return Err(Error::Tensor { have, need });
        }
        let place = self.bench.memory.get_mut(output.offset..).proved();
        (place.iter_mut().zip(values)).for_each(|(to, &value)| *to = value as u8);
        Ok(())
    }

    /// Sets `evidence` to what `outputs` say of each class. One output speaks for the second of two.
    #[cfg_attr(not(feature = "conv"), expect(dead_code))]
    pub fn weigh(ending: Ending, outputs: &[i8], evidence: &mut [i32]) {
        let weigh = |value: i8| match ending {
            Ending::Features => 0,
            Ending::Logits { zero, gain } => (i32::from(value) - i32::from(zero)) * i32::from(gain),
            // The middle of its 256th, so that no probability is zero.
            Ending::Shares => ln((2 * i32::from(value) + 257) as u32),
        };
        match (ending, outputs, evidence) {
            (Ending::Features, ..) => {}
            (Ending::Shares, &[yes], [first, second]) => {
                (*first, *second) = (weigh(!yes), weigh(yes))
            }
            (_, &[yes], [first, second]) => (*first, *second) = (0, weigh(yes)),
            (.., evidence) => paired(evidence, outputs).for_each(|(to, &from)| *to = weigh(from)),
        }
    }
}

/// The outputs of `trunk` alone, for a trainer that has no head for it yet.
pub fn run<'a>(
    trunk: Trunk<'a>,
    input: Input<'_>,
    scratch: &'a mut [u8],
    listener: &mut dyn FnMut(usize, usize, &[i8]),
) -> Result<&'a [i8], Error> {
    let mut arena = Arena::new(scratch);
    let mut machine = Machine::new(trunk, &mut arena);
    arena.check()?;
    machine.restart();
    machine.advance(Source::Input(input), None, Some(listener))?;
    Ok(machine.outputs())
}

/// As [`run`], for a streaming trunk: gives it `rows` slice by slice, and `each` its outputs.
pub fn stream(
    trunk: Trunk<'_>,
    rows: &[i8],
    scratch: &mut [u8],
    each: &mut dyn FnMut(&[i8]),
) -> Result<(), Error> {
    let mut arena = Arena::new(scratch);
    let mut machine = Machine::new(trunk, &mut arena);
    arena.check()?;
    machine.restart();
    for slice in rows.chunks_exact(trunk.input().values().max(1)) {
        machine.advance(Source::Input(Input::Tensor(slice)), None, None)?;
        each(last_values(&trunk, machine.bench.memory));
        machine.slide();
    }
    Ok(())
}

#[inline(always)]
fn last_values<'m>(trunk: &Trunk<'_>, memory: &'m [u8]) -> &'m [i8] {
    let output = trunk.output();
    let rest = memory.get(output.offset..).proved();
    signed(rest.get(..output.size.values()).proved())
}

/// Out of line, since `bench` counts its calls to tell the layers apart in a trace.
#[inline(never)]
fn end_turn(turn: &mut u32, done: &mut u32) {
    (*turn, *done) = (*turn + 1, 0);
}

fn signed(bytes: &[u8]) -> &[i8] {
    bytemuck::try_cast_slice(bytes).ok().proved()
}

/// The pixels of `layer` that `budget` multiplications pay for, in a number that suits every core.
pub fn affordable(layer: &Layer<'_>, budget: usize) -> usize {
    let pixels = budget / (layer.output.size.channels.saturating_mul(layer.terms())).max(1);
    (pixels - pixels % 12).max(4)
}

/// Makes some of `layer`'s pixels from `at`, of which `left` remain. Returns how many: a few of a
/// convolution, and otherwise whole rows.
#[inline(always)]
pub fn piece(
    layer: &Layer<'_>,
    at: usize,
    left: usize,
    source: &mut Source<'_>,
    bench: &mut Bench<'_>,
) -> usize {
    let width = layer.output.size.width;
    let y = at.checked_div(width).proved();
    let x = at - y * width;
    match layer.op {
        Op::Conv | Op::Dense => return convolve::pixels(layer, (x, y), left, bench),
        Op::Depthwise => return depthwise::rows(layer, y, left, bench),
        Op::Input => input(layer, y, source, bench.memory),
        Op::Max | Op::Average | Op::Mean => pool::row(layer, y, bench),
        Op::Add | Op::Multiply => each::pair(layer, y, bench.memory),
        Op::Table => each::table(layer, y, bench.memory),
        Op::Softmax => each::softmax(layer, y, bench.memory),
        Op::Transpose => each::transpose(layer, y, bench.memory),
        Op::Join => each::join(layer, y, bench.memory),
        Op::Enlarge => enlarge::row(layer, y, bench.memory),
    }
    width
}

#[inline(never)]
fn input(layer: &Layer<'_>, y: usize, source: &mut Source<'_>, memory: &mut [u8]) {
    let length = layer.output.size.row();
    let row = memory.get_mut(layer.output.row(y)..).proved();
    let row = row.get_mut(..length).proved();
    match source {
        Source::Input(Input::Frame(frame)) => picture::row(layer, y, frame, row),
        Source::Input(Input::Tensor(values)) if layer.takes_planes() => {
            let size = layer.output.size;
            for (x, pixel) in row.chunks_exact_mut(size.channels.max(1)).enumerate() {
                for (plane, to) in pixel.iter_mut().enumerate() {
                    let at = (plane * size.height + y) * size.width + x;
                    *to = values.get(at).copied().proved() as u8;
                }
            }
        }
        Source::Input(Input::Tensor(values)) => {
            let values = values.get(y * length..(y + 1) * length).proved();
            match bytemuck::try_cast_slice(values) {
                Ok(values) if values.len() == row.len() => row.copy_from_slice(values),
                _ => broken(),
            }
        }
        Source::Draws(draws) => row.fill_with(|| (draws.draw() >> 24) as u8),
    }
}
