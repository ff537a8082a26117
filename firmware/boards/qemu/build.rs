//! Picks the machine for the target, and lays out its memory.
//!
//! The stack lies at the bottom of RAM, so that on the micro:bit an overflow faults. The work buffer
//! is whatever follows the statics, so that one image serves any `--ram`.

use std::{env, fs, path::PathBuf};
use tinyvote_firmware::store::MemoryMap;

fn main() {
    let target = env::var("TARGET").unwrap();
    // The device loop alone leaves room for a 96x96 frame and its scan in the micro:bit's 16 KiB.
    let checked = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let m0_stack = if checked || cfg!(feature = "parts") {
        5120
    } else {
        3296
    };
    let (machine, map, ram, stack) = match target.split('-').next().unwrap() {
        "thumbv6m" => ("m0", MemoryMap::QEMU_M0, 0x2000_0000_u32, m0_stack),
        "thumbv7em" => ("m4", MemoryMap::QEMU_M4, 0x2000_0000, 8192),
        "thumbv8m.main" => match (cfg!(feature = "m33"), cfg!(feature = "m55")) {
            (true, false) => ("m33", MemoryMap::QEMU_M33, 0x8000_0000, 8192),
            (false, true) => ("m55", MemoryMap::QEMU_M55, 0x2100_0000, 8192),
            _ => panic!("give one of the features m33 and m55"),
        },
        "riscv32imc" => ("rv32", MemoryMap::QEMU_RV32, 0x8040_0000, 8192),
        _ => panic!("build for thumbv6m, thumbv7em, thumbv8m.main or riscv32imc, not {target}"),
    };
    // An application lies among the statics, and takes the micro:bit's larger chip.
    let (stack, size) = match cfg!(feature = "app") {
        true => (8192, "32K"),
        false => (stack, "16K"),
    };
    let (flash, flash_size) = (map.flash, map.store - map.flash);
    let mut memory = format!(
        "MEMORY {{
            FLASH : ORIGIN = {flash}, LENGTH = {flash_size}
            STACK : ORIGIN = {ram}, LENGTH = {stack}
            RAM : ORIGIN = {ram} + {stack}, LENGTH = {size} - {stack}
        }}
        _stack_end = ORIGIN(STACK);
        _stack_start = ORIGIN(STACK) + LENGTH(STACK);\n"
    );
    if machine == "rv32" {
        for (region, place) in [
            ("TEXT", "FLASH"),
            ("RODATA", "FLASH"),
            ("DATA", "RAM"),
            ("BSS", "RAM"),
            ("HEAP", "RAM"),
            ("STACK", "STACK"),
        ] {
            memory += &format!("REGION_ALIAS(\"REGION_{region}\", {place});\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::write(out.join("memory.x"), memory).unwrap();
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!(r#"cargo::rustc-check-cfg=cfg(machine, values("m0", "m4", "m33", "m55", "rv32"))"#);
    println!("cargo::rustc-cfg=machine=\"{machine}\"");
    println!("cargo::rerun-if-changed=build.rs");
}
