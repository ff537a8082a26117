//! Advice on errors, warnings and cautions.

use super::reading;
use crate::base::error::{
    DeviceFault, Error, ExportFault, FileKind, FirmwareFault, ImportFault, ModelFault, Silence,
    TrainFault,
};
use crate::deliver::export::Caution;
use crate::measure::Warning;
use clap::ValueEnum;
use tinyvote_firmware::{Error::Tilt, device, store};

const TILT: &str = "lower --tilt, or train a model with `train-detector --tilt`";

/// The message of `error`, in the command's terms.
pub fn explained(error: &Error) -> String {
    let flag = |option: &str| match option {
        "inputs" => "INPUT".into(),
        "model" => "MODEL".into(),
        option => format!("--{}", option.replace('_', "-")),
    };
    match (error, advice(error)) {
        (Error::Options(fault), _) => fault.worded(flag),
        (_, Some(advice)) => format!("{error}; {advice}"),
        (_, None) => error.to_string(),
    }
}

fn advice(error: &Error) -> Option<String> {
    match error {
        Error::Read { path, fault } => reading::fault(path, fault),
        Error::Load { fault, .. } | Error::Model(fault) => model(fault).map(String::from),
        Error::Import { fault, .. } => import(fault).map(String::from),
        Error::Train(fault) => training(fault),
        Error::Device(fault) => device(fault),
        Error::Export(fault) => export(fault),
        Error::Scan { error, .. } => advice(error),
        Error::Write { .. } | Error::Options(_) | Error::Shard(_) | Error::Feature(_) => None,
    }
}

fn model(fault: &ModelFault) -> Option<&'static str> {
    Some(match fault {
        ModelFault::Detector => "use `tinyvote detect`",
        ModelFault::Classifier => "`predict` runs it, and `train --recall` sets its threshold",
        ModelFault::OutputsOnly => {
            "`predict` prints them; to say what they mean, import it with --task"
        }
        ModelFault::Regions => "`tinyvote configure --no-regions` writes that model",
        ModelFault::Run(Tilt { .. }) => TILT,
        ModelFault::OtherFile(FileKind::Shard) => {
            "`tinyvote merge` makes a model of all the shards"
        }
        ModelFault::OtherFile(FileKind::Store) => "to use its model, give `held --device sim:FILE`",
        ModelFault::OtherFile(FileKind::Tflite) => "`tinyvote import` makes a model of it",
        ModelFault::OtherFile(_) => "give the .tvm file that `tinyvote train` wrote",
        _ => return None,
    })
}

fn import(fault: &ImportFault) -> Option<&'static str> {
    Some(match fault {
        ImportFault::Classes { .. } => "give --classes one for each, in the order of its outputs",
        ImportFault::Outputs(_) => {
            "without --task and --classes, the model gives its outputs as they are"
        }
        ImportFault::NoGrid => "for a Darknet YOLO, give --anchors W,H,... from its .cfg file",
        ImportFault::NoPictures => "if it is a picture, give --pixels BLACK,WHITE",
        _ => return None,
    })
}

fn training(fault: &TrainFault) -> Option<String> {
    Some(match fault {
        TrainFault::TooManyInputs(_) => "--ignore some columns".into(),
        TrainFault::TooSmall { smallest, .. } => {
            format!("the smallest model with these options needs --max-bytes {smallest}")
        }
        TrainFault::Quantization { .. } => {
            "try another --seed, fewer --hidden units, or --force to keep the model".into()
        }
        TrainFault::TooSlow(_) => "raise --budget, or give a smaller --resize".into(),
        TrainFault::TooLittleMaterial {
            backgrounds: 0 | 1, ..
        } => "--backgrounds adds some".into(),
        TrainFault::TooFewWindows => "or raise --effort".into(),
        TrainFault::InFold(_, fault) => return training(fault),
        _ => return None,
    })
}

