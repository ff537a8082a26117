//! Front ends as a model file holds them.

use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{ModelFault, Result};
use crate::data::{FrontEnd, Inputs, Schema, Trunk, pictures::Regions, signals::Signal};
use tinyvote_format::Body;
use tinyvote_format::layout::front_end::FrontEnd as Stored;
use tinyvote_format::layout::{header::tag, signal};

impl Trained {
    /// What this classifier takes and answers, for [`data::for_model`](crate::data::for_model).
    pub fn inputs(&self) -> Result<Inputs> {
        let model = self.model();
        let front_end = match *model.body() {
            Body::Classifier(Stored::Row(_) | Stored::MarkedRow(..)) => FrontEnd::Columns,
            Body::Classifier(Stored::Picture { width, height, .. }) => {
                FrontEnd::Shrink { width, height }
            }
            Body::Classifier(Stored::Trunk { section, .. }) => {
                FrontEnd::Trunk(Trunk::new(section.into()).expect("the model was checked"))
            }
            Body::Classifier(Stored::Signal { section, trunk, .. }) => FrontEnd::Signal(
                Signal::of(signal::Signal::checked(section), Trunk::new(trunk.into())),
            ),
            Body::Detector(_) => Err(ModelFault::Detector)?,
        };
        Ok(Inputs {
            front_end,
            schema: Schema::of(&model),
            regions: Regions::of(&model),
        })
    }
}

impl From<&FrontEnd> for Sections {
    fn from(front_end: &FrontEnd) -> Self {
        match front_end {
            FrontEnd::Columns => Self::default(),
            &FrontEnd::Shrink { width, height } => {
                Self::default().with(tag::IMAGE, vec![width, height])
            }
            FrontEnd::Trunk(trunk) => Self::default().with(tag::TRUNK, trunk.section().into()),
            FrontEnd::Signal(signal) => {
                let sections = Self::default().with(tag::SIGNAL, signal.section());
                match &signal.trunk {
                    Some(trunk) => sections.with(tag::TRUNK, trunk.section().into()),
                    None => sections,
                }
            }
        }
    }
}
