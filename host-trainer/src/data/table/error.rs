//! What can be wrong with a table, and with a row, a column or a cell of it.

use crate::base::text::{counted, first_few, printable, quoted};
use std::{fmt, io};
use tinyvote_format::limits::{CLASSES, COLUMNS, NAME_BYTES};

/// A column of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableColumn {
    /// Its place, from 1.
    pub number: usize,
    /// Its name, which may be empty.
    pub name: String,
}

impl fmt::Display for TableColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "column {}", self.number),
            name => write!(f, "column {}", quoted(name)),
        }
    }
}

/// Why a column is unfit to learn from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unfit {
    /// It is first and has no name, as the index that pandas and R write.
    #[error("has no name, like a row index,")]
    Unnamed,
    /// Every cell is missing.
    #[error("has no values")]
    Empty,
    /// Every cell is missing, in a workbook, where it may hold formulas that were never worked out.
    #[error("has no values, or only formulas whose results were not saved,")]
    EmptyInSheet,
    /// It holds dates or times.
    #[error("looks like a timestamp")]
    Timestamp,
    /// It moves in even steps.
    #[error("looks like a counter or a clock")]
    Counter,
    /// It is named so, or its values avoid repeating.
    #[error("looks like an identifier")]
    Identifier,
}

/// What is wrong with a table as a whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableFault {
    /// The path leads to something else, such as "a folder" or "a picture".
    #[error("it is {0}, not a table")]
    NotATable(&'static str),
    /// The file is compressed with this program.
    #[error("this file is compressed with {0}; unpack it first")]
    Compressed(&'static str),
    /// The file is an `.xls` workbook, or has a password.
    #[error("this is an .xls or password-protected workbook; save it as .xlsx or CSV")]
    OldWorkbook,
    /// The file is a workbook, and the library was built without its reader.
    #[error("reading a workbook needs tinyvote's cargo feature \"workbooks\"")]
    NoWorkbookReader,
    /// The workbook reader failed, and said this.
    #[error("this zip file is not a readable .xlsx workbook ({}); unpack it, or save it as .xlsx or CSV", printable(.0))]
    BadWorkbook(String),
    /// The sheet that was asked for is not among these.
    #[error("there is no sheet {}; there are {}", quoted(.0), first_few(.1))]
    NoSuchSheet(String, Vec<String>),
    /// These sheets each hold a table, and none was chosen.
    #[error("several sheets hold tables ({})", first_few(.0))]
    SeveralSheets(Vec<String>),
    /// Every sheet is hidden, or a chart.
    #[error("there is no visible sheet")]
    NoVisibleSheet,
    /// No text encoding has this name.
    #[error("the encoding {} is unknown; try utf-8, utf-16le, windows-1252, shift_jis or gbk", quoted(.0))]
    UnknownEncoding(String),
    /// The delimiter is not ASCII.
    #[error("the delimiter is not ASCII")]
    Delimiter,
    /// A pipe cannot be copied to a temporary file.
    #[error("cannot copy it to a temporary file: {0}")]
    Spool(io::Error),
    /// A pipe carries too much.
    #[error("a pipe may carry at most 2 GiB; save the table as a file")]
    LongPipe,
    /// An ARFF file lacks the line with this keyword.
    #[error("there is no {0} line")]
    NoArffLine(&'static str),
    /// The file is blank.
    #[error("there are no rows")]
    NoRows,
    /// The file has a header and no more.
    #[error("there are no rows below the header")]
    OnlyHeader,
    /// There are more rows than this limit.
    #[error("there are more than {0} rows, the limit")]
    TooManyRows(usize),
    /// There are more cells than this limit.
    #[error("there are more than {0} cells (rows times columns), the limit")]
    TooManyCells(usize),
    /// There are this many input columns, which is more than a model can have.
    #[error("there are {0} input columns; the limit is {COLUMNS}")]
    TooManyInputs(usize),
    /// No delimiter was found.
    #[error("there is only one column")]
    OneColumn,
    /// Two columns, numbered from 1, have this one name.
    #[error("columns {} and {} are both named {}; rename one", .1[0], .1[1], quoted(.0))]
    SameName(String, [usize; 2]),
    /// An option names a column that is not there.
    #[error(
        "there is no column {}; there are {}",
        quoted(name),
        first_few(columns)
    )]
    NoSuchColumn {
        /// The option, by the name of its field.
        option: &'static str,
        /// What it says.
        name: String,
        /// The table's columns.
        columns: Vec<String>,
    },
    /// Some of a model's inputs are not there.
    #[error(
        "the model needs columns that are missing: {}; the table has {}",
        first_few(missing),
        first_few(columns)
    )]
    MissingInputs {
        /// Their names.
        missing: Vec<String>,
        /// Whether they are all of its inputs.
        all: bool,
        /// The table's columns.
        columns: Vec<String>,
    },
    /// A model's label is not among these columns.
    #[error("the label column {} is missing; there are {}", quoted(.0), first_few(.1))]
    MissingLabel(String, Vec<String>),
    /// The columns that a list, such as one of boxes, needs are not all among those that it has.
    #[error("it needs the columns {}, and has {}", .0.join(","), first_few(.1))]
    MissingFields(Vec<String>, Vec<String>),
    /// A table without a header has too few or too many columns for a model.
    #[error("without a header, columns are taken in order: the model needs {needed}, or {} with the label, but the table has {found}", needed + 1)]
    Width {
        /// The columns without the label.
        needed: usize,
        /// The table's columns.
        found: usize,
    },
    /// Every column is ignored, or is the group.
    #[error("no column is left for the label")]
    NoLabelColumn,
    /// No input remains once these are left out.
    #[error("no input column is left{}", .0.iter().map(|(column, why)| format!("; {column} {why} and is left out")).collect::<String>())]
    NoInputs(Vec<(TableColumn, Unfit)>),
    /// Every row's label is missing.
    #[error("no row has a label")]
    NoLabels,
    /// Every row has the same class.
    #[error(
        "every row has the one class {} in column {}; training needs two or more",
        quoted(class),
        quoted(label)
    )]
    OneClass {
        /// The class.
        class: String,
        /// The name of the label column.
        label: String,
    },
}

