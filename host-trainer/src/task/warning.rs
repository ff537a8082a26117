//! Signs that a model should not be trusted.

/// A class is checked, and can be learnt, from this many rows.
pub const FEW_ROWS: usize = 5;
/// A class is rare if the largest has this many times its rows.
const RARE: usize = 50;
/// Answers that agree this far with the truth, by Cohen's kappa, are never put down to luck.
const PLAINLY_SKILLED: f64 = 0.5;
/// The standard errors by which answers must beat guessing, on the whole and on one class. The
/// first is higher because networks stop early on the very rows that they are checked on.
const MARGINS: (f64, f64) = (3.0, 2.0);

/// A sign that a model should not be trusted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The answers on rows that it did not learn from cannot be told from guesses.
    Guessing {
        /// Those that are wrong.
        wrong: usize,
        /// All of them.
        rows: usize,
    },
    /// The same, on some classes: the name of each, the rows of it that were found, and all its rows.
    GuessingClasses(Vec<(String, usize, usize)>),
    /// These classes have so few rows that they may be mistakes: the name and rows of each.
    TinyClasses(Vec<(String, usize)>),
    /// Some classes are so rare that missing them hardly raises the error.
    RareClasses {
        /// The name and rows of each.
        classes: Vec<(String, usize)>,
        /// The rows of all classes.
        rows: usize,
    },
    /// This column has no value that the model can use.
    EmptyColumn(String),
    /// Most readings of a column are outside the range that the model learnt from.
    OutOfRange {
        /// Its name.
        column: String,
        /// Those readings.
        outside: usize,
        /// All its readings.
        readings: usize,
        /// The least and greatest reading of training.
        range: (f32, f32),
    },
    /// A state that a device has learnt reaches the end of what these columns tell apart.
    ClippedState(Vec<String>),
    /// This many more columns are empty or out of range.
    MoreColumns(usize),
    /// On rows that it did not learn from, a number has only this R2.
    NoBetterThanMean(f64),
    /// Novel examples score hardly higher than ordinary ones: the area under the curve is this.
    NoveltyUnseen(f64),
    /// There are too few ordinary examples to hold false alarms as low as was asked.
    CoarseThreshold {
        /// Those that the threshold was set on.
        rows: usize,
    },
    /// This many ordinary states were each seen in one recording or group only.
    LoneStates(usize),
    /// A class has one long recording, which was cut into stretches to be cross-validated.
    Stretches,
    /// The folds that were given part neighbours that resemble each other.
    MixedFolds,
    /// Some recordings were padded to fill the window.
    Padded {
        /// How many.
        short: usize,
        /// The window, in samples.
        window: usize,
    },
    /// Over a quarter of the held-out words do not wake a model.
    WakeMisses,
    /// In this many clips of a wake word, none was found.
    SilentClips(usize),
    /// A detector misses most of its held-out objects.
    DetectorMisses,
    /// No threshold gives a detector the recall that was asked for.
    RecallOutOfReach,
    /// A detector has too few objects of these classes: the name and number of each.
    FewObjects(Vec<(String, usize)>),
}

/// For each true class, the count of each answer.
pub type Confusion = Vec<Vec<usize>>;

/// The warning, if any, that `confusion` is no better than guessing, on the whole or on a class.
pub fn guessing(confusion: &Confusion, classes: &[String]) -> Option<Warning> {
    guessing_among(confusion, classes, 1.0)
}

