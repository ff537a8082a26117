//! `inspect`.

use super::device::DeviceArgs;
use super::size::sides;
use super::terminal::{note, report};
use crate::base::error::{Error, FileKind, ModelFault, OptionFault};
use crate::deliver::stored_model;
use crate::model::Trained;
use crate::report::Inspection;
use anyhow::Result;
use std::path::PathBuf;
use tinyvote_firmware::{Error::WrongModel, trainer::frame_scratch_size};
use tinyvote_format::limits::FRAME_SIDE;

#[derive(clap::Args)]
pub struct Inspect {
    /// A .tvm file, the bin image of a store, "face", or "held" for the device's own
    model: PathBuf,
    /// The frame that cycles are estimated for [default: 160x120, or the input of its convolutions]
    #[arg(long, value_name = "WxH", value_parser = sides::<u16>)]
    frame: Option<(u16, u16)>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let inspect = |trained: &Trained| {
            if let Some(size) = self.frame {
                let fits = frame_scratch_size(&trained.model(), size, &Default::default());
                let refusal = [("frame", fits == Err(WrongModel))];
                OptionFault::refuse(refusal, "models that take frames")?;
                let is_frame = usize::from(size.0.max(size.1)) <= FRAME_SIDE;
                OptionFault::check(
                    is_frame,
                    "frame",
                    format_args!("at most {FRAME_SIDE} a side"),
                )?;
                if trained.model().regions().next().is_some() {
                    fits.map_err(Error::from)?;
                }
            }
            Ok(Inspection::with_frame(trained, self.frame))
        };
        let of_model = self.device.run(&self.model, |trained, _| inspect(trained));
        let inspection = match of_model.as_ref().map_err(anyhow::Error::downcast_ref) {
            Err(Some(Error::Load {
                fault: ModelFault::OtherFile(FileKind::Store),
                ..
            })) => {
                note("note: this is an image of a store; a device would boot this model from it");
                inspect(&stored_model(&self.model)?)?
            }
            _ => of_model?,
        };
        report(self.json, &inspection, &inspection)
    }
}
