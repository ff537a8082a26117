//! Refuses options that the input at hand would ignore.

use anyhow::{Result, bail};
use tinyvote_format::Kind;

use super::vision::{pictures::PictureArgs, scan::ScanArgs};
use crate::read;

/// Fails if any of these `options` was given. They are only for `what`.
pub fn refuse<A: clap::Args + Default + PartialEq>(options: &A, what: &str) -> Result<()> {
    if *options == A::default() {
        return Ok(());
    }
    let command = A::augment_args(clap::Command::new(""));
    let names: Vec<_> = command.get_arguments().flat_map(|a| a.get_long()).collect();
    bail!(
        "these options are only for {what}: --{}",
        names.join(", --")
    )
}

/// Fails if an option was given that is not for a model of this `kind`.
pub fn refuse_for(
    kind: Kind,
    reading: &read::Options,
    pictures: &PictureArgs,
    scan: &ScanArgs,
) -> Result<()> {
    match kind {
        Kind::Detector { .. } => return Ok(()),
        Kind::Table => refuse(pictures, "pictures")?,
        _ => refuse(reading, "tables")?,
    }
    refuse(scan, "detectors")
}
