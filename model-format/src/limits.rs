//! The largest counts that a model may have. Later releases may raise them.

/// Input columns of a table model.
pub const COLUMNS: usize = 4096;
/// Categories of one nominal column.
pub const CATEGORIES: usize = 255;
/// Categories of all nominal columns together, plus two for each numeric column.
pub const INPUTS: usize = 16_384;
/// Classes.
pub const CLASSES: usize = 1024;
/// Bytes of UTF-8 in the name of a column, category or class.
pub const NAME_BYTES: usize = 255;
/// Neurons in one layer.
pub const NEURONS: usize = 4096;
/// Networks in one vote.
pub const NETWORKS: usize = 1024;
/// Bytes in a model file.
pub const MODEL_BYTES: usize = 16 << 20;
/// Pixels along a side of a detector's window.
pub const WINDOW_SIDE: core::ops::RangeInclusive<usize> = 6..=64;
/// Pixels in a detector's window.
pub const WINDOW_PIXELS: usize = 1024;
/// Stages of a detector.
pub const STAGES: usize = 8;
/// Channels of a layer of a detector's judge.
pub(crate) const JUDGE_CHANNELS: usize = 128;
/// Kinds of object in one detector.
pub const OBJECTS: usize = 64;
/// Pixels along a side of a frame.
pub const FRAME_SIDE: usize = 8191;
/// Regions of a classifier of frames.
pub const REGIONS: usize = 64;
/// Ordinary states that a device learns beside a model.
pub const STATES: usize = 4;
/// Lines and zones of a detector.
pub const PLACES: usize = 16;
/// Bytes of UTF-8 in the name of a line or a zone.
pub const PLACE_BYTES: usize = 32;
/// Answers that a trigger looks back over.
pub const TRIGGER_ANSWERS: usize = 32;
/// Answers that a trigger smooths over.
pub const SMOOTHED_ANSWERS: usize = 8;
/// Channels of a signal.
pub const CHANNELS: usize = 32;
/// Samples in a window of a signal.
pub const WINDOW_SAMPLES: usize = 65_535;
/// Layers of a trunk, with its input.
pub const LAYERS: usize = 255;
/// Bytes in which a trunk's tensors lie.
pub const TRUNK_MEMORY: usize = 16 << 20;
