//! `samples`.

use super::terminal::report;
use crate::base::text::{counted, shown};
use crate::data::samples;
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Samples {
    /// The folder to write to; a file that is there already stays as it is
    #[arg(short, long, value_name = "FOLDER", default_value = "samples")]
    output: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Samples {
    pub fn run(self) -> Result<()> {
        let (written, path) = (samples::write(&self.output)?, shown(&self.output));
        let text = format!("wrote {} to {path}", counted(written, "new file"));
        report(self.json, &json!({ "files": written, "path": path }), text)
    }
}
