//! The kits as they are shipped: each one's own code and examples, built by gcc against the
//! stand-ins in `tests/kits`, under QEMU.

use super::process::{Running, cargo_dir, succeed};
use super::{scenes, signed};
use std::{path::PathBuf, process::Command, sync::LazyLock};
use tinyvote::deliver::{CaptureOptions, Core};
use tinyvote::model::{Pc, Runner};
use tinyvote::{Trained, data};
use tinyvote_tests::{Shell, root, shell};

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
    let settings = [
        format!("SKETCH={}", shell.path(path).display()),
        format!("MCU={mcu}"),
    ];
    run(shell, "arduino", flags, &[&settings[0], &settings[1]])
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
fn the_arduino_class_detects_and_takes_a_key() {
    let (shell, pixels) = (shell!(), scenes::person((160, 120)));
    shell.ok("export face --format c --name face -o face.h");
    give(&shell, "pixels", &pixels);
    shell.write("Faces.ino", include_bytes!("../../kits/Faces.ino"));
    let mut running = sketch(&shell, "Faces.ino", M4_HARD, "cortex-m4");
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

#[test]
fn the_zephyr_sample_collects_and_keeps_models_in_its_partition() {
    for (flags, cpu) in [(M4, "CONFIG_CPU_CORTEX_M4=y"), (RV32, "CONFIG_RISCV=y")] {
        let (shell, settings) = (
            shell!(),
            ["CONFIG_TINYVOTE=y", "CONFIG_TINYVOTE_LINK=y", cpu],
        );
        collects_and_classifies(&shell, run(&shell, "zephyr", flags, &settings));
    }
}

#[test]
fn the_esp_idf_example_collects_and_keeps_models_in_its_partition() {
    let shell = shell!();
    let running = run(&shell, "esp-idf", RV32, &["CONFIG_IDF_TARGET_ARCH_RISCV=y"]);
    collects_and_classifies(&shell, running);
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