fn device(fault: &DeviceFault) -> Option<String> {
    let advice = match fault {
        DeviceFault::Locked => "to do that, add --erase-all, and the firmware with --join",
        DeviceFault::Page(..) => "choose another with --port",
        DeviceFault::Refused {
            reason: lack @ (device::Error::NoCamera | device::Error::NoSensors),
            device,
        } if device.starts_with("sim") || device.starts_with("qemu:") => match lack {
            device::Error::NoSensors => "only a table, given to sim with --replay, makes readings",
            _ if device.starts_with("sim") => {
                "only pictures or a video, given with --replay, make frames"
            }
            _ => {
                "that takes pictures or a video for --replay, and the image qemu-camera for any --firmware"
            }
        },
        DeviceFault::Port { .. } | DeviceFault::NoneAttached => {
            "`tinyvote device list` shows the ports"
        }
        DeviceFault::NotAStore(_) => {
            "name a new file, or a model-only image from `tinyvote export --format bin`"
        }
        DeviceFault::NoReply { heard, .. } => match heard {
            Silence::Nothing => "or raise --timeout",
            Silence::Noise => "check --baud too",
            Silence::Echo => return None,
        },
        DeviceFault::Refused {
            reason: device::Error::Vetoed,
            ..
        } => "does it need a `--signature`?",
        DeviceFault::Refused {
            reason: device::Error::Locked(_),
            ..
        } => "give its secret key with `--key`",
        DeviceFault::Refused {
            reason: device::Error::WrongAnswer,
            ..
        } => "`tinyvote device key` shows its public half",
        DeviceFault::Refused {
            reason: device::Error::NoRandom,
            ..
        } => "give it `Board::random` in Rust, or `tv_link_random` in C",
        DeviceFault::Refused {
            reason: device::Error::Store(reason),
            ..
        }
        | DeviceFault::Inadmissible { reason, .. } => match reason {
            store::Error::TooLarge { capacity, .. } => return Some(fit_in(*capacity)),
            store::Error::Unsigned => "this device has a key: use `tinyvote sign`",
            store::Error::Signature => "`tinyvote device key` shows the device's",
            store::Error::Older { oldest, .. } => {
                return Some(format!(
                    "to run it, sign it with `--release {oldest}` or higher and flash that"
                ));
            }
            store::Error::Fingerprint { .. } => "train with `--like OLD.tvm`",
            _ => return None,
        },
        DeviceFault::Refused {
            reason: device::Error::Input(Tilt { .. }),
            ..
        } => TILT,
        DeviceFault::OtherModel { .. } => "flash it first, or name the model `held`",
        DeviceFault::CannotCount
        | DeviceFault::Refused {
            reason: device::Error::NoCounter,
            ..
        } => "for example, give --device qemu:m4",
        DeviceFault::Build { .. } => "or give an image with `--firmware ELF`",
        _ => return None,
    };
    Some(advice.into())
}

fn fit_in(capacity: u32) -> String {
    format!("train with `--max-bytes {capacity}`")
}

fn export(fault: &ExportFault) -> Option<String> {
    Some(match fault {
        ExportFault::NoAddress => "give `--board` or `--address`".into(),
        ExportFault::TooLarge { capacity, .. } => fit_in(*capacity),
        ExportFault::TooSparse(_) => "use `--format hex`".into(),
        ExportFault::Join(_, FirmwareFault::NoAddress) => "give `--firmware-address`".into(),
        _ => return None,
    })
}

/// What to add to the text of `warning`.
pub fn warning(warning: &Warning) -> Option<String> {
    let advice = match warning {
        Warning::Guessing { .. } => {
            "check the labels and the inputs, and any --nu, --epochs or --max-bytes that you gave"
        }
        Warning::GuessingClasses(_) => {
            "add examples, try --class-weight balanced, or check any --nu, --epochs or --max-bytes that you gave"
        }
        Warning::RareClasses { .. } => "see --class-weight balanced, or --recall",
        Warning::DetectorMisses => "or raise --effort",
        _ => return None,
    };
    Some(advice.into())
}

/// What to add to the text of `caution`.
pub fn caution(caution: &Caution) -> Option<String> {
    Some(match caution {
        Caution::Ending(format) => {
            let format = format.as_ref()?.to_possible_value()?;
            format!("did you mean `--format {}`?", format.get_name())
        }
        Caution::NoFamily => "give `--board` or `--family`".into(),
        Caution::CppKeyword => "give another `--name`".into(),
    })
}
