//! A board with no camera, which never dozes.

use crate::{chip::feed, own::random};
use core::time::Duration;
use embassy_rp::gpio::Input;
use tinyvote_embassy::{Button, settings::WITHHELD, uptime};
use tinyvote_firmware::device::{Board, Secret};
use tinyvote_firmware::{Learning, app::Observer};

/// The board of this name: its clock, watchdog, random numbers and button.
pub struct Plain(pub &'static str, pub Button<Input<'static>>);

impl Board for Plain {
    fn name(&self) -> &str {
        self.0
    }

    fn withholds(&self, secret: Secret) -> bool {
        WITHHELD.contains(&secret)
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        random(bytes);
        true
    }
}

impl Observer for Plain {
    fn wants_lesson(&mut self) -> Option<Learning> {
        self.1.lesson()
    }

    fn uptime(&mut self) -> Option<Duration> {
        Some(uptime())
    }

    fn keep_running(&mut self) -> bool {
        feed();
        true
    }
}
