fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rustc-link-arg-bin=c-api=--undefined-glob=tv_*");
    println!("cargo::rustc-check-cfg=cfg(no_panic_handler)");
    println!("cargo::rustc-cfg=no_panic_handler");
}
