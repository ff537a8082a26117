//! Writes an image through a debug probe, by calling the `probe-rs` command.

use super::export::{Placement, image::Image};
use crate::base::error::{DeviceFault, Error, OptionFault, Result};
use crate::base::file::with_temporary;
use crate::model::Trained;
use std::io::{self, Write};
use std::process::Command;

/// How to reach a chip.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProbeOptions {
    /// probe-rs's `VID:PID[:SERIAL]`, to choose among several.
    pub probe: Option<String>,
    /// Whether to erase all the flash of a locked chip, to open it. This needs a firmware to join.
    pub erase_all: bool,
}

/// Writes and verifies a store that holds `trained`, and resets the chip so that it boots it.
/// Returns the address of the store.
pub fn flash_by_probe(
    trained: &Trained,
    placement: &Placement,
    chip: &str,
    options: &ProbeOptions,
) -> Result<u32> {
    let keeps_a_firmware = !options.erase_all || placement.join.is_some();
    OptionFault::check(
        keeps_a_firmware,
        "join",
        "given too, or an erased chip has no firmware",
    )?;
    let image = Image::new(&trained.model(), placement, false)?;
    with_temporary(|| download(&image, chip, options))?;
    Ok(image.store().start as u32)
}

fn download(image: &Image, chip: &str, options: &ProbeOptions) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".hex").tempfile();
    let mut file = file.map_err(Error::temporary)?;
    file.write_all(image.to_hex().as_bytes())
        .map_err(Error::temporary)?;
    let probe_rs = |action| {
        let mut command = Command::new("probe-rs");
        command.arg(action).arg(format!("--chip={chip}"));
        command.args(options.probe.iter().map(|probe| format!("--probe={probe}")));
        command.arg("--non-interactive");
        command
    };
    let mut download = probe_rs("download");
    download.args(["--binary-format=hex", "--verify"]);
    download.args(options.erase_all.then_some("--allow-erase-all"));
    download.arg(file.path());
    for mut command in [download, probe_rs("reset")] {
        let output = command.output().map_err(|cause| DeviceFault::Program {
            program: "probe-rs".into(),
            package: "it with `cargo install probe-rs-tools`",
            cause,
        })?;
        // Standard output is for our own report.
        let said = [output.stdout, output.stderr].concat();
        let _ = io::stderr().write_all(&said);
        let wants_erasing = String::from_utf8_lossy(&said)
            .replace('-', "_")
            .contains("erase_all");
        match output.status.success() {
            true => {}
            false if wants_erasing && !options.erase_all => Err(DeviceFault::Locked)?,
            false => Err(DeviceFault::Probe(output.status))?,
        }
    }
    Ok(())
}
