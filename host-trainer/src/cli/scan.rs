//! The flags of a scan.

use crate::base::error::OptionFault;
use crate::data::pictures;
use crate::model::ScanOptions;
use tinyvote_firmware::{Score, scan::Rect};

pub fn score(text: &str) -> Result<Score, &'static str> {
    text.parse().map_err(|_| "expected a score such as 2.5")
}

pub fn rectangle(text: &str) -> Result<Rect, &'static str> {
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
        _ => Err("expected four whole numbers from 0 up, such as 40,0,80,120"),
    }
}

/// What a detector looks for.
#[derive(clap::Args)]
#[command(next_help_heading = "Scan")]
pub struct ScanArgs {
    /// The least score of a box [default: the model's]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, value_parser = score)]
    threshold: Option<Score>,
    /// Skip objects narrower than about this; it saves most of the work [default: the window's width]
    #[arg(long, value_name = "PIXELS")]
    min_width: Option<u16>,
    /// Skip objects wider than about this
    #[arg(long, value_name = "PIXELS")]
    max_width: Option<u16>,
    /// Scan only this part of each upright picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = rectangle)]
    region: Option<Rect>,
    /// The most boxes in a picture [default: one for 1600 pixels, from 12 to 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_boxes: Option<u16>,
    /// Also find objects that are rolled by up to this much, either way; it takes up to twice the work
    #[arg(long, value_name = "DEGREES")]
    tilt: Option<u8>,
}

impl ScanArgs {
    pub fn options(&self, pictures: pictures::Options) -> ScanOptions {
        ScanOptions {
            pictures,
            threshold: self.threshold,
            min_width: self.min_width,
            max_width: self.max_width,
            region: self.region,
            max_boxes: self.max_boxes,
            tilt: self.tilt.unwrap_or(0),
        }
    }

    /// Fails if any was given, as they are only for `whom`.
    pub fn refuse(&self, whom: &'static str) -> Result<(), OptionFault> {
        let options = [
            ("threshold", self.threshold.is_some()),
            ("min_width", self.min_width.is_some()),
            ("max_width", self.max_width.is_some()),
            ("region", self.region.is_some()),
            ("max_boxes", self.max_boxes.is_some()),
            ("tilt", self.tilt.is_some()),
        ];
        OptionFault::refuse(options, whom)
    }
}
