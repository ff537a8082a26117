//! The reader that the build script generates from `schema.fbs`.

include!(concat!(env!("OUT_DIR"), "/tflite.rs"));