/// What is wrong with one row.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RowFault {
    /// It holds a zero byte, which is not padding.
    #[error("holds a zero byte, so it is not text")]
    ZeroByte,
    /// It is in another encoding, or is noise.
    #[error("is not UTF-8 text")]
    NotUtf8,
    /// It has more bytes than this limit.
    #[error("is longer than {0} bytes, the limit")]
    TooLong(usize),
    /// It has more cells than this limit.
    #[error("has more than {0} cells, the limit")]
    TooWide(usize),
    /// A quoted cell has no end.
    #[error("opens a quote (\") that is not closed")]
    OpenQuote,
    /// It has too few or too many cells.
    #[error("has {}, but the table has {columns} columns", counted(*cells, "cell"))]
    Length {
        /// Its cells.
        cells: usize,
        /// The table's columns.
        columns: usize,
        /// Whether no row of data comes before it.
        first: bool,
    },
    /// A sheet has a value beside its table.
    #[error(
        "has {cells} cells, but the table has {columns} columns; clear what lies beside the table, or name its column"
    )]
    Beside {
        /// The cells up to that value.
        cells: usize,
        /// The table's columns.
        columns: usize,
    },
    /// It is where the header should be, and looks like data.
    #[error("looks like data, not column names")]
    NotAHeader,
    /// It is the header in another order, where files were joined.
    #[error(
        "is a second header, with the columns in another order; give the joined files one order"
    )]
    ReorderedHeader,
    /// In a list of folds, it holds this.
    #[error("holds {}, which is not a fold number", quoted(.0))]
    NotAFold(String),
    /// In a list of boxes, its file is empty.
    #[error("names no file")]
    NoFile,
}

