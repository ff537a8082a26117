//! Frames in order, and the settings of events.

use crate::errors::{invalid, raised};
use crate::options::Keywords;
use crate::pictures::{Shape, picture, rect, score};
use pyo3::prelude::*;
use tinyvote::data::pictures::{Region, Regions};
use tinyvote::model::{self, Outline, Place, Places, Settings};

/// An id, a rectangle, the bits of a score, and a class.
type Track = (u32, u16, u16, u16, u16, i32, u16);
/// Some names, each with four numbers.
type Drawn = Vec<(String, [u16; 4])>;

/// Turns frames into tracks, counts and events.
#[pyclass(module = "tinyvote._native")]
pub struct Watcher(pub Box<model::Watcher>);

#[pymethods]
impl Watcher {
    /// The events of the next frame, as lines of JSON.
    fn watch(&mut self, py: Python<'_>, pixels: &[u8], shape: Shape) -> PyResult<Vec<String>> {
        let picture = picture(pixels, shape)?;
        let events = py.detach(|| self.0.watch(&picture)).map_err(raised)?;
        Ok(events.iter().map(ToString::to_string).collect())
    }

    fn tracks(&self) -> Vec<Track> {
        let each = self.0.tracks().into_iter().map(|it| {
            let (r, score) = (it.rect, it.score.to_bits());
            (it.id, r.x, r.y, r.width, r.height, score, it.class.0)
        });
        each.collect()
    }

    fn counts(&self) -> Vec<(String, u32, u32)> {
        let each = self.0.counts().into_iter();
        each.map(|it| (it.place.name, it.forward, it.back))
            .collect()
    }
}

/// The keywords of `Model.configure`.
pub fn settings(given: &Keywords<'_>) -> PyResult<Settings> {
    let (mut settings, frame) = (Settings::default(), given.get("frame")?);
    settings.threshold = given.get("threshold")?.map(score).transpose()?;
    let [lines, zones, regions] = ["lines", "zones", "regions"].map(|it| given.get::<Drawn>(it));
    let (lines, zones, regions) = (lines?, zones?, regions?);
    if lines.is_some() || zones.is_some() {
        let drawn = |all: Option<Drawn>, outline: Outline| {
            (all.into_iter().flatten()).map(move |(name, it)| Place::new(name, outline, it))
        };
        let each = drawn(lines, Outline::Line).chain(drawn(zones, Outline::Zone));
        let each = each.collect();
        settings.places = Some(Places { each, frame });
    }
    settings.regions = regions.map(|all| {
        let region = |(name, numbers)| Region {
            name,
            rect: rect(numbers),
        };
        Regions {
            each: all.into_iter().map(region).collect(),
            frame,
        }
    });
    if frame.is_some() && settings.places.is_none() && settings.regions.is_none() {
        return Err(invalid("`frame` is for `lines`, `zones` or `regions`"));
    }
    settings.skip_still = given.get("skip_still")?;
    (settings.hop, settings.smooth) = (given.get("hop")?, given.get("smooth")?);
    settings.needed = given.get("needed")?;
    settings.of = given.get("of")?;
    settings.release = given.get("release")?;
    settings.idle = given.get("idle")?;
    Ok(settings)
}
