//! A board with no camera, which never dozes.

use crate::{chip::feed, own::random};
use core::time::Duration;
use tinyvote_embassy::{settings::WITHHELD, uptime};
use tinyvote_firmware::app::Observer;
use tinyvote_firmware::device::{Board, Secret};

/// The board of this name: its clock, watchdog and random numbers.
pub struct Plain(pub &'static str);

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
    fn uptime(&mut self) -> Option<Duration> {
        Some(uptime())
    }

    fn keep_running(&mut self) -> bool {
        feed();
        true
    }
}
