//! Plans a trunk that takes frames of any size: each layer makes a row as soon as those that it reads
//! are there, and each tensor is a ring of the rows that are still needed.

use super::plan::{Node, place, placed};
use tinyvote_format::layout::layer::{Layer, Op};

/// The layers with their tensors placed, their paces, and the bytes of memory. The input is a unit
/// wide, and every tensor is one row high.
pub fn plan(nodes: &[Node]) -> (Vec<Layer<'_>>, Vec<u8>, usize) {
    let size = |index: usize| nodes[index].layer.output.size;
    // The ticks from one of a layer's rows to the next.
    let period = |index: usize| size(0).width / size(index).width;
    let (mut delays, mut rings) = (vec![0; nodes.len()], vec![1; nodes.len()]);
    // A row that is read in the tick that makes it shares its place with others.
    let mut lives = Vec::from_iter((0..nodes.len()).map(|index| index..index + 1));
    for (index, Node { layer, sources, .. }) in nodes.iter().enumerate() {
        let (above, below) = match (layer.op, layer.window[1]) {
            (Op::Enlarge, _) => (0, 0),
            (_, down) => (down.padding, (down.size - 1) * down.dilation - down.padding),
        };
        let ready = sources
            .iter()
            .map(|&source| delays[source] + below * period(source));
        delays[index] = ready.max().unwrap_or(0);
        for &source in sources {
            let ring = (delays[index] - delays[source]) / period(source) + above + 1;
            rings[source] = rings[source].max(ring);
            lives[source] = match ring == 1 && period(source) == period(index) {
                true => lives[source].start..lives[source].end.max(index + 1),
                false => 0..nodes.len(),
            };
        }
    }
    let bytes = |index: usize| (rings[index] * size(index).row()).next_multiple_of(4);
    let blocks = Vec::from_iter((0..nodes.len()).map(bytes).zip(lives));
    let (offsets, memory) = place(&blocks);
    let pace = |index: usize| [period(index).ilog2() as u8, delays[index] as u8];
    (
        placed(nodes, &offsets, |_, source| rings[source]),
        (0..nodes.len()).flat_map(pace).collect(),
        memory,
    )
}
