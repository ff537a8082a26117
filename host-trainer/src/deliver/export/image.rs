//! A ready store, perhaps with firmware beside it, as bin, Intel HEX or UF2.

use super::{firmware, placement::Placement};
use crate::base::error::{ExportFault, FirmwareFault};
use ihex::Record;
use std::{collections::BTreeMap, ops::Range};
use tinyvote_firmware::store::{RECORD_AREA, factory_record, former_slot};
use tinyvote_format::Model;

/// What the RP2040's bootloader erases at a time, and the page of most other chips.
const SECTOR: u32 = 4096;
/// More than any microcontroller's flash: a larger image means that an address is wrong.
const MAX_BIN_SIZE: u64 = 64 << 20;
const UF2_PAYLOAD: usize = 256;

/// Bytes at addresses.
pub struct Image {
    /// By address; none is empty and none overlaps another.
    segments: Vec<(u32, Vec<u8>)>,
    /// The addresses of both slots.
    store: Range<u64>,
}

impl Image {
    /// A store that boots `model`, whatever the flash held before, and any firmware that is joined to it.
    /// A store alone, in a format without addresses, is `relocatable`.
    pub fn new(
        model: &Model,
        placement: &Placement,
        relocatable: bool,
    ) -> Result<Self, ExportFault> {
        if let Some((board, address)) = placement.board.zip(placement.address)
            && address <= board.flash
        {
            return Err(ExportFault::NoRoom {
                address,
                board: board.name,
                flash: board.flash,
            });
        }
        let anywhere = (relocatable && placement.join.is_none()).then_some(0);
        let address = placement.store_address().or(anywhere);
        let mut image = Self::of_store(
            model,
            address.ok_or(ExportFault::NoAddress)?,
            placement.slot_bytes(),
        )?;
        if let Some(file) = &placement.join {
            let flash = placement.flash_address();
            let store = placement.board.filter(|_| placement.address.is_none());
            firmware::check_runs(file, model)
                .and_then(|()| firmware::read(file, flash, store.map(|board| board.store)))
                .and_then(|segments| image.add_firmware(segments, flash))
                .map_err(|fault| ExportFault::Join(file.clone(), fault))?;
        }
        Ok(image)
    }

    fn of_store(model: &Model, address: u32, slot_size: u32) -> Result<Self, ExportFault> {
        if !address.is_multiple_of(SECTOR) {
            return Err(ExportFault::Unaligned(address));
        }
        if slot_size == 0 || !slot_size.is_multiple_of(SECTOR) {
            return Err(ExportFault::SlotSize(slot_size));
        }
        let (length, capacity) = (model.bytes().len() as u32, slot_size - RECORD_AREA as u32);
        if length > capacity {
            return Err(ExportFault::TooLarge { length, capacity });
        }
        let store = u64::from(address)..u64::from(address) + 2 * u64::from(slot_size);
        if store.end > 1 << 32 {
            return Err(ExportFault::PastTheEnd(store));
        }
        let mut segments = vec![
            (address, [&factory_record(model), model.bytes()].concat()),
            // Zeros, because programmers skip pages of ones, which would leave a later record alive.
            (address + slot_size, vec![0; RECORD_AREA]),
        ];
        // The same at slot 1 of the layout with smaller slots, whose record a device may still hold.
        if let Some(former) =
            former_slot(slot_size).filter(|former| length <= former - RECORD_AREA as u32)
        {
            segments.insert(1, (address + former, vec![0; RECORD_AREA]));
        }
        Ok(Self { segments, store })
    }

    fn add_firmware(
        &mut self,
        mut segments: Vec<(u32, Vec<u8>)>,
        flash: Option<u32>,
    ) -> Result<(), FirmwareFault> {
        let malformed = |how: String| Err(FirmwareFault::Malformed(how));
        segments.retain(|(_, bytes)| !bytes.is_empty());
        segments.sort();
        let Some(&(start, _)) = segments.first() else {
            return malformed("it holds nothing to program".into());
        };
        if let Some(flash) = flash
            && !(flash..flash.saturating_add(16 << 20)).contains(&start)
        {
            return Err(FirmwareFault::OtherBoard { start, flash });
        }
        let mut end = 0;
        for bytes in segments.iter().map(span) {
            if bytes.end > self.store.start && self.store.end > bytes.start {
                return Err(FirmwareFault::Overlap {
                    bytes,
                    store: self.store(),
                });
            } else if end > bytes.start {
                return malformed(format!("it gives {:#x} twice", bytes.start));
            } else if bytes.end > 1 << 32 {
                return malformed("it passes the end of the address space".into());
            }
            end = bytes.end;
        }
        self.segments.append(&mut segments);
        self.segments.sort();
        Ok(())
    }

    /// The addresses of both slots. Later updates write anywhere in them.
    pub fn store(&self) -> Range<u64> {
        self.store.clone()
    }

    /// The lowest address, which is where a bin file goes.
    pub fn start(&self) -> u32 {
        self.segments[0].0
    }

    /// Everything from [`start`](Self::start) through the store, with gaps as erased flash.
    pub fn to_bin(&self) -> Result<Vec<u8>, ExportFault> {
        let ends = self.segments.iter().map(|segment| span(segment).end);
        let size = ends.fold(self.store().end, u64::max) - u64::from(self.start());
        if size > MAX_BIN_SIZE {
            return Err(ExportFault::TooSparse(size));
        }
        let mut bin = vec![0xFF; size as usize];
        for (address, bytes) in &self.segments {
            bin[(address - self.start()) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(bin)
    }

    pub fn to_hex(&self) -> String {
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
        ihex::create_object_file_representation(&records)
            .expect("the records are short, and end once")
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
