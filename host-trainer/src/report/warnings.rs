//! Warnings as text.

use crate::base::text::{counted, first_few, listed, printable};
use crate::measure::Warning;
use std::fmt;

/// The most classes that one warning names.
const NAMED: usize = 6;

/// `class "a" (1 row)`, or `classes "a" (1 row), "b" (2 rows) and 9 more`.
fn classes<'a>(all: impl ExactSizeIterator<Item = (&'a String, String)>) -> String {
    let count = all.len();
    let named = all
        .take(NAMED)
        .map(|(name, figures)| format!("\"{}\" ({figures})", printable(name)));
    let more = (count > NAMED).then(|| format!("{} more", count - NAMED));
    let plural = if count == 1 { "" } else { "es" };
    format!("class{plural} {}", listed(named.chain(more), "and"))
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guessing { wrong, rows } => write!(
                f,
                "the model does no better than guessing, or barely: it gets {wrong} of {rows} test rows wrong"
            ),
            Self::GuessingClasses(all) => {
                let each = all.iter().map(|(name, found, rows)| {
                    (name, format!("{found} of {rows} test rows found"))
                });
                write!(
                    f,
                    "the model does no better than guessing on {}",
                    classes(each)
                )
            }
            Self::TinyClasses(all) => {
                let each = all.iter().map(|(name, rows)| (name, counted(*rows, "row")));
                write!(
                    f,
                    "too few rows to learn {}; is a label misspelt, or cut short?",
                    classes(each)
                )
            }
            Self::RareClasses { classes: all, rows } => {
                let each = all
                    .iter()
                    .map(|(name, own)| (name, format!("{own} of {rows} rows")));
                write!(
                    f,
                    "a model can have a low error and still never find the rare {}",
                    classes(each)
                )
            }
            Self::EmptyColumn(column) => {
                write!(f, "column {column:?} has no values that the model can use")
            }
            Self::OutOfRange {
                column,
                outside,
                readings,
                range: (low, high),
            } => write!(
                f,
                "column {column:?}: {outside} of {readings} readings are outside the range of \
                 training, {low} to {high}; check its units"
            ),
            Self::ClippedState(columns) => write!(f, "this machine reaches the end of the model's range in {}, and a fault beyond that is not seen; train a model on its own readings", first_few(columns)),
            Self::NoBetterThanMean(r2) => write!(
                f,
                "the model does no better than the mean, or barely: its R2 on test rows is {r2:.2}"
            ),
            Self::NoveltyUnseen(auc) => write!(
                f,
                "the model hardly tells novel examples from ordinary ones: its AUC is {auc:.2}"
            ),
            Self::CoarseThreshold { rows } => write!(
                f,
                "with {rows} held-out ordinary examples, false alarms cannot be held below about {:.1}%; add examples",
                100.0 / (rows + 1) as f64
            ),
            Self::LoneStates(count) => write!(f, "{} seen in one recording or group only, so false alarms are known only within it; record each state several times", counted(*count, "ordinary state")),
            Self::Stretches => f.write_str("a class's one long recording is cut into stretches, each counted as a recording; another day may differ more than they do, so record each class at several times"),
            Self::MixedFolds => f.write_str("your folds mix neighbouring rows, so no split here is in blocks, and the figures do not hold for later rows"),
            Self::Padded { short, window } => write!(
                f,
                "padded {} shorter than the window of {window} samples: sound with silence, and slower signals with their mirror image",
                counted(*short, "recording")
            ),
            Self::MoreColumns(more) => write!(f, "and {more} more like these"),
            Self::FewObjects(all) => {
                let each = all
                    .iter()
                    .map(|(name, count)| (name, counted(*count, "object")));
                write!(f, "too few objects to learn {}", classes(each))
            }
            Self::RecallOutOfReach => f.write_str(
                "no threshold finds that share of the held-out objects, so it has the one that finds most",
            ),
            Self::WakeMisses => f.write_str("it misses many held-out words; add clips, and see that the other recordings do not hold the word"),
            Self::SilentClips(count) => write!(f, "left out {} of the wake word with no sound in it", counted(*count, "clip")),
            Self::DetectorMisses => f.write_str(
                "it misses most held-out objects; check which folder is which, or add examples",
            ),
        }
    }
}
