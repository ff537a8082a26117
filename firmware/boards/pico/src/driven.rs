//! Keeps a camera working ahead from a timer's interrupt.
//!
//! The application lets it work between the slices of a scan, but a slice over a face can take
//! 7 ms, and the bus would stand still meanwhile.

use core::marker::PhantomData;
use core::ptr::NonNull;
use core::sync::atomic::{Ordering, compiler_fence};
use cortex_m::peripheral::{SCB, SYST, syst::SystClkSource};
use tinyvote_firmware::camera::{Camera, Error};
use tinyvote_firmware::scan::Layout;

/// A fifth of a millisecond at 125 MHz.
const PERIOD: u32 = 25_000;

/// The interrupt's, while the timer runs.
static mut CAMERA: Option<NonNull<dyn Camera>> = None;

#[cortex_m_rt::exception]
fn SysTick() {
    // SAFETY: `Driven` stops the timer before it touches the camera.
    unsafe {
        // The call stays indirect: until one, rp2040js gets a handler's jump tables wrong.
        if let Some(mut camera) = core::hint::black_box(CAMERA) {
            camera.as_mut().work_ahead();
        }
    }
}

/// A camera that, once told to work ahead, goes on with that until it is asked for anything else.
pub struct Driven<'a> {
    camera: NonNull<dyn Camera>,
    timer: SYST,
    running: bool,
    size: (u16, u16),
    colour: Option<Layout>,
    borrowed: PhantomData<&'a mut ()>,
}

impl<'a> Driven<'a> {
    /// Takes the SysTick timer for `camera`.
    ///
    /// # Safety
    /// The camera must never be dropped. Only the first `work_ahead` of a picture is called outside
    /// the interrupt, so no later one may wait, or use what the camera shares with others.
    pub unsafe fn new(camera: &'a mut dyn Camera, mut timer: SYST) -> Self {
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(PERIOD - 1);
        timer.enable_interrupt();
        let (size, colour) = (camera.size(), camera.colour_layout());
        // SAFETY: it lives for ever.
        let camera =
            unsafe { core::mem::transmute::<&mut dyn Camera, NonNull<dyn Camera>>(camera) };
        unsafe { CAMERA = Some(camera) };
        Self {
            camera,
            timer,
            running: false,
            size,
            colour,
            borrowed: PhantomData,
        }
    }

    fn stopped(&mut self) -> &mut dyn Camera {
        self.timer.disable_counter();
        SCB::clear_pendst();
        self.running = false;
        compiler_fence(Ordering::SeqCst);
        // SAFETY: no interrupt can come now.
        unsafe { self.camera.as_mut() }
    }
}

impl Camera for Driven<'_> {
    fn size(&self) -> (u16, u16) {
        self.size
    }

    fn capture(&mut self, grey: &mut [u8]) -> Result<(), Error> {
        self.stopped().capture(grey)
    }

    fn colour_layout(&self) -> Option<Layout> {
        self.colour
    }

    fn capture_colour(&mut self, pixels: &mut [u8]) -> Result<(), Error> {
        self.stopped().capture_colour(pixels)
    }

    fn work_ahead(&mut self) {
        if !self.running {
            self.stopped().work_ahead();
            compiler_fence(Ordering::SeqCst);
            self.running = true;
            self.timer.clear_current();
            self.timer.enable_counter();
        }
    }

    fn discard(&mut self) {
        self.stopped().discard();
    }

    fn power_down(&mut self) -> Result<(), Error> {
        self.stopped().power_down()
    }
}
