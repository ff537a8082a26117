//! `flash`.

use super::device::DeviceArgs;
use super::placement::PlacementArgs;
use super::terminal::{Bar, exit_code, hex, message, report};
use crate::base::{error::OptionFault, file::read_file, text::printable};
use crate::deliver::{self, FlashOptions, Flashed, ProbeOptions, Target};
use crate::model::Trained;
use anyhow::Result;
use serde_json::{Value, json};
use std::path::PathBuf;
use tinyvote_format::link::Stored;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("route").args(["device", "probe"]).required(true))]
pub struct Flash {
    /// A .tvm file, `face`, or `held` to confirm the model that is on trial
    model: PathBuf,
    /// Leave the model on trial: a reset brings back the old one
    #[arg(long, conflicts_with = "probe")]
    trial: bool,
    /// Send this file's bytes, at most 128, for the application to check the model against
    #[arg(long, value_name = "FILE", conflicts_with = "probe")]
    signature: Option<PathBuf>,
    /// Write the store through a debug probe, with the probe-rs command
    #[arg(long, value_name = "CHIP")]
    probe: Option<String>,
    /// Which of several probes
    #[arg(long, value_name = "VID:PID[:SERIAL]", conflicts_with = "device")]
    probe_id: Option<String>,
    /// If the chip is locked, as a new nRF52840 is, erase all its flash to open it
    #[arg(long, conflicts_with = "device", requires = "join")]
    erase_all: bool,
    /// Report one line of JSON, also on failure
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    placement: PlacementArgs,
}

impl Flash {
    pub fn run(self) -> Result<()> {
        let outcome = match &self.probe {
            Some(chip) => self.by_probe(chip),
            None => self.by_link(),
        };
        match outcome {
            Ok((value, text)) => report(self.json, &value, printable(&text)),
            Err(error) if self.json => {
                let (text, code) = (message(&error), exit_code(&error));
                let value = json!({ "ok": false, "error": text, "exit_code": code });
                // The failure matters more than a failure to report it.
                let _ = report(true, &value, "");
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    fn by_link(&self) -> Result<(Value, String)> {
        OptionFault::refuse(
            self.placement.options().given(),
            "--probe; over the link a device places the model itself",
        )?;
        let signature = self.signature.as_deref().map(read_file).transpose()?;
        let options = FlashOptions {
            trial: self.trial,
            signature: signature.unwrap_or_default(),
        };
        let given = (self.model != *"held")
            .then(|| Trained::load(&self.model))
            .transpose()?;
        let mut device = self.device.open()?;
        let (model, uploaded) = match given {
            Some(trained) => {
                let flashed = device.flash(&trained, &options, &Bar::new())?;
                (Stored::of(&trained.model()), flashed == Flashed::Uploaded)
            }
            None if self.trial => (device.active()?, false),
            None => (device.confirm()?, false),
        };
        let (info, target, name) = (device.info()?, self.device.target()?, device.name());
        let (id, size) = (hex(model.id), model.length);
        let mut text = match (uploaded, info.status.on_trial) {
            (_, true) => format!("model {id} ({size} bytes) is on trial on {name} until a reset"),
            (true, _) => {
                format!("model {id} ({size} bytes) verified, self-tested and committed on {name}")
            }
            _ => {
                format!("{name} holds model {id} ({size} bytes), committed; nothing was uploaded")
            }
        };
        if matches!(target, Target::Sim(None) | Target::Qemu(_)) {
            text += "; it forgets the model now, as only sim:FILE keeps its flash";
        } else if matches!(target, Target::Sim(_)) && info.status.on_trial {
            text += "; a simulated device resets now, as the command ends";
        }
        let value = json!({
            "ok": true,
            "device": name,
            "board": info.board,
            "model_id": id,
            "model_bytes": size,
            "uploaded": uploaded,
            "on_trial": info.status.on_trial,
            "previous_model_id": info.status.previous.map(|model| hex(model.id)),
            "resent_requests": device.resent(),
        });
        Ok((value, text))
    }

    fn by_probe(&self, chip: &str) -> Result<(Value, String)> {
        let (trained, placement) = (Trained::load(&self.model)?, self.placement.options());
        let options = ProbeOptions {
            probe: self.probe_id.clone(),
            erase_all: self.erase_all,
        };
        let address = deliver::flash_by_probe(&trained, &placement, chip, &options)?;
        let (id, size) = (hex(trained.model().id()), trained.bytes().len());
        let value = json!({
            "ok": true,
            "chip": chip,
            "model_id": id,
            "model_bytes": size,
            "address": address,
        });
        let text = format!(
            "model {id} ({size} bytes) written and verified at {address:#x} on {chip}; the device self-tests it as it boots"
        );
        Ok((value, text))
    }
}
