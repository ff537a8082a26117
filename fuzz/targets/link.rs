#![no_main]

libfuzzer_sys::fuzz_target!(
    init: tinyvote_fuzz::plant("link", tinyvote_fuzz::link::seeds()),
    |input: &[u8]| tinyvote_fuzz::link::run(input)
);
