//! The command on a real serial port: a pseudo-terminal with QEMU, a simulator or a fault behind it.

use super::link::{TestBoard, drain, simulator};
use super::models::{self, small};
use serialport::{SerialPort, TTYPort};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;
use tinyvote::deliver::{Connection, Core, Patience};
use tinyvote_format::link::{MAX_DATA, Span};
use tinyvote_tests::{Shell, shell};

/// QEMU with its UART on a pseudo-terminal, and a reset button.
pub struct Board {
    qemu: Child,
    monitor: BufReader<ChildStdout>,
    pub port: String,
    /// QEMU takes a second to notice a terminal that was closed and opened again.
    _kept_open: File,
}

impl Board {
    pub fn start(core: Core, image: &Path) -> Self {
        let mut command = core.emulator(image);
        command.args(["-serial", "pty", "-qmp", "stdio"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut qemu = command.stderr(Stdio::null()).spawn().unwrap();
        let mut monitor = BufReader::new(qemu.stdout.take().unwrap());
        let line = line_with(&mut monitor, "/dev/");
        let port = line.split(' ').find(|word| word.starts_with("/dev/"));
        let port = port.unwrap().to_owned();
        let mut board = Self {
            _kept_open: File::open(&port).unwrap(),
            qemu,
            monitor,
            port,
        };
        board.execute("qmp_capabilities", "return");
        board
    }

    fn reset(&mut self) {
        self.execute("system_reset", "RESET");
    }

    fn execute(&mut self, command: &str, answer: &str) {
        let input = self.qemu.stdin.as_mut().unwrap();
        writeln!(input, r#"{{"execute": "{command}"}}"#).unwrap();
        line_with(&mut self.monitor, answer);
    }

    /// The options that reach it, with time to spare for a busy machine.
    pub fn options(&self) -> String {
        format!("--device {} --timeout 60", self.port)
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = self.qemu.kill();
        let _ = self.qemu.wait();
    }
}

fn line_with(reader: &mut impl BufRead, text: &str) -> String {
    let mut lines = reader.lines().map(Result::unwrap);
    lines.find(|line| line.contains(text)).expect("QEMU ended")
}

/// A port whose far end answers what it hears with `respond`, until that unplugs it with `None`.
pub fn port_to(mut respond: impl FnMut(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> String {
    let pair = TTYPort::pair().unwrap();
    let name = pair.1.name().unwrap();
    // Unlike the pair, clones are not inherited by the commands, which would keep the port alive.
    let [mut far, near] = [pair.0, pair.1].map(|port| port.try_clone_native().unwrap());
    std::thread::spawn(move || {
        let (_kept_open, mut buffer) = (near, [0; 1024]);
        loop {
            let count = far.read(&mut buffer).unwrap_or(0);
            let Some(reply) = respond(&buffer[..count]) else {
                return;
            };
            let _ = far.write_all(&reply);
        }
    });
    name
}

/// A port to a simulator, which is unplugged after hearing `limit` bytes.
fn port_to_simulator(board: TestBoard, mut limit: usize) -> String {
    let mut device = simulator(board);
    port_to(move |bytes| {
        limit = limit.checked_sub(bytes.len())?;
        device.write_all(bytes).unwrap();
        Some(drain(&mut device))
    })
}

#[track_caller]
fn assert_unreachable(shell: &Shell, line: &str, cause: &str) {
    let output = shell.run(line);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(cause), "{said}");
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn flash_predict_bench_and_rollback_work_through_each_cores_uart() {
    let shell = shell!();
    let wine = String::from_utf8(shell.read("wine.csv")).unwrap();
    let lines: Vec<_> = wine.lines().step_by(20).collect();
    shell.write("rows.csv", lines.join("\n"));
    shell.ok("train wine.csv --method mlp --hidden 4 --bags 1 -o wine.tvm");
    shell.write("old.tvm", small(0).bytes());
    let on_pc = shell.ok("predict wine.tvm rows.csv");
    for &core in Core::ALL {
        let board = Board::start(core, &core.image().unwrap());
        let device = board.options();
        let old = shell.json(&format!("flash old.tvm {device}"));
        shell.fails(
            &format!("predict wine.tvm rows.csv {device}"),
            "flash it first",
        );
        let new = shell.json(&format!("flash wine.tvm {device}"));
        assert_eq!(new["previous_model_id"], old["model_id"]);
        for model in ["wine.tvm", "held"] {
            assert_eq!(
                shell.ok(&format!("predict {model} rows.csv {device}")),
                on_pc
            );
        }
        let by_pipe = format!("--device qemu:{}", core.name());
        let [by_uart, by_pipe] = [&device, &by_pipe]
            .map(|device| shell.json(&format!("bench wine.tvm rows.csv {device}")));
        assert!(by_uart["mean_instructions"].as_f64().unwrap() > 100.0);
        assert_eq!(by_uart["mean_instructions"], by_pipe["mean_instructions"]);
        let info = shell.json(&format!("device rollback {device}"));
        assert_eq!(info["model_id"], old["model_id"]);
    }
}

/// Passes on a number of different requests, and then fails as a pulled cable does.
struct Pulled {
    port: Box<dyn SerialPort>,
    requests: usize,
    last: Vec<u8>,
}

impl Write for Pulled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.last != bytes {
            self.last = bytes.into();
            let Some(left) = self.requests.checked_sub(1) else {
                self.port.write_all(&bytes[..bytes.len() / 2])?;
                return Err(io::ErrorKind::BrokenPipe.into());
            };
            self.requests = left;
        }
        self.port.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.port.flush()
    }
}

impl Read for Pulled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.port.read(buffer)
    }
}

#[test]
fn a_microbit_reset_part_way_through_an_update_boots_the_old_model() {
    let mut board = Board::start(Core::M0, &Core::M0.image().unwrap());
    let port = serialport::new(&board.port, 115_200).timeout(Duration::from_millis(50));
    let connect = |requests| {
        let (port, last) = (port.clone().open().unwrap(), Vec::new());
        let patience = Patience {
            resend: Duration::from_millis(300),
            give_up: Duration::from_secs(60),
        };
        Connection::connect(
            "micro:bit",
            Box::new(Pulled {
                port,
                requests,
                last,
            }),
            patience,
        )
        .unwrap()
    };
    // Large enough to cross a flash page.
    let (old, new) = (small(0), models::network(1, 20, 24));
    connect(usize::MAX)
        .flash(&old, &Default::default(), &())
        .unwrap();
    // Hello, Info, Begin, the writes, Finish, Confirm.
    let commit = 3 + new.bytes().len().div_ceil(MAX_DATA) + 2;
    for requests in 3..=commit {
        connect(requests)
            .flash(&new, &Default::default(), &())
            .unwrap_err();
        board.reset();
        let expected = if requests < commit { &old } else { &new };
        let held = connect(usize::MAX).held().unwrap().bytes().to_vec();
        assert_eq!(held, expected.bytes(), "after {requests} requests");
    }
}

#[test]
fn a_trial_ends_with_a_reset_unless_it_is_confirmed() {
    let (shell, mut board) = (shell!(), Board::start(Core::M0, &Core::M0.image().unwrap()));
    let device = board.options();
    shell.write("old.tvm", small(0).bytes());
    shell.write("new.tvm", small(1).bytes());
    let old = shell.json(&format!("flash old.tvm {device}"));
    for confirm in [false, true] {
        let new = shell.json(&format!("flash new.tvm --trial {device}"));
        assert_eq!(new["on_trial"], true);
        if confirm {
            shell.ok(&format!("flash held {device}"));
        }
        board.reset();
        let info = shell.json(&format!("device info {device}"));
        assert_eq!(
            info["model_id"],
            if confirm { &new } else { &old }["model_id"]
        );
    }
}

#[test]
fn a_missing_silent_noisy_echoing_or_unplugged_device_is_a_clear_error() {
    let shell = shell!();
    shell.write("model.tvm", models::network(0, 40, 20).bytes());
    let flash = |port: String| format!("flash model.tvm --device {port} --timeout 1.5");
    let missing = shell.path("no-such-port").display().to_string();
    assert_unreachable(&shell, &flash(missing), "cannot open the serial port");
    assert_unreachable(&shell, &flash(port_to(|_| Some(vec![]))), "silent");
    let chatter = port_to(|_| Some(b"temperature 21.5\r\n\0".repeat(5)));
    assert_unreachable(&shell, &flash(chatter), "noise");
    assert_unreachable(
        &shell,
        &flash(port_to(|bytes| Some(bytes.into()))),
        "echoes",
    );
    let unplugged = port_to_simulator(TestBoard::default(), 600);
    assert_unreachable(&shell, &flash(unplugged), "lost the connection");
}

#[test]
fn a_snapshot_holds_the_exact_pixels() {
    let (shell, port) = (
        shell!(),
        port_to_simulator(TestBoard::default(), usize::MAX),
    );
    for name in ["frame.pgm", "frame.png"] {
        shell.ok(&format!("device snapshot --device {port} -o {name}"));
        let picture = image::open(shell.path(name)).unwrap().into_luma8();
        assert_eq!(picture.dimensions(), (40, 30));
        assert_eq!(picture.into_raw(), TestBoard::picture());
    }
    assert!(shell.read("frame.pgm").starts_with(b"P5"));
    let info = shell.ok(&format!("device info --device {port}"));
    assert!(info.contains("test ") && !info.contains('\x1b'), "{info}");
}

#[test]
fn a_signature_reaches_the_application() {
    let (shell, port) = (
        shell!(),
        port_to_simulator(TestBoard { signed: true }, usize::MAX),
    );
    shell.write("model.tvm", small(0).bytes());
    shell.write("model.sig", Span::of(small(0).bytes()).crc.to_le_bytes());
    shell.fails(&format!("flash model.tvm --device {port}"), "vetoed");
    shell.ok(&format!(
        "flash model.tvm --device {port} --signature model.sig"
    ));
}
