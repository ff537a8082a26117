//! Front ends as a model file holds them. No other file of the trainer asks a model's `Kind`.

use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{ModelFault, Result};
use crate::data::{FrontEnd, Inputs, Schema};
use tinyvote_format::Kind;
use tinyvote_format::layout::header::tag;

impl Trained {
    /// What this classifier takes and answers, for [`data::for_model`](crate::data::for_model).
    pub fn inputs(&self) -> Result<Inputs> {
        let model = self.model();
        let front_end = match model.kind() {
            Kind::Table => FrontEnd::Columns,
            Kind::Image { width, height } => FrontEnd::Shrink { width, height },
            Kind::Detector { .. } => Err(ModelFault::Detector)?,
            // Another crate's enum may grow, and a kind that is not known here is refused.
            _ => Err(tinyvote_firmware::Error::WrongModel)?,
        };
        Ok(Inputs {
            front_end,
            schema: Schema::of(&model),
        })
    }
}

impl From<FrontEnd> for Sections {
    fn from(front_end: FrontEnd) -> Self {
        match front_end {
            FrontEnd::Columns => Self::default(),
            FrontEnd::Shrink { width, height } => {
                Self::default().with(tag::IMAGE, vec![width, height])
            }
        }
    }
}
