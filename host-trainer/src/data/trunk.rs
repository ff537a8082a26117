//! A network in front of a head, run by the firmware's own code.

use super::{dataset::Column, tensors};
use crate::base::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{fmt, path::PathBuf};
use tinyvote_firmware::{Input, trainer::run_trunk, trainer::stream_trunk};
use tinyvote_format::layout::trunk;

/// Layers of integers that turn a picture or a tensor into features.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trunk(Vec<u8>);

impl Trunk {
    /// The trunk in a model file's `section`, if that is sound.
    pub(crate) fn new(section: Vec<u8>) -> Option<Self> {
        trunk::Trunk::check(&section)
            .is_ok()
            .then_some(Self(section))
    }

    pub(crate) fn section(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn view(&self) -> trunk::Trunk<'_> {
        trunk::Trunk::checked(&self.0)
    }

    pub(crate) fn takes_pictures(&self) -> bool {
        self.view().takes_frames()
    }

    /// A column for each output.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let outputs = 0..self.view().output().size.values();
        outputs
            .map(|output| Column::numeric(format!("f{output}")))
            .collect()
    }

    /// The sides of its input tensor, in the order in which it is given.
    pub(crate) fn sides(&self) -> [usize; 3] {
        let input = self.view().layer(0).unwrap_or_default();
        let size = input.output.size;
        match input.takes_planes() {
            true => [size.channels, size.height, size.width],
            false => [size.height, size.width, size.channels],
        }
    }

    /// The inputs in the NumPy arrays at `paths`.
    pub(crate) fn read_inputs(&self, paths: &[PathBuf]) -> Result<Vec<Vec<i8>>> {
        let read = |path: &PathBuf| {
            let found = tensors::read(path, self.sides(), self.view().scales[0]);
            found.map_err(|fault| Error::read(path, fault))
        };
        Ok(paths.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Its outputs for `input`. `listener` is shown each row, after its layer's index and its own.
    pub(crate) fn run(
        &self,
        input: Input<'_>,
        mut listener: impl FnMut(usize, usize, &[i8]),
    ) -> Result<Vec<f32>> {
        let scratch = &mut self.scratch();
        let outputs = run_trunk(self.view(), input, scratch, &mut listener)?;
        Ok(outputs.iter().copied().map(f32::from).collect())
    }

    /// If it is a streaming trunk, its outputs after each slice of `rows`, end to end.
    pub(crate) fn stream(&self, rows: &[i8]) -> Result<Vec<i8>> {
        let mut all = Vec::new();
        stream_trunk(self.view(), rows, &mut self.scratch(), &mut |it| {
            all.extend(it)
        })?;
        Ok(all)
    }

    fn scratch(&self) -> Vec<u8> {
        match stream_trunk(self.view(), &[], &mut [], &mut |_| {}) {
            Err(tinyvote_firmware::Error::Scratch { need, .. }) => vec![0; need as usize],
            _ => Vec::new(),
        }
    }

    /// Its outputs for `input`, as the cells of a row.
    pub(crate) fn outputs(&self, input: Input<'_>) -> Result<Vec<f32>> {
        self.run(input, |_, _, _| {})
    }
}

impl fmt::Debug for Trunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trunk({} bytes)", self.0.len())
    }
}
