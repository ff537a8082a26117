//! `bench`.

use super::device::DeviceArgs;
use super::predict::{read_rows, readings};
use super::terminal::report;
use super::unused::refuse_for;
use super::vision::{measure::Measure, pictures::PictureArgs, scan::ScanArgs};
use crate::read::{self, Labels};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::PathBuf;
use tinyvote_format::Kind;

#[derive(clap::Args)]
pub struct Bench {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// Tables of rows to classify, or pictures for a model that takes them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: read::Options,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let (trained, mut device) = self.device.ready_device(&self.model)?;
        let kind = trained.model().kind();
        refuse_for(kind, &self.reading, &self.pictures, &self.scan)?;
        if kind != Kind::Table {
            let measure = Measure {
                trained: &trained,
                pictures: &self.pictures,
                scan: &self.scan,
            };
            return measure.bench(device, &self.inputs, self.json);
        }
        let mut costs = Vec::new();
        for table in &self.inputs {
            let data = read_rows(&trained, table, &self.reading, Labels::Ignored)?;
            costs.extend(device.bench(&trained.model(), readings(&data))?);
        }
        let rows = costs.len();
        ensure!(rows > 0, "there is no row to time");
        let mean = costs.iter().map(|cost| f64::from(cost.decide)).sum::<f64>() / rows as f64;
        let worst = costs.iter().map(|cost| cost.decide).max().unwrap_or(0);
        let encoding = costs.iter().map(|cost| f64::from(cost.encode)).sum::<f64>() / rows as f64;
        let json = json!({ "rows": rows, "mean_instructions": mean, "worst_instructions": worst, "mean_encoding_instructions": encoding });
        let text = format!(
            "instructions a row, over {rows} rows\n  encoded input to decision: mean {mean:.0}, worst {worst}\n  encoding the readings:     mean {encoding:.0}"
        );
        report(self.json, &json, text)
    }
}
