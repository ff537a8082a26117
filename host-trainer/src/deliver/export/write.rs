//! Writes a model in any of the exported formats.

use super::image::Image;
use super::placement::Placement;
use super::{names, source};
use crate::base::error::{OptionFault, Result};
use crate::base::file::{check_destination, has_ending, replace_file};
use crate::model::Trained;
use serde::Serialize;
use std::path::Path;

/// What a model is exported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Both slots of a store, as raw bytes.
    Bin,
    /// A store, as Intel HEX.
    Hex,
    /// A store, for a drag-and-drop bootloader.
    Uf2,
    /// The model file as a C array: static in a header, extern in any other file.
    C,
    /// The model file as a Rust array.
    Rust,
    /// The model file itself.
    Tvm,
}

/// The endings by which other programs take a file to be of each format. `None` is not exported.
const ENDINGS: [(Option<Format>, &[&str]); 7] = [
    (Some(Format::Bin), &["bin"]),
    (Some(Format::Hex), &["hex", "ihex", "ihx"]),
    (Some(Format::Uf2), &["uf2"]),
    (Some(Format::C), &["c", "h", "cc", "cpp", "hpp", "ino"]),
    (Some(Format::Rust), &["rs"]),
    (Some(Format::Tvm), &["tvm"]),
    (None, &["elf"]),
];

/// How a model is exported.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What to write.
    pub format: Format,
    /// The name of the array in C or Rust source, and the start of the other names.
    pub name: String,
    /// The UF2 family ID; by default the board's.
    pub family: Option<u32>,
    /// Where an image's store lies.
    pub placement: Placement,
}

impl Options {
    /// The defaults for `format`.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            name: "model".into(),
            family: None,
            placement: Placement::default(),
        }
    }
}

/// What was exported.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// The size of the file.
    pub file_bytes: usize,
    /// The image's lowest address, which is where a bin file goes, if that is known.
    pub start_address: Option<u32>,
    /// The store's address, if that is known.
    pub store_address: Option<u32>,
    /// The size of each slot, for an image.
    pub slot_size: Option<u32>,
    /// The terms of the model's training data, if it states any.
    pub terms: Option<String>,
    /// Why the file may not work where it is meant to.
    #[serde(skip)]
    pub cautions: Vec<Caution>,
}

/// Why an exported file may not work where it is meant to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Caution {
    /// The file's ending is that of another format: this one, if it can be exported.
    #[error(
        "the file's ending is that of another format than the one written, so other programs will misread it"
    )]
    Ending(Option<Format>),
    /// A UF2 file has no family ID.
    #[error("the file has no family ID, and many bootloaders, the Pico's among them, ignore it")]
    NoFamily,
    /// The array's name is a keyword of C++.
    #[error("the name is a keyword of C++, so only C can include the file")]
    CppKeyword,
}

/// Writes `trained` to `path`, as an image for a programmer or as source for a firmware build.
pub fn write(trained: &Trained, options: &Options, path: &Path) -> Result<Exported> {
    let Options {
        format,
        name,
        placement,
        ..
    } = options;
    let is_source = matches!(format, Format::C | Format::Rust | Format::Tvm);
    if is_source {
        OptionFault::refuse(
            placement.given(),
            "bin, hex and uf2, as the linker places C and Rust source",
        )?;
    }
    OptionFault::check(
        names::is_identifier(name),
        "name",
        "a letter followed by letters, digits and underscores",
    )?;
    OptionFault::check(
        *format != Format::C || !names::is_taken_in_c(name),
        "name",
        format_args!("another word than {name}, which is a keyword or a standard name in C"),
    )?;
    check_destination(path, &placement.join)?;

    let model = trained.model();
    let family = options
        .family
        .or(placement.board.and_then(|board| board.uf2_family));
    let mut start = None;
    let mut image = || {
        Image::new(&model, placement, *format == Format::Bin)
            .inspect(|image| start = Some(image.start()))
    };
    let bytes = match format {
        Format::C => source::c_source(&model, name, has_ending(path, &["h", "hpp"])).into_bytes(),
        Format::Rust => source::rust_source(&model, name).into_bytes(),
        Format::Tvm => model.bytes().into(),
        Format::Bin => image()?.to_bin()?,
        Format::Hex => image()?.to_hex().into_bytes(),
        Format::Uf2 => image()?.to_uf2(family),
    };
    replace_file(path, &bytes)?;

    let named = ENDINGS
        .iter()
        .find(|(_, endings)| has_ending(path, endings));
    let cautions = [
        named
            .filter(|(named, _)| *named != Some(*format))
            .map(|(named, _)| Caution::Ending(*named)),
        (*format == Format::Uf2 && family.is_none()).then_some(Caution::NoFamily),
        (*format == Format::C && names::is_keyword_of_cpp(name)).then_some(Caution::CppKeyword),
    ];
    Ok(Exported {
        file_bytes: bytes.len(),
        start_address: placement.store_address().and(start),
        store_address: placement.store_address(),
        slot_size: (!is_source).then_some(placement.slot_bytes()),
        terms: source::terms(&model).map(String::from),
        cautions: cautions.into_iter().flatten().collect(),
    })
}
