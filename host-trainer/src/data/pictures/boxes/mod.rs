//! Boxes that mark objects in photos: our table, COCO JSON, Pascal VOC and YOLO.
//!
//! Each format yields `Sheet`s, which say what one file says of one photo. `Labelled` then checks
//! the boxes, and keeps those of the wanted classes.

mod area;
mod coco;
pub(crate) mod error;
mod folder;
mod labelled;
mod list;
mod marked;
mod mot;
mod sheet;
mod source;
mod voc;
mod yolo;
mod yolo_names;

pub(crate) use area::Area;
pub(crate) use labelled::{Labelled, is_labelled, read};
pub(crate) use marked::{Mark, Marked};
pub(crate) use mot::{Detected, EDGES, read_detections};
