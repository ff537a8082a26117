//! The UF2 that users flash, on the emulated Picos in `tests/pico`.

use super::process::{Running, program, variant};
use super::{scenes, signed};
use std::{fs, path::PathBuf, process::Command, time::Duration};
use tinyvote::deliver::{CaptureOptions, Captured, Connection, Seen};
use tinyvote::{Trained, model::SecretKey, testing::Random};
use tinyvote_tests::{Shell, root, shell};

const SENSOR: scenes::Size = (320, 240);

/// With a key, no downloads, and a doze of 3 s.
pub fn for_a_fleet() -> PathBuf {
    let key = root().join("tests/frozen/v1-added/key.pub");
    let settings = [
        ("TINYVOTE_PUBLIC_KEY", key.to_str().unwrap()),
        ("TINYVOTE_WITHHOLD", "downloads"),
        ("TINYVOTE_DOZE_MS", "3000"),
    ];
    variant("pico-camera", "conv,events,learn,signed", &settings)
}

pub fn without_events() -> PathBuf {
    variant("pico-camera", "conv", &[])
}

fn face_fast() -> Trained {
    Trained::load("face-fast").unwrap()
}

/// The camera pans over a person.
fn pan(count: usize) -> Vec<Vec<u8>> {
    let view = |at| scenes::view("astronaut.jpg", [0.02 * at as f32, 0.0, 0.7, 0.55], SENSOR);
    (0..count).map(view).collect()
}

struct Pico {
    shell: Shell,
    running: Running,
}

impl Pico {
    fn boot(elf: PathBuf, model: &Trained, frames: &[Vec<u8>], options: &str) -> Self {
        let shell = shell!();
        shell.write("firmware.elf", fs::read(&elf).unwrap());
        shell.write("model.tvm", model.bytes());
        shell.write("frames", frames.concat());
        let board = match elf.ends_with("pico2-camera.elf") {
            true => "pico2",
            false => "pico",
        };
        shell.ok(&format!(
            "export model.tvm --format uf2 --board {board} --join firmware.elf -o all.uf2"
        ));
        let emulator = root().join("tests/pico");
        assert!(
            emulator.join("node_modules").exists(),
            "run `npm ci` in tests/pico"
        );
        let mut node = Command::new("node");
        node.arg(emulator.join("pico.js"))
            .current_dir(shell.path(""));
        node.args(["all.uf2", "--frames", "frames"])
            .args(options.split_whitespace());
        let running = Running::start(node);
        Self { shell, running }
    }

    /// What happens up to and with `last`, each after its emulated time in milliseconds.
    fn until(&self, last: &str) -> Vec<(f64, String)> {
        let mut events = Vec::new();
        for line in self.running.lines() {
            let (ms, what) = line.split_once(' ').expect(&line);
            events.push((ms.parse().expect(&line), what.to_owned()));
            assert!(
                events[events.len() - 1].0 - events[0].0 < 20_000.0,
                "no {last}"
            );
            assert!(!what.starts_with("reset by") || what == last, "{line}");
            if what.starts_with(last) {
                break;
            }
        }
        events
    }

    fn time_of(&self, event: &str) -> f64 {
        self.until(event).pop().unwrap().0
    }

    /// Returns when it was done.
    fn command(&self, name: &str) -> f64 {
        self.shell.write("next", name);
        fs::rename(self.shell.path("next"), self.shell.path("command")).unwrap();
        self.time_of(name)
    }
}

fn times(events: &[(f64, String)], start: &str) -> Vec<f64> {
    let named = events.iter().filter(|(_, what)| what.starts_with(start));
    named.map(|event| event.0).collect()
}

fn active(device: &mut Connection) -> u32 {
    device.info().unwrap().status.active.unwrap().id
}

