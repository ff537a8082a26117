//! Names the files that are easily taken for a model.

use crate::base::error::FileKind;

/// Starts a shard file, before the version that wrote it.
pub const SHARD: &str = "tinyvote shard ";
/// The first line of exported source has this comment.
pub const NOTICE: &str = "A tinyvote model, written by `tinyvote export`. Do not edit.";

/// What `file` is, given that it is no model.
pub fn name(file: &[u8]) -> Option<FileKind> {
    let starts = |magic: &[u8]| file.starts_with(magic);
    let is_hex = |line: &[u8]| line[0] == b':' && line[1..].iter().all(u8::is_ascii_hexdigit);
    let second_slot = &file[file.len() / 2..];
    [
        (starts(SHARD.as_bytes()), FileKind::Shard),
        (is_slot(file) || is_slot(second_slot), FileKind::Store),
        (file.get(4..8) == Some(b"TFL3"), FileKind::Tflite),
        (starts(b"UF2\n"), FileKind::Uf2),
        (starts(b"\x7FELF"), FileKind::Elf),
        (file.get(..11).is_some_and(is_hex), FileKind::Hex),
        (
            (file.get(3..)).is_some_and(|comment| comment.starts_with(NOTICE.as_bytes())),
            FileKind::Source,
        ),
    ]
    .into_iter()
    .find_map(|(is, kind)| is.then_some(kind))
}

/// Whether `flash` starts with a store's record.
pub fn is_slot(flash: &[u8]) -> bool {
    flash.starts_with(b"TVS1")
}
