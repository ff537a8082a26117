//! The C library: its example under QEMU and valgrind, and its boundary under valgrind.

use super::process::{Running, cargo_dir, succeed};
use super::{models, scenes, signed};
use crate::heads::patches;
use std::{path::PathBuf, process::Command};
use tinyvote::Trained;
use tinyvote::deliver::Core;
use tinyvote_firmware::scan::{PresenceOptions, PresenceState};
use tinyvote_firmware::{Decision, Reading, probability};
use tinyvote_tests::{Shell, root, shell};

const SIZE: scenes::Size = (160, 120);

/// Builds the CMake project in `firmware/c-api/NAME`, whose program has that name too.
fn cmake(shell: &Shell, name: &str, options: &[&str]) -> PathBuf {
    cmake_in(
        shell,
        root().join("firmware/c-api").join(name),
        name,
        options,
    )
}

fn cmake_in(shell: &Shell, source: PathBuf, name: &str, options: &[&str]) -> PathBuf {
    let build = shell.path("build");
    let mut configure = Command::new("cmake");
    configure
        .arg("-S")
        .arg(source)
        .arg("-B")
        .arg(&build)
        .args(options);
    succeed(configure.arg(format!("-DTINYVOTE_CARGO_DIR={}", cargo_dir().display())));
    succeed(Command::new("cmake").arg("--build").arg(&build));
    build.join(name)
}

fn valgrind(shell: &Shell, program: PathBuf) -> Command {
    let mut command = Command::new("valgrind");
    command
        .args(["--quiet", "--error-exitcode=99"])
        .arg(program);
    command.current_dir(shell.path(""));
    command
}

fn decision_lines(trained: &Trained, decisions: impl IntoIterator<Item = Decision>) -> Vec<String> {
    let line = |Decision { class, score, .. }| {
        let (name, percent) = (
            trained.model().class_name(class).unwrap(),
            100. * probability(score),
        );
        format!("{name} {} {}%", score.to_bits(), percent as i32)
    };
    decisions.into_iter().map(line).collect()
}

/// Gives the example a model of each kind, then rolls back, and compares each answer with the host's.
fn matches_the_host(shell: &Shell, running: &mut Running) {
    let mut device = running.connect();
    let (first, second, image) = (models::small(1), models::small(2), scenes::image_model());
    let (rows, frames) = (models::rows(&first, 40), scenes::visit(SIZE));
    let word = |reading: &Reading| match reading {
        Reading::Number(number) => format!("{number}\n"),
        Reading::Category(index) => format!("#{index}\n"),
        _ => "?\n".into(),
    };
    shell.write(
        "rows.txt",
        rows.iter().flatten().map(word).collect::<String>(),
    );
    shell.write("frames.grey", frames.concat());

    let report = || {
        running
            .lines()
            .take_while(|line| !line.starts_with("--"))
            .collect::<Vec<_>>()
    };
    let expect = |trained: &Trained, lines: Vec<String>| {
        let heading = format!("model {:08x}", trained.model().id());
        assert_eq!(report(), [vec![heading], lines].concat());
    };
    assert!(report().is_empty());
    for table in [&first, &second] {
        device.flash(table, &Default::default(), &()).unwrap();
        expect(
            table,
            decision_lines(table, models::decisions(table, &rows)),
        );
    }
    device.rollback().unwrap();
    expect(
        &first,
        decision_lines(&first, models::decisions(&first, &rows)),
    );

    device.flash(&image, &Default::default(), &()).unwrap();
    let decisions = frames
        .iter()
        .map(|frame| scenes::decide(&image, frame, SIZE));
    expect(&image, decision_lines(&image, decisions));

    device
        .flash(&scenes::face(), &Default::default(), &())
        .unwrap();
    let line = |(state, boxes): (_, Option<Vec<_>>)| {
        let wake = u8::from(state == PresenceState::Present);
        format!("wake={wake}{}", scenes::words(&boxes.unwrap_or_default()))
    };
    let outcomes = scenes::watch(&frames, SIZE, PresenceOptions::default());
    expect(&scenes::face(), outcomes.into_iter().map(line).collect());
    assert_eq!(device.snapshot().unwrap().pixels, frames[frames.len() - 1]);
}

fn runs_on_a_cortex_m4(float_abi: &str, features: &[&str]) {
    let shell = shell!();
    let abi = format!("-DFLOAT_ABI={float_abi}");
    let features = Vec::from_iter(features.iter().map(|it| format!("-DTINYVOTE_{it}=ON")));
    let mut options = vec!["--toolchain", "cortex-m4.cmake", &abi];
    options.extend(features.iter().map(String::as_str));
    let elf = cmake(&shell, "example", &options);
    let header = succeed(Command::new("arm-none-eabi-readelf").arg("-h").arg(&elf));
    assert!(
        header.contains(&format!("{float_abi}-float ABI")),
        "{header}"
    );
    let mut qemu = Core::M4.emulator(&elf);
    qemu.args(["-serial", "stdio"]).current_dir(shell.path(""));
    matches_the_host(&shell, &mut Running::start(qemu));
}

#[test]
fn the_example_with_soft_floats_takes_updates_and_matches_the_host() {
    // With the features of the kits, whose library for this target is then built already.
    runs_on_a_cortex_m4("soft", &["CONV", "SIGNAL", "SIGNED", "HELIUM"]);
}

#[test]
fn the_example_with_hard_floats_takes_updates_and_matches_the_host() {
    runs_on_a_cortex_m4("hard", &[]);
}

#[test]
fn the_example_on_a_cortex_m33_has_the_dsp_kernels_and_matches_the_host() {
    let shell = shell!();
    let elf = cmake(&shell, "example", &["--toolchain", "cortex-m33.cmake"]);
    let mut qemu = tinyvote_tests::cortex_m33_with_dsp(&elf);
    qemu.args(["-serial", "stdio"]).current_dir(shell.path(""));
    matches_the_host(&shell, &mut Running::start(qemu));
}

