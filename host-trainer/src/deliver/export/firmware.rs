//! Reads the bytes that a firmware file puts in flash.

use crate::base::error::FirmwareFault;
use crate::deliver::programs;
use ihex::Record;
use object::read::elf::{ElfFile32, ProgramHeader, SectionHeader};
use object::{Endianness, Object, ObjectSymbol, elf};
use std::{fs, path::Path};
use tinyvote_format::{Body, Model};

/// Leaves room for an ELF file's debugging information.
const MAX_FILE_SIZE: u64 = 256 << 20;

type Segments = Vec<(u32, Vec<u8>)>;
type Result<T> = std::result::Result<T, FirmwareFault>;

fn malformed(how: impl ToString) -> FirmwareFault {
    FirmwareFault::Malformed(how.to_string())
}

/// Refuses the name of a ready-made program that is built without what `model` needs, and so would boot empty.
pub(super) fn check_runs(file: &Path, model: &Model<'_>) -> Result<()> {
    let name = file.to_str().filter(|_| !file.is_file()).unwrap_or("");
    let (convolves, has_signal) = match model.body() {
        Body::Classifier(front_end) => (front_end.trunk().is_some(), front_end.signal().is_some()),
        Body::Detector(cascade) => (cascade.is_none() || model.judge().is_some(), false),
    };
    let is_for_sensors = name == "pico-sensors";
    if has_signal && (is_for_sensors || name.ends_with("-camera")) {
        Err(FirmwareFault::CannotRun("a signal", "pico-microphone"))
    } else if convolves && is_for_sensors {
        Err(FirmwareFault::CannotRun("convolutions", "pico-camera"))
    } else {
        Ok(())
    }
}

/// A `.hex` or `.bin` file by its extension, and otherwise an ELF file, which often has none.
/// A bin file goes at `flash`. A board's own program must have been linked for this `store`, if one is given.
pub(super) fn read(file: &Path, flash: Option<u32>, store: Option<u32>) -> Result<Segments> {
    let file = &programs::file_or_program(file)?;
    let size = fs::metadata(file)?.len();
    if size > MAX_FILE_SIZE {
        return Err(malformed("it is larger than 256 MiB"));
    }
    let bytes = fs::read(file)?;
    let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        _ if bytes.starts_with(&elf::ELFMAG) => from_elf(&bytes, store),
        Some("hex" | "ihex") => from_hex(&String::from_utf8_lossy(&bytes)),
        Some("bin") => Ok(vec![(flash.ok_or(FirmwareFault::NoAddress)?, bytes)]),
        _ => Err(malformed("it is not an ELF, .hex or .bin file")),
    }
}

/// Sections at their load addresses, as objcopy has it: a segment may also span the ELF's own headers.
fn from_elf(bytes: &[u8], store: Option<u32>) -> Result<Segments> {
    let file = ElfFile32::<Endianness>::parse(bytes)
        .map_err(|_| malformed("it is not a 32-bit ELF file"))?;
    // The two Picos' programs start at the same address, so only this tells them apart.
    let own = file
        .symbol_by_name("_store_start")
        .map(|symbol| symbol.address() as u32);
    if let Some((own, store)) = own.zip(store).filter(|(own, store)| own != store) {
        return Err(FirmwareFault::OtherStore { own, store });
    }
    let endian = file.endian();
    let mut segments = Vec::new();
    for section in file.elf_section_table().iter() {
        if section.sh_flags(endian) & elf::SHF_ALLOC == 0 {
            continue;
        }
        let address = file.elf_program_headers().iter().find_map(|header| {
            let offset = section.sh_offset(endian);
            let within = offset.checked_sub(header.p_offset(endian))?;
            (header.p_type(endian) == elf::PT_LOAD && within < header.p_filesz(endian))
                .then(|| header.p_paddr(endian).wrapping_add(within))
        });
        if let Some(address) = address {
            segments.push((
                address,
                section.data(endian, bytes).map_err(malformed)?.to_vec(),
            ));
        }
    }
    Ok(segments)
}

fn from_hex(text: &str) -> Result<Segments> {
    let (mut segments, mut base) = (Vec::new(), 0);
    // DOS tools end a text file with Ctrl-Z.
    let lines = (1..).zip(text.trim_end_matches('\x1a').lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    while let Some((number, line)) = lines.next() {
        let record = Record::from_record_string(line);
        match record
            .map_err(|cause| malformed(format!("line {number} is not Intel HEX: {cause}")))?
        {
            Record::Data { offset, value } => segments.push((base + u32::from(offset), value)),
            Record::ExtendedLinearAddress(high) => base = u32::from(high) << 16,
            Record::ExtendedSegmentAddress(segment) => base = u32::from(segment) << 4,
            Record::StartLinearAddress(_) | Record::StartSegmentAddress { .. } => {}
            Record::EndOfFile => {
                return match lines.find(|(_, line)| line.starts_with(':')) {
                    Some((more, _)) => Err(malformed(format!(
                        "line {more} follows its end-of-file record, and a programmer would drop it; merge HEX files with srec_cat or mergehex, not cat"
                    ))),
                    None => Ok(segments),
                };
            }
        }
    }
    Err(malformed(
        "it has no end-of-file record, so it may be cut short",
    ))
}
