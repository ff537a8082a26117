//! The size and layout of the real boards' firmware.

use super::pico;
use super::process::{program, succeed};
use super::scenes::face;
use std::{path::Path, process::Command};
use tinyvote_firmware::store::{MemoryMap, RamFlash, Store};
use tinyvote_tests::shell;

/// The flash before the store, which is all that a program may take.
fn room(map: MemoryMap) -> usize {
    (map.store - map.flash) as usize
}

/// A camera program runs every kind of detector that was ever stored, and leaves 112 KiB to the
/// product's own code, such as a radio's stack.
fn for_a_camera(map: MemoryMap) -> usize {
    room(map) - (112 << 10)
}

/// Of that rest, the feature `events` may take this.
const FOR_EVENTS: usize = 18 << 10;

/// Any program may take this more for the feature `learn`.
const FOR_LEARNING: usize = 12 << 10;

/// And a key may take a fifth.
fn for_a_key(map: MemoryMap) -> usize {
    (room(map) - for_a_camera(map)) / 5
}

/// A program for plain sensors fits a chip of 128 KiB, beside two slots for the 16 KiB that a
/// model of a number or of novelty takes by default, each with a page for its record.
const FOR_SENSORS: usize = (128 - 2 * (16 + 4)) << 10;

/// How far a program may be from its size in the manual, in hundredths: compilers differ by less.
/// So no program grows within its limit without the manual saying so.
const DRIFT: usize = 2;

/// The flash that `docs/boards.md` states in the row that starts with `program`.
fn stated(program: &str) -> usize {
    let page = std::fs::read_to_string(tinyvote_tests::root().join("docs/boards.md")).unwrap();
    let row = page
        .lines()
        .find(|line| line.starts_with(&format!("| {program} |")));
    let cell = row.unwrap().split('|').nth(4).unwrap();
    cell.trim().replace(',', "").parse().unwrap()
}

/// The value of a symbol that the board's linker script defines.
fn symbol(elf: &Path, name: &str) -> u32 {
    let table = succeed(Command::new("arm-none-eabi-nm").arg(elf));
    let line = table.lines().find(|line| line.ends_with(name)).unwrap();
    u32::from_str_radix(&line[..8], 16).unwrap()
}

fn fits_and_finds_an_exported_model(program: &str, elf: &Path, map: MemoryMap, most: usize) {
    let (shell, board) = (shell!(), map.name);
    shell.write("firmware.elf", std::fs::read(elf).unwrap());
    let objcopy = |format: &str, from: &str| {
        let mut command = Command::new("arm-none-eabi-objcopy");
        command.args([
            "-I",
            format,
            "-O",
            "binary",
            "--gap-fill",
            "0xFF",
            from,
            "flat.bin",
        ]);
        succeed(command.current_dir(shell.path("")));
        shell.read("flat.bin")
    };
    let firmware = objcopy("elf32-littlearm", "firmware.elf");
    let (size, stated) = (firmware.len(), stated(program));
    assert!(size <= most, "{program} is {size} bytes, over {most}");
    assert!(
        size.abs_diff(stated) * 100 <= DRIFT * stated,
        "{program} is {size} bytes, and the manual says {stated}"
    );

    // The flash of a chip that was given the joined image, read where the firmware will read it.
    shell.ok(&format!(
        "export face --format hex --board {board} --join firmware.elf -o all.hex"
    ));
    let mut flash = objcopy("ihex", "all.hex");
    assert!(flash.starts_with(&firmware));
    let start = (symbol(elf, "_store_start") - map.flash) as usize;
    flash.resize(start + map.store_size(), 0xFF);
    let store = Store::open(RamFlash(flash.split_off(start)), None, &mut [0; 16 << 10]).unwrap();
    assert_eq!(store.model_bytes(), Some(face().bytes()));
    assert!(store.max_model_bytes() >= 300 << 10);

    let stack = symbol(elf, "_stack_start") - symbol(elf, "__sheap");
    assert!(stack >= 16 << 10, "{stack} bytes are left for the stack");
}

#[test]
fn the_picos_programs_fit_their_limits_and_agree_with_export() {
    let map = MemoryMap::PICO;
    for (name, elf, most) in [
        (
            "`pico-sensors`",
            program("pico-sensors"),
            FOR_SENSORS + FOR_LEARNING,
        ),
        (
            "`pico-microphone`",
            program("pico-microphone"),
            for_a_camera(map) + FOR_EVENTS + FOR_LEARNING,
        ),
        (
            "`pico-camera`",
            program("pico-camera"),
            for_a_camera(map) + FOR_EVENTS + FOR_LEARNING,
        ),
        (
            "The same without events and learning",
            pico::without_events(),
            for_a_camera(map),
        ),
        (
            "The same with a key",
            pico::for_a_fleet(),
            for_a_camera(map) + FOR_EVENTS + FOR_LEARNING + for_a_key(map),
        ),
    ] {
        fits_and_finds_an_exported_model(name, &elf, map, most);
    }
}

#[test]
fn the_pico_2s_program_fits_the_picos_limit_agrees_with_export_and_has_the_dsp_kernels() {
    let (elf, most) = (
        program("pico2-camera"),
        for_a_camera(MemoryMap::PICO) + FOR_EVENTS + FOR_LEARNING,
    );
    fits_and_finds_an_exported_model("`pico2-camera`", &elf, MemoryMap::PICO2, most);
    let symbols = succeed(Command::new("arm-none-eabi-nm").arg("-C").arg(elf));
    assert!(symbols.contains("kernel::dsp::dense"));
}

#[test]
fn only_firmware_with_a_key_links_the_curve() {
    let has_curve = |elf| succeed(Command::new("arm-none-eabi-nm").arg(elf)).contains("ed25519");
    assert!(!has_curve(program("pico-camera")) && has_curve(pico::for_a_fleet()));
}

#[test]
fn the_nrf52840_dks_program_fits_its_limit_and_agrees_with_export() {
    let elf = program("nrf52840-dk-camera");
    let map = MemoryMap::NRF52840_DK;
    fits_and_finds_an_exported_model(
        "`nrf52840-dk-camera`",
        &elf,
        map,
        for_a_camera(map) + FOR_EVENTS + FOR_LEARNING,
    );
}

/// The ROM runs the first 256 bytes only if they end in their checksum, and they jump to the rest.
#[test]
fn the_picos_image_starts_with_a_boot_block_that_its_rom_accepts() {
    let (shell, elf) = (shell!(), program("pico-camera"));
    let mut objcopy = Command::new("arm-none-eabi-objcopy");
    succeed(
        objcopy
            .args(["-O", "binary"])
            .arg(&elf)
            .arg(shell.path("flat.bin")),
    );
    let image = shell.read("flat.bin");
    let word = |index: usize| u32::from_le_bytes(image.as_chunks().0[index]);
    let checksum = crc::Crc::<u32>::new(&crc::CRC_32_MPEG_2).checksum(&image[..252]);
    assert_eq!(word(63), checksum);
    assert_eq!(
        [word(64), word(65)],
        [symbol(&elf, "_stack_start"), symbol(&elf, " Reset") | 1]
    );
}
