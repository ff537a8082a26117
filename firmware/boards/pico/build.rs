//! Lays out memory, so that the linker fails if the firmware would reach the store.

use std::{env, fs, io, path::Path};
use tinyvote_firmware::store::MemoryMap;

fn main() -> io::Result<()> {
    let MemoryMap { flash, store, .. } = MemoryMap::PICO;
    let out = env::var("OUT_DIR").map_err(io::Error::other)?;
    println!("cargo::rerun-if-changed=build.rs\ncargo::rustc-link-search={out}");
    for argument in ["--nmagic", "-Tlink.x", "-Tlink-rp.x"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    let memory = format!(
        "MEMORY {{
            BOOT2 : ORIGIN = {flash}, LENGTH = 256
            FLASH : ORIGIN = {flash} + 256, LENGTH = {store} - {flash} - 256
            RAM : ORIGIN = 0x20000000, LENGTH = 264K
        }}
        _store_start = ORIGIN(FLASH) + LENGTH(FLASH);"
    );
    fs::write(Path::new(&out).join("memory.x"), memory)
}
