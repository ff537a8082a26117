//! Emulated cores: starts QEMU on an image, and stops it.

use super::cycles::{Log, Meter, Monitor};
use super::{programs, replay::Replay};
use crate::base::error::{DeviceFault, Error, OptionFault, Result};
use crate::base::{file::read_file, text::listed};
use crate::model::cycles::Cpu;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{collections::VecDeque, fs, thread};
use tempfile::TempDir;
use tinyvote_firmware::camera::Camera;

/// From what the stack and a small work buffer need, to what the machines have.
const RAM_SIZES: std::ops::RangeInclusive<u32> = 12 << 10..=4 << 20;

/// An emulated core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Core {
    /// The micro:bit's Cortex-M0.
    M0,
    /// A Cortex-M4.
    M4,
    /// A 32-bit RISC-V core, running riscv32imc code.
    Rv32,
    /// A Cortex-M55, with Helium.
    M55,
    /// A Cortex-M33 with the DSP extension, as in the Pico 2.
    M33,
}

impl Core {
    /// Every core.
    pub const ALL: &[Self] = &[Self::M0, Self::M4, Self::Rv32, Self::M55, Self::M33];

    /// What follows `qemu:`.
    pub fn name(self) -> &'static str {
        match self {
            Self::M0 => "m0",
            Self::M4 => "m4",
            Self::Rv32 => "rv32",
            Self::M55 => "m55",
            Self::M33 => "m33",
        }
    }

    /// The core whose cycles are modelled from its instructions, if any is.
    pub fn cpu(self) -> Option<Cpu> {
        match self {
            Self::M0 => Some(Cpu::M0Plus),
            Self::M4 => Some(Cpu::M4),
            Self::Rv32 | Self::M55 | Self::M33 => None,
        }
    }

    /// The names of all cores, for a message.
    pub(crate) fn choices() -> String {
        listed(
            Self::ALL.iter().map(|core| format!("qemu:{}", core.name())),
            "or",
        )
    }

    fn rust_target(self) -> &'static str {
        match self {
            Self::M0 => "thumbv6m-none-eabi",
            Self::M4 => "thumbv7em-none-eabihf",
            Self::Rv32 => "riscv32imc-unknown-none-elf",
            Self::M55 | Self::M33 => "thumbv8m.main-none-eabihf",
        }
    }

    /// This core's ready-made image.
    #[doc(hidden)]
    pub fn image(self) -> Result<PathBuf> {
        self.found(programs::find(&format!("qemu-{}", self.name())))
    }

    /// The same with the camera application.
    #[doc(hidden)]
    pub fn camera_image(self) -> Result<PathBuf> {
        self.found(programs::find(&format!("qemu-{}-camera", self.name())))
    }

    fn found(self, image: io::Result<PathBuf>) -> Result<PathBuf> {
        Ok(image.map_err(|cause| DeviceFault::Build {
            core: self.name(),
            target: self.rust_target(),
            cause: cause.to_string(),
        })?)
    }

    /// The command that runs `image` with semihosting and exact instruction counts, and with no
    /// serial port or monitor until the caller adds them.
    #[doc(hidden)]
    pub fn emulator(self, image: &Path) -> Command {
        // The Arm machines count with a timer, which needs two ticks an instruction to be exact.
        let (program, machine): (_, &[_]) = match self {
            Self::M0 => (
                "qemu-system-arm",
                &[
                    "microbit",
                    "-icount",
                    "shift=7",
                    "-global",
                    "nrf51-soc.flash-size=1048576",
                ],
            ),
            Self::M4 => ("qemu-system-arm", &["mps2-an386", "-icount", "shift=7"]),
            Self::M33 => ("qemu-system-arm", &["mps2-an505", "-icount", "shift=7"]),
            Self::M55 => ("qemu-system-arm", &["mps3-an547", "-icount", "shift=7"]),
            Self::Rv32 => (
                "qemu-system-riscv32",
                &["virt", "-bios", "none", "-icount", "shift=0"],
            ),
        };
        let mut command = Command::new(program);
        command.arg("-M").args(machine).arg("-kernel").arg(image);
        command.args(["-nodefaults", "-display", "none"]);
        command.args(["-semihosting-config", "enable=on,target=native"]);
        command
    }
}

/// A running QEMU, whose standard input and output are the link.
///
/// Dropping it kills QEMU. If this process is itself killed, the image sees its input end, and exits.
pub(super) struct Emulator {
    child: Child,
    input: ChildStdin,
    output: mpsc::Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
    log: Arc<Log>,
    /// The folder of the replayed frames, until the image has opened them.
    frames: Option<TempDir>,
}

