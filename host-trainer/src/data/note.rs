//! What a reader left out, guessed or changed.

use crate::base::error::{TableColumn, Unfit};
use crate::base::text::{counted, first_few, quoted, shown};
use std::path::{Path, PathBuf};
use tinyvote_format::limits::CATEGORIES;

/// What the user should know about a reading. Control characters in its text are escaped, and rows
/// are numbered as an editor shows them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Note {
    /// Rows above the table are skipped.
    #[error("the table starts at row {start}; the title above it ({}, {}) is skipped", quoted(text), counted(*rows, "row"))]
    Title {
        /// The table's first row.
        start: usize,
        /// How many rows are skipped, blank ones apart.
        rows: usize,
        /// How they begin.
        text: String,
    },
    /// The times that a serial monitor put before its lines are passed over.
    #[error("the serial monitor's time at the start of each line is passed over")]
    MonitorTimes,
    /// Lines that start with `#` are skipped.
    #[error("skipped {} starting with # (first: row {first}); put the first cell in quotes to keep such a row", counted(*rows, "comment"))]
    Comments {
        /// How many.
        rows: usize,
        /// The first.
        first: usize,
    },
    /// This many rows are the header or its title again, where files were joined or a logger restarted.
    #[error("skipped {} repeating the header", counted(*.0, "row"))]
    RepeatedHeader(usize),
    /// This row, the last, is left out: it has too few cells and no line end.
    #[error("left out row {0}, which is cut short by the end of the file")]
    CutRow(usize),
    /// The last row is left out: it has no line end, and its label is only the start of a class.
    #[error(
        "left out row {row}: the file ends within it, and {}, which only this one row has, looks like the class {} cut short; end the line to keep it",
        quoted(label),
        quoted(class)
    )]
    CutLabel {
        /// The row.
        row: usize,
        /// Its label.
        label: String,
        /// The class that starts so.
        class: String,
    },
    /// Rows without a label are left out.
    #[error("left out {} without a label (first: row {first}); the label is {column}{}", counted(*rows, "row"), word.as_ref().map_or(String::new(), |word| format!(", where {} means missing: rename it if it is a class", quoted(word))))]
    Unlabelled {
        /// The label column.
        column: TableColumn,
        /// How many.
        rows: usize,
        /// The first.
        first: usize,
        /// A word such as `null` that some of them have for a label.
        word: Option<String>,
    },
    /// A column is left out, for this reason.
    #[error("{0} {1} and is left out")]
    LeftOut(TableColumn, Unfit),
    /// A column is kept, despite this, as there is no other.
    #[error("{0} {1}, and is kept since there is nothing else to learn from")]
    OnlyCounter(TableColumn, Unfit),
    /// The label's values nearly always differ.
    #[error("the label, {0}, looks like an identifier")]
    LabelLikeIdentifier(TableColumn),
    /// A column that might be numbers is read as categories, because of this word.
    #[error("{} is read as categories, since {} is not a number", .0, quoted(.1))]
    Categories(TableColumn, String),
    /// Each cell of a column is a name and a number, like this one, and is read as the number.
    #[error("{} is read as the numbers in cells such as {}", .0, quoted(.1))]
    NamedNumbers(TableColumn, String),
    /// A column has too many categories for a model, and the rarest are read as missing.
    #[error("{column} has more than {CATEGORIES} categories; the {CATEGORIES} commonest are kept, and the others are read as missing, in {}", counted(*rows, "row"))]
    RareCategories {
        /// The column.
        column: TableColumn,
        /// The rows that have the others.
        rows: usize,
    },
    /// Categories that a model does not have are read as missing.
    #[error("{column}: categories that the model never saw are read as missing in {} (first: {} in row {first})", counted(*rows, "row"), quoted(text))]
    UnseenCategories {
        /// The column.
        column: TableColumn,
        /// The rows that have them.
        rows: usize,
        /// The first of those.
        first: usize,
        /// Its category.
        text: String,
    },
    /// Two values barely differ, and are kept apart.
    #[error("{} has both {} and {}, which count as different", column, quoted(&names[0]), quoted(&names[1]))]
    Twins {
        /// Their column.
        column: TableColumn,
        /// The values.
        names: [String; 2],
    },
    /// A class that the file spells the first way is stored the second way.
    #[error("the class {} is stored as {}, as a spreadsheet saves it", quoted(.0), quoted(.1))]
    Respelt(String, String),
    /// In training, this many cells hold one of the user's missing-value markers.
    #[error("read {} with a marker as missing", counted(*.0, "cell"))]
    Marked(usize),
    /// In training, no input holds any of these missing-value markers.
    #[error("no input holds the missing-value marker {}", first_few(.0))]
    UnusedMarkers(Vec<String>),
    /// This class is also one of the user's missing-value markers, which are for inputs only.
    #[error("{} is kept as a class, since markers are for inputs only; empty the labels that are missing", quoted(.0))]
    MarkerIsClass(String),
    /// In training, a column holds this usual marker of a missing value, far from its other numbers.
    #[error(
        "{0} holds {1}, far from its other values, which the model will take for a missing value"
    )]
    FoundMarker(TableColumn, f32),
    /// A column holds such a marker, which the model does not know.
    #[error("{0} holds {1}, far from its other values, which the model takes for a number")]
    UnknownMarker(TableColumn, f32),
    /// Rows are left out, since their numeric labels are markers or lie far from all the others.
    #[error("left out {} where {column} is far from its other values: {value} in row {}{}", counted(rows.len(), "row"), rows[0], String::from_iter(rows.iter().skip(1).take(7).map(|row| format!(", row {row}"))))]
    WildLabels {
        /// The label column.
        column: TableColumn,
        /// Their numbers.
        rows: Vec<usize>,
        /// The first one's label.
        value: f32,
    },
    /// In a table without a header, the columns that are passed on are not taken for inputs.
    #[error(
        "there is no header, so the inputs are taken in order from the columns that are not kept"
    )]
    KeptApart,
    /// Columns to ignore or to read as categories were given, though a model fixes the inputs.
    #[error("the earlier model fixes the inputs, so no column is ignored or made nominal")]
    RolesUnused,
    /// The boxes are all of this kind, which is not what the model calls its object.
    #[error("the boxes are called {}, which the model does not know, and are taken for its object", quoted(.0))]
    BoxesTaken(String),
    /// Only some kinds of box are a model's classes, and the others do not count.
    #[error(
        "the boxes are of several kinds ({}), and only the model's own count: {}",
        first_few(kinds),
        first_few(own)
    )]
    OtherBoxes {
        /// All of them.
        kinds: Vec<String>,
        /// Those that count.
        own: Vec<String>,
    },
    /// A data set comes in parts, of which one is read.
    #[error(
        "only the data set's part {} is read, and {} left out; give that alone to use it",
        first_few(own),
        first_few(others)
    )]
    OnePart {
        /// What it is called.
        own: Vec<String>,
        /// What the others are called.
        others: Vec<String>,
    },
    /// The examples were captured in this many sittings, each of which stays together.
    #[error("captured in {}, and no split separates a sitting's examples unless its class has no other", counted(*.0, "sitting"))]
    Sittings(usize),
    /// Neighbouring examples resemble each other, so they are split in blocks.
    #[error("neighbouring {what}s resemble each other, so they are split in blocks of time, with a gap of {} beside each", counted(*gap, what))]
    Serial {
        /// What an example is: `row` or `picture`.
        what: &'static str,
        /// Those beside a block that is held out, which are not learnt from.
        gap: usize,
    },
    /// These classes were each recorded in one go.
    #[error("{} recorded in one go, so no figure can tell the class from its sitting; record each class at several times", first_few(.0))]
    RecordedOnce(Vec<String>),
    /// Rows that repeat a box are left out.
    #[error("left out {} repeating a box (first: row {first})", counted(*rows, "row"))]
    RepeatedBoxes {
        /// How many.
        rows: usize,
        /// The first.
        first: usize,
    },
    /// Labels are optional. This column has one value, and is taken for the label.
    #[error("{0} has one value, so it is taken for the label and not for an input")]
    ConstantLabel(TableColumn),
    /// Labels are optional, and no column is one.
    #[error("every row is taken as ordinary, and every column as an input, {0} too")]
    NoLabel(TableColumn),
    /// For novelty, the examples have these labels, and all are taken as ordinary.
    #[error("the labels {} are all taken as ordinary", first_few(.0))]
    AllOrdinary(Vec<String>),
    /// The label's many values are all numbers, and each is taken for a class.
    #[error("the label has {0} different numbers, and each is taken for a class")]
    NumbersAsClasses(usize),
    /// In recordings, these columns are not channels.
    #[error("left out of the channels, as text, a time, a count, or the same all through each recording: {}", first_few(.0))]
    NotChannels(Vec<String>),
    /// In recordings, this column is the time, in this unit if that had to be guessed, and gives this rate.
    #[error("the column {} is taken for the time{}, which makes the rate {} Hz", quoted(.0), .1.map_or(String::new(), |unit| format!(" in {unit}")), .2)]
    TimeColumn(String, Option<&'static str>, f32),
    /// This column has no value in this recording, so no recording has it for a channel.
    #[error("the column {} is empty in {}, and is left out of all recordings", quoted(.0), shown(.1))]
    EmptyChannel(String, PathBuf),
    /// A table is read as a signal, whose label is this column.
    #[error("the rows are samples of a signal, so each stretch with one {} counts as a recording", quoted(.0))]
    Log(String),
    /// The time without a label is this class, or else is left out.
    #[error("the time without a label is {}", .0.as_ref().map_or("left out".into(), |class| format!("the class {}, which starts no event", quoted(class))))]
    UnlabelledTime(Option<String>),
    /// These labels are not what a model listens or looks for.
    #[error("the labels {} are not the model's, and count as no event", first_few(.0))]
    OtherLabels(Vec<String>),
    /// The recordings do not say their rate.
    #[error("the recordings do not say their rate, so bands are named in cycles a sample")]
    NoRate,
    /// Something about some files or folders.
    #[error("{}{}: {what}", file_name(first), if *count > 1 { format!(" and {} more", count - 1) } else { String::new() })]
    Files {
        /// What it is.
        what: FileNote,
        /// The first of them; empty for a picture in memory.
        first: PathBuf,
        /// How many they are.
        count: usize,
    },
}

