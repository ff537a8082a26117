//! A model file, and all that can be done with one.

use crate::device::with_device;
use crate::errors::{invalid, raised};
use crate::options::{Keywords, none_of};
use crate::pictures::{Shape, picture, scanning};
use crate::table::{Given, Held, said};
use crate::watcher::{Watcher, settings};
use crate::work;
use pyo3::{prelude::*, types::PyBytes};
use std::{path::PathBuf, sync::Arc};
use tinyvote::data::{self, Examples, FrontEnd, Origins, table::Labels};
use tinyvote::deliver::{FlashOptions, Flashed, export};
use tinyvote::measure;
use tinyvote::model::{Pc, PublicKey, Runner, SecretKey, Trained};
use tinyvote_firmware::Task;
use tinyvote_firmware::{Kind, scratch_size, store::MemoryMap};

/// A rectangle, the bits of its score, and its class.
type Found = (u16, u16, u16, u16, i32, u16);

/// Some 32-bit words, and what to warn of.
type Words<'py> = (Bound<'py, PyBytes>, Vec<String>);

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

    fn task(&self) -> &'static str {
        match self.0.model().task() {
            Task::Number => "number",
            Task::Novelty => "novelty",
            Task::Outputs => "outputs",
            _ => "classes",
        }
    }

    fn takes_recordings(&self) -> bool {
        matches!(self.0.model().kind(), Kind::Signal { .. })
    }

    fn takes_pictures(&self) -> bool {
        self.0.takes_frames() && self.0.inputs().is_ok()
    }

    /// The columns of its table, or the channels of its recordings. Fails for any other input.
    fn columns(&self) -> PyResult<Vec<String>> {
        let inputs = self.0.inputs().map_err(raised)?;
        match inputs.front_end {
            FrontEnd::Columns => Ok(inputs
                .schema
                .columns
                .into_iter()
                .map(|it| it.name)
                .collect()),
            FrontEnd::Signal(signal) => Ok(signal.channels().map(|it| it.0.into()).collect()),
            other => Err(invalid(format_args!(
                "this model takes {other}, not a table"
            ))),
        }
    }

    /// For each example, as 32-bit words: the class, the score, the value as a float, and the
    /// evidence for each class. Also gives what to warn of.
    fn weigh<'py>(
        &self,
        py: Python<'py>,
        given: Given<'_>,
        threads: usize,
    ) -> PyResult<Words<'py>> {
        self.0
            .check_answers()
            .map_err(|fault| raised(fault.into()))?;
        self.words(py, given, threads, |trained, examples| {
            let (model, (decisions, evidence)) =
                (trained.model(), measure::weigh(trained, examples)?);
            let words = decisions.iter().zip(evidence).flat_map(|(one, evidence)| {
                let value = model.value(one).unwrap_or(f32::NAN).to_bits() as i32;
                [one.class.0.into(), one.score.to_bits(), value]
                    .into_iter()
                    .chain(evidence)
            });
            Ok(words.collect())
        })
    }

    /// For each window, as 32-bit words: its first sample, the class, the score and the value as a
    /// float. Also gives what to warn of.
    fn windows<'py>(&self, py: Python<'py>, given: Given<'_>) -> PyResult<Words<'py>> {
        self.words(py, given, 0, |trained, examples| {
            let (model, decisions) = (trained.model(), Pc.classify(trained, examples, &())?);
            let Origins::Windows(windows) = &examples.origins else {
                return Ok(Vec::new());
            };
            let words = windows.iter().zip(decisions).flat_map(|(window, one)| {
                let value = model.value(&one).unwrap_or(f32::NAN).to_bits() as i32;
                [
                    window.first() as i32,
                    one.class.0.into(),
                    one.score.to_bits(),
                    value,
                ]
            });
            Ok(words.collect())
        })
    }

    /// For each row, the bits of how far each column is out of range. Also gives what to warn of.
    fn outside<'py>(
        &self,
        py: Python<'py>,
        given: Given<'_>,
        threads: usize,
    ) -> PyResult<Words<'py>> {
        self.words(py, given, threads, |trained, examples| {
            Ok(trained
                .outside(&examples.dataset)?
                .concat()
                .iter()
                .map(|far| far.to_bits())
                .collect())
        })
    }

    /// The boxes in a grey or RGB picture, and whether weaker ones were dropped.
    fn detect(
        &self,
        py: Python<'_>,
        pixels: &[u8],
        shape: Shape,
        given: Keywords<'_>,
    ) -> PyResult<(Vec<Found>, bool)> {
        self.0.threshold().map_err(raised)?;
        let picture = picture(pixels, shape)?;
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

    fn configure(&self, given: Keywords<'_>) -> PyResult<Self> {
        Ok(self
            .0
            .configured(&settings(&given)?)
            .map_err(raised)?
            .into())
    }

    fn takes_frames(&self) -> bool {
        self.0.takes_frames()
    }

    fn watcher(&self, fps: f64, given: Keywords<'_>) -> PyResult<Watcher> {
        let watcher = tinyvote::model::Watcher::new(&self.0, fps, &scanning(&given)?);
        Ok(Watcher(watcher.map_err(raised)?.into()))
    }

    /// The events of some rows or of a recording, as lines of JSON, and what to warn of.
    fn events(
        &self,
        py: Python<'_>,
        given: Given<'_>,
        rate: Option<f64>,
    ) -> PyResult<(Vec<String>, Vec<String>)> {
        self.with_examples(py, given, 0, move |trained, examples| {
            let decisions = Pc.classify(trained, examples, &())?;
            Ok(said(&trained.events(examples, &decisions, rate)?))
        })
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
    fn flash(&self, py: Python<'_>, device: String, given: Keywords<'_>) -> PyResult<bool> {
        let (trained, mut options) = (Arc::clone(&self.0), FlashOptions::default());
        options.trial = given.get("trial")?.unwrap_or_default();
        with_device(py, device, &given, move |device, progress| {
            Ok(device.flash(&trained, &options, progress)? == Flashed::Uploaded)
        })
    }

    fn sign(&self, key: PathBuf, given: Keywords<'_>) -> PyResult<Self> {
        let release = given.get("release")?.unwrap_or_default();
        let signed = SecretKey::load(&key).and_then(|key| key.sign(&self.0, release));
        Ok(signed.map_err(raised)?.into())
    }

    fn verify(&self, public_key: PathBuf) -> PyResult<u32> {
        let release = PublicKey::load(&public_key).and_then(|key| key.verify(&self.0));
        release.map_err(raised)
    }
}

impl Model {
    /// The words that `make` gives for the examples that are `given`.
    fn words<'py>(
        &self,
        py: Python<'py>,
        given: Given<'_>,
        threads: usize,
        make: fn(&Trained, &Examples) -> tinyvote::Result<Vec<i32>>,
    ) -> PyResult<Words<'py>> {
        let (words, notes) = self.with_examples(py, given, threads, make)?;
        let bytes = Vec::from_iter(words.into_iter().flat_map(i32::to_ne_bytes));
        Ok((PyBytes::new(py, &bytes), notes))
    }

    /// What `make` gives for the examples that are `given`, and what to warn of.
    fn with_examples<T: Send + 'static>(
        &self,
        py: Python<'_>,
        given: Given<'_>,
        threads: usize,
        make: impl FnOnce(&Trained, &Examples) -> tinyvote::Result<T> + Send + 'static,
    ) -> PyResult<(T, Vec<String>)> {
        let (trained, held) = (Arc::clone(&self.0), given.held()?);
        if !matches!(held, Held::Pictures(_)) {
            self.columns()?;
        }
        work::run(py, threads, move |_| {
            let examples = trained.inputs().and_then(|inputs| match held {
                Held::Table(columns) => data::for_model_in_memory(columns, &inputs.schema),
                Held::Recordings(all) => data::for_model_of_recordings(all, &inputs),
                Held::Pictures(paths) => {
                    data::for_model(&paths, &Default::default(), &inputs, Labels::Ignored)
                }
            });
            let examples = examples.map_err(raised)?;
            Ok((
                make(&trained, &examples).map_err(raised)?,
                said(&examples.notes),
            ))
        })
    }
}

fn board(name: String) -> PyResult<MemoryMap> {
    let maps = || MemoryMap::ALL.iter().copied();
    let found = maps().find(|map| map.name == name);
    found.ok_or_else(|| none_of("board", &name, maps().map(|map| map.name.into())))
}