impl Emulator {
    /// Returns it, and what traces it if its cycles can be modelled.
    pub fn start(
        core: Core,
        firmware: Option<&Path>,
        ram: Option<u32>,
        replay: Option<Replay>,
    ) -> Result<(Self, Option<Meter>)> {
        let film = match replay {
            Some(Replay::Frames(film)) => Some(film),
            Some(Replay::Readings(_)) => Err(OptionFault::Invalid {
                option: "replay",
                expected: "frames on an emulated core; only sim replays readings".into(),
            })?,
            None => None,
        };
        let ram = ram.unwrap_or(match core {
            Core::M0 if film.is_some() => 256 << 10,
            Core::M0 => 64 << 10,
            _ => *RAM_SIZES.end(),
        });
        OptionFault::check(
            RAM_SIZES.contains(&ram) && ram.is_multiple_of(1024),
            "ram",
            "a whole number of KiB from 12K to 4M, for an emulated core",
        )?;
        let expected = "16K or more with a replay, whose application is larger";
        OptionFault::check(film.is_none() || ram >= 16 << 10, "ram", expected)?;
        let image = match firmware {
            Some(given) => {
                let image =
                    programs::file_or_program(given).map_err(|cause| Error::read(given, cause))?;
                check_image(core, &image).map(|()| image)?
            }
            None if film.is_some() => core.camera_image()?,
            None => core.image()?,
        };
        let image = std::path::absolute(image).map_err(Error::temporary)?;
        let mut command = core.emulator(&image);
        let (mut arguments, mut frames) = (format!("arg=pipe,arg={ram}"), None);
        if let Some(film) = film {
            // The image has room for a short name only.
            let (folder, (width, height)) =
                (TempDir::new().map_err(Error::temporary)?, film.size());
            fs::write(folder.path().join("f"), film.grey()).map_err(Error::temporary)?;
            arguments += &format!(",arg=f,arg={width},arg={height}");
            arguments.extend(film.clock.map(|it| format!(",arg={}", it.period_ns())));
            command.current_dir(frames.insert(folder).path());
        }
        command.args(["-semihosting-config", &arguments]);
        if core == Core::M0 {
            command.args(["-global", &format!("nrf51-soc.sram-size={ram}")]);
        }
        let (log, writer) = Log::new().map_err(Error::temporary)?;
        let (log, mut meter) = (Arc::new(log), None);
        if let Some(cpu) = core.cpu() {
            let (monitor, option) = Monitor::new().map_err(Error::temporary)?;
            command.args(["-monitor", &option]);
            meter = Some(Meter {
                cpu,
                image,
                log: log.clone(),
                monitor,
                samples: Vec::new(),
                model_id: 0,
            });
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(writer);
        let mut child = command.spawn().map_err(|cause| DeviceFault::Program {
            program: command.get_program().display().to_string(),
            package: "QEMU (Debian: qemu-system-arm and qemu-system-misc)",
            cause,
        })?;
        let input = child.stdin.take().expect("it is piped");
        let mut stdout = child.stdout.take().expect("it is piped");
        // A pipe has no read timeout, but a channel does.
        let (sender, output) = mpsc::sync_channel(16);
        thread::spawn(move || {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = stdout.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        let emulator = Self {
            child,
            input,
            output,
            unread: VecDeque::new(),
            log,
            frames,
        };
        Ok((emulator, meter))
    }

    /// Why QEMU has closed its pipes.
    fn ended(&mut self) -> io::Error {
        let cause = match self.child.wait().map(|status| status.code()) {
            Ok(Some(101)) => "the firmware panicked",
            Ok(Some(102)) => "the firmware faulted",
            _ => "QEMU ended",
        };
        let complaint = self.log.heard().complaint.clone();
        io::Error::other(complaint.map_or(cause.into(), |line| format!("{cause}: {line}")))
    }
}

/// QEMU would run any file at all, and then stay silent.
fn check_image(core: Core, image: &Path) -> Result<()> {
    use object::{Architecture, Object};
    let bytes = read_file(image)?;
    let wanted = match core {
        Core::M0 | Core::M4 | Core::M33 | Core::M55 => Architecture::Arm,
        Core::Rv32 => Architecture::Riscv32,
    };
    if !object::File::parse(&*bytes).is_ok_and(|elf| elf.architecture() == wanted) {
        Err(DeviceFault::WrongImage(image.into(), core.rust_target()))?;
    }
    Ok(())
}

impl Read for Emulator {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = match self.output.recv_timeout(Duration::from_millis(100)) {
                Ok(bytes) => bytes.into(),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Err(self.ended()),
            };
        }
        self.frames = None;
        self.unread.read(buffer)
    }
}

impl Write for Emulator {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes).map_err(|_| self.ended())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
