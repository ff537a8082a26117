//! `device watch`, in Chromium.

use super::models::sections;
use crate::heads::patches;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;
use tinyvote::testing::Sections;
use tinyvote_format::{layout::header::tag, write};
use tinyvote_tests::{Shell, sample, shell};

/// The command, which dropping ends, and its page's address.
struct Watching(Child, String);

impl Watching {
    fn start(shell: &Shell, options: &str) -> Self {
        let mut command = shell.command(format!("device watch {options}").split(' '));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        Self(child, url)
    }

    fn connect(&self) -> TcpStream {
        let address = self.1.trim_start_matches("http://").trim_end_matches('/');
        let stream = TcpStream::connect(address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        stream
    }

    /// The whole reply to a request with these `headers`.
    fn get(&self, path: &str, headers: &str) -> String {
        let (mut stream, mut reply) = (self.connect(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }

    fn frame(&self) -> serde_json::Value {
        let reply = self.get("/frame", "Host: localhost");
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_page_shows_the_devices_tracks_lines_and_counts() {
    let shell = crate::events::at_the_door();
    let watching = Watching::start(&shell, "door.tvm --device sim --replay door");
    let frames = Vec::from_iter((0..12).map(|_| watching.frame()));
    assert_eq!(frames[11]["boxes"][0]["label"], "#1");
    let page = shell.in_chromium(&watching.1);
    assert!(
        page.contains("M80 0L80 120") && page.contains("door: 1 forward"),
        "{page}"
    );
}

#[test]
fn the_page_lays_the_devices_map_over_the_frame() {
    let shell = crate::frozen::thaw();
    let plate = patches::picture(true, patches::Flaw::NoScrew, 7);
    plate.save(shell.path("plate.png")).unwrap();
    let predicted = shell.ok("predict patches.tvm plate.png");
    let watching = Watching::start(&shell, "patches.tvm --device sim --replay plate.png");
    (0..3).for_each(|_| drop(watching.frame()));
    let frame = watching.frame();
    let worst = ["x", "y", "width", "height"].map(|it| frame["boxes"][0]["rect"][it].to_string());
    assert!(predicted.ends_with(&(worst.join(",") + "\n")), "{frame}");
    let page = shell.in_chromium(&watching.1);
    assert!(
        page.contains("class=\"patch\"") && page.contains("rgba(255, 0, 0, "),
        "{page}"
    );
}

fn with_photo() -> Shell {
    let (shell, photo) = (shell!(), image::open(sample("astronaut.jpg")).unwrap());
    photo
        .thumbnail(200, 200)
        .to_luma8()
        .save(shell.path("a.png"))
        .unwrap();
    shell
}

#[test]
fn the_page_shows_the_frame_its_box_and_score_and_the_pin() {
    let shell = with_photo();
    let found = shell.ok("detect face-fast a.png");
    let cells = found.lines().nth(1).unwrap().split(',').skip(1);
    let cells = Vec::from_iter(cells.map(|cell| cell.parse::<f64>().unwrap()));
    let watching = Watching::start(&shell, "face-fast --device sim --replay a.png");
    assert!(watching.1.starts_with("http://127.0.0.1:"));
    let page = shell.in_chromium(&watching.1);
    for part in [
        &format!("left: {}%; top: {}%;", cells[0] / 2.0, cells[1] / 2.0),
        &format!("<span>face {:.2}</span>", cells[4]),
        "src=\"data:image/png;base64,iVBOR",
        "<dd id=\"wake\" class=\"high\">high</dd>",
        "<dd id=\"state\">Present</dd>",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

#[test]
fn the_page_has_each_regions_place_and_answer() {
    let shell = with_photo();
    shell.write("m.tvm", crate::boards::scenes::image_model().bytes());
    shell.ok("configure m.tvm -o m.tvm --region a=0,0,90,80 --region b=70,100,60,50");
    let frame = Watching::start(&shell, "m.tvm --device sim --replay a.png");
    let is_seen = |it: &serde_json::Value| it["boxes"][1]["label"] == "b";
    let frame = (0..5).map(|_| frame.frame()).find(is_seen).unwrap();
    assert_eq!(frame["boxes"][1]["rect"]["y"], 100);
    let said = |line: &str| {
        let [class, score, _, region] = Vec::from_iter(line.split(','))[..] else {
            panic!("{line}");
        };
        format!("{region}: {class} {:.2}", score.parse::<f64>().unwrap())
    };
    let lines = shell.ok("predict m.tvm a.png");
    assert_eq!(
        frame["seen"],
        Vec::from_iter(lines.lines().skip(1).map(said)).join("; ")
    );
}

#[test]
fn a_class_name_stays_text_on_the_page() {
    let (shell, name) = (with_photo(), "<img src=x onerror=alert(1)>");
    let model = crate::boards::scenes::image_model_of([name, &format!("{name}.")]);
    shell.write("m.tvm", model.bytes());
    let watching = Watching::start(&shell, "m.tvm --device sim --replay a.png");
    let page = shell.in_chromium(&watching.1);
    assert!(
        page.contains("&lt;img src=x") && !page.contains("<img src=x"),
        "{page}"
    );
}

#[test]
fn a_number_is_shown_in_its_unit_and_novelty_as_novelty() {
    let shell = with_photo();
    let sections = Sections::of(&crate::boards::scenes::image_model()).unwrap();
    let number = sections
        .clone()
        .with(tag::NUMBER, write::number(101.5, 0.0));
    let novelty = |bound| {
        let boxes = write::novelty((4096, 1), &[[4096, 0]; 4], &[vec![bound; 4]]);
        let no_vote = write::Vote::default().to_bytes(Default::default());
        sections
            .clone()
            .with(tag::NOVELTY, boxes)
            .with(tag::VOTE, no_vote)
    };
    for (sections, seen) in [
        (number, "side: 101.5"),
        (novelty(0), "ordinary: 1.00 short of the threshold"),
        (novelty(254), "past the threshold"),
    ] {
        shell.write("m.tvm", sections.finish().unwrap().bytes());
        let watching = Watching::start(&shell, "m.tvm --device sim --replay a.png");
        let [.., frame] = [(); 4].map(|()| watching.frame());
        assert!(
            frame["seen"].as_str().unwrap().ends_with(seen),
            "{}",
            frame["seen"]
        );
    }
}

#[test]
fn a_stalled_client_holds_up_no_other() {
    let watching = Watching::start(&with_photo(), "face-fast --device sim --replay a.png");
    let stalled = ["5000", "99999999999999"].map(|length| {
        let mut stream = watching.connect();
        write!(
            stream,
            "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\nab"
        )
        .unwrap();
        assert_eq!(watching.frame()["size"][0], 200);
        stream
    });
    drop(stalled);
    assert_eq!(watching.frame()["size"][0], 200);
}

/// The page's own files, with replies in the place of the command: a frame, and then none.
#[test]
fn the_pin_is_not_green_once_the_device_is_gone_and_the_page_fits_a_phone() {
    let shell = with_photo();
    let watching = Watching::start(&shell, "face-fast --device sim --replay a.png");
    let [.., mut frame] = [(); 5].map(|()| watching.frame());
    assert_eq!(frame["wake"], true);
    frame["seen"] = "w".repeat(200).into();
    frame["boxes"][0]["label"] = frame["seen"].clone();
    let file = |path| {
        watching
            .get(path, "Host: localhost")
            .split_once("\r\n\r\n")
            .unwrap()
            .1
            .to_owned()
    };
    let replies = format!(
        "<script>let asked = 0; fetch = async () => {{
            if (asked++ === 0) return {{ json: () => ({frame}) }};
            document.body.dataset.overflow ??= document.body.scrollWidth - document.body.clientWidth;
            document.body.dataset.before ??= document.getElementById('wake').className;
            throw new Error();
        }};
        document.body.style.width = '358px';</script><script src"
    );
    shell.write("page.html", file("/").replace("<script src", &replies));
    shell.write("live.js", file("/live.js"));
    let page = shell.in_chromium(&format!("file://{}", shell.path("page.html").display()));
    for part in [
        "data-overflow=\"0\" data-before=\"high\"",
        "<dd id=\"wake\" class=\"\">unknown</dd>",
        "<div id=\"boxes\"></div>",
        ">tinyvote has stopped<",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
}

#[test]
fn qemu_shows_what_the_simulator_does_and_other_sites_see_nothing() {
    let shell = with_photo();
    let start = |device| {
        Watching::start(
            &shell,
            &format!("face-fast --device {device} --replay a.png"),
        )
    };
    let (sim, qemu) = (start("sim"), start("qemu:m4"));
    let wakes = [(); 60].map(|()| {
        let (ours, mut its) = (sim.frame(), qemu.frame());
        its["device"] = ours["device"].clone();
        assert_eq!(ours, its);
        ours["wake"] == true
    });
    // Also past the frame at which a real camera would count as frozen.
    assert_eq!(wakes, std::array::from_fn(|frame| frame >= 3));
    for headers in [
        "Host: rebound.example",
        "Host: localhost\r\nSec-Fetch-Site: cross-site",
        "A: b",
    ] {
        assert!(sim.get("/frame", headers).starts_with("HTTP/1.0 403"));
    }
}

#[test]
fn frames_are_shown_without_a_model_that_can_look_but_not_without_a_camera() {
    let shell = with_photo();
    shell.write(
        "table.tvm",
        sections(1, 3, 2, ["a", "b"]).finish().unwrap().bytes(),
    );
    for (model, seen) in [("held", "no model"), ("table.tvm", "cannot look")] {
        let frame =
            Watching::start(&shell, &format!("{model} --device sim --replay a.png")).frame();
        assert!(frame["seen"].as_str().unwrap().contains(seen), "{frame}");
        assert_eq!(frame["size"][0], 200);
    }
    shell.fails("device watch --device sim", "--replay");
}
