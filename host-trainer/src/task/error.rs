//! Why no model can be learnt.

use crate::base::text::{printable, shown};
use std::path::PathBuf;
use tinyvote_format::limits;

/// Why no model can be learnt, or cross-validated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainFault {
    /// The dataset's fields disagree, or pass a limit of the model file. This is the rule it breaks.
    #[error("{0}")]
    Malformed(String),
    /// There is nothing to tell apart.
    #[error("the training rows have fewer than two classes")]
    OneClass,
    /// The number to predict never changes.
    #[error("the label has the same value in every training row")]
    OneValue,
    /// There are only this many ordinary examples.
    #[error("novelty is learnt from at least 2 ordinary examples, and there are {0}")]
    FewOrdinary(usize),
    /// No column tells one row from another.
    #[error("every column is constant or empty, so there is nothing to learn from")]
    Constant,
    /// Every picture, or every sample, is the same.
    #[error("every {0} is the same, so there is nothing to learn from; check the sensor")]
    AllAlike(&'static str),
    /// The examples' labels are not of the type that the task learns.
    #[error("this task learns from {0}, and the examples were not read with such labels")]
    OtherLabels(&'static str),
    /// The columns make this many inputs, which is more than a model may have.
    #[error("the table has {0} inputs (each category is one, each numeric column two) and the limit is {limit}", limit = limits::INPUTS)]
    TooManyInputs(usize),
    /// An option names a class that the examples do not have.
    #[error("there is no class \"{}\"; the classes are {}", printable(name), printable(&classes.join(", ")))]
    NoSuchClass {
        /// The name that was given.
        name: String,
        /// The classes.
        classes: Vec<String>,
    },
    /// The byte budget is too small.
    #[error("nothing fits in {max_bytes} bytes")]
    TooSmall {
        /// The budget.
        max_bytes: usize,
        /// The least budget that these options fit.
        smallest: usize,
    },
    /// The budget of instructions is too small. This is the least, in millions, that a network needs.
    #[error("the smallest convolutional network takes about {0:.2} million instructions")]
    TooSlow(f64),
    /// The options need this many bytes, which is more than a model may have.
    #[error("these options need {0} bytes, and a model may have {limit}", limit = limits::MODEL_BYTES)]
    TooLarge(usize),
    /// The integer model is clearly worse than the float one.
    #[error("quantization raises the errors from {float_wrong} to {integer_wrong} of {rows} rows")]
    Quantization {
        /// The rows that float networks get wrong.
        float_wrong: usize,
        /// The rows that the integer model gets wrong.
        integer_wrong: usize,
        /// All the rows.
        rows: usize,
    },
    /// This class has too few rows for a threshold to be set on some of them.
    #[error("a threshold needs rows (or groups) with and without class \"{}\" in the quarter that is held out and in the rest, and there are too few", printable(.0))]
    TooFewForThreshold(String),
    /// A wake word needs more than so many words and seconds of other sound.
    #[error("a wake word needs at least {} sayings of it and {} seconds of other sound; found {words} and {seconds}", least.0, least.1)]
    TooLittleSound {
        /// The words that were found.
        words: usize,
        /// The other sound.
        seconds: usize,
        /// The least of each.
        least: (usize, usize),
    },
    /// The recordings are not sound that a wake word can be heard in.
    #[error(
        "a wake word is learnt from sound of one channel at 8 to 24 kHz; convert it to what the device's microphone gives, as `ffmpeg -i IN -ac 1 -ar 16000 OUT.wav` does"
    )]
    NotSpeech,
    /// The clips hold sounds of this many seconds.
    #[error(
        "most clips of the wake word are loud for {0:.1} seconds or more, and a word may last 2; record it in quiet, with a pause around it, or mark each with a label"
    )]
    LongWords(f32),
    /// A list of folds is not as long as the table.
    #[error("there are {folds} fold numbers for {rows} rows")]
    FoldCount {
        /// The fold numbers.
        folds: usize,
        /// The rows.
        rows: usize,
    },
    /// A list of folds has only one.
    #[error("all rows are in one fold")]
    OneFold,
    /// A list of folds parts these two rows of one group. They count from 1.
    #[error(
        "labelled rows {0} and {1}, counted without the header, are of one group but in different folds"
    )]
    GroupSplit(usize, usize),
    /// Training failed without the rows of one fold.
    #[error("in fold {0}: {1}")]
    InFold(usize, Box<TrainFault>),
    /// A detector has too little to learn from.
    #[error(
        "a detector needs at least {least} objects in 2 groups, and 2 backgrounds; these are {objects} in {groups}, and {backgrounds} (objects marked as difficult or as crowds do not count, and a photo is a background if half of it or 12,000 pixels lie outside its boxes)"
    )]
    TooLittleMaterial {
        /// The fewest objects that will do.
        least: usize,
        /// The objects.
        objects: usize,
        /// Their groups.
        groups: usize,
        /// The backgrounds.
        backgrounds: usize,
    },
    /// A detector's backgrounds show nothing.
    #[error("too many backgrounds are blank: a detector needs photos with detail in them")]
    BlankBackgrounds,
    /// A detector's backgrounds give too few false alarms.
    #[error("the backgrounds give too few windows to learn from: add some")]
    TooFewWindows,
}

impl TrainFault {
    /// The fault of a budget of `max_bytes`, where the options need `smallest`.
    pub(crate) fn too_small(max_bytes: usize, smallest: usize) -> Self {
        match smallest > limits::MODEL_BYTES {
            true => Self::TooLarge(smallest),
            false => Self::TooSmall {
                max_bytes,
                smallest,
            },
        }
    }
}

/// Why some shards cannot be merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShardFault {
    /// This file is no shard, or one of another version.
    #[error("cannot merge {}: it is not a shard from this version of tinyvote", shown(.0))]
    NotAShard(PathBuf),
    /// This shard fails its checksum.
    #[error("cannot merge {}: the shard is damaged or cut short", shown(.0))]
    Damaged(PathBuf),
    /// Two shards are of different runs.
    #[error("{} is foreign to {}: {difference}", shown(shard), shown(first))]
    Foreign {
        /// One of them.
        shard: PathBuf,
        /// The other.
        first: PathBuf,
        /// How the runs differ.
        difference: String,
    },
    /// Two shards are the same part.
    #[error("shard {index}/{count} is repeated: {} and {}", shown(&files[0]), shown(&files[1]))]
    Repeated {
        /// The part, from 1.
        index: u16,
        /// The number of parts.
        count: u16,
        /// Both files.
        files: [PathBuf; 2],
    },
    /// Some parts were not given.
    #[error("missing shard {}", Vec::from_iter(indices.iter().map(|index| format!("{index}/{count}"))).join(", "))]
    Missing {
        /// Those parts, from 1.
        indices: Vec<u16>,
        /// The number of parts.
        count: u16,
    },
}
