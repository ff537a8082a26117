//! Where a store lies in a chip's flash.

use std::path::PathBuf;
use tinyvote_firmware::store::MemoryMap;

/// Holds a default model, and is one erase sector on chips with the largest.
const DEFAULT_SLOT_SIZE: u32 = 128 << 10;

/// Where a store lies in a chip's flash, and what lies beside it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Placement {
    /// Places the store where this board's firmware has it.
    pub board: Option<MemoryMap>,
    /// The address of the store's first slot, on a 4 KiB boundary; by default the board's.
    pub address: Option<u32>,
    /// The size of each slot, which must be the firmware's own; by default the board's, or 128 KiB.
    pub slot_size: Option<u32>,
    /// Puts this firmware in the same image: an ELF, `.hex` or `.bin` file, or the name of a
    /// ready-made program, such as `pico2-camera`.
    pub join: Option<PathBuf>,
    /// Where a `.bin` firmware goes; by default the start of the board's flash.
    pub firmware_address: Option<u32>,
}

impl Placement {
    /// The name of each option, and whether it was given.
    pub(crate) fn given(&self) -> [(&'static str, bool); 4] {
        [
            ("board", self.board.is_some()),
            ("address", self.address.is_some()),
            ("slot_size", self.slot_size.is_some()),
            ("join", self.join.is_some()),
        ]
    }

    pub(super) fn store_address(&self) -> Option<u32> {
        self.address.or(self.board.map(|board| board.store))
    }

    pub(super) fn slot_bytes(&self) -> u32 {
        let of_board = self.board.map(|board| board.slot_size);
        self.slot_size.or(of_board).unwrap_or(DEFAULT_SLOT_SIZE)
    }

    pub(super) fn flash_address(&self) -> Option<u32> {
        self.firmware_address
            .or(self.board.map(|board| board.flash))
    }
}
