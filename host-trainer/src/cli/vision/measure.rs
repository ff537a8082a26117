//! What `eval` and `bench` do with a detector.

use super::pictures::PictureArgs;
use super::scan::{ScanArgs, stored_threshold};
use crate::cli::terminal::{Bar, report};
use crate::deliver::Device;
use crate::progress::Progress;
use crate::read;
use crate::report::detector::{PhotoFigures, WakeFigures};
use crate::trained::Trained;
use crate::vision::{boxes, curve::Outcomes};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};
use tinyvote_format::Kind;

/// How a sequence of frames becomes a wake signal.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Sequence")]
pub struct WakeArgs {
    /// The frames a second of the recording
    #[arg(long, value_name = "RATE")]
    fps: Option<f64>,
    /// Wake when this many frames had a box... [default: 2]
    #[arg(long, value_name = "K")]
    needed: Option<u8>,
    /// ...among the last this many [default: 3]
    #[arg(long, value_name = "N")]
    of: Option<u8>,
}

/// A model, and how it is given pictures.
pub struct Measure<'a> {
    pub trained: &'a Trained,
    pub pictures: &'a PictureArgs,
    pub scan: &'a ScanArgs,
}

impl Measure<'_> {
    /// Objects found against false boxes, in the photos that `csv` lists.
    pub fn photos(
        &self,
        mut device: Option<Device>,
        csv: &Path,
        reading: &read::Options,
    ) -> Result<PhotoFigures> {
        let (photos, bar) = (boxes::read(csv, reading)?, Bar::new());
        bar.begin("scanning", photos.len());
        let mut outcomes = Outcomes::default();
        for photo in &photos {
            let picture = self.pictures.open(&photo.path)?;
            let (width, height) = picture.layout().size();
            photo.check_size(width.into(), height.into())?;
            let found =
                self.scan
                    .run(self.trained, device.as_mut(), (&photo.path, &picture), true)?;
            outcomes.add(
                &Vec::from_iter(photo.objects.iter().map(|(area, _)| *area)),
                &found.boxes,
            );
            bar.step();
        }
        let threshold = self
            .scan
            .threshold
            .unwrap_or(stored_threshold(self.trained)?);
        Ok(PhotoFigures::new(photos.len(), &outcomes, threshold))
    }

    /// The wakes in the frames in `folder`, by name, none of which shows the object.
    pub fn sequence(
        &self,
        mut device: Option<Device>,
        folder: &Path,
        wake: &WakeArgs,
    ) -> Result<WakeFigures> {
        let fps = wake.fps.filter(|fps| (1e-6..1e6).contains(fps));
        let fps = fps.context("a folder is taken as a recording without the object, and needs its rate, such as --fps 5")?;
        let mut options = PresenceOptions::default();
        options.needed = wake.needed.unwrap_or(options.needed);
        options.window = wake.of.unwrap_or(options.window);
        // Compression can make the frames of a working camera identical.
        options.frozen_after = 0;
        let mut presence = Presence::new(options)
            .ok()
            .context("--needed is at least 1, and --of is from that to 32")?;
        let threshold = self
            .scan
            .threshold
            .unwrap_or(stored_threshold(self.trained)?);
        let (paths, bar) = (self.pictures.list(&[folder.into()])?, Bar::new());
        bar.begin("scanning", paths.len());
        let (mut wakes, mut boxed, mut highest) = (0, 0, None);
        for path in &paths {
            let (picture, before) = (self.pictures.open(path)?, presence.state());
            if presence.look(&picture.frame()) {
                let found = self
                    .scan
                    .run(self.trained, device.as_mut(), (path, &picture), true)?;
                let best = found.boxes.first().map(|found| found.score);
                highest = highest.max(best);
                boxed += usize::from(best >= Some(threshold));
                presence.scanned(best >= Some(threshold));
            }
            wakes += usize::from(
                presence.state() == PresenceState::Present && before != PresenceState::Present,
            );
            bar.step();
        }
        let hours = paths.len() as f64 / fps / 3600.0;
        Ok(WakeFigures {
            frames: paths.len(),
            hours,
            frames_with_a_box: boxed,
            false_wakes: wakes,
            false_wakes_an_hour: wakes as f64 / hours,
            highest_score: highest.map(|score| score.to_num()),
        })
    }

    /// Prints the instructions that `device` takes for each of the pictures in `inputs`.
    pub fn bench(&self, mut device: Device, inputs: &[PathBuf], as_json: bool) -> Result<()> {
        let (model, paths) = (self.trained.model(), self.pictures.list(inputs)?);
        let (mut counts, mut still) = (Vec::new(), 0);
        for path in &paths {
            let picture = self.pictures.open(path)?;
            let (bytes, layout) = (picture.bytes(), picture.layout());
            counts.extend(match model.kind() {
                Kind::Detector { .. } => {
                    device
                        .detect(&model, bytes, layout, &self.scan.options(&picture, false)?)?
                        .instructions
                }
                _ => device.classify_frame(&model, bytes, layout)?.1,
            });
            ensure!(
                !counts.is_empty(),
                "this device cannot count instructions; use qemu:m0, qemu:m4 or qemu:rv32"
            );
            still = still.max(device.bench_still(&model, bytes, layout)?);
        }
        let frames = counts.len();
        let mean = counts.iter().copied().map(f64::from).sum::<f64>() / frames as f64;
        let worst = counts.iter().max().unwrap_or(&0);
        let json = json!({ "frames": frames, "mean_instructions": mean, "worst_instructions": worst, "still_instructions": still });
        let text = format!(
            "instructions a frame, over {frames} frames\n  pixels to answer:       mean {mean:.0}, worst {worst}\n  a still frame, skipped: {still}"
        );
        report(as_json, &json, text)
    }
}
