//! Chooses the kernels. Stable Rust does not show the `dsp` target feature, so this goes by name.

use std::env;

fn main() {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let core = target.split('-').next().expect("it has a first part");
    let asked = |feature| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    // A core that is not named in the target is named to the assembler: see `dsp/cpu.rs`.
    let (kernel, cpu) = match core {
        _ if asked("SCALAR") => ("scalar", ""),
        "thumbv8m.main" if asked("HELIUM") => ("helium", ".cpu cortex-m55"),
        "thumbv8m.main" if asked("DSP") => ("dsp", ".cpu cortex-m33"),
        "thumbv7em" => ("dsp", ""),
        "thumbv6m" | "thumbv8m.base" => ("thumb1", ""),
        _ if core.starts_with("riscv32im") => ("rv32", ""),
        "xtensa" | "thumbv7m" | "thumbv8m.main" => ("scalar", ""),
        _ => ("portable", ""),
    };
    let kernels = r#""dsp", "helium", "portable", "rv32", "scalar", "thumb1""#;
    println!("cargo::rustc-check-cfg=cfg(kernel, values({kernels}))");
    println!(r#"cargo::rustc-cfg=kernel="{kernel}""#);
    println!("cargo::rustc-env=TINYVOTE_CPU={cpu}");
    println!("cargo::rerun-if-changed=build.rs");
}
