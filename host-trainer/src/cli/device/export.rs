//! `tinyvote export`.

use super::{DeviceArgs, hex, placement::PlacementArgs, report, size};
use crate::deliver::export::{c_source, rust_source, terms};
use crate::output::{check_destination, printable, replace_file};
use anyhow::{Result, ensure};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Export {
    /// A .tvm file, `face`, or `held` with --device
    model: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The name of the array in C or Rust source, and the start of the other names
    #[arg(long, default_value = "model", value_parser = identifier)]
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Both slots of a store, as raw bytes
    Bin,
    /// A store, as Intel HEX
    Hex,
    /// A store, for a drag-and-drop bootloader
    Uf2,
    /// The model file as a C array: static in a .h file, extern in any other
    C,
    /// The model file as a Rust array
    Rust,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let source = matches!(self.format, Format::C | Format::Rust);
        ensure!(
            !(source && self.placement.is_given()),
            "the linker places C and Rust source; --board, --address, --slot-size and --join are for bin, hex and uf2"
        );
        let inputs = [&self.placement.join, &self.device.firmware]
            .into_iter()
            .flatten();
        check_destination(&self.output, inputs.chain([&self.model]))?;
        let (trained, _) = self.device.ready(&self.model)?;
        let model = trained.model();
        let family = self
            .family
            .or(self.placement.board.and_then(|b| b.uf2_family));
        let mut start = None;
        let bytes = if self.format == Format::C {
            let header = self.output.extension().is_some_and(|ending| ending == "h");
            c_source(&model, &self.name, header).into_bytes()
        } else if self.format == Format::Rust {
            rust_source(&model, &self.name).into_bytes()
        } else {
            let image = self.placement.image(&model, self.format == Format::Bin)?;
            start = self.placement.address().map(|_| image.start());
            match self.format {
                Format::Hex => image.to_hex()?.into_bytes(),
                Format::Uf2 => image.to_uf2(family),
                _ => image.to_bin()?,
            }
        };
        replace_file(&self.output, &bytes)?;

        if self.format == Format::Uf2 && family.is_none() {
            writeln!(
                io::stderr(),
                "note: without `--board` or `--family` the file has no family ID, and many bootloaders, the Pico's among them, ignore it"
            )?;
        }
        if let Some(terms) = terms(&model) {
            writeln!(io::stderr(), "terms: {}", printable(terms))?;
        }
        let (id, slot_size) = (hex(model.id()), self.placement.slot_size());
        let mut text = format!("wrote model {id} to {}", self.output.display());
        if !source {
            text += &format!(", for two slots of {} KiB", slot_size / 1024);
        }
        if let Some((store, start)) = self.placement.address().zip(start) {
            text += &format!(" at {store:#x}; the image starts at {start:#x}");
        }
        let value = json!({
            "model_id": id,
            "model_bytes": model.bytes().len(),
            "file_bytes": bytes.len(),
            "start_address": start,
            "store_address": self.placement.address(),
            "slot_size": (!source).then_some(slot_size),
            "terms": terms(&model),
        });
        report(self.json, &value, &printable(&text))
    }
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let valid = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let name = valid.then(|| text.to_owned());
    name.ok_or("expected a letter followed by letters, digits and underscores")
}
