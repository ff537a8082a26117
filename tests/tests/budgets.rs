//! Speed and code size. They repeat exactly, so they are guarded just above what is reached.
//!
//! Speed is in modelled cycles on the M4 and the M0+, and in instructions on the other cores.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use tinyvote::data::Dataset;
use tinyvote::deliver::{self, Connection, Core, Step, Target};
use tinyvote::testing::Random;
use tinyvote::{Method, train::fit};
use tinyvote::{Trained, samples};
use tinyvote_format::Reading;
use tinyvote_tests::{Shell, odd_models::Sizes, options, root};

const M0: &str = "thumbv6m-none-eabi";
const M4: &str = "thumbv7em-none-eabihf";

/// The cores, in the order of each list of limits.
const CORES: [Core; 4] = [Core::M4, Core::M0, Core::Rv32, Core::M55];

/// The limits of a 300-8-1 network, from its encoded input.
const NETWORK: [u32; 4] = [3650, 11_500, 8250, 760];

/// The first rows of `data`, and a device that holds `trained`.
fn prepare(core: Core, trained: &Trained, data: &Dataset) -> (Connection, Vec<Vec<Reading>>) {
    let mut device = Connection::open(&Target::Qemu(core), &deliver::Options::default()).unwrap();
    device.flash(trained, &Default::default(), &()).unwrap();
    let rows = data.rows().take(40);
    (
        device,
        rows.map(|row| data.schema.readings(row).collect())
            .collect(),
    )
}

#[track_caller]
fn assert_within(what: &str, means: [f64; 4], limits: [u32; 4]) {
    let means = means.map(|mean| mean as u32);
    println!("{what}: {means:?} on {CORES:?}");
    let within = means.iter().zip(limits).all(|(&mean, limit)| mean <= limit);
    assert!(within, "{what}: {means:?}, over {limits:?}");
}

/// Holds what `bench ARGUMENTS` gives, from the raw input to the answer, to `limits`.
#[track_caller]
fn assert_bench(shell: &Shell, arguments: &str, limits: [u32; 4]) {
    let means = CORES.map(|core| {
        let cost = shell.json(&format!("bench {arguments} --device qemu:{}", core.name()));
        let name = core
            .cpu()
            .map_or("mean_total_instructions", |_| "mean_cycles");
        cost[name].as_f64().unwrap()
    });
    assert_within(arguments, means, limits);
}

/// The mean cost of each of the `steps` that `device` has just taken, given their instructions.
fn means<const N: usize>(
    device: &mut Connection,
    trained: &Trained,
    steps: [(Step, Vec<u32>); N],
) -> [f64; N] {
    let priced = device.price(&trained.model()).unwrap();
    steps.map(|(step, counts)| {
        let mean = f64::from(counts.iter().sum::<u32>()) / counts.len() as f64;
        let Some(priced) = &priced else {
            return mean;
        };
        // A trace that lost its way would not have the device's own count.
        let traced = priced.calls(step).iter().map(|it| it.instructions as u32);
        let [mut traced, mut counts] = [traced.collect(), counts];
        traced.sort();
        counts.sort();
        assert_eq!(traced, counts);
        priced.scaled(step, mean)
    })
}

/// Holds the mean cost of encoding, and of deciding, to their limits.
#[track_caller]
fn assert_rows(what: &str, trained: &Trained, data: &Dataset, limits: [[u32; 4]; 2]) {
    let costs = CORES.map(|core| {
        let (mut device, rows) = prepare(core, trained, data);
        let costs = device.bench_rows(&trained.model(), rows).unwrap();
        let (encode, decide) = costs.iter().map(|it| (it.encode, it.decide)).unzip();
        means(
            &mut device,
            trained,
            [(Step::Encode, encode), (Step::Answer, decide)],
        )
    });
    for (at, step) in ["encoding", "deciding"].into_iter().enumerate() {
        assert_within(
            &format!("{what}, {step}"),
            costs.map(|it| it[at]),
            limits[at],
        );
    }
}

#[test]
fn a_300_8_1_network_keeps_its_speed() {
    let (training, unseen) = samples::faces().unwrap();
    let options = options(Method::Mlp, |o| (o.hidden, o.epochs) = (Some(8), Some(3)));
    let trained = fit(&training.clone().into(), &options, &()).unwrap().model;
    assert_eq!(trained.model().vote().shape.features, 300);
    assert_rows(
        "300-8-1",
        &trained,
        &unseen,
        [[30_500, 95_000, 65_000, 23_500], NETWORK],
    );
}

