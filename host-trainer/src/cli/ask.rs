//! `device`.

use super::device::DeviceArgs;
use super::lesson;
use super::signing::for_firmware;
use super::terminal::{hex, note, report};
use crate::base::{file::check_writable, text::printable};
use crate::deliver::{Access, Connection, Core, Snapshot, serial_ports};
use crate::model::Trained;
use crate::report::LivePage;
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};
use tinyvote_format::link::Stored;

#[derive(clap::Subcommand)]
pub enum Ask {
    /// Show a device's models, lock, limits and error counters
    #[command(after_help = "Example:\n  tinyvote device info --device /dev/ttyUSB0 --json")]
    Info(Question),
    /// Show the key that a device checks models with
    #[command(after_help = "Example:\n  tinyvote device key --device /dev/ttyUSB0")]
    Key(Question),
    /// Have a model of novelty take what the device senses for ordinary, and keep that on the device
    #[command(after_help = "Examples:
  tinyvote device learn --device auto --seconds 60
  tinyvote device learn pump.tvm --device sim:flash.bin --replay heavy-load.wav --afresh")]
    Learn(Box<lesson::Learn>),
    /// Drop what a device has learnt, and go back to its model as that was shipped
    #[command(after_help = "Example:\n  tinyvote device forget --device auto")]
    Forget(Question),
    /// List this PC's serial ports, without opening them
    #[command(after_help = "Example:\n  tinyvote device list")]
    List {
        /// Report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Drop the active model and go back to the one before it
    #[command(after_help = "Example:\n  tinyvote device rollback --device /dev/ttyUSB0")]
    Rollback(Question),
    /// Save the exact grey frame that the device's model sees
    #[command(
        after_help = "Example:\n  tinyvote device snapshot --device /dev/ttyUSB0 -o frame.pgm"
    )]
    Snapshot {
        /// The picture to write: .pgm or .png
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        question: Question,
    },
    /// Show live frames with boxes, scores and the wake pin, on a page for this PC alone
    #[command(after_help = "Examples:
  tinyvote device watch --device auto
  tinyvote device watch face --device sim --replay hallway.y4m")]
    Watch {
        /// A model to give to sim or an emulated core first; a board must hold it already
        model: Option<PathBuf>,
        /// The page's port on 127.0.0.1 [default: a free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        #[command(flatten)]
        question: Question,
    },
}

#[derive(clap::Args)]
pub struct Question {
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Ask {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Info(Question { json, device }) => info(&mut device.open()?, json),
            Self::Key(Question { json, device }) => key(&mut device.open()?, json),
            Self::Learn(command) => command.run(),
            Self::Forget(Question { json, device }) => lesson::forget(&mut device.open()?, json),
            Self::List { json } => list(json),
            Self::Rollback(Question { json, device }) => {
                let mut device = device.open()?;
                device.rollback()?;
                info(&mut device, json)
            }
            Self::Snapshot { output, question } => {
                check_writable(&output, question.device.files())?;
                snapshot(&output, &question)
            }
            Self::Watch {
                model,
                port,
                question,
            } => watch(model.as_deref(), port.unwrap_or(0), &question),
        }
    }
}

