//! Why a network from another tool cannot be imported.

use crate::base::text::{listed, printable};
use std::io;

/// Why a TensorFlow Lite file cannot be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is of another kind.
    #[error(
        "it is not a TensorFlow Lite file; give the .tflite file that tf.lite.TFLiteConverter makes"
    )]
    NotTflite,
    /// The file contradicts itself, or is cut short.
    #[error("the file is damaged or cut short")]
    Damaged,
    /// Some operators cannot be run.
    #[error("{}", operators(unknown, not_int8))]
    Operators {
        /// Those that are not supported at all.
        unknown: Vec<String>,
        /// Those that work on floats, or on other integers than int8.
        not_int8: Vec<String>,
    },
    /// An operator is used in a way that is not supported.
    #[error("its {operator} {how}, which is not supported; change that layer and convert it again")]
    Unsupported {
        /// Its name.
        operator: String,
        /// How it is used.
        how: &'static str,
    },
    /// The network passes this limit.
    #[error("a network may have {0}")]
    Limit(&'static str),
    /// The class names are not as many as the network needs.
    #[error("the network has {needed} classes, and {given} names were given")]
    Classes {
        /// The names.
        given: usize,
        /// The outputs, or two for a single output.
        needed: usize,
    },
    /// The outputs do not suit the task, for this reason.
    #[error("its outputs do not suit that task: {0}")]
    Outputs(&'static str),
    /// Boxes were asked for without anchors, of a network that is no FOMO.
    #[error("it does not end in a softmax over a grid, as FOMO does")]
    NoGrid,
    /// There is no pooling at which to take features.
    #[error("it has no pooling layer, after which a new head could start")]
    NoPooling,
    /// Pictures cannot go in, as the input is not one or its scaling is not known.
    #[error("its input is not a grey or colour picture with a known scaling")]
    NoPictures,
}

fn operators(unknown: &[String], not_int8: &[String]) -> String {
    let names = |names: &[String]| listed(names.iter().map(|name| printable(name)), "and");
    let unknown = (!unknown.is_empty()).then(|| {
        format!("it uses operators that are not supported: {}; replace those layers, or run it with TensorFlow Lite Micro", names(unknown))
    });
    let not_int8 = (!not_int8.is_empty()).then(|| {
        format!(
            "these operators work on floats or other types, not int8: {}; convert it with full integer quantization \
             (tf.lite.Optimize.DEFAULT, a representative_dataset, and TFLITE_BUILTINS_INT8 as the supported_ops)",
            names(not_int8)
        )
    });
    Vec::from_iter(unknown.into_iter().chain(not_int8)).join(". Also, ")
}
