//! Emulated cores whose firmware panics at a broken invariant or an overflow.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tinyvote::deliver::{Connection, Core, Options, Target, programs::Recipe};

/// The M33 has the M4's kernels, so it needs no checks of its own.
const CHECKED: [Core; 4] = [Core::M0, Core::M4, Core::Rv32, Core::M55];

/// Builds the image of `core` with the boards' `checked` profile, once.
fn image(core: Core) -> PathBuf {
    static BUILT: LazyLock<[PathBuf; 4]> = LazyLock::new(|| {
        CHECKED.map(|core| {
            let recipe = &Recipe::all()[&format!("qemu-{}", core.name())];
            let (mut cargo, built) = recipe.cargo("checked", None);
            let output = cargo.arg("--locked").output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{said}");
            built
        })
    });
    BUILT[CHECKED.iter().position(|&it| it == core).unwrap()].clone()
}

/// The simulator, each core as it is shipped and with its checks on, and the kernels that Xtensa gets.
pub fn devices() -> Vec<(String, Connection)> {
    let open = |target: Target, firmware: Option<PathBuf>| {
        let name = format!("{target:?} {firmware:?}");
        let mut options = Options::default();
        options.firmware = firmware;
        (name, Connection::open(&target, &options).unwrap())
    };
    let shipped = Core::ALL.iter().map(|&core| (core, None));
    shipped
        .chain(CHECKED.map(|core| (core, Some(image(core)))))
        .chain([(Core::Rv32, Some("qemu-rv32-scalar".into()))])
        .map(|(core, image)| open(Target::Qemu(core), image))
        .chain([open(Target::Sim(None), None)])
        .collect()
}

/// The PC's side: the firmware crate is given a buffer that is one byte short.
#[test]
#[should_panic = "assertion failed"]
fn the_firmwares_checks_are_on_in_these_tests() {
    let section = [tinyvote_format::layout::columns::FEATURE, 0];
    let column = tinyvote_format::layout::columns::Columns(&section)
        .next()
        .unwrap();
    tinyvote_firmware::trainer::features(&column, 0, &mut []);
}

#[test]
fn only_the_checked_images_can_fail_a_check() {
    let has_checks = |image: PathBuf| {
        let symbols = Command::new("readelf")
            .arg("-sW")
            .arg(image)
            .output()
            .unwrap();
        String::from_utf8_lossy(&symbols.stdout).contains("panic_const_add_overflow")
    };
    for core in CHECKED {
        assert!(
            has_checks(image(core)) && !has_checks(core.image().unwrap()),
            "{core:?}"
        );
    }
}
