//! Prints the C header. In `firmware/boards`:
//!
//! ```text
//! cargo run -p tinyvote-c-header > ../c-api/include/tinyvote.h
//! ```

use std::{error::Error, io, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(here.join("cbindgen.toml"))?)
        .with_src(here.join("../src/lib.rs"))
        .generate()?
        .write(io::stdout());
    Ok(())
}
