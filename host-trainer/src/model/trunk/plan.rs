//! Orders a trunk's work and places its tensors.
//!
//! Neighbouring layers form a *band*. Within one, a row is made only when a later layer asks for it,
//! so a tensor that stays in the band needs only a ring of a few rows. Nothing is computed twice.
//! The bands are chosen for the least memory, and then for the fewest turns.

use std::ops::Range;
use tinyvote_format::layout::layer::{Layer, Op, View};

/// The most layers in a band, which bounds the search.
const LONGEST: usize = 16;
/// The most rows in a turn.
const MOST_ROWS: usize = u8::MAX as usize;

/// A layer, and the nodes that its input and its other come from.
#[derive(Clone)]
pub struct Node {
    pub layer: Layer<'static>,
    pub data: Vec<u8>,
    pub sources: Vec<usize>,
}

/// A layer's index, and the rows that it makes.
type Turn = (usize, Range<usize>);

/// The layers with their tensors placed, the turns, and the bytes of memory.
pub fn plan(nodes: &[Node]) -> (Vec<Layer<'_>>, Vec<Turn>, usize) {
    let mut readers = vec![Vec::new(); nodes.len()];
    for (reader, node) in nodes.iter().enumerate() {
        (node.sources.iter().enumerate())
            .for_each(|(operand, &at)| readers[at].push((reader, operand)));
    }
    let net = Net { nodes, readers };
    let bands = net.bands();
    let rings = Vec::from_iter(bands.iter().flat_map(|band| band.rings.iter().copied()));
    let band_of = |index: usize| bands.partition_point(|band| band.layers.end <= index);
    let blocks = Vec::from_iter((0..nodes.len()).map(|index| {
        (
            net.bytes(index, rings[index]),
            band_of(index)..band_of(net.last_reader(index)) + 1,
        )
    }));
    let (offsets, memory) = place(&blocks);
    let rows = |view: &View, source: usize| match net.is_reshaped(view, source) {
        true => view.size.height,
        false => rings[source],
    };
    let turns = bands.iter().flat_map(|band| band.turns.clone());
    (placed(nodes, &offsets, rows), turns.collect(), memory)
}

/// The layers of `nodes`, whose outputs lie at these `offsets`. `rows` gives those that are kept of
/// a view and its node.
pub fn placed<'a>(
    nodes: &'a [Node],
    offsets: &[usize],
    rows: impl Fn(&View, usize) -> usize,
) -> Vec<Layer<'a>> {
    let layers = nodes.iter().enumerate().map(|(index, node)| {
        let mut layer = Layer {
            data: &node.data,
            ..node.layer
        };
        let views = [&mut layer.output, &mut layer.input, &mut layer.other];
        for (view, &source) in views
            .into_iter()
            .zip([&index].into_iter().chain(&node.sources))
        {
            (view.offset, view.rows) = (offsets[source], rows(view, source));
        }
        layer
    });
    layers.collect()
}

/// An offset for each block of some bytes, which is needed during some bands. The largest go first,
/// each into the lowest gap. Also returns the bytes of them all.
pub fn place(blocks: &[(usize, Range<usize>)]) -> (Vec<usize>, usize) {
    let mut order = Vec::from_iter(0..blocks.len());
    order.sort_by_key(|&index| std::cmp::Reverse(blocks[index].0));
    let mut offsets = vec![0; blocks.len()];
    for (count, &index) in order.iter().enumerate() {
        let (bytes, life) = &blocks[index];
        let meets =
            |&&other: &&usize| blocks[other].1.start < life.end && life.start < blocks[other].1.end;
        let mut taken = Vec::from_iter(
            order[..count]
                .iter()
                .filter(meets)
                .map(|&other| (offsets[other], blocks[other].0)),
        );
        taken.sort_unstable();
        for (start, length) in taken {
            if offsets[index] + bytes > start {
                offsets[index] = offsets[index].max(start + length);
            }
        }
    }
    let ends = offsets
        .iter()
        .zip(blocks)
        .map(|(offset, block)| offset + block.0);
    let memory = ends.max().unwrap_or(0);
    (offsets, memory)
}

struct Net<'a> {
    nodes: &'a [Node],
    /// For each node, those that read it, and as which operand.
    readers: Vec<Vec<(usize, usize)>>,
}

/// How some layers run together.
#[derive(Clone)]
struct Band {
    layers: Range<usize>,
    /// For each layer, the rows that it has made, and the most that had to be kept at once.
    done: Vec<usize>,
    rings: Vec<usize>,
    turns: Vec<Turn>,
}