/// What the user should know about a file or folder among pictures or recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileNote {
    /// It is passed over, since neither its ending nor its content is a picture's.
    #[error(
        "passed over, as not a picture that can be read; convert any that are pictures to PNG or JPEG"
    )]
    NotAPicture,
    /// It is passed over, since its name starts with a dot.
    #[error("passed over, as hidden; remove the dot from the name to keep it")]
    Hidden,
    /// It is a class's folder, without pictures.
    #[error("nothing here can be read, so there is no such class")]
    EmptyClass,
    /// It is all but the same as another, and both are kept.
    #[error("a copy of another or very like it, and no split separates the two")]
    Copy,
    /// It is in no class's subfolder, and novelty is measured on it.
    #[error(
        "in no subfolder, so counted as ordinary; put faulty ones in a subfolder beside the good ones'"
    )]
    Loose,
    /// It has several frames or pages.
    #[error("only the first frame or page is read; save each as a file to use them all")]
    FirstFrame,
    /// It is a photo without a file of labels, among photos that have one.
    #[error("without a file of labels, so taken to show no object")]
    NoObjects,
    /// It is a photo in a folder where none has a file of labels.
    #[error("passed over, as no picture in its folder has labels")]
    NotLabelled,
    /// It is a file of labels whose photo is not there.
    #[error("passed over, as its picture is not here")]
    NoPhoto,
    /// It is a file of labels beside those of a format that is preferred.
    #[error(
        "passed over, as the folder also has labels in another format; keep one format, or convert these"
    )]
    OtherFormat,
    /// It is a photo with the same box twice.
    #[error("a box is given twice, and counts once")]
    RepeatedBox,
    /// It is a photo with a box that is too small to show anything.
    #[error("a box is under a pixel wide or high, and is left out")]
    Speck,
    /// It is a photo whose labels state another size of the same shape.
    #[error("labelled at another size, so its boxes are scaled to fit")]
    BoxesScaled,
    /// It is a photo whose labels state its size before its EXIF turn.
    #[error("labelled as it is stored, so its boxes are turned upright with it")]
    BoxesTurned,
    /// It is a video that ends within a frame.
    #[error("the last frame is cut short, and is left out")]
    CutFrame,
    /// It is passed over, since its ending is not a recording's.
    #[error("passed over, as not a WAV or CSV file")]
    NotARecording,
    /// It is sound with two channels.
    #[error("stereo is read as one channel: the mean of both, or the one that is not silent")]
    Stereo,
    /// It is sound with two channels, in a set where those differ.
    #[error(
        "the two channels differ, so both are kept; for a device with one microphone, save the files as mono"
    )]
    BothChannels,
    /// It is sound of other samples than 16-bit integers.
    #[error("samples are scaled to 16 bits, as a device must give them")]
    Rescaled,
    /// It is sound that goes on after the length in its header.
    #[error("the header counts too few samples, as if the recorder was not stopped; all are read")]
    Unclosed,
    /// It is a recording that ends within a row, or before its header says.
    #[error("the file is cut short, and is read as far as it goes")]
    CutSound,
    /// It is a recording in which time jumps, or several samples in a row are missing.
    #[error("there are gaps, and no window spans one")]
    Gaps,
    /// It is a recording that lacks a few values.
    #[error("a few values or rows are missing, and each repeats the one before")]
    Held,
    /// It is a recording that is often at the end of its range.
    #[error("many samples are at the end of their range, as if clipped; lower the sensor's gain")]
    Clipped,
    /// It is a recording with samples that a model's window cannot hold.
    #[error("samples are far outside the range of training, and are clipped; check their units")]
    Beyond,
    /// It is a recording without labels, among some that have them.
    #[error("without labels, so nothing is taken to happen in it")]
    NoEvents,
    /// It is a recording that does not fill a window.
    #[error(
        "shorter than the window, so padded: sound with silence, and slower signals with their mirror image"
    )]
    Padded,
}

fn file_name(path: &Path) -> String {
    match path.as_os_str().is_empty() {
        true => "the picture".into(),
        false if path == "-" => "standard input".into(),
        false => shown(path),
    }
}

impl FileNote {
    /// This note, on the file at `path`.
    pub(crate) fn on(self, path: &Path) -> Note {
        Note::Files {
            what: self,
            first: path.into(),
            count: 1,
        }
    }
}

impl Note {
    /// `notes`, with those that say the same of several files made one.
    pub(crate) fn merged(notes: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = Vec::new();
        for note in notes {
            let earlier = merged
                .iter_mut()
                .find_map(|earlier| match (earlier, &note) {
                    (
                        Self::Files { what: a, count, .. },
                        Self::Files {
                            what: b,
                            count: more,
                            ..
                        },
                    ) if a == b => Some((count, *more)),
                    _ => None,
                });
            match earlier {
                Some((count, more)) => *count += more,
                None => merged.push(note),
            }
        }
        merged
    }
}
