#![no_main]

libfuzzer_sys::fuzz_target!(
    init: tinyvote_fuzz::plant("tflite", tinyvote_fuzz::tflite::SEEDS),
    |input: &[u8]| tinyvote_fuzz::tflite::run(input)
);
