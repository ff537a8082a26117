//! What tracing needs of a running QEMU: its log, its monitor, and some jobs to run again.
//!
//! A trace is a hundred times slower than a plain run. So the log is off while a device is loaded
//! and its instructions are counted, and is turned on, through the monitor, for a sample of the jobs.

use super::trace::Tracer;
use crate::model::cycles::Cpu;
use std::io::{self, BufRead, BufReader, ErrorKind, PipeWriter, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{path::PathBuf, thread, time::Duration};
use tinyvote_format::link::Job;

/// The most runs of one job that are kept.
const MOST_KEPT: usize = 16;

/// A line that we write to the log ourselves, to know when all before it has been read.
const BOOKMARK: &[u8] = b"tinyvote has read this far\n";

/// QEMU writes each line by itself, and waking the reader for each would take most of the time.
const NAP: Duration = Duration::from_micros(200);

/// What the reader of the log has made of it.
#[derive(Default)]
pub struct Heard {
    /// The first line that is neither a warning nor the trace.
    pub complaint: Option<String>,
    pub tracer: Option<Tracer>,
    is_behind: bool,
}

/// QEMU's standard error, which is read as it comes and not kept.
pub struct Log {
    writer: PipeWriter,
    heard: Arc<(Mutex<Heard>, Condvar)>,
}

impl Log {
    /// Returns it, and the end that QEMU is to write to.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let heard = Arc::new((Mutex::new(Heard::default()), Condvar::new()));
        let shared = heard.clone();
        thread::spawn(move || {
            let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, reader), Vec::new());
            while let Ok(1..) = reader.read_until(b'\n', &mut line) {
                let mut heard = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
                if line.ends_with(BOOKMARK) {
                    heard.is_behind = false;
                    shared.1.notify_all();
                } else if !heard.tracer.as_mut().is_some_and(|it| it.follow(&line)) {
                    let text = String::from_utf8_lossy(&line);
                    if heard.complaint.is_none() && !text.contains("warning:") {
                        heard.complaint = Some(text.trim_end().into());
                    }
                }
                drop(heard);
                line.clear();
                if reader.buffer().is_empty() {
                    thread::sleep(NAP);
                }
            }
        });
        let theirs = writer.try_clone()?;
        Ok((Self { writer, heard }, theirs))
    }

    /// Waits until all that QEMU has written so far is read.
    pub fn heard(&self) -> MutexGuard<'_, Heard> {
        let lock = || self.heard.0.lock().unwrap_or_else(PoisonError::into_inner);
        lock().is_behind = true;
        let is_read = (&self.writer).write_all(BOOKMARK).is_ok();
        let caught_up = self
            .heard
            .1
            .wait_while(lock(), |it| is_read && it.is_behind);
        caught_up.unwrap_or_else(PoisonError::into_inner)
    }
}

/// QEMU's monitor. QEMU calls us, so that nobody else can reach it.
pub struct Monitor {
    listener: TcpListener,
    stream: Option<TcpStream>,
    /// The commands that are not done, and the end of what it has said.
    awaited: usize,
    said: Vec<u8>,
}

impl Monitor {
    const PROMPT: &[u8] = b"\n(qemu) ";

    /// Returns it, and the value of QEMU's option `-monitor`.
    pub fn new() -> io::Result<(Self, String)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let option = format!("tcp:{},nodelay=on", listener.local_addr()?);
        let monitor = Self {
            listener,
            stream: None,
            // Its greeting ends as a command does.
            awaited: 1,
            said: Vec::new(),
        };
        Ok((monitor, option))
    }

    /// Starts a `command`. QEMU must have started.
    pub fn send(&mut self, command: &str) -> io::Result<()> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.listener.accept()?.0),
        };
        stream.set_nonblocking(true)?;
        self.awaited += 1;
        stream.write_all(format!("{command}\n").as_bytes())
    }

    /// Whether all commands are done.
    pub fn is_done(&mut self) -> io::Result<bool> {
        if let Some(stream) = &mut self.stream {
            match stream.read_to_end(&mut self.said) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
                Ok(_) => return Err(ErrorKind::UnexpectedEof.into()),
            }
        }
        while let Some(at) = memchr::memmem::find(&self.said, Self::PROMPT) {
            self.said.drain(..at + Self::PROMPT.len());
            self.awaited = self.awaited.saturating_sub(1);
        }
        Ok(self.awaited == 0)
    }
}

/// The inputs of some runs of a job, evenly spread over all.
pub struct Sample {
    pub job: Job,
    inputs: Vec<Vec<u8>>,
    runs: usize,
    /// One run in this many is kept.
    stride: usize,
}

impl Sample {
    /// The inputs, in an order of which any start is spread too.
    pub fn spread(&self) -> impl Iterator<Item = &[u8]> {
        let reversed = |at: usize| at.reverse_bits() >> (usize::BITS - MOST_KEPT.ilog2());
        (0..MOST_KEPT).filter_map(move |at| Some(&self.inputs.get(reversed(at))?[..]))
    }
}

/// The means to trace an emulated core.
pub struct Meter {
    pub cpu: Cpu,
    pub image: PathBuf,
    pub log: Arc<Log>,
    pub monitor: Monitor,
    /// Of the jobs since the last trace, or since the model changed.
    pub samples: Vec<Sample>,
    pub model_id: u32,
}

impl Meter {
    /// Takes note of a run.
    pub fn keep(&mut self, model_id: u32, job: Job, input: &[u8]) {
        if model_id != self.model_id {
            (self.model_id, self.samples) = (model_id, Vec::new());
        }
        let at = self.samples.iter().position(|sample| sample.job == job);
        let at = at.unwrap_or_else(|| {
            self.samples.push(Sample {
                job,
                inputs: Vec::new(),
                runs: 0,
                stride: 1,
            });
            self.samples.len() - 1
        });
        let sample = &mut self.samples[at];
        if sample.runs == MOST_KEPT * sample.stride {
            sample.inputs = sample.inputs.drain(..).step_by(2).collect();
            sample.stride *= 2;
        }
        if sample.runs.is_multiple_of(sample.stride) {
            sample.inputs.push(input.into());
        }
        sample.runs += 1;
    }
}
