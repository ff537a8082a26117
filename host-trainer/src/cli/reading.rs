//! The flags for reading tables and pictures.

use super::size::sides;
use crate::data::table::{self, Decimal};
use crate::data::{self, pictures};
use tinyvote_firmware::scan::{Layout, PixelFormat, Turn};

/// How a table is parsed.
#[derive(Default, clap::Args)]
pub struct TableArgs {
    /// The first row is data; columns are named column1, column2, ... (the default for .data files)
    #[arg(long, help_heading = "Reading the table")]
    no_header: bool,
    /// The first row holds column names, even if it looks like data
    #[arg(long, conflicts_with = "no_header", help_heading = "Reading the table")]
    header: bool,
    /// Skip exactly N lines at the top, instead of looking for a title
    #[arg(long, value_name = "N", help_heading = "Reading the table")]
    skip_rows: Option<usize>,
    /// The text encoding, such as windows-1252 or shift_jis [default: UTF-8, or as the byte-order mark says]
    #[arg(long, value_name = "NAME", help_heading = "Reading the table")]
    encoding: Option<String>,
    /// What separates cells: one character, "tab" or "space" [default: comma, semicolon, tab or |]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = "Reading the table")]
    delimiter: Option<u8>,
    /// The decimal mark, which settles numbers such as 1,234
    #[arg(long, value_name = "MARK", help_heading = "Reading the table")]
    decimal: Option<Decimal>,
    /// The sheet of a workbook, by name or number
    #[arg(long, value_name = "SHEET", help_heading = "Reading the table")]
    sheet: Option<String>,
    /// Read inputs that hold this, such as -999, as missing (repeat, or separate with commas)
    #[arg(
        long,
        value_name = "MARKER",
        allow_hyphen_values = true,
        help_heading = "Reading the table"
    )]
    missing: Vec<String>,
}

impl TableArgs {
    pub fn options(&self) -> table::Options {
        table::Options {
            no_header: self.no_header,
            header: self.header,
            skip_rows: self.skip_rows,
            encoding: self.encoding.clone(),
            delimiter: self.delimiter,
            decimal: self.decimal,
            sheet: self.sheet.clone(),
            missing: self.missing.clone(),
        }
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text {
        "tab" | "\\t" => Ok(b'\t'),
        "space" => Ok(b' '),
        "comma" => Ok(b','),
        "semicolon" => Ok(b';'),
        _ => match text.as_bytes() {
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
            _ => Err("expected one ASCII character, \"tab\" or \"space\""),
        },
    }
}

/// What the columns of a training table are for.
#[derive(Default, clap::Args)]
pub struct RoleArgs {
    /// The column to predict, by name or number [default: the last]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    label: Option<String>,
    /// Leave these columns out (repeat, or separate with commas)
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    ignore: Vec<String>,
    /// Read these columns as categories, whatever they look like
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    nominal: Vec<String>,
    /// Take these columns as they are, though they look like counters, clocks or identifiers, or hold a far-off value
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    include: Vec<String>,
    /// The column that names each row's person or recording, which no split separates; for files in CLASS/GROUP/, "folder"
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    group: Option<String>,
}

impl RoleArgs {
    pub fn options(&self) -> table::Roles {
        table::Roles {
            label: self.label.clone(),
            ignore: self.ignore.clone(),
            nominal: self.nominal.clone(),
            include: self.include.clone(),
            group: self.group.clone(),
            ..Default::default()
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Raw {
    Grey,
    Rgb565le,
    Rgb565be,
    Yuyv,
    Uyvy,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Degrees {
    #[value(name = "90")]
    Quarter,
    #[value(name = "180")]
    Half,
    #[value(name = "270")]
    ThreeQuarters,
}

/// How pictures are read.
#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureArgs {
    /// Each file is one frame as a camera gives it, in this pixel format
    #[arg(long, value_name = "FORMAT", requires = "size")]
    raw: Option<Raw>,
    /// The size of a raw frame, as it is stored
    #[arg(long, value_name = "WxH", requires = "raw", value_parser = sides::<u16>)]
    size: Option<(u16, u16)>,
    /// The bytes from one row of a raw frame to the next [default: no gap]
    #[arg(long, value_name = "BYTES", requires = "raw")]
    stride: Option<u32>,
    /// Turn each picture clockwise
    #[arg(long, value_name = "DEGREES")]
    turn: Option<Degrees>,
    /// Swap left and right, after any turn
    #[arg(long)]
    mirror: bool,
}

impl PictureArgs {
    pub fn options(&self) -> pictures::Options {
        let layout = |(raw, (width, height))| {
            let format = match raw {
                Raw::Grey => PixelFormat::Grey,
                Raw::Rgb565le => PixelFormat::Rgb565Le,
                Raw::Rgb565be => PixelFormat::Rgb565Be,
                Raw::Yuyv => PixelFormat::Yuyv,
                Raw::Uyvy => PixelFormat::Uyvy,
            };
            let mut layout = Layout::new(width, height, format);
            layout.stride = self.stride.unwrap_or(layout.stride);
            layout
        };
        pictures::Options {
            raw: self.raw.zip(self.size).map(layout),
            turn: match self.turn {
                None => Turn::None,
                Some(Degrees::Quarter) => Turn::Quarter,
                Some(Degrees::Half) => Turn::Half,
                Some(Degrees::ThreeQuarters) => Turn::ThreeQuarters,
            },
            mirror: self.mirror,
            colour: false,
        }
    }
}

/// How the input of a trained model is read.
#[derive(clap::Args)]
pub struct InputArgs {
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    rate: RateArg,
}

/// The rate of recordings.
#[derive(Default, clap::Args)]
pub struct RateArg {
    /// The samples a second of CSV recordings [default: as a column of times says]
    #[arg(long, value_name = "HZ", help_heading = "Recordings")]
    pub rate: Option<f32>,
}

impl InputArgs {
    pub fn options(&self) -> data::Options {
        data::Options {
            table: self.table.options(),
            pictures: self.pictures.options(),
            rate: self.rate.rate,
            ..Default::default()
        }
    }
}