#[test]
fn a_row_of_300_bytes_keeps_its_speed() {
    let random = &mut Random::new(1, "bytes", 0);
    let (mut data, _) = samples::faces().unwrap();
    data.cells.fill_with(|| random.below(256) as f32);
    let mut options = options(Method::Mlp, |o| (o.hidden, o.epochs) = (Some(8), Some(1)));
    options.force = true;
    let trained = fit(&data.clone().into(), &options, &()).unwrap().model;
    assert_rows(
        "300 bytes",
        &trained,
        &data,
        [[7700, 17_000, 11_100, 4600], NETWORK],
    );
    let counts = CORES.map(|core| {
        let (mut device, rows) = prepare(core, &trained, &data);
        let answers = device.bench_bytes(&trained.model(), rows).unwrap();
        let counts = answers.iter().map(|&(_, count)| count).collect();
        means(&mut device, &trained, [(Step::FromBytes, counts)])[0]
    });
    assert_within("300 bytes, as bytes", counts, [4350, 13_000, 9950, 1050]);
}

#[test]
fn the_rule_vote_keeps_its_speed() {
    const ENCODING: [u32; 4] = [2600, 9500, 6500, 2000];
    let (training, unseen) = samples::table().unwrap();
    let mut options = options(Method::Globoost, |_| {});
    let trained = fit(&training.clone().into(), &options, &()).unwrap().model;
    assert_rows(
        "indexed rules",
        &trained,
        &unseen,
        [ENCODING, [5050, 10_600, 12_000, 3200]],
    );

    options.max_bytes = Some(trained.bytes().len() * 2 / 3);
    let trained = fit(&training.clone().into(), &options, &()).unwrap().model;
    assert!(trained.model().vote().index.is_none());
    assert_rows(
        "plain rules",
        &trained,
        &unseen,
        [ENCODING, [15_000, 18_700, 14_000, 10_100]],
    );
}

#[test]
fn a_trunk_keeps_its_speed() {
    let shell = tinyvote_tests::shell!();
    for (name, limits) in [
        ("classic", [355_000, 890_000, 414_000, 160_000]),
        ("mobile", [665_000, 1_905_000, 1_050_000, 290_000]),
    ] {
        shell.write(
            &format!("{name}.tvm"),
            crate::trunks::imported(name).bytes(),
        );
        std::fs::copy(
            crate::trunks::tflite(&format!("{name}.npy")),
            shell.path("m.npy"),
        )
        .unwrap();
        assert_bench(&shell, &format!("{name}.tvm m.npy"), limits);
    }
}

/// `docs/benchmarks.md` has the figures.
#[test]
fn the_kernels_in_plain_rust_keep_within_an_eighth_of_the_assembly() {
    let shell = tinyvote_tests::shell!();
    shell.write("mobile.tvm", crate::trunks::imported("mobile").bytes());
    std::fs::copy(crate::trunks::tflite("mobile.npy"), shell.path("m.npy")).unwrap();
    std::fs::copy(tinyvote_tests::sample("door/10.jpg"), shell.path("f.jpg")).unwrap();
    for job in ["face-fast f.jpg", "mobile.tvm m.npy"] {
        let [tuned, plain] = ["qemu-rv32", "qemu-rv32-scalar"].map(|image| {
            let cost = shell.json(&format!(
                "bench {job} --device qemu:rv32 --firmware {image}"
            ));
            cost["mean_total_instructions"].as_f64().unwrap()
        });
        assert!(plain < 1.125 * tuned, "{job}: {plain} against {tuned}");
    }
}

/// Links a program in `tests/bare`, and returns its path or the linker's complaint. With `+conv`
/// after its name, it has convolutions, signals and all heads.
fn link(program: &str, target: &str) -> Result<PathBuf, String> {
    let (program, more) = program.split_once('+').unwrap_or((program, ""));
    let folder = root().join("tests/bare");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--release",
        "--locked",
        "--features",
        &format!("panics,{more}"),
        "--bin",
        program,
        "--target",
        target,
        "--target-dir",
        "../../firmware/boards/target",
    ]);
    let output = cargo
        .current_dir(&folder)
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(root()
        .join("firmware/boards/target")
        .join(target)
        .join("release")
        .join(program))
}

fn bare(program: &str, target: &str) -> PathBuf {
    link(program, target).unwrap_or_else(|complaint| panic!("{complaint}"))
}

