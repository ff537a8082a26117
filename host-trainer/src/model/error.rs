//! Why a model cannot be loaded or used.

use std::io;

/// Why a model cannot be loaded, or does not suit what was asked of it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The bytes are no model, a damaged one, or one of a later version.
    #[error(transparent)]
    Format(tinyvote_format::Error),
    /// The file is of another kind, which is easily taken for a model.
    #[error("it is {0}, not a model file")]
    OtherFile(FileKind),
    /// The firmware's own code refused to run it so.
    #[error(transparent)]
    Run(tinyvote_firmware::Error),
    /// A classifier is needed.
    #[error("this model is a detector, not a classifier")]
    Detector,
    /// A detector is needed.
    #[error("this model is a classifier, not a detector")]
    Classifier,
    /// The model has no trunk, and so no outputs but its answer.
    #[error(
        "this model has no convolutions and was not imported, so its only output is its answer"
    )]
    NoTrunk,
    /// The model has no classes, number or boxes to give.
    #[error("this model only gives the outputs of an imported network")]
    OutputsOnly,
    /// The model has regions, which a picture's one label cannot measure.
    #[error(
        "this model answers for each of its regions, and a picture has one label; measure it without its regions, on pictures of one region each"
    )]
    Regions,
    /// The examples were not read for this model.
    #[error("the examples do not have the model's inputs and classes")]
    OtherInputs,
    /// A row does not have the model's number of readings.
    #[error("a row has {given} readings, and the model takes {needed}")]
    Readings {
        /// The row's.
        given: usize,
        /// The model's.
        needed: usize,
    },
    /// The examples were read without their labels, or there are none.
    #[error(
        "there is no labelled example to measure the model on; that takes a table with labels, or a folder of pictures or recordings for each class"
    )]
    NoLabels,
    /// The model's signature is missing or wrong.
    #[error(transparent)]
    Signature(tinyvote_firmware::store::Error),
}

/// A file that stands near models in a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileKind {
    /// One part of a training run.
    #[error("a shard of a training run")]
    Shard,
    /// The two slots of a store, as raw bytes.
    #[error("an image of a store")]
    Store,
    /// An image for a programmer.
    #[error("an Intel HEX image for a programmer")]
    Hex,
    /// An image for a bootloader.
    #[error("a UF2 image for a bootloader")]
    Uf2,
    /// A network from another tool.
    #[error("a TensorFlow Lite network")]
    Tflite,
    /// A program.
    #[error("an ELF program")]
    Elf,
    /// A model that was exported as C or Rust.
    #[error("source code that was exported from a model")]
    Source,
}
