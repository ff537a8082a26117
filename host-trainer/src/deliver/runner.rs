//! Running a model on a device, and counting its instructions there.

use super::connection::{Connection, FlashOptions};
use super::cost::Counts;
use super::frames::Answered;
use super::rows::byte;
use super::sim::Changes;
use super::target::{Options, Target};
use crate::base::error::{DeviceFault, Error, ModelFault, Result};
use crate::base::progress::Progress;
use crate::data::pictures::{self, Footage, Picture};
use crate::data::{Dataset, Examples, Raw};
use crate::model::{Found, Runner, ScanOptions, Trained, Watcher};
use std::path::PathBuf;
use tinyvote_firmware::{device, scan};
use tinyvote_format::link::{Job, RowCost};
use tinyvote_format::{Decision, Reading};

/// Opens `target` ready to run `trained`, and does `job` with it.
///
/// A device on a serial port must hold the model already. A simulated or emulated one is given it.
/// A simulator's file is written only once `job` has succeeded.
pub fn with_model<T, E: From<Error>>(
    target: &Target,
    options: &Options,
    trained: &Trained,
    job: impl FnOnce(&mut Connection) -> Result<T, E>,
) -> Result<T, E> {
    let flash = |device: &mut Connection| device.flash(trained, &FlashOptions::default(), &());
    let mut device = Connection::open_with(target, options, Changes::Forgotten)?;
    match target {
        Target::Serial(_) | Target::Auto => device.expect(&trained.model())?,
        Target::Sim(_) | Target::Qemu(_) => drop(flash(&mut device)?),
    }
    let done = job(&mut device)?;
    if let Target::Sim(Some(_)) = target {
        // A replay on standard input cannot be read twice.
        let options = Options {
            replay: None,
            ..options.clone()
        };
        flash(&mut Connection::open(target, &options)?)?;
    }
    Ok(done)
}

fn readings(data: &Dataset) -> impl Iterator<Item = Vec<Reading>> {
    data.rows().map(|row| data.schema.readings(row).collect())
}

/// What `each` makes of the picture at each of `paths`.
fn each_picture<T>(
    (paths, options): (&[PathBuf], &pictures::Options),
    progress: &dyn Progress,
    mut each: impl FnMut(&Picture) -> Result<T>,
) -> Result<Vec<T>> {
    progress.begin("sending frames", paths.len());
    let one = |path: &PathBuf| each(&options.open(path)?).inspect(|_| progress.step());
    paths.iter().map(one).collect()
}