impl Net<'_> {
    fn height(&self, index: usize) -> usize {
        self.nodes[index].layer.output.size.height
    }

    fn bytes(&self, index: usize, rows: usize) -> usize {
        (rows * self.nodes[index].layer.output.size.row()).next_multiple_of(4)
    }

    /// The caller reads the last layer, after all the others.
    fn last_reader(&self, index: usize) -> usize {
        self.readers[index]
            .last()
            .map_or(self.nodes.len(), |reader| reader.0)
    }

    fn is_reshaped(&self, view: &View, source: usize) -> bool {
        view.size.height != self.height(source)
    }

    /// The rows of one operand's source that `rows` of the layer at `index` read.
    fn reads(&self, index: usize, operand: usize, rows: Range<usize>) -> Range<usize> {
        let Node { layer, sources, .. } = &self.nodes[index];
        let (down, height) = (layer.window[1], self.height(sources[operand]));
        let view = [&layer.input, &layer.other][operand];
        if layer.op == Op::Transpose || self.is_reshaped(view, sources[operand]) {
            return 0..height;
        }
        if layer.op == Op::Enlarge {
            let row = |output: usize| (output / down.stride).min(height - 1);
            return row(rows.start)..row(rows.end - 1) + 1;
        }
        let row =
            |output, tap| (down.tap(output, tap) as isize).clamp(0, height as isize - 1) as usize;
        row(rows.start, 0)..row(rows.end - 1, down.size - 1) + 1
    }

    /// The bands from the first layer to the last.
    fn bands(&self) -> Vec<Band> {
        let count = self.nodes.len();
        let ending_at = |end: usize| {
            Vec::from_iter((end.saturating_sub(LONGEST)..end).map(|start| {
                let band = self.band(start..end);
                (start, self.memory(&band), band.turns.len())
            }))
        };
        let choices = Vec::from_iter((1..=count).map(ending_at));
        let mut peaks = vec![0];
        for choices in &choices {
            let least = choices
                .iter()
                .map(|&(start, memory, _)| memory.max(peaks[start]))
                .min();
            peaks.push(least.unwrap_or(0));
        }
        // For each end: the fewest turns within that peak, and where the last band starts.
        let mut fewest = vec![Some((0, 0))];
        for choices in &choices {
            let within = choices.iter().filter(|choice| choice.1 <= peaks[count]);
            let best = within
                .filter_map(|&(start, _, turns)| Some((fewest[start]?.0 + turns, start)))
                .min();
            fewest.push(best);
        }
        let (mut bands, mut end) = (Vec::new(), count);
        while let Some((_, start)) = fewest[end].filter(|_| end > 0) {
            bands.insert(0, self.band(start..end));
            end = start;
        }
        bands
    }

    /// The bytes of a band's own tensors, and of the earlier ones that are still needed.
    fn memory(&self, band: &Band) -> usize {
        let waiting =
            (0..band.layers.start).filter(|&index| self.last_reader(index) >= band.layers.start);
        let own = band.layers.clone().zip(band.rings.iter().copied());
        let all = waiting.map(|index| (index, self.height(index))).chain(own);
        all.map(|(index, rows)| self.bytes(index, rows)).sum()
    }

    fn band(&self, layers: Range<usize>) -> Band {
        let mut band = Band {
            layers: layers.clone(),
            done: vec![0; layers.len()],
            rings: vec![0; layers.len()],
            turns: Vec::new(),
        };
        (layers.rev()).for_each(|index| self.make(&mut band, index, self.height(index)));
        band
    }

    /// Makes the rows of the layer at `index` up to `end`, each after the rows that it reads.
    fn make(&self, band: &mut Band, index: usize, end: usize) {
        let (node, first) = (&self.nodes[index], band.layers.start);
        // A convolution makes four pixels at a time, so it takes rows until their number suits that.
        let together = match node.layer.op {
            Op::Conv | Op::Dense => 4 >> node.layer.output.size.width.trailing_zeros().min(2),
            _ => 1,
        };
        while index >= first && band.done[index - first] < end {
            let start = band.done[index - first];
            let rows = start..(start + together).min(self.height(index));
            for (operand, &source) in node.sources.iter().enumerate() {
                self.make(band, source, self.reads(index, operand, rows.clone()).end);
            }
            let oldest = |&(reader, operand): &(usize, usize)| match band.done.get(reader - first) {
                Some(&next) if next == self.height(reader) => start,
                Some(&next) => self.reads(reader, operand, next..next + 1).start.min(start),
                None => 0,
            };
            let oldest = self.readers[index].iter().map(oldest).min().unwrap_or(0);
            let ring = band.rings[index - first].max(rows.end - oldest);
            (band.rings[index - first], band.done[index - first]) = (ring, rows.end);
            match band.turns.last_mut() {
                // A turn's rows are all there at its end, for a trace.
                Some((last, made))
                    if *last == index && rows.end - made.start <= ring.min(MOST_ROWS) =>
                {
                    made.end = rows.end;
                }
                _ => band.turns.push((index, rows)),
            }
        }
    }
}
