//! The commands, and what happens before and after any of them.

use super::{
    ask, bench, capture, configure, cv, demo, detect, detector, eval, events, export, flash,
    import, inspect, predict, reproduce, samples, signing, terminal, track, train,
};
use crate::base::text::printable;
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::io::{self, Write};
use std::process::ExitCode;

/// Train a small classifier on a PC, flash it, and get the same integers on a microcontroller
#[derive(Parser)]
#[command(
    name = "tinyvote",
    bin_name = "tinyvote",
    version,
    after_help = "Start with:\n  tinyvote demo"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train on built-in samples, flash a simulated device and classify there
    #[command(after_help = "Example:\n  tinyvote demo")]
    Demo(demo::Demo),
    /// Write the built-in frames, photo and table to a folder, to try the other commands on
    #[command(after_help = "Example:\n  tinyvote samples -o samples")]
    Samples(samples::Samples),
    /// Learn a model from a table, or from a folder of pictures or recordings
    #[command(after_help = "Examples:
  tinyvote train sensors.csv -o model.tvm
  tinyvote train sensors.csv --label state --max-bytes 4096 -o model.tvm
  tinyvote train sensors.csv --positive fault --recall 0.95 -o model.tvm
  tinyvote train sensors.csv --label humidity --task number -o model.tvm
  tinyvote train recordings --rate 100 -o model.tvm
  tinyvote train recordings/healthy --task novelty --false-alarms 0.001 -o model.tvm
  tinyvote train photos --method cnn --budget 5 -o model.tvm
  tinyvote train photos --trunk mobilenet.tflite -o model.tvm")]
    Train(train::Train),
    /// Make a model of a fully int8 TensorFlow Lite network
    #[command(after_help = "Examples:
  tinyvote import person.tflite --classes empty,person -o person.tvm
  tinyvote import fomo.tflite --task boxes --classes screw,nut -o parts.tvm
  tinyvote import yolo.tflite --anchors 10,14,23,27,37,58,81,82,135,169,344,319 -o people.tvm")]
    Import(import::Import),
    /// Estimate the error of train's model by cross-validation
    #[command(
        after_help = "Example:\n  tinyvote cv sensors.csv --folds 10 --group person --report cv.html"
    )]
    Cv(cv::Cv),
    /// Join the outputs of `train --shard` into the model of a single run
    #[command(after_help = "Example:\n  tinyvote merge part1.shard part2.shard -o model.tvm")]
    Merge(train::Merge),
    /// Measure a model on labelled rows
    #[command(after_help = "Example:\n  tinyvote eval model.tvm test.csv --device sim")]
    Eval(eval::Eval),
    /// Classify rows, printing CSV
    #[command(after_help = "Example:\n  tinyvote predict model.tvm new.csv --explain")]
    Predict(predict::Predict),
    /// Show a model's inputs, classes, rules, size, speed and origin
    #[command(after_help = "Example:\n  tinyvote inspect model.tvm")]
    Inspect(inspect::Inspect),
    /// Measure the cycles and instructions that a model takes on an emulated core
    #[command(
        after_help = "Example:\n  tinyvote bench model.tvm test.csv --device qemu:m4 --mhz 64"
    )]
    Bench(bench::Bench),
    /// Learn a detector from marked photos, or from pictures of an object and photos without it
    #[command(after_help = "Examples:
  tinyvote train-detector --boxes roads/train --report held-out.html -o signs.tvm
  tinyvote train-detector --crops faces --backgrounds rooms --name face -o detector.tvm
  tinyvote train-detector --boxes signs.csv --backgrounds roads --window 20x20 --no-mirror -o signs.tvm")]
    TrainDetector(detector::TrainDetector),
    /// Find objects in pictures, printing CSV
    #[command(after_help = "Examples:
  tinyvote detect face photo.jpg --draw boxes
  tinyvote detect people.tvm frames --labels site
  ffmpeg -i clip.mp4 -f yuv4mpegpipe - | tinyvote detect face -
  tinyvote detect face frame.bin --raw rgb565be --size 160x120 --device sim")]
    Detect(detect::Detect),
    /// Follow objects through a video, printing MOTChallenge's text
    #[command(after_help = "Examples:
  tinyvote track people.tvm frames --fps 10 --draw tracks
  tinyvote track --detections det.txt --fps 25")]
    Track(track::Track),
    /// Print the events of a video, a recording or a device, as lines of JSON
    #[command(after_help = "Examples:
  tinyvote events door.tvm clip.y4m
  tinyvote events word.tvm kitchen.wav
  tinyvote events --device auto")]
    Events(events::Events),
    /// Store another default threshold in a detector
    #[command(after_help = "Example:\n  tinyvote threshold face 3.5 -o strict.tvm")]
    Threshold(configure::Threshold),
    /// Store settings in a model without training again: a threshold, a trigger, lines, zones or regions
    #[command(after_help = "Examples:
  tinyvote configure face --threshold 3.5 -o strict.tvm
  tinyvote configure people.tvm --line door=160,0,160,240 --zone till=200,80,100,160 -o shop.tvm
  tinyvote configure digits.tvm --frame 320x240 --region tens=80,90,40,64 --region units=120,90,40,64 -o meter.tvm")]
    Configure(configure::Configure),
    /// Save what a device's camera or sensors see, under a label, ready for `train`
    #[command(after_help = "Examples:
  tinyvote capture --device auto --label empty -o shelf
  tinyvote capture --device auto --label full -o shelf --count 50 --interval 2
  tinyvote capture --device auto --label kettle -o kitchen --seconds 30")]
    Capture(capture::Capture),
    /// Make a pair of Ed25519 keys for signing models
    #[command(after_help = "Example:\n  tinyvote keygen -o fleet.key")]
    Keygen(signing::Keygen),
    /// Sign a model, for devices that take no others
    #[command(
        after_help = "Example:\n  tinyvote sign model.tvm --key fleet.key --release 2 -o signed.tvm"
    )]
    Sign(signing::Sign),
    /// Check a model's signature; the exit code is 0 only if it holds
    #[command(after_help = "Example:\n  tinyvote verify signed.tvm --public-key fleet.key.pub")]
    Verify(signing::Verify),
    /// Upload a model to a device, which verifies, self-tests and commits it
    #[command(after_help = "Examples:
  tinyvote flash model.tvm --device /dev/ttyUSB0
  tinyvote flash model.tvm --probe RP2040 --board pico --join firmware.elf

