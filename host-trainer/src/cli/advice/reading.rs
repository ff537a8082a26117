//! Advice on reading tables and pictures.

use crate::base::error::{
    BoxFault, CellFault, ColumnFault, PictureFault, ReadFault, RowFault, SignalFault, TableFault,
    Unfit, VideoFault,
};
use crate::base::file::has_ending;
use crate::data::Note;
use std::path::Path;

const OTHER_LABEL: &str = "choose another column with --label";
const KEEP_COLUMN: &str = "--include keeps it";
const MARKER: &str = "pass it to --missing if it marks a missing value";
const PIPE: &str = "a detector reads any video from `ffmpeg -i VIDEO -pix_fmt gray -f yuv4mpegpipe - |`, with - as its input";
const VIDEOS: [&str; 7] = ["mp4", "m4v", "mov", "mkv", "webm", "avi", "h264"];

/// What to add to the message of `fault`, in the file at `path`.
pub fn fault(path: &Path, fault: &ReadFault) -> Option<String> {
    match fault {
        ReadFault::Io(_) => None,
        ReadFault::Video(VideoFault::NotY4m | VideoFault::Pixels(_)) => Some(PIPE.into()),
        _ if has_ending(path, &VIDEOS) => Some(PIPE.into()),
        ReadFault::Table(fault) => table(fault),
        ReadFault::Row { row: number, fault } => row(*number, fault),
        ReadFault::Column { column: at, fault } => column(at.number, fault),
        ReadFault::Cell { column, fault, .. } => cell(column.number, fault),
        ReadFault::Picture(PictureFault::NoPictures) => Some(
            "for a camera's frames, see --raw; recordings must end in .wav, .csv or .tsv".into(),
        ),
        ReadFault::Picture(PictureFault::UnknownFormat) => {
            Some("for a camera's frames, see --raw".into())
        }
        ReadFault::Boxes(BoxFault::SeveralKinds(_)) => {
            Some("give --class for each that is its object".into())
        }
        ReadFault::Signal(SignalFault::TimeUnit { .. }) => Some("or give --rate".into()),
        ReadFault::Signal(SignalFault::LabelsNeedRate) => Some("give --rate".into()),
        ReadFault::Signal(SignalFault::Lacks { like: Some(_), .. }) => {
            Some("add it, or leave it out of all with --ignore".into())
        }
        ReadFault::Picture(PictureFault::TooManyPixels) => Some("give a smaller --resize".into()),
        _ => None,
    }
}

fn can_be_included(why: &Unfit) -> bool {
    matches!(why, Unfit::Timestamp | Unfit::Counter | Unfit::Identifier)
}

fn table(fault: &TableFault) -> Option<String> {
    Some(match fault {
        TableFault::SeveralSheets(_) => "choose one with --sheet".into(),
        TableFault::NoVisibleSheet => "name one with --sheet".into(),
        TableFault::OneColumn => "if its cells are separated by something else, \
             pass --delimiter, for example --delimiter space"
            .into(),
        TableFault::SameName(_, [_, second]) => format!("or in training, pass --ignore {second}"),
        TableFault::NoSuchColumn { option, .. } => format!("check --{option}"),
        TableFault::MissingInputs { all: true, .. } => "see --no-header and --delimiter".into(),
        TableFault::TooManyInputs(_) => "--ignore some".into(),
        TableFault::NoLabelColumn => "check --ignore and --group".into(),
        TableFault::NoInputs(left_out) if left_out.iter().any(|c| can_be_included(&c.1)) => {
            KEEP_COLUMN.into()
        }
        TableFault::OneClass { .. } => OTHER_LABEL.into(),
        _ => return None,
    })
}

