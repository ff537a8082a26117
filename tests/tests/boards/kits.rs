//! The kits as they are shipped: each one's own code and examples, built by gcc against the
//! stand-ins in `tests/kits`, under QEMU.

use super::process::{Running, cargo_dir, succeed};
use super::{scenes, signed};
use std::{path::PathBuf, process::Command, sync::LazyLock};
use tinyvote::deliver::{CaptureOptions, Core};
use tinyvote::model::{Pc, Runner};
use tinyvote::{Trained, data, data::pictures::Picture};
use tinyvote_tests::{Shell, root, sample, shell};

/// The other three cores differ only in their target, and are built for a release.
static KITS: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, mut build) = (cargo_dir().join("kits"), Command::new("python3"));
    build.arg(root().join("firmware/kits/build.py"));
    // Cargo sets this, and a user's shell does not.
    build.env_remove("LD_LIBRARY_PATH");
    succeed(
        build
            .args(["--cores", "m0", "m4", "rv32", "-o"])
            .arg(&folder),
    );
    folder
});

const M0: &str = "-mcpu=cortex-m0plus -mthumb";
const M4: &str = "-mcpu=cortex-m4 -mthumb";
const M4_HARD: &str = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16";
const RV32: &str = "-march=rv32im -mabi=ilp32 -mcmodel=medany";

/// Unpacks the `sdk`'s kit, builds with gcc's `flags` and CMake's `settings`, and runs that.
fn run(shell: &Shell, sdk: &str, flags: &str, settings: &[&str]) -> Running {
    let cmake = |arguments: &[&str]| {
        let mut command = Command::new("cmake");
        command.args(arguments).current_dir(shell.path(""));
        command
    };
    succeed(cmake(&["-E", "tar", "xf"]).arg(KITS.join(format!("tinyvote-{sdk}.zip"))));
    let kit = shell.path(if sdk == "arduino" {
        "Tinyvote"
    } else {
        "tinyvote"
    });
    let (core, gcc, origin) = match flags {
        RV32 => (Core::Rv32, "riscv64-unknown-elf", "0x80000000"),
        _ => (Core::M4, "arm-none-eabi", "0"),
    };
    let common = [
        format!("SDK={sdk}"),
        format!("KIT={}", kit.display()),
        format!("ORIGIN={origin}"),
        format!("CMAKE_C_COMPILER={gcc}-gcc"),
        format!("CMAKE_CXX_COMPILER={gcc}-g++"),
        format!("CMAKE_C_FLAGS={flags}"),
        format!("CMAKE_CXX_FLAGS={flags}"),
        "CMAKE_SYSTEM_NAME=Generic".into(),
        "CMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY".into(),
    ];
    let all = common
        .iter()
        .map(String::as_str)
        .chain(settings.iter().copied());
    let mut configure = cmake(&["-B", "build"]);
    succeed(
        configure
            .arg(root().join("tests/kits"))
            .args(all.map(|it| format!("-D{it}"))),
    );
    succeed(&mut cmake(&["--build", "build"]));
    Running::start(core.emulator(&shell.path("build/app")))
}

fn sketch(shell: &Shell, path: &str, flags: &str, mcu: &str) -> Running {
    sketch_with(shell, path, flags, &[&format!("MCU={mcu}")])
}

fn sketch_with(shell: &Shell, path: &str, flags: &str, settings: &[&str]) -> Running {
    let sketch = format!("SKETCH={}", shell.path(path).display());
    run(shell, "arduino", flags, &[settings, &[&sketch]].concat())
}

/// Writes `given.h`, with the tests' `key` and these `bytes`.
fn give(shell: &Shell, name: &str, bytes: &[u8]) {
    let array = |name, bytes: &[u8]| {
        let cells = format!("{bytes:?}");
        format!(
            "alignas(4) const uint8_t {name}[] = {{{}}};\n",
            &cells[1..cells.len() - 1]
        )
    };
    shell.write(
        "given.h",
        array(name, bytes) + &array("key", &signed::key(1).public().0),
    );
}

