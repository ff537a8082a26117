//! The options that place a store in a chip's flash.

use super::size;
use crate::deliver::export::{Image, Placement};
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;
use tinyvote_firmware::store::MemoryMap;
use tinyvote_format::Model;

const DEFAULT_SLOT_SIZE: u32 = 128 << 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Placement in flash")]
pub struct PlacementArgs {
    /// Place the store where this board's firmware has it
    #[arg(long, value_name = "NAME", value_parser = board())]
    pub board: Option<MemoryMap>,
    /// The address of the store's first slot, on a 4 KiB boundary
    #[arg(long, value_name = "A", value_parser = size)]
    address: Option<u32>,
    /// The size of each slot, which must be the firmware's own [default: the board's, or 128K]
    #[arg(long, value_name = "BYTES", value_parser = size)]
    slot_size: Option<u32>,
    /// Put this firmware (ELF, .hex or .bin) in the same image
    #[arg(long, value_name = "FIRMWARE")]
    pub join: Option<PathBuf>,
    /// Where a .bin firmware goes [default: the start of the board's flash]
    #[arg(long, value_name = "A", value_parser = size, requires = "join")]
    firmware_address: Option<u32>,
}

impl PlacementArgs {
    pub fn is_given(&self) -> bool {
        self.address().is_some() || self.slot_size.is_some() || self.join.is_some()
    }

    pub fn address(&self) -> Option<u32> {
        self.address.or(self.board.map(|board| board.store))
    }

    pub fn slot_size(&self) -> u32 {
        let of_board = self.board.map(|board| board.slot_size);
        self.slot_size.or(of_board).unwrap_or(DEFAULT_SLOT_SIZE)
    }

    /// The image for `model`. A store alone, in a format without addresses, is `relocatable`.
    pub fn image(&self, model: &Model, relocatable: bool) -> Result<Image> {
        if let Some((board, address)) = self.board.zip(self.address) {
            ensure!(
                address > board.flash,
                "--address {address:#x} leaves no room for the firmware of {}, which starts at {:#x}",
                board.name,
                board.flash
            );
        }
        let anywhere = (relocatable && self.join.is_none()).then_some(0);
        let address = self.address().or(anywhere);
        let placement = Placement {
            address: address.context("say where the store lies, with `--board` or `--address`")?,
            slot_size: self.slot_size(),
            firmware_address: self.firmware_address.or(self.board.map(|b| b.flash)),
        };
        let mut image = Image::of_store(model, placement)?;
        if let Some(firmware) = &self.join {
            image.join(firmware)?;
        }
        Ok(image)
    }
}

fn board() -> impl TypedValueParser<Value = MemoryMap> {
    PossibleValuesParser::new(MemoryMap::ALL.iter().map(|map| map.name)).map(|name| {
        let map = MemoryMap::ALL.iter().find(|map| map.name == name);
        *map.expect("clap has checked the name")
    })
}
