//! Photos with their objects.

use super::area::Area;
use crate::base::error::{Error, PictureFault};
use crate::data::names::tidy;
use std::path::PathBuf;

/// One object in a photo.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    /// In pixels of the upright photo.
    pub area: Area,
    /// The person or recording that it belongs to, if the file says.
    pub group: Option<String>,
    /// What it is, if the file says.
    pub class: Option<String>,
    /// It is difficult or a crowd: to miss it is no fault, and a box on it is not false.
    pub ignored: bool,
}

impl Mark {
    pub fn new(area: Area, class: &str) -> Self {
        Self {
            area,
            group: None,
            class: Some(tidy(class).into_owned()).filter(|class| !class.is_empty()),
            ignored: false,
        }
    }
}

/// A photo with all of its objects.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marked {
    pub path: PathBuf,
    pub objects: Vec<Mark>,
}

impl Marked {
    /// Fails unless the middle of each box lies in a photo of this size.
    pub fn check_size(&self, width: u32, height: u32) -> Result<(), Error> {
        for Mark { area, .. } in &self.objects {
            if !area.is_within(width, height) {
                let (corner, size) = ((area.x, area.y), (width, height));
                let fault = PictureFault::BoxOutside { corner, size };
                return Err(Error::read(&self.path, fault));
            }
        }
        Ok(())
    }
}
