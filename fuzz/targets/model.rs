#![no_main]

libfuzzer_sys::fuzz_target!(
    init: tinyvote_fuzz::plant("model", tinyvote_fuzz::seeds::MODELS.iter().cloned().chain(tinyvote_fuzz::tflite::models())),
    |input: &[u8]| tinyvote_fuzz::model::run(input)
);
