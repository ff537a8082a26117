//! Runs a sample of a device's jobs again under a trace, to learn their cycles.

use super::connection::Connection;
use super::cost::{Cost, Counts, Priced, Step};
use super::cycles::{Meter, Plan, Tracer};
use crate::base::error::{DeviceFault, Result};
use crate::base::file::read_file;
use crate::model::Trained;
use std::{io, mem, thread, time::Duration, time::Instant};
use tinyvote_format::{Model, link::Job};

/// No more inputs of `job` are traced after this many instructions, which take some seconds.
fn enough(job: Job) -> u64 {
    match job {
        // Sending a frame takes far longer than seeing that it is still.
        Job::BenchStill => 0,
        // What a scan does depends most on its input.
        Job::Detect | Job::DetectTilted => 60_000_000,
        _ => 20_000_000,
    }
}

/// How many times longer a reply may take under a trace.
const SLOWDOWN: u32 = 100;

/// The calls that `job` measures for each input.
fn steps(job: Job) -> &'static [Step] {
    match job {
        Job::ClassifyRows => &[],
        Job::BenchRows | Job::ClassifySamples => &[Step::Encode, Step::Answer],
        Job::BenchBytes => &[Step::FromBytes],
        Job::BenchStill => &[Step::Still],
        _ => &[Step::Answer],
    }
}

impl Connection {
    /// The cost of the `counts` that this device has just given for `trained`. On an emulated
    /// Cortex-M0 or M4 it has their modelled cycles too.
    pub fn cost(&mut self, trained: &Trained, counts: &Counts) -> Result<Cost> {
        let mut cost = counts.cost();
        let priced = self.price(&trained.model())?;
        cost.cycles = priced.and_then(|priced| priced.cycles(&cost));
        Ok(cost)
    }

    /// Prices the jobs that `model` has run since this was last called, if the device can be traced.
    #[doc(hidden)]
    pub fn price(&mut self, model: &Model) -> Result<Option<Priced>> {
        let Some(mut meter) = self.meter.take() else {
            return Ok(None);
        };
        let patience = self.session.patience;
        self.session.patience.give_up = patience.give_up.saturating_mul(SLOWDOWN);
        let priced = self.trace(&mut meter, model);
        (self.session.patience, self.meter) = (patience, Some(meter));
        priced
    }

    fn trace(&mut self, meter: &mut Meter, model: &Model) -> Result<Option<Priced>> {
        let (plan, samples) = (Plan::new(model), mem::take(&mut meter.samples));
        let Some(tracer) = Tracer::new(meter.cpu, &read_file(&meter.image)?) else {
            return Ok(None);
        };
        meter.log.heard().tracer = Some(tracer.with_plan(plan.clone()));
        if cfg!(unix) {
            // Whoever wraps QEMU to trace it has their log whole by now, and it gets no more.
            self.command(meter, "log none")?;
            self.command(meter, "logfile /dev/stderr")?;
        }
        self.command(meter, "log exec,nochain")?;
        let mut priced = Priced::new(meter.cpu, plan.clone());
        for sample in samples.iter().filter(|it| !steps(it.job).is_empty()) {
            let mut instructions = 0;
            for input in sample.spread() {
                let (plan, mut heard) =
                    (plan.for_input(model, sample.job, input), meter.log.heard());
                heard.tracer = heard.tracer.take().map(|tracer| tracer.with_plan(plan));
                drop(heard);
                self.run(model, sample.job, input, 0)?;
                let calls = meter.log.heard().tracer.as_mut().map(Tracer::calls);
                for (call, &step) in calls
                    .into_iter()
                    .flatten()
                    .zip(steps(sample.job).iter().cycle())
                {
                    instructions += call.instructions;
                    priced.add(step, call);
                }
                if instructions >= enough(sample.job) {
                    break;
                }
            }
        }
        self.command(meter, "log none")?;
        Ok(Some(priced))
    }

    /// Has QEMU's monitor do `command`.
    fn command(&mut self, meter: &mut Meter, command: &str) -> Result<()> {
        let (device, started) = (self.session.name.clone(), Instant::now());
        let lost = |cause| DeviceFault::Lost {
            device: device.clone(),
            cause,
        };
        meter.monitor.send(command).map_err(lost)?;
        while !meter.monitor.is_done().map_err(lost)? {
            if started.elapsed() > self.session.patience.give_up / SLOWDOWN {
                Err(lost(io::Error::other("QEMU's monitor does not answer")))?;
            }
            // All of QEMU waits while the image waits for a request, so it is kept busy.
            self.info()?;
            thread::sleep(Duration::from_micros(100));
        }
        Ok(())
    }
}
