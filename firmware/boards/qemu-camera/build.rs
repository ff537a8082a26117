//! Links with the memory layout that `tinyvote-qemu` puts on the search path.

fn main() {
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
