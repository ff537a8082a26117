//! Runs the library without the GIL, and abandons it on Ctrl-C.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use tinyvote::Progress;

/// How often Python's signal handlers get a turn.
const LOOK: Duration = Duration::from_millis(50);
/// How long an interrupt waits for the work to let go. What takes longer ends in the background.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Stop(AtomicBool);

impl Progress for Stop {
    fn step(&self) {
        self.pulse();
    }

    fn pulse(&self) {
        if self.0.load(Ordering::Relaxed) {
            // Unlike a panic, this prints nothing.
            panic::resume_unwind(Box::new(()));
        }
    }
}

/// Does `job` on `threads` threads, while this one listens for signals.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&dyn Progress) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    // A pool that outlived the call would have no threads in a forked child, which would hang.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(8 << 20)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let (stop, (sender, receiver)) = (Arc::new(Stop::default()), mpsc::channel());
    let progress = Arc::clone(&stop);
    pool.spawn(move || {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| job(&*progress)));
        sender.send(outcome).ok();
    });
    let receiver = Mutex::new(receiver);
    let wait = |time| py.detach(|| receiver.lock().ok()?.recv_timeout(time).ok());
    loop {
        if let Some(outcome) = wait(LOOK) {
            return outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
        }
        if let Err(interrupt) = py.check_signals() {
            stop.0.store(true, Ordering::Relaxed);
            wait(GRACE);
            return Err(interrupt);
        }
    }
}
