//! Why an image or a source file cannot be made.

use crate::base::text::shown;
use std::{io, ops::Range, path::PathBuf};

/// Why an image or a source file cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportFault {
    /// Neither a board nor an address was given.
    #[error("say where the store lies")]
    NoAddress,
    /// The store lies at or below the start of the board's flash.
    #[error(
        "the address {address:#x} leaves no room for the firmware of {board}, which starts at {flash:#x}"
    )]
    NoRoom {
        /// The store's address.
        address: u32,
        /// The board's name.
        board: &'static str,
        /// The start of its flash.
        flash: u32,
    },
    /// The store's address is inside a sector.
    #[error(
        "the address {0:#x} is not on a 4 KiB boundary, so programming would damage what lies beside it"
    )]
    Unaligned(u32),
    /// A slot of this size would end inside a sector.
    #[error("the slot size, {0} bytes, is not a whole number of 4 KiB sectors")]
    SlotSize(u32),
    /// The model does not fit a slot.
    #[error("the model is {length} bytes and a slot holds {capacity}")]
    TooLarge {
        /// The model's bytes.
        length: u32,
        /// The most that fit.
        capacity: u32,
    },
    /// The store at these addresses does not fit 32 bits.
    #[error("two slots at {:#x}..{:#x} pass the end of the address space", .0.start, .0.end)]
    PastTheEnd(Range<u64>),
    /// The image spans this many bytes, most of them gaps.
    #[error("the image spans {0} bytes, too many for a bin file")]
    TooSparse(u64),
    /// This firmware cannot be put in the image.
    #[error("cannot join {}: {}", shown(.0), .1)]
    Join(PathBuf, FirmwareFault),
}

/// Why firmware cannot be put beside a store.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FirmwareFault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not whole, sound firmware in a known format. This says how.
    #[error("{0}")]
    Malformed(String),
    /// It is a bin file, and no address was given.
    #[error("a bin file has no address")]
    NoAddress,
    /// It lies outside the board's flash.
    #[error("it starts at {start:#x}, and the flash at {flash:#x}; is it for another board?")]
    OtherBoard {
        /// Its lowest address.
        start: u32,
        /// The start of the flash.
        flash: u32,
    },
    /// It looks for its store elsewhere than the board has it.
    #[error(
        "it keeps its store at {own:#x}, and the board at {store:#x}; is it for another board?"
    )]
    OtherStore {
        /// The firmware's address.
        own: u32,
        /// The board's.
        store: u32,
    },
    /// It is a ready-made program that refuses the model.
    #[error("it runs no model with {0}; {1} does")]
    CannotRun(&'static str, &'static str),
    /// It lies where the store does.
    #[error("its bytes at {:#x}..{:#x} overlap the store at {:#x}..{:#x}", bytes.start, bytes.end, store.start, store.end)]
    Overlap {
        /// The addresses of those bytes.
        bytes: Range<u64>,
        /// The store's.
        store: Range<u64>,
    },
}
