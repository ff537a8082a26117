//! Waiting with the core stopped.

use core::pin::pin;
use core::task::{Context, Poll, Waker};
use embassy_time::Timer;
use embedded_hal::delay::DelayNs;

/// A delay that stops the core until the HAL's timer fires.
#[derive(Clone, Copy)]
pub struct Sleep;

impl DelayNs for Sleep {
    fn delay_ns(&mut self, ns: u32) {
        until(Timer::after_micros(ns.div_ceil(1000).into()));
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
pub(crate) fn poll<F: Future>(future: F) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}
