//! A model file, and all that can be done with one.

use crate::errors::{invalid, raised};
use crate::options::{Keywords, none_of};
use crate::table::{self, Column, said};
use crate::work;
use pyo3::{prelude::*, types::PyBytes};
use std::{path::PathBuf, sync::Arc, time::Duration};
use tinyvote::data::{self, FrontEnd, Schema, pictures::Picture};
use tinyvote::deliver::{self, Connection, FlashOptions, Flashed, Target, export};
use tinyvote::model::{Pc, Runner, ScanOptions, Trained};
use tinyvote_firmware::scan::{Layout, PixelFormat, Rect};
use tinyvote_firmware::{Score, scratch_size, store::MemoryMap};

/// A rectangle, the bits of its score, and its class.
type Found = (u16, u16, u16, u16, i32, u16);

/// A checked model file.
#[pyclass(frozen, module = "tinyvote._native")]
pub struct Model(Arc<Trained>);

impl From<Trained> for Model {
    fn from(trained: Trained) -> Self {
        Self(Arc::new(trained))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(file: &[u8]) -> PyResult<Self> {
        Ok(Trained::from_bytes(file.into()).map_err(invalid)?.into())
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| Trained::load(path)).map_err(raised)?.into())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        tinyvote::check_destination(&path, []).map_err(raised)?;
        py.detach(|| self.0.write(path)).map_err(raised)
    }

    fn file(&self) -> &[u8] {
        self.0.bytes()
    }

    fn id(&self) -> u32 {
        self.0.model().id()
    }

    fn scratch_size(&self) -> usize {
        scratch_size(&self.0.model())
    }

    fn classes(&self) -> Vec<String> {
        self.0.model().classes().map(String::from).collect()
    }

    /// Fails unless the model classifies rows of a table.
    fn columns(&self) -> PyResult<Vec<String>> {
        let columns = schema(&self.0)?.columns.into_iter();
        Ok(columns.map(|column| column.name).collect())
    }

    /// For each row, as 32-bit integers: the class, the score, and the evidence for each class.
    /// Also gives what to warn of.
    fn weigh<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<Column<'_>>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
        let (trained, columns) = (Arc::clone(&self.0), table::owned(columns)?);
        let (rows, notes) = work::run(py, threads, move |_| {
            let schema = schema(&trained)?;
            let examples = data::for_model_in_memory(columns, &schema).map_err(invalid)?;
            let (decisions, evidence) = trained.weigh(&examples.dataset).map_err(raised)?;
            let words = decisions.iter().zip(evidence).flat_map(|(one, evidence)| {
                let decision = [one.class.0.into(), one.score.to_bits()];
                decision.into_iter().chain(evidence)
            });
            let rows = Vec::from_iter(words.flat_map(i32::to_ne_bytes));
            Ok((rows, said(&examples.notes)))
        })?;
        Ok((PyBytes::new(py, &rows), notes))
    }

    /// The boxes in a grey or RGB picture, and whether weaker ones were dropped.
    fn detect(
        &self,
        py: Python<'_>,
        pixels: &[u8],
        shape: (u16, u16, bool),
        given: Keywords<'_>,
    ) -> PyResult<(Vec<Found>, bool)> {
        self.0.threshold().map_err(raised)?;
        let (width, height, colour) = shape;
        let format = [PixelFormat::Grey, PixelFormat::Rgb888][usize::from(colour)];
        let picture = Picture::new(pixels.into(), Layout::new(width, height, format));
        let picture = picture.map_err(raised)?;
        let options = scanning(&given)?.for_picture(&picture).map_err(raised)?;
        let trained = Arc::clone(&self.0);
        let found = work::run(py, 1, move |_| {
            Pc.scan(&trained, &picture, &options).map_err(raised)
        })?;
        let boxes = found.boxes.iter().map(|one| {
            let (r, score) = (one.rect, one.score.to_bits());
            (r.x, r.y, r.width, r.height, score, one.class.0)
        });
        Ok((boxes.collect(), found.dropped))
    }

    /// Gives what to warn of.
    fn export(&self, py: Python<'_>, path: PathBuf, given: Keywords<'_>) -> PyResult<Vec<String>> {
        let format = given.choice("format")?;
        let mut options = export::Options::new(format.ok_or(invalid("`format` is needed"))?);
        options.name = given.get("name")?.unwrap_or(options.name);
        options.family = given.get("family")?;
        options.placement.board = given.get("board")?.map(board).transpose()?;
        options.placement.address = given.get("address")?;
        options.placement.slot_size = given.get("slot_size")?;
        options.placement.join = given.get("join")?;
        options.placement.firmware_address = given.get("firmware_address")?;
        let exported = py.detach(|| export::write(&self.0, &options, &path));
        Ok(said(&exported.map_err(raised)?.cautions))
    }

    /// Gives whether anything was uploaded.
    fn flash(&self, py: Python<'_>, device: &str, given: Keywords<'_>) -> PyResult<bool> {
        let (mut opening, mut flashing) = (deliver::Options::default(), FlashOptions::default());
        let timeout = given.get("timeout")?.map(Duration::try_from_secs_f64);
        opening.timeout = timeout.transpose().map_err(invalid)?;
        opening.baud = given.get("baud")?;
        flashing.trial = given.get("trial")?.unwrap_or_default();
        let (trained, device) = (Arc::clone(&self.0), device.to_owned());
        work::run(py, 1, move |progress| {
            let flashed = Target::named(&device)
                .and_then(|target| Connection::open(&target, &opening))
                .and_then(|mut device| device.flash(&trained, &flashing, progress));
            Ok(flashed.map_err(raised)? == Flashed::Uploaded)
        })
    }
}

fn schema(trained: &Trained) -> PyResult<Schema> {
    let inputs = trained.inputs().map_err(raised)?;
    match inputs.front_end {
        FrontEnd::Columns => Ok(inputs.schema),
        other => Err(invalid(format_args!(
            "this model takes {other}, not a table"
        ))),
    }
}

fn scanning(given: &Keywords<'_>) -> PyResult<ScanOptions> {
    let score = |value: f64| match value.is_nan() {
        true => Err(invalid("`threshold` cannot be NaN")),
        false => Ok(Score::saturating_from_num(value.clamp(-1e9, 1e9))),
    };
    let rect = |[x, y, width, height]: [u16; 4]| Rect {
        x,
        y,
        width,
        height,
    };
    let mut options = ScanOptions::default();
    options.threshold = given.get("threshold")?.map(score).transpose()?;
    options.min_width = given.get("min_width")?;
    options.max_width = given.get("max_width")?;
    options.region = given.get("region")?.map(rect);
    options.max_boxes = given.get("max_boxes")?;
    options.tilt = given.get("tilt")?.unwrap_or_default();
    Ok(options)
}

fn board(name: String) -> PyResult<MemoryMap> {
    let maps = || MemoryMap::ALL.iter().copied();
    let found = maps().find(|map| map.name == name);
    found.ok_or_else(|| none_of("board", &name, maps().map(|map| map.name.into())))
}
