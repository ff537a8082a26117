//! Writes an image through a debug probe, by calling the `probe-rs` command.

use super::export::{Placement, image::Image};
use crate::base::error::{DeviceFault, Error, Result};
use crate::base::file::with_temporary;
use crate::model::Trained;
use std::io::{self, Write};
use std::process::Command;

/// Writes and verifies a store that holds `trained`, and resets the chip so that it boots it.
/// Returns the address of the store.
///
/// `probe` is probe-rs's `VID:PID[:SERIAL]`, to choose among several.
pub fn flash_by_probe(
    trained: &Trained,
    placement: &Placement,
    chip: &str,
    probe: Option<&str>,
) -> Result<u32> {
    let image = Image::new(&trained.model(), placement, false)?;
    with_temporary(|| download(&image, chip, probe))?;
    Ok(image.store().start as u32)
}

fn download(image: &Image, chip: &str, probe: Option<&str>) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".hex").tempfile();
    let mut file = file.map_err(Error::temporary)?;
    file.write_all(image.to_hex().as_bytes())
        .map_err(Error::temporary)?;
    let probe_rs = |action| {
        let mut command = Command::new("probe-rs");
        command.arg(action).arg(format!("--chip={chip}"));
        command.args(probe.map(|probe| format!("--probe={probe}")));
        // Standard output is for our own report.
        command.stdout(io::stderr());
        command
    };
    let mut download = probe_rs("download");
    download.args(["--binary-format=hex", "--verify"]);
    download.arg(file.path());
    for mut command in [download, probe_rs("reset")] {
        let status = command.status().map_err(|cause| DeviceFault::Program {
            program: "probe-rs".into(),
            package: "it with `cargo install probe-rs-tools`",
            cause,
        })?;
        if !status.success() {
            Err(DeviceFault::Probe(status))?;
        }
    }
    Ok(())
}