/// Records the stand-in's sensor, which climbs, then trains on that and flashes the model. The
/// program must come to say `low` and `high`, and a PC's rows must get the PC's answers.
fn collects_and_classifies(shell: &Shell, mut running: Running) {
    let (mut device, folder) = (running.connection(), shell.path("seen"));
    device
        .capture(&folder, "high", &CaptureOptions::default(), &())
        .unwrap();
    let table = String::from_utf8(shell.read("seen/readings.csv")).unwrap();
    let relabel = |line: &str| match line.split(',').nth(1).unwrap().parse() {
        Ok(..500) => line.replace("high", "low") + "\n",
        _ => line.to_owned() + "\n",
    };
    shell.write(
        "seen/readings.csv",
        String::from_iter(table.lines().map(relabel)),
    );
    for seed in 0..3 {
        shell.ok(&format!(
            "train seen --max-bytes 3000 --seed {seed} -o m.tvm"
        ));
        let model = Trained::load(shell.path("m.tvm")).unwrap();
        device.flash(&model, &Default::default(), &()).unwrap();
    }
    let model = device.held().unwrap();
    let rows = data::for_training(&folder, &Default::default(), None).unwrap();
    assert_eq!(
        device.classify(&model, &rows, &()).unwrap(),
        Pc.classify(&model, &rows, &()).unwrap()
    );
    (0..50).for_each(|_| drop(device.info().unwrap()));
    for answer in ["high", "low", "high"] {
        assert!(running.lines().any(|line| line == answer));
    }
}

#[test]
fn the_arduino_example_classifies_as_the_pc_does_with_either_float_abi() {
    for (flags, mcu) in [
        (M0, "cortex-m0plus"),
        (M4_HARD, "cortex-m4"),
        (RV32, "esp32c3"),
        (RV32, "rv32imac"),
    ] {
        let shell = shell!();
        let running = sketch(
            &shell,
            "Tinyvote/examples/Classify/Classify.ino",
            flags,
            mcu,
        );
        assert_eq!(running.lines().next().unwrap(), "cultivar_1 99%");
    }
}

#[test]
fn the_arduino_example_collects_and_takes_a_model() {
    let shell = shell!();
    let running = sketch(
        &shell,
        "Tinyvote/examples/Collect/Collect.ino",
        M0,
        "cortex-m0plus",
    );
    collects_and_classifies(&shell, running);
}

#[test]
fn the_arduino_class_detects_and_takes_a_key_where_loop_has_3_kib_of_stack() {
    let (shell, pixels) = (shell!(), scenes::person((160, 120)));
    shell.ok("export face --format c --name face -o face.h");
    give(&shell, "pixels", &pixels);
    shell.write("Faces.ino", include_bytes!("../../kits/Faces.ino"));
    let settings = ["MCU=cortex-m4", "DEFINE=ARDUINO_NRF52_ADAFRUIT"];
    let mut running = sketch_with(&shell, "Faces.ino", M4_HARD, &settings);
    let said = Vec::from_iter(running.lines().take(3));
    assert!(
        said[0].contains("no such model") && said[1].contains("kind"),
        "{said:?}"
    );
    assert_eq!(said[2], scenes::words(&scenes::boxes(&pixels, (160, 120))));
    let mut device = running.connect();
    assert!(
        device
            .flash(&super::models::small(1), &Default::default(), &())
            .is_err()
    );
    device
        .flash(&signed::signed(1, 0), &Default::default(), &())
        .unwrap();
    assert!(device.held().unwrap_err().to_string().contains("locked"));
    assert!(device.unlock(&signed::key(2)).is_err());
    device.unlock(&signed::key(1)).unwrap();
    assert_eq!(device.held().unwrap(), signed::signed(1, 0));
}

fn zephyr(shell: &Shell, flags: &str, more: &[&str]) -> Running {
    let settings = [
        "CONFIG_TINYVOTE=y",
        "CONFIG_TINYVOTE_LINK=y",
        "CONFIG_XIP=y",
        "CONFIG_SERIAL_SUPPORT_INTERRUPT=y",
    ];
    run(shell, "zephyr", flags, &[&settings, more].concat())
}

#[test]
fn the_zephyr_sample_collects_and_keeps_models_in_its_partition() {
    for (flags, cpu) in [(M4, "CONFIG_CPU_CORTEX_M4=y"), (RV32, "CONFIG_RISCV=y")] {
        let shell = shell!();
        collects_and_classifies(&shell, zephyr(&shell, flags, &[cpu]));
    }
}

#[test]
fn the_zephyr_kit_refuses_large_writes_and_uneven_pages() {
    for flash in ["DEFINE=WRITE_BLOCK=512", "DEFINE=LARGER_FROM=16384"] {
        let shell = shell!();
        let running = zephyr(&shell, RV32, &["CONFIG_RISCV=y", flash]);
        assert!(running.lines().next().unwrap().starts_with("cannot open"));
    }
}

const ESP_RISCV: &str = "CONFIG_IDF_TARGET_ARCH_RISCV=y";

#[test]
fn the_esp_idf_example_collects_and_keeps_models_by_uart_or_by_usb_in_encrypted_flash() {
    for board in ["DEFINE=", "DEFINE=ON_USB;ENCRYPTED"] {
        let (shell, settings) = (shell!(), [ESP_RISCV, "EXAMPLE=sensors", board]);
        collects_and_classifies(&shell, run(&shell, "esp-idf", RV32, &settings));
    }
}

