//! `events`.

use super::device::{DeviceArgs, seconds};
use super::predict::read;
use super::reading::InputArgs;
use super::scan::ScanArgs;
use super::terminal::{Bar, note};
use super::track::FootageArgs;
use crate::base::error::OptionFault;
use crate::data::{pictures::is_video, table::Labels};
use crate::deliver::{Connection, Heard};
use crate::model::{Event, Trained};
use anyhow::Result;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Events {
    /// A .tvm file, or "face"; a device needs none
    #[arg(required_unless_present = "device")]
    model: Option<PathBuf>,
    /// A Y4M video or - for one on standard input, a folder of frames, a recording, or a table of readings
    #[arg(required_unless_present = "device", conflicts_with = "replay")]
    input: Option<PathBuf>,
    /// Stop listening to a device after this long [default: never]
    #[arg(long, value_name = "N", requires = "device", conflicts_with_all = ["input", "replay"], value_parser = seconds)]
    seconds: Option<Duration>,
    #[command(flatten)]
    footage: FootageArgs,
    #[command(flatten)]
    reading: InputArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn print(event: Event) -> Result<()> {
    Ok(writeln!(io::stdout(), "{event}")?)
}

impl Events {
    pub fn run(mut self) -> Result<()> {
        let (Some(model), Some(input)) = (self.model.clone(), self.input.clone()) else {
            return self.on_device();
        };
        let trained = (model != Path::new("held")).then(|| Trained::load(&model));
        match trained.transpose()?.filter(Trained::takes_frames) {
            None => self.of_answers(&model, &input),
            Some(trained) if self.device.device.is_none() => self.of_frames(&trained, &input),
            Some(_) => {
                self.device.replay = Some(input);
                self.on_device()
            }
        }
    }

    fn of_frames(&self, trained: &Trained, input: &Path) -> Result<()> {
        if !trained.is_detector() {
            self.scan.refuse("detectors")?;
        }
        let options = self.scan.options(self.reading.options().pictures);
        self.footage
            .watch(trained, input, &options, |_, events, _| {
                events.iter().map(|event| format!("{event}\n")).collect()
            })
    }

    fn of_answers(&self, model: &Path, input: &Path) -> Result<()> {
        self.scan.refuse("detectors")?;
        OptionFault::refuse([("draw", self.footage.draw.is_some())], "frames")?;
        let rate = self.footage.fps;
        let events = self.device.run(model, |trained, runner| {
            trained.check_events()?;
            let expected = "named by its file, if it takes frames";
            OptionFault::check(!trained.takes_frames(), "model", expected)?;
            let expected = "a recording or a table, since this model takes no frames";
            OptionFault::check(input == "-" || !is_video(input), "inputs", expected)?;
            let options = self.reading.options();
            let examples = read(trained, &[input.into()], &options, Labels::Ignored)?;
            let is_signal = examples.front_end.signal().is_some();
            OptionFault::refuse([("fps", rate.is_some() && is_signal)], "frames and rows")?;
            let decisions = runner.classify(trained, &examples, &Bar::new())?;
            Ok(trained.events(&examples, &decisions, rate)?)
        })?;
        events.into_iter().try_for_each(print)
    }

    /// What a device makes of its own sensor, or of a replay.
    fn on_device(&mut self) -> Result<()> {
        let theirs = "the PC; a device has its own settings";
        self.scan.refuse(theirs)?;
        let pictures = self.reading.options().pictures;
        let given = pictures
            .given()
            .chain([("draw", self.footage.draw.is_some())]);
        OptionFault::refuse(given, theirs)?;
        let is_replay = self.device.replay.is_some();
        OptionFault::refuse(
            [("fps", self.footage.fps.is_some() && !is_replay)],
            "a replay",
        )?;
        self.device.timed = is_replay.then_some(self.footage.fps);
        let play = |trained: Option<&Trained>, device: &mut Connection| {
            trained.map(Trained::check_events).transpose()?;
            device.play(trained, print)
        };
        let played = match &self.model {
            Some(model) => {
                (self.device).run_on_device(model, |it, device| play(Some(it), device))?
            }
            None if is_replay => {
                let mut device = self.device.open()?;
                play(device.held().ok().as_ref(), &mut device)?
            }
            None => false,
        };
        if played {
            return Ok(());
        }
        let (target, options) = (self.device.target()?, self.device.options());
        let mut device = self.device.open()?;
        device.events(&mut Default::default())?;
        device.active()?;
        let reopen = || Connection::open(target, &options);
        device.listen(self.seconds, reopen, |heard| {
            match heard {
                Heard::Event(event) => print(event)?,
                Heard::Gone(cause) => note(format_args!("note: {cause}; waiting for it")),
                Heard::Back => note("note: the device answers again"),
            }
            Ok(())
        })
    }
}
