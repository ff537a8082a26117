//! The windows of recordings on a device, which is given their samples one by one.

use super::connection::{Connection, decode_all};
use super::session::unexpected;
use crate::base::{error::Result, progress::Progress};
use crate::data::signals::{Signal, Window};
use tinyvote_firmware::scratch_size;
use tinyvote_format::link::{Job, MAX_WINDOW_OUTPUT, MAX_WINDOWS, RowCost};
use tinyvote_format::{Decision, Model, write};

/// The most bytes of one value on the link.
const VALUE_BYTES: usize = 5;

impl Connection {
    /// The decision on each of `windows`, and its instructions since the one before if the device
    /// counts them. Windows that follow each other go as one stream, as far as RAM allows. The
    /// first of a stream fills a streaming trunk, which a running device does only once, so it has
    /// the cost of the second.
    pub(super) fn run_windows(
        &mut self,
        model: &Model,
        windows: &[Window],
        signal: &Signal,
        progress: &dyn Progress,
    ) -> Result<Vec<(Decision, Option<RowCost>)>> {
        let scratch = scratch_size(model) + MAX_WINDOWS * MAX_WINDOW_OUTPUT;
        let room = (self.info()?.status.work_bytes as usize).saturating_sub(scratch);
        let samples = room / (VALUE_BYTES * signal.channels.len());
        let batch = (1 + samples.saturating_sub(signal.window) / signal.hop).min(MAX_WINDOWS);
        let streams = windows.chunk_by(|a, b| a.leads_to(b, signal.hop));
        let streams = Vec::from_iter(streams.flat_map(|stream| stream.chunks(batch)));
        progress.begin("sending samples", streams.len());
        let mut results = Vec::new();
        for stream in streams {
            let input = Vec::from_iter(
                signal
                    .stream(&stream[0], stream.len())
                    .iter()
                    .flat_map(write::record),
            );
            let mut answers: Vec<(Decision, Option<RowCost>)> =
                decode_all(&self.run(model, Job::ClassifySamples, &input, scratch)?)?;
            if answers.len() != stream.len() {
                return Err(unexpected());
            }
            if let (Some(_), [first, second, ..]) = (signal.slice, &mut answers[..]) {
                first.1 = second.1;
            }
            results.extend_from_slice(&answers);
            progress.step();
        }
        Ok(results)
    }
}
