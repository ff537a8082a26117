//! `flash` and `device` on simulated and emulated devices, and through a probe.

use super::models::{self, small};
use serde_json::Value;
use tinyvote::deliver::Core;
use tinyvote_tests::shell;

#[test]
fn a_simulated_flash_file_keeps_its_models_between_commands() {
    let shell = shell!();
    shell.write("old.tvm", small(0).bytes());
    shell.write("new.tvm", small(1).bytes());
    let old = shell.json("flash old.tvm --device sim:flash.bin");
    assert_eq!(old["model_id"], format!("{:08x}", small(0).model().id()));
    let new = shell.json("flash new.tvm --device sim:flash.bin");
    let again = shell.json("flash new.tvm --device sim:flash.bin");
    assert_eq!(
        (&new["uploaded"], &again["uploaded"]),
        (&true.into(), &false.into())
    );
    let info = shell.json("device info --device sim:flash.bin");
    assert_eq!(info["model_id"], new["model_id"]);
    assert_eq!(info["previous_model_id"], old["model_id"]);
    shell.ok("device rollback --device sim:flash.bin");
    shell.fails(
        "device rollback --device sim:flash.bin",
        "no previous model",
    );
    let info = shell.json("device info --device sim:flash.bin");
    assert_eq!(info["model_id"], old["model_id"]);
}

#[test]
fn a_file_that_is_not_a_store_is_not_overwritten() {
    let shell = shell!();
    shell.write("model.tvm", small(0).bytes());
    shell.write("notes.txt", [b'x'; 4096]);
    for name in ["model.tvm", "notes.txt"] {
        let before = shell.read(name);
        shell.fails(
            &format!("flash model.tvm --device sim:{name}"),
            "simulated flash",
        );
        assert_eq!(shell.read(name), before);
    }
}

#[test]
fn a_refusal_has_its_own_exit_code_and_a_json_report() {
    let shell = shell!();
    shell.write("large.tvm", models::network(0, 300, 1100).bytes());
    let output = shell.run("flash large.tvm --device qemu:m0 --json");
    assert_eq!(output.status.code(), Some(4));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], false);
    assert!(
        report["error"]
            .as_str()
            .unwrap()
            .contains("--max-bytes 327424")
    );
    assert_eq!(
        shell.run("flash none.tvm --device sim").status.code(),
        Some(1)
    );
}

#[test]
fn mistaken_options_are_named() {
    let shell = shell!();
    shell.write("m.tvm", small(0).bytes());
    for (line, cause) in [
        ("flash m.tvm", "--device"),
        ("flash m.tvm --device qemu:m7", "qemu:m4"),
        ("flash m.tvm --device qemu:m0 --ram 16", "12K to 4M"),
        (
            "flash m.tvm --device qemu:m4 --firmware m.tvm",
            "not an ELF",
        ),
        (
            "flash m.tvm --device sim --firmware m.tvm",
            "emulated cores",
        ),
        ("flash m.tvm --device sim --board pico", "--probe"),
        (
            "flash m.tvm --device sim --signature wine.csv",
            "at most 128",
        ),
        ("flash m.tvm --probe RP2040", "--board"),
        ("flash held --device sim", "holds no model"),
        ("device info", "--device"),
        ("device snapshot --device sim -o f.pgm", "no camera"),
        ("device snapshot --device sim -o f.jpg", ".pgm or .png"),
    ] {
        shell.fails(line, cause);
    }
}

#[test]
fn an_emulated_core_takes_a_ready_image() {
    let shell = shell!();
    std::fs::copy(Core::M0.image().unwrap(), shell.path("m0.elf")).unwrap();
    let info = shell.json("device info --device qemu:m0 --firmware m0.elf --ram 16K");
    assert_eq!(info["board"], "qemu-m0");
    assert!(info["work_bytes"].as_u64().unwrap() < 16 << 10);
}

