//! The flags that place a store in a chip's flash.

use super::size::size;
use crate::deliver::export::Placement;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;
use tinyvote_firmware::store::MemoryMap;

#[derive(clap::Args)]
#[command(next_help_heading = "Placement in flash")]
pub struct PlacementArgs {
    /// Place the store where this board's firmware has it
    #[arg(long, value_name = "NAME", value_parser = board())]
    board: Option<MemoryMap>,
    /// The address of the store's first slot, on a 4 KiB boundary
    #[arg(long, value_name = "A", value_parser = size)]
    address: Option<u32>,
    /// The size of each slot, which must be the firmware's own [default: the board's, or 128K]
    #[arg(long, value_name = "BYTES", value_parser = size)]
    slot_size: Option<u32>,
    /// Put this firmware in the same image: an ELF, .hex or .bin file, or a ready-made program such as pico2-camera
    #[arg(long, value_name = "FIRMWARE")]
    join: Option<PathBuf>,
    /// Where a .bin firmware goes [default: the start of the board's flash]
    #[arg(long, value_name = "A", value_parser = size, requires = "join")]
    firmware_address: Option<u32>,
}

impl PlacementArgs {
    pub fn options(&self) -> Placement {
        Placement {
            board: self.board,
            address: self.address,
            slot_size: self.slot_size,
            join: self.join.clone(),
            firmware_address: self.firmware_address,
        }
    }
}

fn board() -> impl TypedValueParser<Value = MemoryMap> {
    PossibleValuesParser::new(MemoryMap::ALL.iter().map(|map| map.name)).map(|name| {
        let map = MemoryMap::ALL.iter().find(|map| map.name == name);
        *map.expect("clap has checked the name")
    })
}
