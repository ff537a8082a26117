//! From a device's queue to a PC, to a terminal and to an MQTT broker.

use super::{at_the_door, door_frames, door_model};
use crate::boards::rig::Rig;
use crate::delivery::serial::port_to;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering::Relaxed};
use std::{fs, thread, time::Duration};
use tinyvote::deliver::Bookmark;
use tinyvote::model::Event;
use tinyvote_firmware::{app::Options, events::EventKind};
use tinyvote_tests::{Shell, root};

/// The events of one pass through the sample frames.
const A_PASS: usize = 6;

/// A camera of five frames a second, which has seen the sample frames so many times.
fn camera(shell: &Shell, passes: usize) -> Rig {
    let mut options = Options::default();
    (
        options.pause_ms,
        options.presence.settle,
        options.presence.frozen_after,
    ) = (200, 0, 0);
    let rig = Rig::new(options, 64 << 10);
    rig.connect()
        .flash(&door_model(shell), &Default::default(), &())
        .unwrap();
    (0..passes).for_each(|_| drop(rig.show(&door_frames())));
    rig
}

fn drain(rig: &Rig, bookmark: &mut Bookmark) -> Vec<Event> {
    let mut device = rig.connect();
    let replies = std::iter::repeat_with(|| device.events(bookmark).unwrap());
    replies.take_while(|it| !it.is_empty()).flatten().collect()
}

/// A line without its time.
fn timeless(line: &str) -> &str {
    &line[line.find("\"event\"").unwrap()..]
}

#[test]
fn a_full_queue_keeps_the_newest_and_says_how_many_it_lost() {
    let (shell, bookmark) = (at_the_door(), &mut Bookmark::default());
    let rig = camera(&shell, 6);
    // A reply that nobody acknowledges takes nothing away.
    rig.connect().events(&mut Bookmark::default()).unwrap();
    let events = drain(&rig, bookmark);
    assert_eq!(
        (events[0].kind, events[0].count as usize),
        (EventKind::Lost, 6 * A_PASS - 32)
    );
    assert_eq!((events.len(), events[31].count), (33, 6));
    assert!(drain(&rig, &mut Bookmark::default()).is_empty());
}

#[test]
fn a_terminal_gets_the_events_as_text_once() {
    let shell = at_the_door();
    let mut rig = camera(&shell, 1);
    let mut ask = || {
        rig.write_all(b"events?\r\n").unwrap();
        let mut buffer = [0; 2048];
        let length = rig.read(&mut buffer).unwrap();
        String::from_utf8(buffer[..length].into()).unwrap()
    };
    let (said, expected) = (ask(), shell.ok("events door.tvm door --fps 5"));
    let lines = said.strip_suffix("\n\n").unwrap().lines().map(timeless);
    assert!(lines.eq(expected.lines().map(timeless)), "{said}");
    assert_eq!(ask(), "\n");
}

#[test]
fn a_host_that_polls_all_the_time_costs_the_camera_no_frame() {
    let (shell, bookmark) = (at_the_door(), &mut Bookmark::default());
    let rig = camera(&shell, 1);
    let mut device = rig.connect();
    rig.world().think_ms = 20;
    rig.world().reports.clear();
    (0..100).for_each(|_| drop(device.events(bookmark).unwrap()));
    let times = Vec::from_iter(rig.world().reports.iter().map(|it| it.at_ms));
    assert!(
        times.len() >= 9 && times.windows(2).all(|it| it[1] - it[0] <= 200),
        "{times:?}"
    );
}

/// Ends a program when it is dropped.
struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Plugs `rig` in as the port `cable`, until the flag is set.
fn plug_in(shell: &Shell, rig: &Rig) -> Arc<AtomicBool> {
    let (pulled, mut rig) = (Arc::new(AtomicBool::new(false)), rig.clone());
    let (flag, mut zeros) = (pulled.clone(), 0);
    let port = port_to(move |bytes| {
        (!flag.load(Relaxed)).then_some(())?;
        rig.write_all(bytes).unwrap();
        zeros += bytes.iter().filter(|&&it| it == 0).count();
        let mut reply = vec![0; 256];
        let length = if zeros >= 2 {
            rig.read(&mut reply).unwrap()
        } else {
            0
        };
        zeros %= 2;
        Some(reply[..length].into())
    });
    std::os::unix::fs::symlink(port, shell.path("cable")).unwrap();
    pulled
}

#[test]
fn the_command_loses_and_repeats_nothing_over_a_pulled_cable_and_tells_of_a_reset() {
    let shell = at_the_door();
    let rig = camera(&shell, 1);
    let pulled = plug_in(&shell, &rig);
    let mut command = shell.command("events --device ./cable --seconds 120".split(' '));
    let mut child = Started(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut lines = BufReader::new(child.0.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut notes = BufReader::new(child.0.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut pull = |pulled: Arc<AtomicBool>| {
        fs::remove_file(shell.path("cable")).unwrap();
        pulled.store(true, Relaxed);
        assert!(notes.any(|note| note.contains("waiting for it")));
    };
    let mut heard = Vec::from_iter(lines.by_ref().take(A_PASS));
    pull(pulled);
    rig.show(&door_frames());
    let pulled = plug_in(&shell, &rig);
    heard.extend(lines.by_ref().take(A_PASS));
    let expected = Vec::from_iter(
        drain(&camera(&shell, 2), &mut Bookmark::default())
            .iter()
            .map(Event::to_string),
    );
    assert!(
        heard
            .iter()
            .map(|it| timeless(it))
            .eq(expected.iter().map(|it| timeless(it))),
        "{heard:?}"
    );

    pull(pulled);
    let _plugged = plug_in(&shell, &camera(&shell, 1));
    assert_eq!(lines.next().unwrap(), r#"{"event":"reset"}"#);
    assert_eq!(timeless(&lines.next().unwrap()), timeless(&heard[0]));
}

#[test]
fn the_manuals_line_gives_a_broker_every_event() {
    let shell = at_the_door();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let broker = Command::new("/usr/sbin/mosquitto")
        .args(["-p", &port.to_string()])
        .stderr(Stdio::null())
        .spawn();
    let _broker = Started(broker.expect("mosquitto is needed"));
    let is_up = |_| {
        TcpStream::connect(("127.0.0.1", port))
            .inspect_err(|_| thread::sleep(Duration::from_millis(100)))
            .is_ok()
    };
    assert!((0..600).any(is_up));
    let page = fs::read_to_string(root().join("docs/events.md")).unwrap();
    let line = page
        .lines()
        .find(|it| it.contains("| mosquitto_pub"))
        .unwrap();
    let here = format!("-h 127.0.0.1 -p {port}");
    let line = (line.replace(
        "--device auto",
        "door.tvm --device sim --replay door --fps 5",
    ))
    .replace("-h broker.local", &here);
    // The broker keeps messages for a subscriber that is away.
    let subscriber = format!("mosquitto_sub {here} -t shop/door -q 1 -c -i reader");
    let script = format!("{subscriber} -E; {line}; {subscriber} -C {A_PASS} -W 60");
    let output = crate::manual::bash_output("-e", &script, &shell.path(""));
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        shell.ok("events door.tvm door --fps 5"),
        "{output:?}"
    );
}