#[test]
fn the_example_is_clean_under_valgrind() {
    // With the features of the checks below, since both build the same library file.
    let shell = shell!();
    let mut running = Running::start(valgrind(
        &shell,
        cmake(
            &shell,
            "example",
            &[
                "-DTINYVOTE_CONV=ON",
                "-DTINYVOTE_SIGNAL=ON",
                "-DTINYVOTE_SIGNED=ON",
            ],
        ),
    ));
    matches_the_host(&shell, &mut running);
    assert!(running.ends_well());
}

#[test]
fn the_manual_s_program_for_signals_hears_each_wake_word() {
    let (shell, frozen) = (shell!(), root().join("tests/frozen/v1-added"));
    let page = std::fs::read_to_string(root().join("docs/integration.md")).unwrap();
    let program = page
        .split("```")
        .find_map(|it| it.strip_prefix("c\n// listen.c"));
    shell.write("listen.c", program.unwrap());
    shell.ok(&format!(
        "export {} --format c -o sensed.h",
        frozen.join("wake.tvm").display()
    ));
    // With the features of the checks below, since both build the same library file.
    let project = format!(
        "cmake_minimum_required(VERSION 3.21)\nproject(listen C)\n\
         set(TINYVOTE_CONV ON)\nset(TINYVOTE_SIGNAL ON)\nset(TINYVOTE_SIGNED ON)\n\
         add_subdirectory({} tinyvote)\nadd_executable(listen listen.c)\n\
         target_compile_options(listen PRIVATE -std=c99 -Wall -Werror)\n\
         target_link_libraries(listen PRIVATE tinyvote)\n",
        root().join("firmware/c-api").display()
    );
    shell.write("CMakeLists.txt", project);
    let word = hound::WavReader::open(frozen.join("word.wav"))
        .unwrap()
        .into_samples::<i16>();
    let (word, pause) = (
        String::from_iter(word.map(|it| format!("{}\n", it.unwrap()))),
        "0\n".repeat(12_000),
    );
    shell.write(
        "samples.txt",
        [&*pause, &word, &pause, &word, &pause].concat(),
    );
    let mut listen = Command::new(cmake_in(&shell, shell.path(""), "listen", &[]));
    let printed = succeed(listen.stdin(std::fs::File::open(shell.path("samples.txt")).unwrap()));
    assert_eq!(printed, "start aiu\nend aiu\n".repeat(2));
}

#[test]
fn the_boundary_refuses_misuse_and_stays_in_its_buffers() {
    let shell = crate::events::at_the_door();
    shell.write("door.grey", crate::events::door_frames().concat());
    crate::signals::write_for_c(&shell);
    shell.write("first.tvm", models::network(1, 5, 200).bytes());
    shell.write("second.tvm", models::network(2, 5, 200).bytes());
    shell.write("pump.tvm", crate::heads::lessons::shipped().1.bytes());
    shell.write("patches.tvm", crate::frozen::thaw().read("patches.tvm"));
    shell.write(
        "plate.grey",
        &*patches::picture(true, patches::Flaw::NoScrew, 7),
    );
    shell.write("key.bin", signed::key(1).public().0);
    shell.write("one.tvm", signed::signed(1, 1).bytes());
    shell.write("two.tvm", signed::signed(2, 2).bytes());
    shell.write("image.tvm", scenes::image_model().bytes());
    shell.write("trunk.tvm", crate::trunks::imported("mobile").bytes());
    for (from, to) in [("mobile.npy", "tensors.npy"), ("mobile.csv", "outputs.csv")] {
        std::fs::copy(crate::trunks::tflite(from), shell.path(to)).unwrap();
    }
    let halves = [
        ("left".into(), [0, 0, 80, 120]),
        ("top".into(), [0, 0, 160, 50]),
    ];
    let parted = crate::vision::regions::with_regions(
        &crate::trunks::imported("mobile"),
        Some(SIZE),
        &halves,
    );
    shell.write("regions.tvm", parted.bytes());
    shell.write("face.tvm", scenes::face().bytes());
    shell.write("person.grey", scenes::person(SIZE));
    shell.write("requests.bin", requests());
    let printed = succeed(&mut valgrind(&shell, cmake(&shell, "checks", &[])));
    let boxes = scenes::words(&scenes::boxes(&scenes::person(SIZE), SIZE));
    // Start, forward, enter, exit, back and end.
    let events = "\n0 -1 0 0\n2 0 1 1\n4 1 1 1\n5 1 1 0\n3 0 1 1\n1 -1 0 0";
    assert_eq!(printed, boxes + events);
}

/// A PC's side of uploading the first model, with a signature.
fn requests() -> Vec<u8> {
    use tinyvote_format::link::{MAX_DATA, MAX_PACKET, Request, encode};
    let trained = models::network(1, 5, 200);
    let pieces = (0..)
        .step_by(MAX_DATA)
        .zip(trained.bytes().chunks(MAX_DATA));
    let mut requests = vec![
        Request::Info,
        Request::Snapshot,
        Request::Begin {
            length: trained.bytes().len() as u32,
        },
    ];
    requests.extend(pieces.map(|(offset, bytes)| Request::Write { offset, bytes }));
    requests.extend([
        Request::Finish {
            signature: b"signed",
        },
        Request::Confirm,
    ]);
    let packet = |(sequence, request)| {
        let mut buffer = [0; MAX_PACKET];
        let length = encode(sequence, &request, &mut buffer).unwrap();
        buffer[..length].to_vec()
    };
    (0..).zip(requests).flat_map(packet).collect()
}