/// Five pixels in each of esp32-camera's formats, by its number: red, green, blue, black and white.
/// Then a JPEG, and then the frames of the door. Returns the setting that names the file.
fn film(shell: &Shell) -> String {
    let bars: [(u8, &[u8]); 5] = [
        (3, &[76, 150, 29, 0, 255]),
        (0, &[0xF8, 0, 0x07, 0xE0, 0, 0x1F, 0, 0, 0xFF, 0xFF]),
        (1, &[81, 90, 145, 34, 41, 240, 16, 128, 235, 128]),
        (
            5,
            &[0, 0, 255, 0, 255, 0, 255, 0, 0, 0, 0, 0, 255, 255, 255],
        ),
        (4, &[0xFF, 0xD8, 0, 0, 0]),
    ];
    let mut film = Vec::new();
    for (format, pixels) in bars {
        film.push(format);
        film.extend(pixels.repeat(160 * 120 / 5));
    }
    for number in 1..=28 {
        film.push(3);
        film.extend(
            Picture::open(sample(&format!("door/{number:02}.jpg")))
                .unwrap()
                .bytes(),
        );
    }
    shell.write("film", film);
    format!("FILM={}", shell.path("film").display())
}

#[test]
fn the_esp32_cameras_read_each_format_take_a_model_and_give_the_pcs_events() {
    let sketch = "Tinyvote/examples/Esp32Camera/Esp32Camera.ino";
    for is_arduino in [false, true] {
        let shell = shell!();
        let film = &*film(&shell);
        let mut running = match is_arduino {
            true => sketch_with(&shell, sketch, RV32, &["MCU=esp32c3", film]),
            false => {
                let settings = [ESP_RISCV, "EXAMPLE=camera", "DEFINE=ON_USB;ENCRYPTED", film];
                run(&shell, "esp-idf", RV32, &settings)
            }
        };
        assert!(running.lines().next().unwrap().contains("no such model"));
        let mut device = running.connection();
        for format in 0..4 {
            let grey = device.snapshot().unwrap().pixels;
            let near = |(&grey, true_grey): (&u8, u8)| grey.abs_diff(true_grey) <= 1;
            let bars = [76, 150, 29, 0, 255].into_iter().cycle();
            assert!(
                grey.iter().zip(bars).all(near),
                "{format}: {:?}",
                &grey[..5]
            );
        }
        assert!(device.snapshot().is_err());

        shell.ok("configure face-fast --line door=80,0,80,120 -o door.tvm");
        let door = Trained::load(shell.path("door.tvm")).unwrap();
        device.flash(&door, &Default::default(), &()).unwrap();
        // Each request lets it take one frame.
        let mut bookmark = Default::default();
        let heard = (0..80).flat_map(|_| device.events(&mut bookmark).unwrap());
        let untimed = |line: &str| line.split_once(',').unwrap().1.to_owned();
        let on_pc = shell.ok(&format!(
            "events door.tvm {} --fps 5",
            sample("door").display()
        ));
        assert_eq!(
            Vec::from_iter(heard.map(|event| untimed(&event.to_string()))),
            Vec::from_iter(on_pc.lines().map(untimed))
        );
        assert_eq!(
            Vec::from_iter(running.lines().take(4)),
            [
                "start face",
                "forward face place 0 track 1 count 1",
                "back face place 0 track 1 count 1",
                "end face"
            ]
        );
    }
}

/// `docs/signing.md` quotes what this prints.
#[test]
fn checking_a_signature_keeps_its_instructions_and_stack() {
    let face = signed::key(1)
        .sign(&Trained::load("face-fast").unwrap(), 0)
        .unwrap();
    for (flags, mcu, most) in [
        (M0, "cortex-m0plus", [14_000_000, 24_000_000]),
        (M4, "cortex-m4", [1_800_000, 9_600_000]),
    ] {
        for (model, most) in [&signed::signed(1, 0), &face].into_iter().zip(most) {
            let shell = shell!();
            shell.write("m.tvm", model.bytes());
            shell.ok("export m.tvm --format bin --address 0 --slot-size 48K -o m.bin");
            give(&shell, "image", &shell.read("m.bin"));
            shell.write("Costs.ino", include_bytes!("../../kits/Costs.ino"));
            let running = sketch(&shell, "Costs.ino", flags, mcu);
            let said = Vec::from_iter(running.lines().take(2)).join(" ");
            let numbers = Vec::from_iter(said.split(' ').map(|word| word.parse::<u32>().unwrap()));
            let (more, stack, bytes) = (numbers[2] - numbers[0], numbers[3], model.bytes().len());
            println!("{mcu}, {bytes} bytes: {more} instructions more, {stack} bytes of stack");
            assert!(more < most && stack < 7 << 10);
        }
    }
}
