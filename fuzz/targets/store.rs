#![no_main]

libfuzzer_sys::fuzz_target!(
    init: tinyvote_fuzz::plant("store", tinyvote_fuzz::store::seeds()),
    |input: &[u8]| tinyvote_fuzz::store::run(input)
);