Exit code: 0 the device runs the model, 3 it is out of reach, 4 it refused the model.")]
    Flash(flash::Flash),
    /// Ask or tell a device
    #[command(
        subcommand,
        after_help = "Example:\n  tinyvote device info --device sim"
    )]
    Device(ask::Ask),
    /// Write a model as an image for a programmer, or as source for a firmware build
    #[command(after_help = "Examples:
  tinyvote export model.tvm --format uf2 --board pico -o model.uf2
  tinyvote export model.tvm --format hex --board nrf52840-dk --join firmware.elf -o factory.hex
  tinyvote export model.tvm --format c -o model.h")]
    Export(export::Export),
    /// Run a paper's experiment, and show our figures beside the published ones
    #[command(after_help = "Examples:
  tinyvote reproduce globoost --data data
  tinyvote reproduce vmse --data data --full --runs 10 --plots plots")]
    Reproduce(reproduce::Reproduce),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  tinyvote completions bash > ~/.local/share/bash-completion/completions/tinyvote"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    fn run(self) -> Result<()> {
        #[cfg(unix)]
        end_tidily_on_signals()?;
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?;
        match self.command {
            Command::Demo(command) => command.run(),
            Command::Samples(command) => command.run(),
            Command::Train(command) => command.run(),
            Command::Import(command) => command.run(),
            Command::Cv(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::TrainDetector(command) => command.run(),
            Command::Detect(command) => command.run(),
            Command::Track(command) => command.run(),
            Command::Events(command) => command.run(),
            Command::Threshold(command) => command.run(),
            Command::Configure(command) => command.run(),
            Command::Capture(command) => command.run(),
            Command::Keygen(command) => command.run(),
            Command::Sign(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Flash(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Device(command) => command.run(),
            Command::Reproduce(command) => command.run(),
            Command::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "tinyvote", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}

/// Lets a file that is being replaced finish before Ctrl-C or a `kill` takes effect.
#[cfg(unix)]
fn end_tidily_on_signals() -> io::Result<()> {
    use signal_hook::{consts, iterator::Signals, low_level::emulate_default_handler};
    let mut signals = Signals::new([consts::SIGINT, consts::SIGTERM])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            crate::base::file::when_tidy(|| drop(emulate_default_handler(signal)));
        }
    });
    Ok(())
}

/// The parser of the command line, for checking the manual's commands.
#[doc(hidden)]
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command line.
#[doc(hidden)]
pub fn main() -> ExitCode {
    run(std::env::args_os().collect()).into()
}

/// Runs these arguments, of which the first names the program, and gives the exit code. A process
/// may do so once.
#[doc(hidden)]
pub fn run(arguments: Vec<std::ffi::OsString>) -> u8 {
    let Err(error) = Cli::parse_from(arguments).run() else {
        return 0;
    };
    // Only printing gives a bare I/O error: the library wraps its own.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    let lines: Vec<String> = format!("error: {}", terminal::message(&error))
        .lines()
        .map(printable)
        .collect();
    terminal::note(lines.join("\n"));
    terminal::exit_code(&error)
}
