//! The library's enums, as the values of flags.

use crate::data::table::Decimal;
use crate::deliver::export::Format;
use crate::reproduce::Experiment;
use crate::train::cascade::Verifier;
use crate::train::{Variance, classification::Weights};
use clap::builder::PossibleValue;

/// Gives each variant a name, any aliases, and a line of help.
macro_rules! choices {
    ($kind:ty { $($variant:ident = $name:literal $(| $alias:literal)*: $help:literal,)* }) => {
        impl clap::ValueEnum for $kind {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),*]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($name)$(.alias($alias))*.help($help),)*
                })
            }
        }
    };
}

choices!(Variance {
    Class = "class": "One variance for the examples of each class",
    Global = "global": "One variance for all examples",
    Output = "output": "One variance for each output",
});

choices!(Weights {
    Coverage = "coverage": "By the number of training rows that a rule covers",
    Frequency = "frequency": "By the number of rounds that made it",
    Uniform = "uniform": "All alike",
    Boosted = "boosted": "By AdaBoost's alpha (adaboost-mg only)",
});

choices!(Verifier {
    Cnn = "cnn": "A single-shot convolutional network, for any objects and classes",
    Mlp = "mlp": "A cascade that ends in one wide network",
    Globoost = "globoost": "A cascade that ends in a GloBoost vote over the scores of several narrow networks",
    Auto = "auto": "The better of those cascades on the validation scenes; or cnn, for what no cascade can do",
});

choices!(Decimal {
    Point = "point" | ".": "1,234.5",
    Comma = "comma" | ",": "1.234,5",
});

choices!(Format {
    Bin = "bin": "Both slots of a store, as raw bytes",
    Hex = "hex": "A store, as Intel HEX",
    Uf2 = "uf2": "A store, for a drag-and-drop bootloader",
    C = "c": "The model file as a C array: static in a .h or .hpp file, extern in any other",
    Rust = "rust": "The model file as a Rust array",
    Tvm = "tvm": "The model file itself; of `held`, with what the device has learnt",
});

choices!(Experiment {
    Globoost = "globoost": "GloBoost against AdaBoostMG on 20 UCI tables",
    Vmse = "vmse": "VMSE against MSE on faces",
    Bagging = "bagging": "Bagged VMSE networks on the credit table",
});
