//! A ready store, perhaps with firmware beside it, as bin, Intel HEX or UF2.

use super::firmware;
use anyhow::{Context, Result, ensure};
use ihex::Record;
use std::{collections::BTreeMap, ops::Range, path::Path};
use tinyvote_firmware::store::{self, RECORD_AREA, factory_record};
use tinyvote_format::Model;

/// What the RP2040's bootloader erases at a time, and the page of most other chips.
const SECTOR: u32 = 4096;
const MAX_BIN_SIZE: u64 = 64 << 20;
const UF2_PAYLOAD: usize = 256;

/// Where a store lies in a chip's flash.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The address of slot 0.
    pub address: u32,
    pub slot_size: u32,
    /// The address of the firmware, if it is known.
    pub firmware_address: Option<u32>,
}

/// Bytes at addresses.
pub struct Image {
    /// By address; none is empty and none overlaps another.
    segments: Vec<(u32, Vec<u8>)>,
    placement: Placement,
}

impl Image {
    /// A store that boots `model`, whatever the flash held before.
    pub fn of_store(model: &Model, placement: Placement) -> Result<Self> {
        let Placement {
            address, slot_size, ..
        } = placement;
        ensure!(
            address.is_multiple_of(SECTOR),
            "the address {address:#x} is not on a 4 KiB boundary, so programming would damage what lies beside it"
        );
        ensure!(
            slot_size > 0 && slot_size.is_multiple_of(SECTOR),
            "the slot size, {slot_size} bytes, is not a whole number of 4 KiB sectors"
        );
        let (length, capacity) = (model.bytes().len() as u32, slot_size - RECORD_AREA as u32);
        if length > capacity {
            // The store's own words, but no device has refused.
            anyhow::bail!("{}", store::Error::TooLarge { length, capacity });
        }
        let mut image = Self {
            segments: Vec::new(),
            placement,
        };
        ensure!(
            image.store().end <= 1 << 32,
            "two slots of {slot_size} bytes at {address:#x} pass the end of the address space"
        );
        image.segments = vec![
            (address, [&factory_record(model), model.bytes()].concat()),
            // Zeros, because programmers skip pages of ones, which would leave a later record alive.
            (address + slot_size, vec![0; RECORD_AREA]),
        ];
        Ok(image)
    }

    /// Adds the firmware in an ELF, Intel HEX or bin file.
    pub fn join(&mut self, file: &Path) -> Result<()> {
        let segments = firmware::read(file, self.placement.firmware_address);
        segments
            .and_then(|segments| self.add_firmware(segments))
            .with_context(|| format!("cannot join {}", file.display()))
    }

    fn add_firmware(&mut self, mut segments: Vec<(u32, Vec<u8>)>) -> Result<()> {
        segments.retain(|(_, bytes)| !bytes.is_empty());
        segments.sort();
        let start = segments.first().context("it holds nothing to program")?.0;
        if let Some(expected) = self.placement.firmware_address {
            ensure!(
                (expected..expected.saturating_add(16 << 20)).contains(&start),
                "it starts at {start:#x}, and the flash at {expected:#x}; is it for another board?"
            );
        }
        let store = self.store();
        let mut end = 0;
        for segment in &segments {
            let span = span(segment);
            ensure!(
                span.end <= store.start || store.end <= span.start,
                "its bytes at {:#x}..{:#x} overlap the store at {:#x}..{:#x}",
                span.start,
                span.end,
                store.start,
                store.end
            );
            ensure!(end <= span.start, "it gives {:#x} twice", span.start);
            ensure!(
                span.end <= 1 << 32,
                "it passes the end of the address space"
            );
            end = span.end;
        }
        self.segments.append(&mut segments);
        self.segments.sort();
        Ok(())
    }

    /// The addresses of both slots. Later updates write anywhere in them.
    pub fn store(&self) -> Range<u64> {
        let start = u64::from(self.placement.address);
        start..start + 2 * u64::from(self.placement.slot_size)
    }

    /// The lowest address, which is where a bin file goes.
    pub fn start(&self) -> u32 {
        self.segments[0].0
    }

    /// Everything from [`start`](Self::start) through the store, with gaps as erased flash.
    pub fn to_bin(&self) -> Result<Vec<u8>> {
        let ends = self.segments.iter().map(|segment| span(segment).end);
        let size = ends.fold(self.store().end, u64::max) - u64::from(self.start());
        ensure!(
            size <= MAX_BIN_SIZE,
            "the image spans {size} bytes, too many for a bin file; use `--format hex`"
        );
        let mut bin = vec![0xFF; size as usize];
        for (address, bytes) in &self.segments {
            bin[(address - self.start()) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(bin)
    }

    pub fn to_hex(&self) -> Result<String> {
        let mut records = Vec::new();
        let mut bank = None;
        for (address, bytes) in self.aligned_pieces(16) {
            let high = (address >> 16) as u16;
            if bank.replace(high) != Some(high) {
                records.push(Record::ExtendedLinearAddress(high));
            }
            records.push(Record::Data {
                offset: address as u16,
                value: bytes.to_vec(),
            });
        }
        records.push(Record::EndOfFile);
        Ok(ihex::create_object_file_representation(&records)?)
    }

    /// Every touched sector is sent whole: the RP2040's ROM decides when to erase by counting blocks.
    pub fn to_uf2(&self, family: Option<u32>) -> Vec<u8> {
        let mut sectors = BTreeMap::new();
        for (address, bytes) in self.aligned_pieces(SECTOR) {
            let within = address % SECTOR;
            let sector = sectors.entry(address - within);
            let sector = sector.or_insert([0xFF; SECTOR as usize]);
            sector[within as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        let count = (sectors.len() * SECTOR as usize / UF2_PAYLOAD) as u32;
        let mut uf2 = Vec::new();
        for (start, sector) in &sectors {
            for (index, payload) in sector.chunks(UF2_PAYLOAD).enumerate() {
                let header = [
                    0x0A32_4655,
                    0x9E5D_5157,
                    if family.is_some() { 0x2000 } else { 0 },
                    start + (index * UF2_PAYLOAD) as u32,
                    UF2_PAYLOAD as u32,
                    (uf2.len() / 512) as u32,
                    count,
                    family.unwrap_or(0),
                ];
                uf2.extend(header.into_iter().flat_map(u32::to_le_bytes));
                uf2.extend(payload);
                uf2.extend([0; 476 - UF2_PAYLOAD]);
                uf2.extend(0x0AB1_6F30_u32.to_le_bytes());
            }
        }
        uf2
    }

    /// The segments, cut at every multiple of `size`.
    fn aligned_pieces(&self, size: u32) -> impl Iterator<Item = (u32, &[u8])> {
        self.segments.iter().flat_map(move |(start, bytes)| {
            let mut done = 0;
            std::iter::from_fn(move || {
                let rest = bytes.get(done..).filter(|rest| !rest.is_empty())?;
                let address = start + done as u32;
                let piece = &rest[..rest.len().min((size - address % size) as usize)];
                done += piece.len();
                Some((address, piece))
            })
        })
    }
}

fn span((address, bytes): &(u32, Vec<u8>)) -> Range<u64> {
    u64::from(*address)..u64::from(*address) + bytes.len() as u64
}
