//! The wake pin and each frame's outcome, as a line on QEMU's standard error.
//!
//! ```text
//! wake=1 Present scanned 31,20,44,44,15360
//! ```
//!
//! A box is its x, y, width and height, and its score in 4096ths.

use core::{convert::Infallible, time::Duration};
use embedded_hal::digital::{ErrorType, OutputPin};
use semihosting::{eprint, eprintln, process};
use tinyvote_firmware::app::{Event, Observer};
use tinyvote_firmware::device::Board;
use tinyvote_firmware::scan::{PresenceState, Rect};
use tinyvote_qemu::Emulator;

pub fn fail(why: &str) -> ! {
    eprintln!("{why}");
    process::exit(1)
}

/// Starts the line, since the application sets the pin just before it reports a frame.
pub struct WakePin;

impl ErrorType for WakePin {
    type Error = Infallible;
}

impl OutputPin for WakePin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        eprint!("wake=0 ");
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        eprint!("wake=1 ");
        Ok(())
    }
}

/// Its clock follows the replay, if that has a period.
pub struct Log {
    pub period_ns: Option<u64>,
    pub frames: u64,
}

impl Board for Log {
    fn name(&self) -> &str {
        Emulator.name()
    }

    fn peak_stack_bytes(&self) -> Option<u32> {
        Emulator.peak_stack_bytes()
    }
}

impl Observer for Log {
    fn uptime(&mut self) -> Option<Duration> {
        self.frames += 1;
        Some(Duration::from_nanos(
            self.period_ns?.saturating_mul(self.frames - 1),
        ))
    }

    fn observe(&mut self, event: Event<'_>, state: PresenceState) {
        eprint!("{state:?} ");
        match event {
            Event::Scanned(detections) => {
                eprint!("scanned");
                for found in detections.iter() {
                    let (
                        Rect {
                            x,
                            y,
                            width,
                            height,
                        },
                        score,
                    ) = (found.rect, found.score.to_bits());
                    eprint!(" {x},{y},{width},{height},{score}");
                }
                eprintln!();
            }
            Event::Classified(decision) => eprintln!("class {}", decision.class.0),
            Event::Regions(decisions) => {
                eprint!("classes");
                decisions.iter().for_each(|it| eprint!(" {}", it.class.0));
                eprintln!();
            }
            Event::CaptureFailed(error) => eprintln!("failed: {error}"),
            Event::Refused(error) => eprintln!("refused: {error}"),
            Event::NoModel => eprintln!("no model"),
            _ => eprintln!("skipped"),
        }
    }
}
