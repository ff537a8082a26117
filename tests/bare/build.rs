//! Lays out memory, and lists the functions of the C header for `c-api.rs`.

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rustc-check-cfg=cfg(no_panic_handler)");
    println!("cargo::rustc-cfg=no_panic_handler");

    let header = include_str!("../../firmware/c-api/include/tinyvote.h");
    let declarations = header
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic));
    let names = declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let list = format!("keep!({})", names.collect::<Vec<_>>().join(" "));
    fs::write(
        Path::new(&env::var("OUT_DIR").unwrap()).join("functions.rs"),
        list,
    )
    .unwrap();
}