fn row(number: usize, fault: &RowFault) -> Option<String> {
    /// A board's start-up noise lies within this many lines.
    const TOP: usize = 50;
    let noise = match number <= TOP {
        true => format!(", or if it is a board's start-up noise, pass --skip-rows {number}"),
        false => String::new(),
    };
    Some(match fault {
        RowFault::ZeroByte if number == 1 => {
            format!("if the file is UTF-16, pass --encoding utf-16le{noise}")
        }
        RowFault::ZeroByte => format!("delete the damaged line{noise}"),
        RowFault::NotUtf8 => {
            format!("name the file's encoding, for example --encoding windows-1252{noise}")
        }
        RowFault::NotAHeader => "pass --no-header if it is data, or --header if it is not".into(),
        RowFault::Length { cells, columns, .. } if cells > columns => {
            "put cells that hold the delimiter in quotes, or see --delimiter and --skip-rows".into()
        }
        RowFault::Length { first: true, .. } => {
            format!("if the table starts below it, pass --skip-rows {number}")
        }
        RowFault::Length { .. } => "complete it, or delete it if it is not data".into(),
        _ => return None,
    })
}

fn column(number: usize, fault: &ColumnFault) -> Option<String> {
    Some(match fault {
        ColumnFault::Unnamed => format!("or pass --ignore {number}"),
        ColumnFault::LongName | ColumnFault::LongValue { label: false, .. } => {
            format!("shorten it, or pass --ignore {number}")
        }
        ColumnFault::NullLabels(_) => "rename the class, or pass --missing null".into(),
        ColumnFault::Dates => OTHER_LABEL.into(),
        ColumnFault::TwinClasses(_) => {
            format!("spell them alike, or pass --nominal {number} if they are two")
        }
        ColumnFault::LabelLeftOut => "check --ignore and --group".into(),
        ColumnFault::Continuous => {
            format!(
                "pass --task number to predict it, {OTHER_LABEL}, or pass --nominal {number} if each value is a class"
            )
        }
        ColumnFault::NoLabels | ColumnFault::TooManyClasses | ColumnFault::LongValue { .. } => {
            OTHER_LABEL.into()
        }
        ColumnFault::MatchesTwo => return None,
    })
}

fn cell(column: usize, fault: &CellFault) -> Option<String> {
    Some(match fault {
        CellFault::StrayWord { may_be_header } => {
            let header = match may_be_header {
                true => "--header if this row names the columns, or ",
                false => "",
            };
            format!(
                "or pass {header}--nominal {column} if the column holds categories, or {MARKER}"
            )
        }
        CellFault::NotANumber | CellFault::Infinite => MARKER.into(),
        CellFault::Ambiguous => "pass --decimal comma or --decimal point".into(),
        _ => return None,
    })
}

/// What to add to the text of `note`.
pub fn note(note: &Note) -> Option<String> {
    Some(match note {
        Note::Title { .. } => "--skip-rows sets where the table starts".into(),
        Note::LeftOut(_, why) if can_be_included(why) => KEEP_COLUMN.into(),
        Note::LabelLikeIdentifier(_) => OTHER_LABEL.into(),
        Note::Categories(..) => MARKER.into(),
        Note::NamedNumbers(..) => "--nominal reads them as categories".into(),
        Note::RareCategories { .. } => "merge rare values, or leave it out with --ignore".into(),
        Note::FoundMarker(..) => "if it is a reading, pass the column to --include".into(),
        Note::WildLabels { .. } => "if that is right, pass the column to --include".into(),
        Note::UnknownMarker(_, value) => {
            format!("if it marks a missing value, train with --missing {value}")
        }
        Note::OtherBoxes { .. } => "--class picks among them".into(),
        Note::NumbersAsClasses(_) => "if it is a measurement, pass --task number".into(),
        Note::NoLabel(_) => "if that is a label, name the ordinary one with --ordinary".into(),
        Note::ConstantLabel(_) => "to keep it as an input, put it before another column".into(),
        Note::AllOrdinary(_) => "--ordinary picks one".into(),
        Note::TimeColumn(..) | Note::NoRate => "--rate sets it".into(),
        Note::Log(_) => "--rows takes each row by itself".into(),
        Note::RolesUnused => "with --like, --ignore and --nominal have no effect".into(),
        _ => return None,
    })
}
