//! What can be changed in a finished model, without training it again.

use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{OptionFault, Result};
use crate::data::pictures::Regions;
use tinyvote_firmware::Score;
use tinyvote_format::{layout::header::tag, write};

/// Changes to a model. What is `None` stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The least score of a box that a detector reports by default.
    pub threshold: Option<Score>,
    /// The regions of a classifier of pictures, in place of any that it has.
    pub regions: Option<Regions>,
}

impl Trained {
    /// This model with these `settings`. Any setting drops its signature.
    pub fn configured(&self, settings: &Settings) -> Result<Self> {
        let mut trained = self.clone();
        if let Some(threshold) = settings.threshold {
            trained = trained.with_threshold(threshold)?;
        }
        if let Some(regions) = &settings.regions {
            trained = trained.with_regions(regions)?;
        }
        Ok(trained)
    }

    fn with_regions(&self, regions: &Regions) -> Result<Self> {
        let size = self
            .inputs()
            .ok()
            .and_then(|it| it.front_end.picture_size());
        OptionFault::refuse([("region", size.is_none())], "classifiers of pictures")?;
        regions.check()?;
        let mut sections = Sections::of(self)?.into_map();
        match regions.each.is_empty() {
            true => sections.remove(&tag::REGIONS),
            false => sections.insert(tag::REGIONS, regions.section()),
        };
        Ok(Self::from_bytes(write::file(&sections))?)
    }
}
