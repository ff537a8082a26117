//! What a device's camera sees.

use super::connection::Connection;
use super::session::unexpected;
use crate::base::error::{OptionFault, Result};
use crate::base::file::{has_ending, replace_file};
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ExtendedColorType::L8, ImageEncoder};
use std::path::Path;
use tinyvote_format::link::{Reply, Request};

/// A grey frame from a device's camera.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// Pixels a row.
    pub width: u16,
    /// Rows.
    pub height: u16,
    /// Row after row.
    pub pixels: Vec<u8>,
}

impl Connection {
    /// The grey frame that the device's model would see now.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        match self.session.ask(&Request::Snapshot)? {
            Reply::Snapshot {
                width,
                height,
                span,
            } if span.length == u32::from(width) * u32::from(height) => Ok(Snapshot {
                width,
                height,
                pixels: self.read_work(0, span)?,
            }),
            _ => Err(unexpected()),
        }
    }

    /// Writes a [`snapshot`](Self::snapshot) to `output`, a `.pgm` or `.png` file.
    pub fn save_snapshot(&mut self, output: &Path) -> Result<Snapshot> {
        OptionFault::check(
            has_ending(output, &["pgm", "png"]),
            "output",
            "named .pgm or .png, which keep every pixel as it is",
        )?;
        let frame = self.snapshot()?;
        let (width, height, mut file) = (frame.width.into(), frame.height.into(), Vec::new());
        let encoded = if has_ending(output, &["png"]) {
            PngEncoder::new(&mut file).write_image(&frame.pixels, width, height, L8)
        } else {
            PnmEncoder::new(&mut file)
                .with_subtype(PnmSubtype::Graymap(SampleEncoding::Binary))
                .write_image(&frame.pixels, width, height, L8)
        };
        // Only a frame without pixels cannot be encoded.
        encoded.map_err(|_| unexpected())?;
        replace_file(output, &file)?;
        Ok(frame)
    }
}