/// What is wrong with one column.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ColumnFault {
    /// The label holds dates or times.
    #[error("is the label, but holds dates or times")]
    Dates,
    /// These two labels barely differ.
    #[error("has both {} and {}, which may be one class or two", quoted(&.0[0]), quoted(&.0[1]))]
    TwinClasses([String; 2]),
    /// This many labels are `null`.
    #[error("is \"null\" in {0} rows, which may be a class or a missing label")]
    NullLabels(usize),
    /// It has values but no name.
    #[error("has values but no name; name it")]
    Unnamed,
    /// Its name is too long for a model.
    #[error("has a name longer than {NAME_BYTES} bytes, the limit")]
    LongName,
    /// One of its categories or classes is too long for a model.
    #[error("has a value longer than {NAME_BYTES} bytes, the limit{}", row.map_or(String::new(), |row| format!(", in row {row}")))]
    LongValue {
        /// The first row that has such a value, unless it is only declared.
        row: Option<usize>,
        /// Whether the column is the label.
        label: bool,
    },
    /// It matches two of a model's columns.
    #[error("stands for two of the model's columns; each needs its own, named exactly")]
    MatchesTwo,
    /// It is the label, and also ignored or the group.
    #[error("is the label, so it cannot be ignored or be the group")]
    LabelLeftOut,
    /// It is the label, and empty.
    #[error("holds no labels")]
    NoLabels,
    /// It is the label, and holds measurements.
    #[error("is the label, but looks like a continuous measurement, not classes")]
    Continuous,
    /// It is the label, and has more classes than a model can.
    #[error("has more than {CLASSES} classes, the limit")]
    TooManyClasses,
}

/// What is wrong with one cell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CellFault {
    /// It is a word, in a column that a model or the file declares to hold numbers.
    #[error("is not a number")]
    NotANumber,
    /// It is a word, in a column that seems to hold numbers.
    #[error("is not a number; correct it")]
    StrayWord {
        /// Whether its row is the first of a table without a header, and so may be one.
        may_be_header: bool,
    },
    /// It is a number such as `1,234`, and nothing shows the decimal mark.
    #[error("could be a fraction or thousands")]
    Ambiguous,
    /// It is too large for an `f32`.
    #[error("is infinite or beyond 3.4e38; rescale it, or leave the cell empty to mean missing")]
    Infinite,
    /// It is none of these categories, which the file declares.
    #[error("is not one of the declared values: {}", first_few(.0))]
    UndeclaredCategory(Vec<String>),
    /// It is none of these classes, which the file declares.
    #[error("is not one of the declared classes: {}", first_few(.0))]
    UndeclaredClass(Vec<String>),
    /// It is none of these classes, which are a model's.
    #[error("is not one of the model's classes: {}", first_few(.0))]
    UnknownClass(Vec<String>),
    /// It should name the row's group.
    #[error("means that the group is missing")]
    NoGroup,
}

/// How a line breaks the rules of ARFF.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArffFault {
    /// The header has this line.
    #[error("expected @attribute or @data, found {}", quoted(.0))]
    Unexpected(String),
    /// There are more attributes than this limit.
    #[error("there are more than {0} attributes, the limit")]
    TooManyAttributes(usize),
    /// An attribute has no name.
    #[error("the attribute has no name")]
    Unnamed,
    /// The attribute of this name has this type, which is not read.
    #[error("attribute {} has type {}; expected numeric, real, integer, string, date or {{values}}", quoted(.0), quoted(.1))]
    Type(String, String),
    /// A list of values or a sparse row has no end.
    #[error("there is no closing }}")]
    OpenBrace,
    /// This quote has no end.
    #[error("a quote ({0}) is not closed")]
    OpenQuote(char),
    /// A row has a weight.
    #[error("row weights in braces are not supported")]
    Weight,
    /// A sparse row has this index, out of order or not below this number of attributes.
    #[error("{} is not an index in rising order below {}", quoted(.0), .1)]
    Index(String, usize),
}
