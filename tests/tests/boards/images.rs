//! The size and layout of the real boards' firmware.

use super::pico;
use super::process::{build, succeed};
use super::scenes::face;
use std::{path::Path, process::Command};
use tinyvote_firmware::store::{MemoryMap, RamFlash, Store};
use tinyvote_tests::shell;

/// The most flash for a program with USB, for one with convolutions, and for one with both.
const WITH_USB: usize = 76 << 10;
const WITH_CONVOLUTIONS: usize = 96 << 10;
const WITH_BOTH: usize = 112 << 10;
/// What a key may add.
const KEY: usize = 24 << 10;

/// The value of a symbol that the board's linker script defines.
fn symbol(elf: &Path, name: &str) -> u32 {
    let table = succeed(Command::new("arm-none-eabi-nm").arg(elf));
    let line = table.lines().find(|line| line.ends_with(name)).unwrap();
    u32::from_str_radix(&line[..8], 16).unwrap()
}

fn fits_and_finds_an_exported_model(elf: &Path, map: MemoryMap, most: usize) {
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
    assert!(firmware.len() <= most, "{} bytes", firmware.len());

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
    for (elf, most) in [
        (pico::program("pico-sensors"), WITH_USB),
        (pico::program("pico-camera"), WITH_BOTH),
        (pico::for_a_fleet(), WITH_BOTH + KEY),
    ] {
        fits_and_finds_an_exported_model(&elf, MemoryMap::PICO, most);
    }
}

#[test]
fn only_firmware_with_a_key_links_the_curve() {
    let has_curve = |elf| succeed(Command::new("arm-none-eabi-nm").arg(elf)).contains("ed25519");
    assert!(!has_curve(pico::program("pico-camera")) && has_curve(pico::for_a_fleet()));
}

#[test]
fn the_nrf52840_dks_program_fits_its_limit_and_agrees_with_export() {
    let elf = build("nrf52840-dk", "thumbv7em-none-eabihf", "nrf52840-dk-camera");
    fits_and_finds_an_exported_model(&elf, MemoryMap::NRF52840_DK, WITH_CONVOLUTIONS);
}

/// The ROM runs the first 256 bytes only if they end in their checksum, and they jump to the rest.
#[test]
fn the_picos_image_starts_with_a_boot_block_that_its_rom_accepts() {
    let (shell, elf) = (shell!(), build("pico", "thumbv6m-none-eabi", "pico-camera"));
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
