//! Writes an image through a debug probe, by calling the `probe-rs` command.

use super::{Unreachable, export::Image};
use anyhow::{Context, Result, ensure};
use std::io::{self, Write};
use std::process::Command;

/// Downloads and verifies `image`, then resets the chip so that it boots it.
///
/// `probe` is probe-rs's `VID:PID[:SERIAL]`, to choose among several.
pub fn download(image: &Image, chip: &str, probe: Option<&str>) -> Result<()> {
    let mut file = tempfile::Builder::new().suffix(".hex").tempfile()?;
    file.write_all(image.to_hex()?.as_bytes())?;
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
        let status = command
            .status()
            .context("cannot run probe-rs; install it with `cargo install probe-rs-tools`")?;
        ensure!(
            status.success(),
            Unreachable(format!("probe-rs failed ({status})"))
        );
    }
    Ok(())
}
