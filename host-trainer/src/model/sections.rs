//! Puts sections together into a model file, with its self-test.

use super::trained::Trained;
use crate::base::error::{Result, TrainFault};
use std::collections::BTreeMap;
use tinyvote_firmware::scratch_size;
use tinyvote_firmware::trainer::{Draws, self_test_answer};
use tinyvote_format::layout::header::{File, tag};
use tinyvote_format::{Model, Provenance, limits, write};

const SELF_TEST_SEED: u32 = 0x9E37_79B9;
const SELF_TEST_VECTORS: usize = 8;
/// Convolutions and windows are slow to run, and their one answer is a hash of all that they put out.
const TRUNK_VECTORS: usize = 1;

/// The sections of a model, by tag.
#[derive(Clone, Debug, Default)]
pub struct Sections(BTreeMap<u8, Vec<u8>>);

impl Sections {
    /// Those of a finished model, without the signature, which no change would leave true.
    pub fn of(trained: &Trained) -> Result<Self> {
        let mut sections = BTreeMap::new();
        File::check(trained.bytes())?.sections(|tag, payload| {
            sections.insert(tag, payload.to_vec());
            Ok(())
        })?;
        sections.remove(&tag::SIGNATURE);
        Ok(Self(sections))
    }

    /// Each payload, by its tag.
    pub(super) fn into_map(self) -> BTreeMap<u8, Vec<u8>> {
        self.0
    }

    /// Adds or replaces a section.
    pub fn with(mut self, tag: u8, payload: Vec<u8>) -> Self {
        self.0.insert(tag, payload);
        self
    }

    /// Adds the provenance, stamped with this tool's version.
    pub fn with_provenance(self, mut provenance: Provenance<'_>) -> Self {
        provenance.tool_version = env!("CARGO_PKG_VERSION");
        self.with(tag::PROVENANCE, write::record(&provenance))
    }

    /// The size of the finished file.
    pub fn size(&self) -> usize {
        self.file(vec![(0, 0); self.vectors()]).len()
    }

    /// The file, with the answers that this machine gets as its self-test.
    pub fn finish(&self) -> Result<Trained> {
        let draft = self.file(vec![(0, 0)]);
        if draft.len() > limits::MODEL_BYTES {
            Err(TrainFault::TooLarge(self.size()))?;
        }
        let model = Model::load(&draft)?;
        let (mut scratch, mut draws) = (vec![0; scratch_size(&model)], Draws(SELF_TEST_SEED));
        let answers =
            (0..self.vectors()).map(|_| self_test_answer(&model, &mut scratch, &mut draws));
        Ok(Trained::from_bytes(
            self.file(answers.collect::<Result<_, _>>()?),
        )?)
    }

    fn vectors(&self) -> usize {
        match [tag::TRUNK, tag::JUDGE, tag::SIGNAL]
            .iter()
            .any(|tag| self.0.contains_key(tag))
        {
            true => TRUNK_VECTORS,
            false => SELF_TEST_VECTORS,
        }
    }

    fn file(&self, answers: Vec<(u16, i32)>) -> Vec<u8> {
        write::file(
            &self
                .clone()
                .with(tag::SELF_TEST, write::self_test(SELF_TEST_SEED, answers))
                .0,
        )
    }
}
