//! `detect`.

use super::pictures::PictureArgs;
use super::scan::{ScanArgs, stored_threshold};
use crate::cli::device::DeviceArgs;
use crate::output::{check_writable, replace_file, spreadsheet_cell};
use crate::vision::draw;
use anyhow::{Context, Result, bail};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Detect {
    /// A .tvm file, "face" for the built-in detector, or "held" for the device's own
    model: PathBuf,
    /// PNG, JPEG, GIF, BMP or PGM files, raw frames, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Keep weak boxes too, for curves
    #[arg(long, conflicts_with = "threshold")]
    all: bool,
    /// Write each picture, as the model saw it and with its boxes, to this folder
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Detect {
    pub fn run(self) -> Result<()> {
        let (trained, mut device) = self.device.ready(&self.model)?;
        stored_threshold(&trained)?;
        let paths = self.pictures.list(&self.images)?;
        let drawings = self
            .draw
            .as_ref()
            .map(|folder| drawings(folder, &paths))
            .transpose()?;
        writeln!(io::stdout(), "file,x,y,w,h,score")?;
        for (index, path) in paths.iter().enumerate() {
            let picture = self.pictures.open(path)?;
            let found = self
                .scan
                .run(&trained, device.as_mut(), (path, &picture), self.all)?;
            let name = path.to_string_lossy();
            // In memory first: `csv` would wrap a closed pipe in an error of its own.
            let mut csv = csv::Writer::from_writer(Vec::new());
            for found in &found.boxes {
                let (rect, score) = (found.rect, found.score.to_string());
                csv.serialize((
                    spreadsheet_cell(&name),
                    rect.x,
                    rect.y,
                    rect.width,
                    rect.height,
                    score,
                ))?;
            }
            io::stdout().write_all(&csv.into_inner()?)?;
            if let Some(drawings) = &drawings {
                replace_file(&drawings[index], &draw::with_boxes(&picture, &found.boxes)?)?;
            }
        }
        Ok(())
    }
}

/// Makes `folder`, and names the drawing of each of `paths` in it. None may replace a picture or another drawing.
fn drawings(folder: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut taken = BTreeMap::new();
    let name = |path: &PathBuf| {
        let drawing = folder
            .join(path.file_name().unwrap_or_default())
            .with_extension("png");
        check_writable(&drawing, [path])?;
        match taken.insert(drawing.clone(), path.clone()) {
            Some(other) if other != *path => bail!(
                "{} and {} would both be drawn as {}",
                other.display(),
                path.display(),
                drawing.display()
            ),
            _ => Ok(drawing),
        }
    };
    paths.iter().map(name).collect()
}
