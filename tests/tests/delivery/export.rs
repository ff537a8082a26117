//! Exported files, read back by objcopy, srecord, the C and Rust compilers, and a booting device.

use super::models::{self, small};
use super::store::{boot, update};
use std::{fs, process::Command};
use tinyvote::deliver::Core;
use tinyvote_firmware::store::{MemoryMap, RamFlash};
use tinyvote_tests::{Shell, shell};

/// Runs another program in the shell's folder, and gives its output.
#[track_caller]
fn tool(shell: &Shell, line: &str) -> Vec<u8> {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let output = command.args(words).current_dir(shell.path("")).output();
    let output = output.unwrap_or_else(|error| panic!("{line}: {error}"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{line}: {said}");
    output.stdout
}

/// A folder with `model.tvm`, which crosses a 64 KiB boundary of the hex file, and `firmware.elf`.
fn with_model_and_firmware() -> Shell {
    let shell = shell!();
    shell.write("model.tvm", models::network(5, 200, 340).bytes());
    fs::copy(Core::M0.image().unwrap(), shell.path("firmware.elf")).unwrap();
    shell
}

/// The Pico's store after two updates, so that slot 1 outranks any factory record.
fn used_store() -> Vec<u8> {
    let mut flash = RamFlash(vec![0xFF; MemoryMap::PICO.store_size()]);
    for seed in 1..=4 {
        update(&mut boot(&mut flash), small(seed).bytes()).unwrap();
    }
    flash.0
}

/// The RP2040's ROM: it erases a block's sector when it first meets that block's number over 16.
fn drag_and_drop(uf2: &[u8], flash: &mut [u8], base: u32) {
    let mut erased = std::collections::HashMap::new();
    assert_eq!(uf2.len() % 512, 0);
    for (index, block) in uf2.chunks(512).enumerate() {
        let word = |at: usize| u32::from_le_bytes(block.as_chunks().0[at]);
        let fixed = [0, 1, 2, 4, 7, 127].map(word);
        assert_eq!(
            fixed,
            [
                0x0A32_4655,
                0x9E5D_5157,
                0x2000,
                256,
                0xE48B_FF56,
                0x0AB1_6F30
            ]
        );
        assert_eq!(
            (word(5) as usize, word(6) as usize),
            (index, uf2.len() / 512)
        );
        let at = (word(3) - base) as usize;
        assert_eq!(at % 256, 0);
        let sector = *erased.entry(index / 16).or_insert_with(|| {
            flash[at / 4096 * 4096..][..4096].fill(0xFF);
            at / 4096
        });
        assert_eq!(sector, at / 4096, "a run of 16 blocks leaves its sector");
        for (cell, byte) in flash[at..].iter_mut().zip(&block[32..32 + 256]) {
            *cell &= byte;
        }
    }
}

#[test]
fn objcopy_and_srecord_read_the_hex_file_as_the_bin_file() {
    let shell = with_model_and_firmware();
    let report = shell.json("export model.tvm --format bin --board pico -o model.bin");
    assert_eq!(report["start_address"], 0x1004_0000);
    shell.ok("export model.tvm --format hex --address 0x10040000 --slot-size 316K -o model.hex");
    let bin = shell.read("model.bin");
    tool(
        &shell,
        "arm-none-eabi-objcopy -I ihex -O binary --gap-fill 0xFF --pad-to 0x100DE000 model.hex copy.bin",
    );
    assert!(shell.read("copy.bin") == bin);
    let srecord = "srec_cat model.hex -intel -offset -0x10040000 -fill 0xFF 0 0x9E000 -o - -binary";
    assert!(tool(&shell, srecord) == bin);
    let info = shell.json("device info --device sim:model.bin");
    assert_eq!(info["model_id"], report["model_id"]);
}

#[test]
fn an_image_boots_its_model_though_the_other_slot_held_a_newer_one() {
    let (shell, trained) = (shell!(), small(0));
    shell.write("model.tvm", trained.bytes());
    shell.write("used.bin", used_store());
    shell.ok("export model.tvm --format hex --board pico -o model.hex");
    let hex = "model.hex -intel -offset -0x10040000";
    let overlay =
        format!("srec_cat used.bin -binary -exclude -within ( {hex} ) {hex} -o - -binary");
    let by_hex = tool(&shell, &overlay);

    shell.ok("export model.tvm --format uf2 --board pico -o model.uf2");
    let mut by_uf2 = used_store();
    drag_and_drop(&shell.read("model.uf2"), &mut by_uf2, MemoryMap::PICO.store);

    for flash in [by_hex, by_uf2] {
        let mut store = boot(RamFlash(flash));
        assert_eq!(store.model_bytes(), Some(trained.bytes()));
        assert_eq!(store.previous(), None);
        update(&mut store, small(9).bytes()).unwrap();
        assert_eq!(store.previous().unwrap().id, trained.model().id());
    }
}

#[test]
fn firmware_joins_alike_from_elf_hex_and_bin_and_the_image_boots() {
    let shell = with_model_and_firmware();
    tool(
        &shell,
        "arm-none-eabi-objcopy -O ihex firmware.elf firmware.hex",
    );
    tool(
        &shell,
        "arm-none-eabi-objcopy -I ihex -O binary --gap-fill 0xFF firmware.hex firmware.bin",
    );
    let mut report = serde_json::Value::Null;
    for kind in ["elf", "hex", "bin"] {
        let join = format!("--board qemu-m0 --join firmware.{kind}");
        report = shell.json(&format!(
            "export model.tvm --format bin {join} -o {kind}.image"
        ));
        assert!(shell.read(&format!("{kind}.image")) == shell.read("elf.image"));
    }
    assert!(
        shell
            .read("elf.image")
            .starts_with(&shell.read("firmware.bin"))
    );
    #[cfg(unix)]
    {
        let board = super::serial::Board::start(Core::M0, &shell.path("elf.image"));
        let info = shell.json(&format!("device info {}", board.options()));
        assert_eq!(info["model_id"], report["model_id"]);
    }
}

#[test]
fn a_uf2_file_with_a_gap_survives_the_roms_erase_rule() {
    let shell = with_model_and_firmware();
    // It neither starts nor ends on a sector.
    let firmware: Vec<u8> = (0..9001).map(|at| (at % 251) as u8).collect();
    shell.write("odd.bin", &firmware);
    let join = "--board pico --join odd.bin --firmware-address 0x10000100";
    shell.ok(&format!("export model.tvm --format uf2 {join} -o all.uf2"));
    let mut flash = [vec![0x5A; 0x4_0000], used_store()].concat();
    drag_and_drop(&shell.read("all.uf2"), &mut flash, MemoryMap::PICO.flash);
    assert!(flash[0x100..].starts_with(&firmware));
    let store = boot(RamFlash(flash.split_off(0x4_0000)));
    assert!(store.model_bytes() == Some(&shell.read("model.tvm")));
}

#[test]
fn a_bad_placement_is_refused_and_the_old_file_kept() {
    let shell = with_model_and_firmware();
    shell.write("out", "precious");
    shell.write("cut.hex", ":0100000000FF\n");
    for (options, cause) in [
        ("uf2 --board pico --address 0x10040100", "4 KiB boundary"),
        ("hex --board pico --slot-size 70000", "whole number"),
        ("hex --board pico --slot-size 64K", "--max-bytes 65280"),
        ("hex --address 0xFFFF0000", "address space"),
        ("hex", "--board"),
        ("hex --board uno", "pico"),
        (
            "hex --address 0x4000 --join firmware.elf",
            "overlap the store",
        ),
        ("hex --board pico --join firmware.elf", "another board"),
        ("hex --board pico --join wine.csv", "not an ELF"),
        ("hex --board pico --join cut.hex", "cut short"),
        (
            "bin --address 0x90000000 --join firmware.elf",
            "--format hex",
        ),
        ("c --board pico", "linker"),
        ("c --name 1st", "a letter"),
    ] {
        shell.fails(
            &format!("export model.tvm -o out --format {options}"),
            cause,
        );
        assert_eq!(shell.read("out"), b"precious");
    }
}

#[test]
fn source_compiles_to_the_same_bytes_and_names() {
    let classes = ["\"*/ ??/\n#error \\", "é1\u{202e}\r"];
    let trained = models::sections(0, 5, 3, classes).finish().unwrap();
    let expected = [classes.concat().as_bytes(), trained.bytes()].concat();
    let shell = shell!();
    shell.write("model.tvm", trained.bytes());
    for name in ["door.h", "door.c"] {
        shell.ok(&format!(
            "export model.tvm --format c --name door -o {name}"
        ));
    }
    let main = "int main(void) { fputs(door_classes[0], stdout); fputs(door_classes[1], stdout);
        return fwrite(door, 1, door_size, stdout) != door_size; }\n";
    shell.write(
        "a.c",
        format!("#include <stdio.h>\n#include \"door.h\"\n{main}"),
    );
    let externs = "extern const unsigned char door[]; extern const size_t door_size;
        extern const char *const door_classes[];";
    shell.write("b.c", format!("#include <stdio.h>\n{externs}\n{main}"));
    shell.ok("export model.tvm --format rust --name door -o door.rs");
    let rust = "include!(\"door.rs\"); fn main() { let all = [DOOR_CLASSES.concat().as_bytes(), &DOOR].concat();
        std::io::Write::write_all(&mut std::io::stdout(), &all).unwrap() }";
    shell.write("c.rs", rust);
    let cc = "cc -std=c99 -pedantic -Wall -Wextra -Werror";
    for build in [
        format!("{cc} a.c"),
        format!("{cc} b.c door.c"),
        "rustc c.rs".into(),
    ] {
        tool(&shell, &format!("{build} -o program"));
        assert_eq!(tool(&shell, "env ./program"), expected, "{build}");
    }
}
