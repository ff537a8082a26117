//! The options of a scan, and running one on the PC or on a device.

use crate::cli::terminal::note;
use crate::deliver::Device;
use crate::output::printable;
use crate::trained::Trained;
use crate::vision::{self, Found, Picture};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Options, Rect};

pub fn score(text: &str) -> Result<Score, &'static str> {
    text.parse().map_err(|_| "expected a score such as 2.5")
}

fn region(text: &str) -> Result<Rect, &'static str> {
    let numbers: Result<Vec<u16>, _> = text
        .split(',')
        .map(|number| number.trim().parse())
        .collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) => Ok(Rect {
            x,
            y,
            width,
            height,
        }),
        _ => Err("expected four whole numbers, such as 40,0,80,120"),
    }
}

/// The stored threshold of `trained`, which must be a detector.
pub fn stored_threshold(trained: &Trained) -> Result<Score> {
    let cascade = trained
        .model()
        .cascade()
        .context("this model is a classifier, not a detector: `predict` runs it, and `train --recall` sets its threshold")?;
    Ok(Score::from_bits(cascade.settings.threshold))
}

/// What a detector looks for.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Scan")]
pub struct ScanArgs {
    /// The least score of a box [default: the model's]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, value_parser = score)]
    pub threshold: Option<Score>,
    /// Skip objects narrower than about this; it saves most of the work [default: the window's width]
    #[arg(long, value_name = "PIXELS")]
    min_width: Option<u16>,
    /// Skip objects wider than about this
    #[arg(long, value_name = "PIXELS")]
    max_width: Option<u16>,
    /// Scan only this part of each upright picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = region)]
    region: Option<Rect>,
    /// The most boxes in a picture [default: one for 1600 pixels, from 12 to 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_boxes: Option<u16>,
}

impl ScanArgs {
    /// The options for `picture`; with `all`, weak boxes are kept too.
    pub fn options(&self, picture: &Picture, all: bool) -> Result<Options> {
        let mut options = vision::options_for(picture.layout().size());
        options.threshold = if all {
            Some(Score::MIN)
        } else {
            self.threshold
        };
        options.min_width = self.min_width.unwrap_or(options.min_width);
        options.max_width = self.max_width.unwrap_or(options.max_width);
        options.max_boxes = self.max_boxes.unwrap_or(options.max_boxes);
        options.region = self.region;
        ensure!(
            options.min_width <= options.max_width,
            "--min-width is above --max-width"
        );
        Ok(options)
    }

    /// The boxes in `picture`, read from `path`, as `device` or else the PC finds them.
    pub fn run(
        &self,
        trained: &Trained,
        device: Option<&mut Device>,
        (path, picture): (&Path, &Picture),
        all: bool,
    ) -> Result<Found> {
        let options = self.options(picture, all)?;
        let found = match device {
            Some(device) => device
                .detect(
                    &trained.model(),
                    picture.bytes(),
                    picture.layout(),
                    &options,
                )
                .map(|found| Found {
                    boxes: found.boxes,
                    dropped: found.dropped,
                }),
            None => vision::detect(trained, &picture.frame(), &options),
        };
        let (name, (width, height)) = (printable(&path.to_string_lossy()), picture.layout().size());
        let found =
            found.with_context(|| format!("cannot scan {name}, which is {width}x{height}"))?;
        if found.dropped {
            note(format_args!(
                "note: {name} is crowded, and only its best boxes were kept; raise --max-boxes"
            ));
        }
        Ok(found)
    }
}
