//! Rows of readings on a device, in batches that fit its RAM.

use super::connection::{Connection, decode_all};
use super::session::unexpected;
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use serde::de::DeserializeOwned;
use tinyvote_firmware::scratch_size;
use tinyvote_format::link::{Job, MAX_ROW_OUTPUT, RowCost, pack};
use tinyvote_format::{Decision, Model, Reading};

/// Keeps the wait for one reply short on a slow core.
const MAX_BATCH: usize = 64;

/// `reading` as `Classifier::classify_bytes` takes it, if it can.
pub(super) fn byte(reading: &Reading) -> Option<u8> {
    match *reading {
        Reading::Number(number) => Some(number as u8).filter(|&byte| f32::from(byte) == number),
        Reading::Category(index) => index.try_into().ok(),
        _ => None,
    }
}

/// For the tests, which send readings that no table holds. The device must hold `model`.
#[doc(hidden)]
impl Connection {
    pub fn classify_rows(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<Decision>> {
        self.run_rows(model, Job::ClassifyRows, rows, &())
    }

    pub fn bench_rows(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<RowCost>> {
        self.run_rows(model, Job::BenchRows, rows, &())
    }

    pub fn bench_bytes(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<(Decision, u32)>> {
        self.run_rows(model, Job::BenchBytes, rows, &())
    }
}

impl Connection {
    /// What `job` gives for each row. The device must hold `model`.
    pub(super) fn run_rows<T: DeserializeOwned>(
        &mut self,
        model: &Model,
        job: Job,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
        progress: &dyn Progress,
    ) -> Result<Vec<T>> {
        let columns = model.column_count();
        let cell = if job == Job::BenchBytes { 1 } else { 4 };
        let scratch = scratch_size(model);
        let room = (self.info()?.status.work_bytes as usize).saturating_sub(scratch);
        // If not even one row fits, the device says how much it needs.
        let batch = (room / (cell * columns + MAX_ROW_OUTPUT)).clamp(1, MAX_BATCH);
        let mut rows = rows.into_iter().fuse();
        progress.begin("classifying", rows.size_hint().0.div_ceil(batch));
        let mut results = Vec::new();
        loop {
            let (mut input, mut count) = (Vec::new(), 0);
            for row in rows.by_ref().take(batch) {
                let row = row.as_ref();
                if row.len() != columns {
                    Err(ModelFault::Readings {
                        given: row.len(),
                        needed: columns,
                    })?;
                }
                match job {
                    Job::BenchBytes => input.extend(row.iter().filter_map(byte)),
                    _ => input.extend(row.iter().copied().flat_map(pack)),
                }
                count += 1;
            }
            if count == 0 {
                return Ok(results);
            }
            let answers = decode_all(&self.run(model, job, &input, scratch)?)?;
            if answers.len() != count {
                return Err(unexpected());
            }
            results.extend(answers);
            progress.step();
        }
    }
}
