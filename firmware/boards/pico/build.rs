//! Picks the chip for the target, and lays out memory, so that the linker fails if the firmware
//! would reach the store.

use std::{env, fs, io, path::Path};
use tinyvote_firmware::store::MemoryMap;

/// The RP2040's ROM runs a boot block that lies before the firmware.
const RP2040: &str = "MEMORY {
    BOOT2 : ORIGIN = START, LENGTH = 256
    FLASH : ORIGIN = START + 256, LENGTH = STORE - START - 256
    RAM : ORIGIN = 0x20000000, LENGTH = 264K
}";

/// The RP2350's looks for a description of the image in its first 4 KiB.
const RP2350: &str = "MEMORY {
    FLASH : ORIGIN = START, LENGTH = STORE - START
    RAM : ORIGIN = 0x20000000, LENGTH = 520K
}
SECTIONS { .start_block : ALIGN(4) { KEEP(*(.start_block)) } > FLASH } INSERT AFTER .vector_table;
_stext = ALIGN(ADDR(.start_block) + SIZEOF(.start_block), 8);";

fn main() -> io::Result<()> {
    let variable = |name| env::var(name).map_err(io::Error::other);
    let (chip, map, memory, boot_block) = match variable("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => ("rp2040", MemoryMap::PICO, RP2040, Some("-Tlink-rp.x")),
        "thumbv8m.main-none-eabihf" => ("rp2350", MemoryMap::PICO2, RP2350, None),
        _ => Err(io::Error::other(
            "build for thumbv6m-none-eabi, or for the Pico 2 thumbv8m.main-none-eabihf",
        ))?,
    };
    let out = variable("OUT_DIR")?;
    println!("cargo::rerun-if-changed=build.rs\ncargo::rustc-link-search={out}");
    println!(r#"cargo::rustc-check-cfg=cfg(chip, values("rp2040", "rp2350"))"#);
    println!(r#"cargo::rustc-cfg=chip="{chip}""#);
    for argument in ["--nmagic", "-Tlink.x"].into_iter().chain(boot_block) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    let memory = memory
        .replace("START", &map.flash.to_string())
        .replace("STORE", &map.store.to_string());
    let store = "\n_store_start = ORIGIN(FLASH) + LENGTH(FLASH);\n";
    fs::write(Path::new(&out).join("memory.x"), memory + store)
}