/// The same, where so many rows are worth one independent example.
pub fn guessing_among(
    confusion: &Confusion,
    classes: &[String],
    rows_per_sample: f64,
) -> Option<Warning> {
    let margins = (
        MARGINS.0 * rows_per_sample.sqrt(),
        MARGINS.1 * rows_per_sample.sqrt(),
    );
    let truly = Vec::from_iter(confusion.iter().map(|row| row.iter().sum::<usize>()));
    let answered = |class: usize| confusion.iter().map(|row| row[class]).sum::<usize>();
    let rows: usize = truly.iter().sum();
    let right: usize = (0..classes.len()).map(|at| confusion[at][at]).sum();
    let totals = Vec::from_iter((0..classes.len()).map(|class| (truly[class], answered(class))));
    let is_checked = |class: &usize| truly[*class] >= FEW_ROWS;
    if (0..classes.len()).filter(is_checked).count() >= 2
        && could_be_luck(right, &totals, margins.0)
    {
        let wrong = rows - right;
        return Some(Warning::Guessing { wrong, rows });
    }
    let guessed = |class: usize| {
        let ((truly, answered), found) = (totals[class], confusion[class][class]);
        let both = [(truly, answered), (rows - truly, rows - answered)];
        // Less half a find, since the counts of a small class are too coarse for a bell curve.
        let right = (rows + 2 * found - truly - answered).saturating_sub(1);
        // With no other rows to compare, only a class that is never found shows.
        (found == 0 || rows - truly >= FEW_ROWS && could_be_luck(right, &both, margins.1))
            .then(|| (classes[class].clone(), found, truly))
    };
    let guessed = Vec::from_iter((0..classes.len()).filter(is_checked).filter_map(guessed));
    (!guessed.is_empty()).then_some(Warning::GuessingClasses(guessed))
}

/// Whether guessing could get `right` answers, given each class's true and answered `totals`.
/// The variance is that of kappa under independence (Fleiss, Cohen and Everitt).
fn could_be_luck(right: usize, totals: &[(usize, usize)], margin: f64) -> bool {
    let rows = totals.iter().map(|total| total.0).sum::<usize>() as f64;
    let shares = totals
        .iter()
        .map(|&(a, b)| (a as f64 / rows, b as f64 / rows));
    let chance: f64 = shares.clone().map(|(a, b)| a * b).sum();
    let skew: f64 = shares.map(|(a, b)| a * b * (a + b)).sum();
    let error = ((chance + chance * chance - skew).max(0.0) / rows).sqrt();
    let gain = right as f64 / rows - chance;
    gain < PLAINLY_SKILLED * (1.0 - chance) && gain <= margin * error + 1e-9
}

/// Warnings on classes of these `sizes`. Rare ones are no cause if they are `weighted`.
pub fn small_classes(sizes: &[usize], classes: &[String], weighted: bool) -> Vec<Warning> {
    let largest = sizes.iter().copied().max().unwrap_or(0);
    let those = |wanted: &dyn Fn(usize) -> bool| {
        let all = classes.iter().cloned().zip(sizes.iter().copied());
        Some(Vec::from_iter(all.filter(|class| wanted(class.1)))).filter(|some| !some.is_empty())
    };
    let tiny = those(&|size| (1..FEW_ROWS).contains(&size));
    let rare = those(&|size| !weighted && size >= FEW_ROWS && size * RARE <= largest);
    let rows = sizes.iter().sum();
    (tiny.map(Warning::TinyClasses).into_iter())
        .chain(rare.map(|classes| Warning::RareClasses { classes, rows }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<const N: usize>(confusion: [[usize; N]; N]) -> Option<Warning> {
        let classes = ["a", "b", "c"].map(String::from);
        guessing(&confusion.map(Vec::from).into(), &classes[..N])
    }

    #[test]
    fn coin_tosses_and_one_answer_for_all_are_guesses() {
        let guess = |wrong, rows| Some(Warning::Guessing { wrong, rows });
        assert_eq!(check([[55, 45], [47, 53]]), guess(92, 200));
        assert_eq!(check([[3000, 0], [6, 0]]), guess(6, 3006));
    }

    #[test]
    fn skill_is_not_a_guess_on_few_rows_or_on_a_rare_class() {
        assert_eq!(check([[5, 0], [1, 4]]), None);
        assert_eq!(check([[3000, 0], [4, 2]]), None);
        assert_eq!(check([[600, 400], [400, 600]]), None);
    }

    #[test]
    fn one_class_that_is_guessed_is_named() {
        let named = |found, rows| Some(Warning::GuessingClasses(vec![("c".into(), found, rows)]));
        assert_eq!(check([[90, 0, 9], [0, 90, 9], [9, 9, 2]]), named(2, 20));
        assert_eq!(check([[0, 0, 0], [0, 0, 0], [500, 0, 0]]), named(0, 500));
        assert_eq!(check([[0, 0, 0], [0, 0, 0], [5, 0, 495]]), None);
    }
}