/// Returns once the pin is high, at five frames a second or more.
fn watching(name: &str, options: &str) -> (Pico, Vec<Vec<u8>>) {
    let frames = pan(8);
    let pico = Pico::boot(program(name), &face_fast(), &frames, options);
    let events = pico.until("picture 8");
    let (pictures, wakes) = (times(&events, "picture"), times(&events, "wake"));
    // Three frames settle the exposure, and two must have a box. The next is taken meanwhile.
    assert!(
        wakes.len() == 1 && (pictures[5]..pictures[6]).contains(&wakes[0]),
        "{events:?}"
    );
    let rate = 4000.0 / (pictures[8] - pictures[4]);
    eprintln!("{rate:.2} frames a second for {name} with {options}");
    assert!(rate >= 5.0, "{rate}");
    if options.contains("--usb") {
        let appeared = times(
            &events,
            match name {
                "pico-camera" => "usb 2e8a:000a tinyvote pico E661385283472D2F",
                _ => "usb 2e8a:0009 tinyvote pico2 E661385283472D2F",
            },
        );
        assert!(
            appeared[0] < 500.0,
            "the camera's reset kept the PC waiting"
        );
    }
    (pico, frames)
}

#[test]
fn it_watches_an_older_sensor_and_keeps_a_model_from_the_uart_over_a_reset() {
    let (mut pico, _) = watching("pico-camera", "--sensor 0x82");
    let (mut device, model) = (pico.running.connection(), scenes::image_model());
    device.flash(&model, &Default::default(), &()).unwrap();
    pico.command("reset");
    pico.until("reset by the pin");
    pico.until("picture");
    assert_eq!(device.held().unwrap(), model);
    assert_eq!(
        device.info().unwrap().status.previous.unwrap().id,
        face_fast().model().id()
    );
}

#[test]
fn it_watches_a_newer_sensor_and_shows_the_pcs_own_boxes_over_usb() {
    shows_the_pcs_boxes_and_takes_a_model("pico-camera");
}

#[test]
fn it_watches_on_the_pico_2_from_its_own_rom_and_keeps_a_model_over_a_hang() {
    let (pico, mut device) = shows_the_pcs_boxes_and_takes_a_model("pico2-camera");
    let hung = pico.command("hang");
    assert!((4000.0..8100.0).contains(&(pico.time_of("reset by the watchdog") - hung)));
    pico.until("usb");
    assert_eq!(active(&mut device), scenes::image_model().model().id());
}

fn shows_the_pcs_boxes_and_takes_a_model(name: &str) -> (Pico, Connection) {
    let (mut pico, frames) = watching(name, "--sensor 0x86 --usb");
    let mut device = pico.running.connection();
    let look = device.look(false).unwrap();
    let pixels = look.picture.bytes();
    assert!(
        frames
            .iter()
            .any(|frame| scenes::halved(frame, SENSOR) == pixels)
    );
    assert_eq!(look.outcome.unwrap().0, Seen::Boxes(1));
    assert_eq!(
        look.boxes,
        scenes::boxes_of(&face_fast(), pixels, (160, 120))
    );

    let model = scenes::image_model();
    device.flash(&model, &Default::default(), &()).unwrap();
    assert_eq!(active(&mut device), model.model().id());
    (pico, device)
}

#[test]
fn without_a_camera_it_blinks_at_once_names_the_cause_and_outlives_a_fault_and_a_hang() {
    let mut pico = Pico::boot(program("pico-camera"), &scenes::image_model(), &[], "");
    let blinks = Vec::from_iter((0..7).map(|_| pico.time_of("led 1")));
    assert!(blinks[0] < 600.0 && blinks.windows(2).all(|pair| pair[1] - pair[0] < 600.0));
    let mut device = pico.running.connection();
    let refusal = device.snapshot().unwrap_err().to_string();
    assert!(
        refusal.contains("status 0x00); check its wiring"),
        "{refusal}"
    );

    let faulted = pico.command("fault");
    assert!(pico.time_of("reset by the firmware") - faulted < 1.0);
    pico.until("led 1");
    let hung = pico.command("hang");
    assert!((4000.0..8100.0).contains(&(pico.time_of("reset by the watchdog") - hung)));
    assert_eq!(active(&mut device), scenes::image_model().model().id());
}