impl Runner for Connection {
    fn classify(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Vec<Decision>> {
        let model = trained.model();
        match examples.raw() {
            Raw::Readings(data) => {
                self.run_rows(&model, Job::ClassifyRows, readings(data), progress)
            }
            Raw::Samples(windows, signal) => {
                let answers = self.run_windows(&model, windows, signal, progress)?;
                Ok(answers.iter().map(|answer| answer.0).collect())
            }
            Raw::Frames(..) | Raw::Tensors(_) => {
                let answers = self.each_whole(trained, examples, progress)?;
                Ok(answers.iter().map(|answer| answer.decision).collect())
            }
        }
    }

    fn outputs(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<i8>>> {
        examples.front_end.trunk().ok_or(ModelFault::NoTrunk)?;
        let answers = self.each_whole(trained, examples, progress)?;
        Ok(answers.into_iter().map(|answer| answer.outputs).collect())
    }

    fn scan(
        &mut self,
        trained: &Trained,
        picture: &Picture,
        options: &scan::Options,
    ) -> Result<Found> {
        let found = self.detect(&trained.model(), picture.bytes(), picture.layout(), options)?;
        Ok(Found {
            boxes: found.boxes,
            dropped: found.dropped,
        })
    }
}

impl Connection {
    /// The instructions that the classifier `trained` takes for each of `examples`.
    pub fn count(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Counts> {
        let model = trained.model();
        match examples.raw() {
            Raw::Readings(data) => {
                let costs: Vec<RowCost> =
                    self.run_rows(&model, Job::BenchRows, readings(data), progress)?;
                let (answers, encodings) =
                    costs.iter().map(|cost| (cost.decide, cost.encode)).unzip();
                Ok(Counts {
                    answers,
                    encodings,
                    from_bytes: self.count_bytes(trained, data, progress)?,
                    ..Counts::default()
                })
            }
            Raw::Samples(windows, signal) => {
                let answers = self.run_windows(&model, windows, signal, progress)?;
                let costs = answers
                    .iter()
                    .map(|answer| answer.1.map(|cost| (cost.decide, cost.encode)));
                let (answers, encodings) = costs
                    .collect::<Option<_>>()
                    .ok_or(DeviceFault::CannotCount)?;
                let pace = f64::from(signal.rate().unwrap_or(0.0)) / signal.hop as f64;
                Ok(Counts {
                    answers,
                    encodings,
                    pace: Some(pace),
                    ..Counts::default()
                })
            }
            Raw::Frames(paths, options) => {
                self.count_frames(trained, (paths, options), progress, |device, picture| {
                    let answers =
                        device.classify_frame(&model, picture.bytes(), picture.layout())?;
                    // A frame costs what all its regions do.
                    let add = |sum: u32, it: &Answered| Some(sum.saturating_add(it.instructions?));
                    Ok(answers.iter().try_fold(0, add))
                })
            }
            Raw::Tensors(_) => {
                let answers = self.each_whole(trained, examples, progress)?;
                let counts = answers
                    .iter()
                    .map(|answer| answer.instructions.ok_or(DeviceFault::CannotCount));
                Ok(Counts {
                    answers: counts.collect::<Result<_, _>>()?,
                    ..Counts::default()
                })
            }
        }
    }

    /// What the device makes of each of `examples`, which are frames, their regions, or tensors.
    fn each_whole(
        &mut self,
        trained: &Trained,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Vec<Answered>> {
        let model = trained.model();
        let answers = match examples.raw() {
            Raw::Readings(_) | Raw::Samples(..) => Err(ModelFault::OtherInputs.into()),
            Raw::Frames(paths, options) => each_picture((paths, options), progress, |picture| {
                self.classify_frame(&model, picture.bytes(), picture.layout())
            }),
            Raw::Tensors(tensors) => {
                progress.begin("sending tensors", tensors.len());
                let one = |tensor: &Vec<i8>| {
                    let bytes = Vec::from_iter(tensor.iter().map(|&value| value as u8));
                    self.classify_whole(&model, Job::ClassifyTensor, &bytes)
                        .inspect(|_| progress.step())
                };
                tensors.iter().map(one).collect()
            }
        };
        Ok(answers?.into_iter().flatten().collect())
    }

    /// The instructions from bytes to the decision for each row, if every reading is a byte.
    fn count_bytes(
        &mut self,
        trained: &Trained,
        data: &Dataset,
        progress: &dyn Progress,
    ) -> Result<Vec<u32>> {
        if readings(data)
            .flatten()
            .any(|reading| byte(&reading).is_none())
        {
            return Ok(Vec::new());
        }
        match self.run_rows(&trained.model(), Job::BenchBytes, readings(data), progress) {
            Ok(answers) => Ok(answers
                .iter()
                .map(|(_, count): &(Decision, u32)| *count)
                .collect()),
            // Older firmware has no such entry point.
            Err(Error::Device(DeviceFault::Refused {
                reason: device::Error::UnknownRequest,
                ..
            })) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// The instructions that the detector `trained` takes for the picture at each of `paths`.
    pub fn count_scans(
        &mut self,
        trained: &Trained,
        paths: &[PathBuf],
        options: &ScanOptions,
        progress: &dyn Progress,
    ) -> Result<Counts> {
        let model = trained.model();
        self.count_frames(
            trained,
            (paths, &options.suited(trained).pictures),
            progress,
            |device, picture| {
                let options = options.for_picture(picture)?;
                Ok(device
                    .detect(&model, picture.bytes(), picture.layout(), &options)?
                    .instructions)
            },
        )
    }

    /// The instructions of the scans that each frame needs, as `watcher` watches `footage` with `trained`.
    pub(crate) fn count_watched(
        &mut self,
        trained: &Trained,
        (footage, watcher): (&mut Footage, &mut Watcher),
        progress: &dyn Progress,
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        progress.begin("sending frames", footage.length());
        for taken in footage {
            let taken = taken?;
            watcher.watch_taken(&taken)?;
            let (pixels, layout, mut sum) = (taken.picture.bytes(), taken.picture.layout(), 0);
            for scan in &watcher.scans {
                let found = self.detect(&trained.model(), pixels, layout, scan)?;
                sum = (found.instructions.ok_or(DeviceFault::CannotCount)?).saturating_add(sum);
            }
            counts.answers.push(sum);
            (counts.stills).push(self.bench_still(&trained.model(), pixels, layout)?);
            progress.step();
        }
        Ok(counts)
    }

    fn count_frames(
        &mut self,
        trained: &Trained,
        pictures: (&[PathBuf], &pictures::Options),
        progress: &dyn Progress,
        answer: impl Fn(&mut Self, &Picture) -> Result<Option<u32>>,
    ) -> Result<Counts> {
        let model = trained.model();
        let counts = each_picture(pictures, progress, |picture| {
            let answer = answer(self, picture)?.ok_or(DeviceFault::CannotCount)?;
            Ok((
                answer,
                self.bench_still(&model, picture.bytes(), picture.layout())?,
            ))
        });
        let (answers, stills) = counts?.into_iter().unzip();
        Ok(Counts {
            answers,
            stills,
            ..Counts::default()
        })
    }
}
