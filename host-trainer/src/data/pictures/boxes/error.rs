//! What can be wrong with the files that mark objects in photos.

use crate::base::text::{printable, quoted, shown};
use std::path::PathBuf;

/// Where a box is in its file. Each is counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoxPlace {
    /// In a table.
    #[error("row {0}")]
    Row(usize),
    /// In a YOLO file.
    #[error("line {0}")]
    Line(usize),
    /// In a Pascal VOC file.
    #[error("object {0}")]
    Object(usize),
    /// In a COCO file.
    #[error("annotation {0}")]
    Annotation(usize),
}

/// What is wrong with a file or folder of boxes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BoxFault {
    /// The folder holds no labels in a format that is read.
    #[error("it holds no COCO JSON, Pascal VOC or YOLO labels")]
    NoLabels,
    /// No labels have a photo.
    #[error(
        "it has the labels of no photo that is here; export the pictures with their labels, and give the folder that holds both"
    )]
    NoPhotos,
    /// The file is one of those that make up a folder of labels.
    #[error("it is only a part of some labels; give the folder that holds them and their pictures")]
    PartOfAFolder,
    /// The file is not of this format, and its parser said this.
    #[error("it is not {}: {}", .0, printable(.1))]
    Malformed(&'static str, String),
    /// The file passes this limit.
    #[error("it passes the limit of {0}")]
    Limit(String),
    /// The boxes are of these kinds, and the model knows none of them.
    #[error("the boxes are of several kinds, and none is the model's; {}", classes_there(.0))]
    SeveralKinds(Vec<String>),
    /// These two labels barely differ.
    #[error("it has both {} and {}, which may be one class or two; spell them alike", quoted(&.0[0]), quoted(&.0[1]))]
    TwinClasses([String; 2]),
    /// An entry lacks this.
    #[error("{0} needs {1}")]
    Incomplete(BoxPlace, &'static str),
    /// An entry's numbers are not a box.
    #[error(
        "{0} is not a box, which needs a left, a top, and a width and height that are not negative"
    )]
    NotABox(BoxPlace),
    /// The middle of a box is outside its photo.
    #[error("{place} is outside {}, which is {}x{}", shown(photo), size.0, size.1)]
    Outside {
        /// The box.
        place: BoxPlace,
        /// The photo.
        photo: PathBuf,
        /// Its width and height.
        size: (u32, u32),
    },
    /// The boxes were drawn on a picture of another shape.
    #[error("it gives {} as {}x{}, but that is {}x{}; if it was cropped or turned since, label it again, or else correct the size", shown(photo), stated.0, stated.1, size.0, size.1)]
    OtherSize {
        /// The photo.
        photo: PathBuf,
        /// The width and height in the labels.
        stated: (u32, u32),
        /// Those of the upright photo.
        size: (u32, u32),
    },
    /// The photo of this name is not found.
    #[error("its picture {} is not beside it, or in images or ../images", quoted(.0))]
    NoPhoto(String),
    /// The labels might be those of either of these photos.
    #[error("it may be about {} or {}; remove or rename one", shown(.0), shown(.1))]
    TwoPhotos(PathBuf, PathBuf),
    /// Two photos have this ID.
    #[error("two of its images have the ID {}", quoted(.0))]
    SameId(String),
    /// A box is on the photo of this ID, which is not listed.
    #[error("{} is on the image {}, which is not listed", .0, quoted(.1))]
    UnlistedPhoto(BoxPlace, String),
    /// A box is of the class of this number, which has no name.
    #[error("{} is of the class {}, which the list of classes does not have", .0, quoted(.1))]
    UnlistedClass(BoxPlace, String),
    /// No box is of this class. They are of those.
    #[error("no box is of the class {}; {}", quoted(.0), classes_there(.1))]
    NoSuchClass(String, Vec<String>),
}

/// All of them, since the user has to pick one.
fn classes_there(classes: &[String]) -> String {
    match Vec::from_iter(classes.iter().map(|class| quoted(class))).join(", ") {
        none if none.is_empty() => "none has a class".into(),
        names => format!("they are of {names}"),
    }
}
