//! Rows of readings on a device, in batches that fit its RAM.

use super::client::{decode_all, progress};
use super::{Device, RowCost, session::unexpected};
use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use tinyvote_firmware::scratch_size;
use tinyvote_format::link::{Job, MAX_ROW_OUTPUT, pack};
use tinyvote_format::{Decision, Model, Reading};

/// Keeps the wait for one reply short on a slow core.
const MAX_BATCH: usize = 64;

impl Device {
    /// The device's decision on each row. It must hold `model`.
    pub fn classify(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<Decision>> {
        self.run_rows(model, Job::ClassifyRows, rows)
    }

    /// The exact instructions that each row takes on the device. It must hold `model`.
    pub fn bench(
        &mut self,
        model: &Model,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<RowCost>> {
        self.run_rows(model, Job::BenchRows, rows)
    }

    fn run_rows<T: DeserializeOwned>(
        &mut self,
        model: &Model,
        job: Job,
        rows: impl IntoIterator<Item: AsRef<[Reading]>>,
    ) -> Result<Vec<T>> {
        let columns = model.column_count();
        let scratch = scratch_size(model);
        let room = (self.info()?.status.work_bytes as usize).saturating_sub(scratch);
        // If not even one row fits, the device says how much it needs.
        let batch = (room / (4 * columns + MAX_ROW_OUTPUT)).clamp(1, MAX_BATCH);
        let mut rows = rows.into_iter().fuse();
        let progress = progress("classifying", rows.size_hint().0 as u32);
        let mut results = Vec::new();
        loop {
            let (mut input, mut count) = (Vec::new(), 0);
            for row in rows.by_ref().take(batch) {
                let row = row.as_ref();
                ensure!(
                    row.len() == columns,
                    "a row has {} readings, and the model takes {columns}",
                    row.len()
                );
                input.extend(row.iter().copied().flat_map(pack));
                count += 1;
            }
            if count == 0 {
                return Ok(results);
            }
            let answers = decode_all(&self.run(model, job, &input, scratch)?)?;
            ensure!(answers.len() == count, unexpected());
            results.extend(answers);
            progress.inc(count as u64);
        }
    }
}
