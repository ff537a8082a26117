//! Generates the reader of TensorFlow Lite files from its schema.

use std::{env, error::Error, fs, path::Path};

const SCHEMA: &str = "src/model/tflite/schema.fbs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SCHEMA}");
    let tables = planus_translation::translate_files(&[SCHEMA]).ok_or("the schema is not valid")?;
    let code = planus_codegen::generate_rust(&tables, false)?;
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("tflite.rs"),
        code,
    )?)
}
