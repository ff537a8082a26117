//! Waiting with the core stopped.

use core::task::{Context, Poll, Waker};
use core::{future::pending, pin::pin};
use embassy_time::{Duration, Instant, Timer};
use embedded_hal::delay::DelayNs;

/// A delay that stops the core until the HAL's timer fires.
#[derive(Clone, Copy)]
pub struct Sleep;

impl DelayNs for Sleep {
    fn delay_ns(&mut self, ns: u32) {
        within(
            Duration::from_micros(ns.div_ceil(1000).into()),
            pending::<()>(),
        );
    }
}

/// The time since the board started, for `Observer::uptime`.
pub fn uptime() -> core::time::Duration {
    core::time::Duration::from_millis(Instant::now().as_millis())
}

/// Sleeps until `future` is done, or gives it up after `time`.
pub fn within<F: Future>(time: Duration, future: F) -> Option<F::Output> {
    let (end, mut future) = (Instant::now() + time, pin!(future));
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return Some(output);
        }
        // This sets the alarm. None rings for a time that has passed by then, so look afterwards.
        let _ = poll(Timer::at(end));
        if Instant::now() >= end {
            return None;
        }
        cortex_m::asm::wfe();
    }
}

/// Sleeps until `future` is done. It needs no waker: every interrupt ends a `wfe`, even one that
/// came just before it.
pub(crate) fn until<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        match poll(future.as_mut()) {
            Poll::Ready(output) => return output,
            Poll::Pending => cortex_m::asm::wfe(),
        }
    }
}

/// Tries `future` once.
pub fn poll<F: Future>(future: F) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}
