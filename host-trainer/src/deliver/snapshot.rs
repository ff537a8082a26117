//! What a device's camera and sensors see.

use super::connection::{Connection, decode_all};
use super::session::unexpected;
use crate::base::error::{Error, OptionFault, Result};
use crate::base::file::{has_ending, replace_file};
use crate::data::pictures::Picture;
use crate::model::{Counted, Heat};
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ExtendedColorType::L8, ImageEncoder};
use std::path::Path;
use tinyvote_firmware::app::sight::{Boxed, Followed, Seen, Sight};
use tinyvote_firmware::scan::{Detection, Layout, PixelFormat, PresenceState, Rect};
use tinyvote_firmware::{ClassId, Decision, Map, Score, camera, device};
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

impl Snapshot {
    pub(super) fn into_picture(self) -> Result<Picture> {
        let layout = Layout::new(self.width, self.height, PixelFormat::Grey);
        Picture::new(self.pixels, layout).map_err(|_| unexpected())
    }
}

/// A frame from a device's camera, and what the device made of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look {
    /// The frame.
    pub picture: Picture,
    /// What the model saw, and the state that the wake pin shows. Only the ready-made camera
    /// application tells.
    pub outcome: Option<(Seen, PresenceState)>,
    /// A detector's best boxes: seven or more, if it found as many.
    pub boxes: Vec<Detection>,
    /// The decision on each region, for a model that has them.
    pub regions: Vec<Decision>,
    /// The id and box of each track, for a detector that counts.
    pub tracks: Vec<(u32, Rect)>,
    /// The counts at its lines and zones.
    pub counts: Vec<Counted>,
    /// The map, for a model that scores patches.
    pub heat: Option<Heat>,
}

#[doc(hidden)]
impl Connection {
    /// Has the device take its next frame now, in `colour` if asked or if its model needs that.
    pub fn look(&mut self, colour: bool) -> Result<Look> {
        let (Sight { frame, state, seen }, boxes) = match self.sight(colour) {
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => {
                let (picture, outcome, boxes) =
                    (self.snapshot()?.into_picture()?, None, Vec::new());
                return match colour {
                    true => Err(self
                        .session
                        .refusal(device::Error::Camera(camera::Error::Mode))),
                    false => Ok(Look {
                        picture,
                        outcome,
                        boxes,
                        regions: Vec::new(),
                        tracks: Vec::new(),
                        counts: Vec::new(),
                        heat: None,
                    }),
                };
            }
            sight => sight?,
        };
        let (layout, span) = frame;
        let pixels = self.read_work(0, span)?;
        let regions = match seen {
            Seen::Regions(answers) => decode_all(&self.read_work(span.length, answers)?)?,
            _ => Vec::new(),
        };
        let mut heat = None;
        if let Seen::Mapped(_, map) = seen {
            let bytes = self.read_work(span.length.saturating_add(map.offset), map.span)?;
            let bits = Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| i32::from_le_bytes(it)));
            heat = Some(Map::new(map.size, &bits).ok_or_else(unexpected)?.into());
        }
        let (mut tracks, mut counts) = (Vec::new(), Vec::new());
        if let Seen::Tracked(_, followed) = seen {
            let mut rest = &self.read_work(span.length, followed)?[..];
            while !rest.is_empty() {
                let part;
                (part, rest) = postcard::take_from_bytes(rest).map_err(|_| unexpected())?;
                match part {
                    Followed::Track(id, rect) => tracks.push((id, rect)),
                    Followed::Place(place, count) => counts.push(Counted::new(place.into(), count)),
                }
            }
        }
        let detection = |(rect, score, class)| {
            let mut detection = Detection::new(rect, Score::from_bits(score));
            detection.class = ClassId(class);
            detection
        };
        Ok(Look {
            picture: Picture::new(pixels, layout.into()).map_err(|_| unexpected())?,
            outcome: Some((seen, state)),
            boxes: boxes.into_iter().map(detection).collect(),
            regions,
            tracks,
            counts,
            heat,
        })
    }

    pub(super) fn sight(&mut self, colour: bool) -> Result<(Sight, Vec<Boxed>)> {
        let Reply::Bytes(bytes) = self.session.ask(&Request::Look { colour })? else {
            return Err(unexpected());
        };
        let (sight, boxes) = postcard::take_from_bytes(bytes).map_err(|_| unexpected())?;
        Ok((sight, decode_all(boxes)?))
    }

    /// The name and the present reading of each of the device's sensors. NaN is a missing reading.
    pub fn readings(&mut self) -> Result<Vec<(String, f32)>> {
        match self.session.ask(&Request::Sample) {
            Ok(Reply::Output { offset, span }) => decode_all(&self.read_work(offset, span)?),
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => {
                Err(self.session.refusal(device::Error::NoSensors))
            }
            Err(error) => Err(error),
        }
    }

    /// The grey frame that the device's model would see now.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let reply = match self.session.ask(&Request::Snapshot) {
            // That reply has no room for the cause, which the camera application gives to `Look`.
            Err(error) if error.is_refusal(device::Error::CameraFailed) => {
                let explains = |again: &Error| !again.is_refusal(device::Error::UnknownRequest);
                return Err(self.sight(false).err().filter(explains).unwrap_or(error));
            }
            reply => reply?,
        };
        match reply {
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
