//! What can be wrong with a picture, or with a folder of them.

use crate::base::text::{first_few, printable, quoted, shown};
use std::path::PathBuf;
use tinyvote_format::limits::{COLUMNS, FRAME_SIDE};

/// What is wrong with a picture, or with a folder of them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureFault {
    /// The file is in none of the formats that are read.
    #[error("it is not a PNG, JPEG, GIF, BMP, TIFF, WebP or PNM file; convert it")]
    UnknownFormat,
    /// The file is HEIC or AVIF, whatever its name.
    #[error(
        "it is a HEIC or AVIF picture; convert it to JPEG or PNG, or set the phone's camera to save JPEG"
    )]
    Heif,
    /// Some or all of the file is missing.
    #[error("the file is cut short")]
    CutShort,
    /// The decoder failed, and said this.
    #[error("{}", printable(.0))]
    Damaged(String),
    /// The picture has this width and height, which is too large.
    #[error("it is {0}x{1}, and a side may have at most {FRAME_SIDE} pixels")]
    TooLarge(u32, u32),
    /// A picture of 16 bits uses a small part of their range, so no scaling to 8 bits is the plain one.
    #[error(
        "its 16-bit levels run only from {low} to {high}, as a thermal or 12-bit camera's do, and their top 8 bits would show little; scale all your pictures to 8 bits as your firmware will"
    )]
    Narrow {
        /// Its darkest level.
        low: u16,
        /// Its brightest.
        high: u16,
    },
    /// The bytes are not a frame of the layout that was given.
    #[error(transparent)]
    Frame(tinyvote_firmware::Error),
    /// The file is far longer than one raw frame, which has this many bytes.
    #[error("the file is far longer than one frame, which is {0} bytes")]
    ManyFrames(u64),
    /// The middle of a box is outside its photo.
    #[error("the box at {},{} is outside it, which is {}x{}", corner.0, corner.1, size.0, size.1)]
    BoxOutside {
        /// The box's left and top.
        corner: (f32, f32),
        /// The photo's width and height.
        size: (u32, u32),
    },
    /// One of a model's regions cannot be cut from the picture.
    #[error("it is {}x{}, and has no region {}: {cause}", size.0, size.1, quoted(name))]
    Region {
        /// The region's name.
        name: String,
        /// The picture's width and height.
        size: (u16, u16),
        /// Why not.
        cause: tinyvote_firmware::Error,
    },
    /// A folder holds no picture.
    #[error("it holds no PNG, JPEG, GIF, BMP, TIFF, WebP or PGM file")]
    NoPictures,
    /// A folder of raw frames holds no file.
    #[error("it holds no file")]
    NoFiles,
    /// This picture is not in a class's subfolder.
    #[error("{} has no class: put the files of each class in a subfolder", shown(.0))]
    NoClass(PathBuf),
    /// This picture is not in a group's subfolder.
    #[error("{} has no group: put it in CLASS/GROUP/", shown(.0))]
    NoGroup(PathBuf),
    /// The names of these two subfolders barely differ.
    #[error("its subfolders {} and {} may be one class or two; merge them, or rename one", quoted(&.0[0]), quoted(&.0[1]))]
    TwinClasses([String; 2]),
    /// The subfolders have these names, which are the parts of a data set.
    #[error("its subfolders {} are parts of a data set, not classes; give the folder that has a subfolder for each class", first_few(.0))]
    Splits(Vec<String>),
    /// The subfolder of this name is none of these classes, which are a model's.
    #[error("the folder {} is none of the model's classes, {}", quoted(.0), first_few(.1))]
    UnknownClass(String, Vec<String>),
    /// The subfolder of this name is to give a value.
    #[error("the folder {} is not a number; name each subfolder for the value of its files, such as 12.5", quoted(.0))]
    NotANumber(String),
    /// The size to shrink to has more pixels than a model has columns.
    #[error("a picture can be classified at up to {COLUMNS} pixels")]
    TooManyPixels,
}