#[test]
fn a_program_comes_from_a_folder_of_them_or_else_from_the_checkout() {
    let shell = shell!();
    let info = |core: &str| {
        let mut command = shell.command(["device", "info", "--device", core]);
        let output = command.env("TINYVOTE_PROGRAMS", "mine").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    std::fs::create_dir(shell.path("mine")).unwrap();
    // An image under another name in its own bytes shows which was taken.
    let mut image = std::fs::read(Core::M4.image().unwrap()).unwrap();
    let name = image.windows(7).position(|it| it == b"qemu-m4").unwrap();
    image[name..][..4].copy_from_slice(b"mine");
    shell.write("mine/qemu-m4.elf", image);
    assert!(info("qemu:m4").contains("mine-m4") && info("qemu:m0").contains("qemu-m0"));
    let export = "export face --format uf2 --board pico2 -o a.uf2 --join";
    shell.fails(&format!("{export} pico3-camera"), "pico2-camera, qemu-m0");
    shell.fails(&format!("{export} pico-camera"), "another board");
    let export = "--format uf2 --board pico -o a.uf2 --join";
    shell.write("signal.tvm", crate::frozen::thaw().read("signal.tvm"));
    shell.fails(
        &format!("export signal.tvm {export} pico-camera"),
        "a signal",
    );
    shell.fails(
        &format!("export face {export} pico-sensors"),
        "convolutions",
    );
    shell.ok(&format!("export signal.tvm {export} pico-microphone"));
}

#[test]
fn the_samples_replace_no_file() {
    let shell = shell!();
    shell.write("wine.csv", "mine");
    assert_eq!(shell.json("samples -o .")["files"], 31);
    assert_eq!(shell.read("wine.csv"), b"mine");
    assert_eq!(shell.json("samples -o .")["files"], 0);
}

#[test]
fn ports_are_listed_as_json() {
    assert!(shell!().json("device list")["ports"].is_array());
}

/// No probe is at hand, so a script stands in for probe-rs and records what it is given.
#[cfg(unix)]
#[test]
fn a_probe_is_given_the_exported_image_and_its_failure_is_reported() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let shell = shell!();
    shell.write("model.tvm", small(0).bytes());
    let flash_with = |more: &[&str]| {
        let line = "flash model.tvm --probe RP2040 --probe-id 2e8a:000c:E66 --board pico --json";
        let mut command = shell.command(line.split(' '));
        command
            .args(more)
            .env("PATH", shell.path(""))
            .output()
            .unwrap()
    };
    let flash = || flash_with(&[]);
    assert!(String::from_utf8_lossy(&flash().stderr).contains("install it"));

    let script = "#!/bin/sh\n\
        for word; do [ -f $word ] && /bin/cp $word got.hex || words=\"$words $word\"; done\n\
        echo $words | /usr/bin/tee -a calls\n\
        case $*:$(/bin/ls) in *--allow-erase-all*) /bin/rm locked;; *locked*)\n\
          echo it lacked the permission to do so: erase_all >&2; exit 1;; esac\n\
        [ ! -e unplugged ]\n";
    shell.write("probe-rs", script);
    fs::set_permissions(shell.path("probe-rs"), PermissionsExt::from_mode(0o755)).unwrap();
    let report: Value = serde_json::from_slice(&flash().stdout).unwrap();
    assert_eq!(report["ok"], true, "{report}");
    let calls = "download --chip=RP2040 --probe=2e8a:000c:E66 --non-interactive --binary-format=hex --verify\n\
                 reset --chip=RP2040 --probe=2e8a:000c:E66 --non-interactive\n";
    assert_eq!(String::from_utf8(shell.read("calls")).unwrap(), calls);
    shell.ok("export model.tvm --format hex --board pico -o model.hex");
    assert_eq!(shell.read("got.hex"), shell.read("model.hex"));

    shell.write("locked", "");
    let refusal = flash();
    let said = String::from_utf8_lossy(&refusal.stderr);
    assert!(
        said.contains("the chip is locked") && said.contains("--erase-all"),
        "{said}"
    );
    assert!(!flash_with(&["--erase-all"]).status.success() && shell.path("locked").exists());
    shell.write("firmware.bin", [1; 512]);
    assert!(
        flash_with(&["--erase-all", "--join", "firmware.bin"])
            .status
            .success()
    );
    assert_eq!(
        String::from_utf8_lossy(&shell.read("calls"))
            .matches("erase")
            .count(),
        1
    );

    shell.write("unplugged", "");
    assert_eq!(flash().status.code(), Some(3));
}
