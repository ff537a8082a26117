//! Lets a plain `cargo build` link on macOS, where maturin is not there to pass these flags.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
