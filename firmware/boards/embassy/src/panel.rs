//! What a camera board does beside the application: its LED, watchdog, motion sensor, button and sleep.

use crate::button::Button;
use crate::settings::WITHHELD;
use crate::sleep::{Sleep, poll, uptime};
use core::cell::{Cell, RefCell};
use core::{pin::pin, time::Duration};
use embassy_time::{Instant, Timer};
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin, PinState};
use embedded_hal_async::digital::Wait;
use tinyvote_firmware::app::{Event, Observer};
use tinyvote_firmware::device::{Board, Secret};
use tinyvote_firmware::{Learning, scan::PresenceState};

/// Half of a blink.
const BLINK_MS: u64 = 256;

/// What differs from board to board.
pub struct Chip {
    /// The board's name.
    pub name: &'static str,
    /// The level that lights its LED.
    pub lit: PinState,
    /// Feeds the watchdog.
    pub feed: fn(),
    /// Waits for an interrupt, with as much as possible switched off.
    pub sleep_deeply: fn(),
    /// Fills bytes from the hardware's generator of random numbers.
    pub random: fn(&mut [u8]),
}

/// An LED that is lit while the object is present and blinks while nothing can be detected, and a
/// pin that is high while something moves.
///
/// A reference to it is the application's board. It is also the delay for both the application
/// and the camera, so that the LED blinks on while either waits.
pub struct Panel<L, M> {
    chip: Chip,
    led: RefCell<L>,
    motion: RefCell<M>,
    button: RefCell<Option<Button<M>>>,
    /// Whether the LED is lit, unless it blinks.
    steady: Cell<Option<bool>>,
    /// Whether the pin rose during a doze, however briefly.
    stirred: Cell<bool>,
}

impl<L: OutputPin, M> Panel<L, M> {
    /// The LED blinks until the first frame.
    pub fn new(chip: Chip, led: L, motion: M) -> Self {
        Self {
            chip,
            led: led.into(),
            motion: motion.into(),
            button: None.into(),
            steady: None.into(),
            stirred: false.into(),
        }
    }

    /// With a button that has a model of novelty learn the scene.
    pub fn with(mut self, button: Button<M>) -> Self {
        self.button = Some(button).into();
        self
    }

    fn show(&self) {
        let blink = || (Instant::now().as_millis() / BLINK_MS).is_multiple_of(2);
        let (lit, on) = (self.steady.get().unwrap_or_else(blink), self.chip.lit);
        let _ = self.led.borrow_mut().set_state(if lit { on } else { !on });
    }
}

impl<L: OutputPin, M> DelayNs for &Panel<L, M> {
    fn delay_ns(&mut self, ns: u32) {
        self.show();
        Sleep.delay_ns(ns);
    }
}

impl<L, M> Board for &Panel<L, M> {
    fn name(&self) -> &str {
        self.chip.name
    }

    fn withholds(&self, secret: Secret) -> bool {
        WITHHELD.contains(&secret)
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        (self.chip.random)(bytes);
        true
    }
}

impl<L: OutputPin, M: InputPin + Wait> Observer for &Panel<L, M> {
    fn observe(&mut self, event: Event<'_>, state: PresenceState) {
        self.steady.set(match (event, state) {
            (Event::NoModel | Event::Refused(_) | Event::CaptureFailed(_), _) => None,
            (_, PresenceState::Present) => Some(true),
            (_, PresenceState::Absent) => Some(false),
            _ => None,
        });
        self.show();
    }

    fn wants_lesson(&mut self) -> Option<Learning> {
        self.button.borrow_mut().as_mut()?.lesson()
    }

    fn uptime(&mut self) -> Option<Duration> {
        Some(uptime())
    }

    fn keep_running(&mut self) -> bool {
        (self.chip.feed)();
        true
    }

    fn is_stirred(&mut self) -> bool {
        self.stirred.take() || self.motion.borrow_mut().is_high().unwrap_or(false)
    }

    fn doze(&mut self, ms: u32) -> Option<u32> {
        self.steady.set(Some(false));
        self.show();
        let (start, mut motion) = (Instant::now().as_millis(), self.motion.borrow_mut());
        let (end, mut rise) = (
            Instant::from_millis(start + u64::from(ms)),
            pin!(motion.wait_for_high()),
        );
        // Each of these arms its interrupt.
        let _ = poll(Timer::at(end));
        let mut risen = poll(rise.as_mut()).is_ready();
        if !risen && Instant::now() < end {
            (self.chip.sleep_deeply)();
            risen = poll(rise).is_ready();
        }
        self.stirred.set(risen);
        Some((Instant::now().as_millis() - start) as u32)
    }
}
