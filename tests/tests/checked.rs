//! Emulated cores whose firmware panics at a broken invariant or an overflow.

use std::path::PathBuf;
use std::process::Command;
use tinyvote::deliver::{Connection, Core, Options, Target};
use tinyvote_tests::root;

/// Builds the image of `core` with the boards' `checked` profile.
fn image(core: Core) -> PathBuf {
    let (boards, shipped) = (root().join("firmware/boards"), core.image().unwrap());
    let folder = shipped.ancestors().nth(2).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--locked",
        "--profile",
        "checked",
        "-p",
        "tinyvote-qemu",
    ]);
    cargo
        .args(["--target-dir", "target", "--target"])
        .arg(folder.file_name().unwrap());
    let output = cargo
        .current_dir(boards)
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    folder.join("checked/tinyvote-qemu")
}

/// The simulator, and each core twice: as it is shipped, and with its checks on.
pub fn devices() -> Vec<(String, Connection)> {
    let open = |target: Target, firmware: Option<PathBuf>| {
        let name = format!("{target:?} {firmware:?}");
        let mut options = Options::default();
        options.firmware = firmware;
        (name, Connection::open(&target, &options).unwrap())
    };
    let both = |&core| [None, Some(image(core))].map(|image| open(Target::Qemu(core), image));
    Core::ALL
        .iter()
        .flat_map(both)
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
    for &core in Core::ALL {
        assert!(
            has_checks(image(core)) && !has_checks(core.image().unwrap()),
            "{core:?}"
        );
    }
}
