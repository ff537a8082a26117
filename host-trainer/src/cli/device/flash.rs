//! `tinyvote flash`.

use super::{DeviceArgs, hex, placement::PlacementArgs, report};
use crate::deliver::{FlashOptions, Flashed, Target, exit_code, probe};
use crate::{output::printable, trained::Trained};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::{fs, path::PathBuf};
use tinyvote_firmware::store;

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
            Ok((value, text)) => report(self.json, &value, &printable(&text)),
            Err(error) if self.json => {
                let (text, code) = (format!("{error:#}"), exit_code(&error));
                let value = json!({ "ok": false, "error": text, "exit_code": code });
                // The failure matters more than a failure to report it.
                let _ = report(true, &value, "");
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    fn by_link(&self) -> Result<(Value, String)> {
        ensure!(
            !self.placement.is_given(),
            "--board, --address, --slot-size and --join go with --probe; over the link a device places the model itself"
        );
        let mut options = FlashOptions {
            trial: self.trial,
            ..FlashOptions::default()
        };
        if let Some(file) = &self.signature {
            options.signature =
                fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        }
        let (trained, mut device) = match self.model == *"held" {
            true => self.device.ready_device(&self.model)?,
            false => (Trained::open(&self.model)?, self.device.open()?),
        };
        let model = trained.model();
        if self.model == *"held" && !device.info()?.status.on_trial {
            let id = hex(model.id());
            return Err(store::Error::NothingOnTrial).context(format!(
                "the device runs the committed model {id}; a reset ends a trial"
            ));
        }
        let uploaded = device.flash_with(&model, &options)? == Flashed::Uploaded;
        let (info, target) = (device.info()?, self.device.target()?);
        let (id, size) = (hex(model.id()), model.bytes().len());
        let mut text = match (uploaded, info.status.on_trial) {
            (_, true) => format!("model {id} ({size} bytes) is on trial on {target} until a reset"),
            (true, _) => {
                format!("model {id} ({size} bytes) verified, self-tested and committed on {target}")
            }
            _ => {
                format!("{target} holds model {id} ({size} bytes), committed; nothing was uploaded")
            }
        };
        if matches!(target, Target::Sim(None) | Target::Qemu(_)) {
            text += "; it forgets the model now, as only sim:FILE keeps its flash";
        } else if matches!(target, Target::Sim(_)) && info.status.on_trial {
            text += "; a simulated device resets now, as the command ends";
        }
        let value = json!({
            "ok": true,
            "device": target.to_string(),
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
        let trained = Trained::open(&self.model)?;
        let model = trained.model();
        let image = self.placement.image(&model, false)?;
        probe::download(&image, chip, self.probe_id.as_deref())?;
        let (id, size, address) = (hex(model.id()), model.bytes().len(), image.store().start);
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