fn info(device: &mut Connection, json: bool) -> Result<()> {
    let info = device.info()?;
    let (status, lock) = (info.status, device.lock()?);
    let (snapshots, downloads) = lock.map(|lock| (lock.snapshots, lock.downloads)).unzip();
    let learnt = device.learnt_bytes()?;
    let value = json!({
        "board": info.board,
        "format_version": info.format_version,
        "model_id": status.active.map(|model| hex(model.id)),
        "model_bytes": status.active.map(|model| model.length),
        "learnt_bytes": learnt,
        "on_trial": status.on_trial,
        "previous_model_id": status.previous.map(|model| hex(model.id)),
        "required_fingerprint": status.fingerprint.map(hex),
        "locked": lock.map(|lock| [lock.snapshots, lock.downloads].contains(&Access::Locked)),
        "snapshots": snapshots.map(|access| in_words(access).0),
        "downloads": downloads.map(|access| in_words(access).0),
        "max_model_bytes": status.max_model_bytes,
        "work_bytes": status.work_bytes,
        "peak_stack_bytes": status.peak_stack_bytes,
        "damaged_frames": status.damaged_frames,
        "refused_requests": status.refused_requests,
    });
    let model = |model: Option<Stored>| match model {
        Some(Stored { length, id }) => format!("{}, {length} bytes", hex(id)),
        None => "none".into(),
    };
    let bytes = |count: u32| format!("{count} bytes");
    let access = |access: Option<Access>| match access.map(in_words) {
        Some((word, whom)) => format!("{word}: {whom}"),
        None => "its firmware does not say".into(),
    };
    let trial = if status.on_trial { ", on trial" } else { "" };
    let taught = match learnt {
        0 => String::new(),
        _ => format!(", and {learnt} that it has learnt"),
    };
    let lines = [
        ("board", printable(&info.board)),
        ("model", model(status.active) + trial + &taught),
        ("previous model", model(status.previous)),
        ("frames, readings", access(snapshots)),
        ("model download", access(downloads)),
        ("format version", info.format_version.to_string()),
        ("fingerprint", status.fingerprint.map_or("any".into(), hex)),
        ("largest model", bytes(status.max_model_bytes)),
        ("work buffer", bytes(status.work_bytes)),
        (
            "peak stack",
            status.peak_stack_bytes.map_or("not measured".into(), bytes),
        ),
        ("damaged frames", status.damaged_frames.to_string()),
        ("refused requests", status.refused_requests.to_string()),
    ];
    let lines = lines.map(|(name, value)| format!("{name:<17} {value}"));
    report(json, &value, lines.join("\n"))
}

/// The word for `access`, and who then gets the thing.
fn in_words(access: Access) -> (&'static str, &'static str) {
    match access {
        Access::Open => ("open", "for whoever reaches the port"),
        Access::Locked => ("locked", "only for the owner of its key, with --key"),
        Access::Unlocked => ("unlocked", "for this command, which has its key"),
        _ => ("withheld", "for nobody"),
    }
}

fn key(device: &mut Connection, json: bool) -> Result<()> {
    let (key, oldest) = device.key()?.unzip();
    let text = match key.zip(oldest) {
        Some((key, oldest)) => format!(
            "it takes only signed models, from release {oldest}\n{}",
            for_firmware(&key)
        ),
        None => "it has no key, and takes any model".into(),
    };
    let value = json!({ "public_key": key.map(|key| key.0), "oldest_release": oldest });
    report(json, &value, text)
}

fn list(json: bool) -> Result<()> {
    let ports = serial_ports()?;
    let mut lines = Vec::new();
    for port in &ports {
        let details = [&port.usb_id, &port.product, &port.serial_number];
        let fields: Vec<_> = [&port.port]
            .into_iter()
            .chain(details.into_iter().flatten())
            .map(|field| printable(field))
            .collect();
        lines.push(fields.join("  "));
    }
    if lines.is_empty() {
        lines.push(format!(
            "no serial ports; you need none for sim, {}",
            Core::choices()
        ));
    }
    report(json, &json!({ "ports": ports }), lines.join("\n"))
}

fn snapshot(output: &Path, question: &Question) -> Result<()> {
    let Snapshot { width, height, .. } = question.device.open()?.save_snapshot(output)?;
    let text = format!("wrote a {width}x{height} frame to {}", output.display());
    let value = json!({ "width": width, "height": height });
    report(question.json, &value, printable(&text))
}

fn watch(model: Option<&Path>, port: u16, question: &Question) -> Result<()> {
    let page = LivePage::bind(port)?;
    let serve = |known: Option<&Trained>, device: &mut Connection| {
        // What will never give a frame should say so here, and not on a page.
        match device.look(false) {
            Err(error) if !LivePage::may_pass(&error) => return Err(error.into()),
            _ => report(question.json, &json!({ "url": page.url() }), page.url())?,
        }
        note("open that in a browser; Ctrl-C ends this");
        Ok(page.knowing(known).serve(device)?)
    };
    match model.filter(|model| *model != "held") {
        Some(model) => question
            .device
            .run_on_device(model, |known, device| serve(Some(known), device)),
        None => serve(None, &mut question.device.open()?),
    }
}