#[test]
fn a_fleets_image_dozes_wakes_three_ways_and_guards_its_model() {
    let sign = |key: SecretKey, release| key.sign(&scenes::image_model(), release).unwrap();
    let own = sign(signed::key(1), 2);
    // A covered lens shows nothing.
    let mut pico = Pico::boot(for_a_fleet(), &own, &[vec![9; 320 * 240]], "--sensor 0x86");
    let dozed = pico.time_of("camera off");
    let events = pico.until("camera on");
    assert!((3000.0..3020.0).contains(&(events[events.len() - 1].0 - dozed)));
    assert!(times(&events, "slept deeply").len() >= 2 && times(&events, "picture").is_empty());

    pico.until("camera off");
    let moved = pico.command("move");
    assert!(pico.time_of("camera on") - moved < 10.0);
    pico.command("rest");
    let dozed = pico.time_of("camera off");
    let mut device = pico.running.connection();
    assert!(pico.time_of("camera on") - dozed < 2500.0);

    for (model, cause) in [
        (scenes::image_model(), "not signed"),
        (sign(signed::key(2), 3), "another key"),
        (sign(signed::key(1), 1), "none below 2"),
    ] {
        let refusal = device.flash(&model, &Default::default(), &()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    for refusal in [device.snapshot().err(), device.look(false).err()] {
        assert!(refusal.unwrap().to_string().contains("locked"));
    }
    device.unlock(&signed::key(1)).unwrap();
    assert_eq!(device.snapshot().unwrap().pixels.len(), 160 * 120);
    assert!(
        device
            .held()
            .unwrap_err()
            .to_string()
            .contains("switched off")
    );
    let next = sign(signed::key(1), 3);
    device.flash(&next, &Default::default(), &()).unwrap();
    pico.command("reset");
    pico.until("reset by the pin");
    assert_eq!(active(&mut device), next.model().id());
}

#[test]
fn the_sensors_program_lights_its_led_and_gives_its_readings_over_usb() {
    // Two of its columns, in another order.
    let shell = shell!();
    let row = |at: usize| {
        format!(
            "{},{},{}\n",
            870 + at % 9,
            at,
            ["away", "near"][usize::from(at < 20)]
        )
    };
    shell.write(
        "t.csv",
        format!(
            "temperature,gp26,label\n{}",
            String::from_iter((0..40).map(|at| row(at * 7 % 40)))
        ),
    );
    shell.ok("train t.csv --method globoost -o m.tvm");
    let model = Trained::load(shell.path("m.tvm")).unwrap();
    let mut pico = Pico::boot(program("pico-sensors"), &model, &[], "--usb");
    pico.until("led 1");
    let readings = pico.running.connection().readings().unwrap();
    let expected = [
        ("gp26", 10.),
        ("gp27", 20.),
        ("gp28", 30.),
        ("temperature", 876.),
    ];
    assert_eq!(
        readings,
        expected.map(|(name, count)| (name.to_owned(), count))
    );
}

#[test]
fn a_button_has_the_sensors_program_take_its_readings_for_ordinary_over_a_reset() {
    let shell = shell!();
    let rows = (0..200).map(|at| format!("{},{}\n", 30 + at * 7 % 9, 870 + at * 5 % 13));
    shell.write(
        "t.csv",
        format!("gp26,temperature\n{}", String::from_iter(rows)),
    );
    shell.ok("train t.csv --task novelty --false-alarms 0.05 -o m.tvm");
    let model = Trained::load(shell.path("m.tvm")).unwrap();
    let pico = Pico::boot(program("pico-sensors"), &model, &[], "");
    pico.until("led 1");
    pico.command("release");
    pico.command("remind");
    pico.until("reminder");
    let pressed = pico.command("press");
    // It wants 64 readings, at ten a second.
    assert!(pico.time_of("led 0") - pressed > 6000.0);
    pico.command("reset");
    pico.until("reset by the pin");
    pico.command("remind");
    assert!(times(&pico.until("reminder"), "led 1").is_empty());
}

/// Three seconds of the ADC's counts at 16 kHz: noise, and a tone of this `size`.
fn sound(size: f32) -> Vec<i16> {
    let random = &mut Random::new(1, "sound", 0);
    let tone = |at: u16| (size * (f32::from(at) * std::f32::consts::TAU / 16.0).sin()) as i16;
    Vec::from_iter((0..48_000).map(|at| 2000 + tone(at) + random.below(97) as i16))
}

/// Captures for `seconds`, and returns the gaps. Each file must be a stretch of `sound`.
fn record(pico: &Pico, device: &mut Connection, label: &str, seconds: u64, sound: &[i16]) -> usize {
    let mut options = CaptureOptions::default();
    options.seconds = Some(Duration::from_secs(seconds));
    let captured = device.capture(&pico.shell.path("heard"), label, &options, &());
    let Captured::Samples(folder, recorded) = captured.unwrap() else {
        panic!("it has a stream")
    };
    let scaled = sound
        .iter()
        .flat_map(|count| ((count - 2048) * 16).to_le_bytes());
    let round_and_round = Vec::from_iter(scaled).repeat(2);
    let (mut files, mut length) = (0, 0);
    for file in fs::read_dir(folder).unwrap() {
        let wav = fs::read(file.unwrap().path()).unwrap();
        let samples = &wav[wav.windows(4).position(|it| it == b"data").unwrap() + 8..];
        assert!(
            round_and_round
                .windows(samples.len())
                .any(|it| it == samples)
        );
        (files, length) = (files + 1, length + samples.len() as u64 / 2);
    }
    assert_eq!((files, length), (recorded.gaps + 1, 16_000 * seconds));
    recorded.gaps
}

#[test]
fn the_microphone_is_recorded_whole_and_then_gives_events_and_loses_no_sample() {
    let options = "--usb --microphone --turnaround 2";
    let mut pico = Pico::boot(
        program("pico-microphone"),
        &scenes::image_model(),
        &[],
        options,
    );
    let (quiet, whistle) = (sound(0.0), sound(900.0));
    for (name, counts) in [("quiet", &quiet), ("whistle", &whistle)] {
        pico.shell.write(
            name,
            Vec::from_iter(counts.iter().flat_map(|it| it.to_le_bytes())),
        );
    }
    pico.until("usb");
    let mut device = pico.running.connection();
    pico.command("play quiet");
    pico.command("stall soon");
    assert_eq!(record(&pico, &mut device, "quiet", 2, &quiet), 1);
    pico.command("play whistle");
    pico.command("end the run soon");
    assert_eq!(record(&pico, &mut device, "whistle", 2, &whistle), 0);
    pico.until("DMA starts again");

    pico.shell
        .ok("train heard --no-cnn --window 512 --max-bytes 4K -o m.tvm");
    pico.shell.ok("configure m.tvm --idle quiet -o m.tvm");
    let model = Trained::load(pico.shell.path("m.tvm")).unwrap();
    pico.command("play quiet");
    device.flash(&model, &Default::default(), &()).unwrap();
    // It gives up the samples that came while the PC had its work buffer.
    pico.command("mark");
    pico.until("skipped");
    pico.until("a second");
    pico.command("play whistle");
    let mut log = pico.until("led 1");
    pico.command("play quiet");
    log.extend(
        ["led 0", "a second", "a second"]
            .into_iter()
            .flat_map(|it| pico.until(it)),
    );
    let seconds = times(&log, "a second");
    assert!((seconds[seconds.len() - 1] - seconds[seconds.len() - 2] - 1000.0).abs() < 0.2);
    assert!(times(&log, "skipped").is_empty(), "{log:?}");
    let events = device.events(&mut Default::default()).unwrap();
    let said = Vec::from_iter(events.iter().map(ToString::to_string));
    assert!(
        said.len() == 2 && said[0].ends_with(r#""event":"start","class":"whistle"}"#),
        "{said:?}"
    );
    assert!(
        said[1].ends_with(r#""event":"end","class":"whistle"}"#),
        "{said:?}"
    );
}
