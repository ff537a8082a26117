//! Gives the firmware the flash below the store, and no more.

use std::{env, fs};
use tinyvote_firmware::store::MemoryMap;

const MAP: MemoryMap = MemoryMap::NRF52840_DK;
const STORE: &str = "_store_start = ORIGIN(FLASH) + LENGTH(FLASH);";

fn main() {
    let flash = format!("ORIGIN = {}, LENGTH = {}", MAP.flash, MAP.store - MAP.flash);
    let memory = format!(
        "MEMORY {{\nFLASH : {flash}\nRAM : ORIGIN = 0x20000000, LENGTH = 256K\n}}\n{STORE}"
    );
    let out = env::var("OUT_DIR").unwrap();
    fs::write(format!("{out}/memory.x"), memory).unwrap();
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-arg-bins=--nmagic");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
