//! `detect`.

use super::device::DeviceArgs;
use super::reading::PictureArgs;
use super::scan::ScanArgs;
use super::terminal::{crowded, notes};
use crate::data::pictures::is_video;
use crate::model::{self, Runner, Scanned, Trained};
use crate::report::{BoxColumns, Drawings, LabelFolder};
use anyhow::Result;
use std::io::{self, Write};
use std::{mem, path::PathBuf, slice};
use tinyvote_firmware::Score;

#[derive(clap::Args)]
pub struct Detect {
    /// A .tvm file, "face" or "face-fast" for a built-in detector, or "held" for the device's own
    model: PathBuf,
    /// Picture files, raw frames or folders of them; Y4M videos, or - for one on standard input
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Keep weak boxes too, for curves
    #[arg(long, conflicts_with = "threshold")]
    all: bool,
    /// Write each picture, as the model saw it and with its boxes and scores, to this folder
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
    /// Write each picture and its boxes to this folder in YOLO's form, to correct in a labelling tool and train on
    #[arg(long, value_name = "DIR")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Detect {
    pub fn run(self) -> Result<()> {
        self.device.run(&self.model, |trained, runner| {
            self.scan_all(trained, runner)
        })
    }

    fn scan_all(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        let mut options = self.scan.options(self.pictures.options());
        // `--all` nearly always fills the room with weak boxes, which is not worth a note.
        let threshold = options.threshold.unwrap_or(trained.threshold()?);
        options.threshold = self.all.then_some(Score::MIN).or(options.threshold);
        let (mut inputs, mut said) = (Vec::new(), Vec::new());
        for input in &self.images {
            if input == "-" || (options.pictures.raw.is_none() && is_video(input)) {
                inputs.push((input.clone(), true));
            } else {
                let (paths, more) = options.pictures.list(slice::from_ref(input))?;
                inputs.extend(paths.into_iter().map(|path| (path, false)));
                said.extend(more);
            }
        }
        notes(&said);
        let paths = || Vec::from_iter(inputs.iter().map(|(path, _)| path.clone()));
        let labels =
            |folder: &PathBuf| LabelFolder::new(folder, trained, paths(), &options.pictures);
        let labels = self.labels.as_ref().map(labels).transpose()?;
        let drawings = |folder: &PathBuf| Drawings::new(folder, paths());
        let drawings = self.draw.as_ref().map(drawings).transpose()?;
        // A video cannot be read a second time for its colours.
        let mut of_videos = options.clone();
        of_videos.pictures.colour = labels.is_some();
        let columns = BoxColumns::new(trained, inputs.iter().any(|&(_, video)| video));
        // Drawings and labels are finished even if nobody reads the boxes any more.
        let mut unprinted = None;
        let mut print = |lines: &[u8]| match io::stdout().write_all(lines) {
            Err(error) if drawings.is_some() || labels.is_some() => {
                unprinted.get_or_insert(error);
                Ok(())
            }
            printed => printed,
        };
        print(&columns.header())?;
        for (path, video) in &inputs {
            let mut was_crowded = false;
            let mut put_out = |scanned: &Scanned| -> Result<()> {
                notes(scanned.picture.notes());
                if scanned.found.is_crowded(threshold) && !mem::replace(&mut was_crowded, true) {
                    crowded(path);
                }
                print(&columns.lines(path, scanned))?;
                (labels.iter()).try_for_each(|labels| labels.write(path, scanned))?;
                Ok(drawings
                    .as_ref()
                    .map_or(Ok(()), |drawings| drawings.write(trained, path, scanned))?)
            };
            match video {
                true => notes(&model::detect_in_video(
                    trained, path, &of_videos, runner, put_out,
                )?),
                false => put_out(&model::detect(trained, path, &options, runner)?)?,
            }
        }
        Ok(unprinted.map_or(Ok(()), Err)?)
    }
}
