//! A TensorFlow Lite file: it is refused, or becomes a model that passes its self-test.

use tinyvote_firmware::{scratch_size, self_test};

/// Small networks that use every supported operator.
pub const SEEDS: [&[u8]; 5] = [
    include_bytes!("../../tests/frozen/tflite/classic.tflite"),
    include_bytes!("../../tests/frozen/tflite/mobile.tflite"),
    include_bytes!("../../tests/frozen/tflite/branches.tflite"),
    include_bytes!("../../tests/frozen/tflite/keyword.tflite"),
    include_bytes!("../../tests/frozen/tflite/dense.tflite"),
];

/// Imports `input`.
pub fn run(input: &[u8]) {
    if let Ok(trained) = tinyvote::model::import_bytes(input, &Default::default()) {
        let model = trained.model();
        self_test(&model, &mut vec![0xA5; scratch_size(&model)]).unwrap();
    }
}

/// The seeds as models, for the target of that name.
pub fn models() -> impl Iterator<Item = Vec<u8>> {
    let import = |seed| tinyvote::model::import_bytes(seed, &Default::default()).unwrap();
    SEEDS
        .into_iter()
        .map(move |seed| import(seed).bytes().into())
}