fn symbols(program: PathBuf) -> String {
    let listed = Command::new("arm-none-eabi-nm").arg(program).output();
    String::from_utf8(listed.unwrap().stdout).unwrap()
}

#[test]
fn no_panic_is_reachable_from_any_part_of_the_firmware_and_parts_are_linked_only_if_asked() {
    for target in [M0, M4] {
        bare("footprint", target);
        let [plain, full] =
            ["everything", "everything+conv"].map(|name| symbols(bare(name, target)));
        for part in ["trunk", "fft", "novelty"] {
            assert!(!plain.contains(part) && full.contains(part), "{part}");
        }
    }
}

/// The functions that a C compiler finds in the header.
fn declared_in_c() -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.args(["-fsyntax-only", "-aux-info", "listed", "-x", "c"]);
    gcc.arg(root().join("firmware/c-api/include/tinyvote.h"));
    assert!(gcc.current_dir(&folder).status().unwrap().success());
    let listed = std::fs::read_to_string(folder.path().join("listed")).unwrap();
    let ours = listed.lines().filter(|line| line.contains("/tinyvote.h:"));
    let name = |line: &str| Some(line.split_once(" (")?.0.rsplit([' ', '*']).next()?.into());
    ours.map(|line| name(line).expect(line)).collect()
}

#[test]
fn no_panic_is_reachable_from_any_function_in_the_c_header() {
    let declared = declared_in_c();
    assert!(declared.contains("tv_store_open_signed"), "{declared:?}");
    for target in [M0, M4] {
        let symbols = symbols(bare("c-api+conv", target));
        let names = symbols.lines().filter_map(|line| line.rsplit(' ').next());
        let linked = BTreeSet::from_iter(
            names
                .filter(|name| name.starts_with("tv_"))
                .map(String::from),
        );
        let apart = Vec::from_iter(declared.symmetric_difference(&linked));
        assert!(
            apart.is_empty(),
            "only declared, or only in the proof: {apart:?}"
        );
    }
}

#[test]
fn a_program_that_can_panic_does_not_link() {
    for target in [M0, M4] {
        let complaint = link("panics", target).unwrap_err();
        assert!(
            complaint.contains("undefined symbol: a_panic_is_reachable"),
            "{complaint}"
        );
    }
}

#[test]
fn loading_networks_and_rules_fit_a_chip_of_32_kib_and_cannot_panic() {
    // Beside a model of 4 KiB, the smallest that the manual measures, and 8 KiB for a HAL.
    const MOST: usize = (32 - 4 - 8) << 10;
    let output = Command::new("arm-none-eabi-size")
        .arg("-A")
        .arg(bare("footprint", M4))
        .output()
        .unwrap();
    let sections = String::from_utf8(output.stdout).unwrap();
    let size = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [".text" | ".rodata" | ".data", size, _] => size.parse::<usize>().ok(),
        _ => None,
    };
    let bytes: usize = sections.lines().filter_map(size).sum();
    println!("{bytes} bytes of code and tables");
    assert!((4096..=MOST).contains(&bytes), "{bytes}");
}

#[test]
fn cortex_m_cores_load_a_model_at_any_offset() {
    let folder = tempfile::tempdir().unwrap();
    let sizes = Sizes {
        numeric: 21,
        networks: vec![vec![13], vec![4]],
        rules: 20,
        ..Sizes::default()
    };
    let good = sizes
        .model(&mut Random::new(1, "offsets", 0))
        .bytes()
        .to_vec();
    let mut damaged = good.clone();
    damaged[100] ^= 1;
    for (machine, target) in [("microbit", M0), ("mps2-an386", M4)] {
        for last in [&good, &damaged] {
            let mut flash = vec![0xFF; 8 * 0x4001];
            for (offset, place) in flash.chunks_mut(0x4001).enumerate() {
                place[..good.len()].copy_from_slice(if offset == 7 { last } else { &good });
            }
            std::fs::write(folder.path().join("flash.bin"), &flash[..0x20000]).unwrap();
            let mut qemu = Command::new("qemu-system-arm");
            qemu.args([
                "-M",
                machine,
                "-nographic",
                "-semihosting",
                "-device",
                "loader,file=flash.bin,addr=0x20000",
                "-kernel",
            ]);
            let output = qemu
                .arg(bare("offsets", target))
                .current_dir(&folder)
                .output()
                .unwrap();
            assert_eq!(
                output.status.success(),
                *last == good,
                "{machine}: {output:?}"
            );
        }
    }
}
