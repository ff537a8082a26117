//! Builds programs, and runs them with the link on their standard input and output.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{path::PathBuf, thread, time::Duration};
use tinyvote::deliver::programs::{self, Recipe};
use tinyvote::deliver::{Connection, Patience, Port};
use tinyvote_tests::root;

/// Long, for a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// The standard output of `command`, which must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {out}{err}");
    out.into()
}

/// Where everything for a board is built.
pub fn cargo_dir() -> PathBuf {
    root().join("firmware/boards/target")
}

/// The ready-made program `name`.
pub fn program(name: &str) -> PathBuf {
    programs::find(name).unwrap()
}

/// The same with only these `features`, and with these `settings`.
pub fn variant(name: &str, features: &str, settings: &[(&str, &str)]) -> PathBuf {
    let recipe = &Recipe::all()[name];
    let (mut cargo, built) = recipe.cargo("release", None);
    cargo.args(["--locked", "--no-default-features", "--features", features]);
    cargo.envs(settings.iter().copied());
    (recipe.build((cargo, built), &format!("{name}.{features}"))).unwrap()
}

/// A program that reports on its standard error. Dropping it kills it.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    line: Option<Line>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let (near, far) = UnixStream::pair().unwrap();
        near.set_read_timeout(Some(Duration::from_millis(100)))
            .unwrap();
        let far = OwnedFd::from(far);
        command.stdin(far.try_clone().unwrap()).stdout(far);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        drop(command);
        let (sender, lines) = mpsc::channel();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        thread::spawn(move || {
            let log = log
                .map_while(Result::ok)
                .inspect(|line| eprintln!("{line}"));
            log.filter(|line| !line.contains("warning:"))
                .try_for_each(|line| sender.send(line))
        });
        let line = Some(Line(near));
        Self { child, lines, line }
    }

    /// Greets it. Dropping the device closes its input.
    pub fn connect(&mut self) -> Connection {
        self.greet(Connection::connect).unwrap()
    }

    /// The same, for the calls that need more of the library.
    pub fn connection(&mut self) -> Connection {
        self.greet(Connection::connect).unwrap()
    }

    fn greet<T>(&mut self, connect: fn(&str, Box<dyn Port>, Patience) -> T) -> T {
        let (resend, give_up) = (Duration::from_secs(5), PATIENCE);
        connect(
            "the program",
            Box::new(self.line.take().unwrap()),
            Patience { resend, give_up },
        )
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        std::iter::repeat_with(|| self.lines.recv_timeout(PATIENCE).unwrap())
    }

    /// Waits for it to end, and returns whether it succeeded.
    pub fn ends_well(mut self) -> bool {
        self.child.wait().unwrap().success()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A socket that times out as a serial port does.
struct Line(UnixStream);

impl Read for Line {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        })
    }
}

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
