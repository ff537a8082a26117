//! `export`.

use super::advice;
use super::device::DeviceArgs;
use super::placement::PlacementArgs;
use super::size::size;
use super::terminal::{hex, remark, report};
use crate::base::{file::check_destination, file::has_ending, text::printable};
use crate::deliver::export::{self, Format};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Export {
    /// A .tvm file, `face`, or `held` with --device
    model: PathBuf,
    /// What to write; it may be left out for a .tvm file
    #[arg(long)]
    format: Option<Format>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The name of the array in C or Rust source, and the start of the other names
    #[arg(long, default_value = "model")]
    name: String,
    /// The UF2 family ID [default: the board's]
    #[arg(long, value_name = "ID", value_parser = size)]
    family: Option<u32>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Export {
    pub fn run(self) -> Result<()> {
        check_destination(&self.output, self.device.files().chain([&self.model]))?;
        let is_model = has_ending(&self.output, &["tvm"]);
        let format = self.format.or(is_model.then_some(Format::Tvm));
        let options = export::Options {
            format: format.context("this needs `--format`: bin, hex, uf2, c, rust or tvm")?,
            name: self.name,
            family: self.family,
            placement: self.placement.options(),
        };
        let (trained, exported) = self.device.run(&self.model, |trained, _| {
            Ok((
                trained.clone(),
                export::write(trained, &options, &self.output)?,
            ))
        })?;
        for caution in &exported.cautions {
            remark("warning", caution, advice::caution(caution));
        }
        if let Some(terms) = &exported.terms {
            remark("terms", printable(terms), None);
        }
        let id = hex(trained.model().id());
        let mut text = format!("wrote model {id} to {}", self.output.display());
        if let Some(slot_size) = exported.slot_size {
            text += &format!(", for two slots of {} KiB", slot_size / 1024);
        }
        if let Some((store, start)) = exported.store_address.zip(exported.start_address) {
            text += &format!(" at {store:#x}; the image starts at {start:#x}");
        }
        let mut json = serde_json::to_value(exported)?;
        (json["model_id"], json["model_bytes"]) = (id.into(), trained.bytes().len().into());
        report(self.json, &json, printable(&text))
    }
}
