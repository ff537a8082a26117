//! Chooses the kernel. Stable Rust does not show the `dsp` target feature, so this goes by name.

use std::env;

fn main() {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let opted_in = env::var_os("CARGO_FEATURE_DSP").is_some();
    let kernel =
        if target.starts_with("thumbv7em") || opted_in && target.starts_with("thumbv8m.main") {
            "dsp"
        } else if target.starts_with("thumbv6m") || target.starts_with("thumbv8m.base") {
            "thumb1"
        } else {
            "portable"
        };
    println!(r#"cargo::rustc-check-cfg=cfg(kernel, values("dsp", "thumb1", "portable"))"#);
    println!(r#"cargo::rustc-cfg=kernel="{kernel}""#);
    println!("cargo::rerun-if-changed=build.rs");
}
