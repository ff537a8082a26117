//! Our own table of boxes.

use super::sheet::{Sheet, Units};
use super::{area::Area, marked::Mark, source::located};
use crate::base::error::{BoxPlace, ReadFault, RowFault};
use crate::data::{note::Note, table};
use std::path::Path;

/// Reads a table of `file,x,y,w,h` and perhaps a group and a class, whose files are relative to
/// its folder. A row without a box names a photo without objects.
pub(super) fn read(
    path: &Path,
    options: &table::Options,
) -> Result<(Vec<Sheet>, Vec<Note>), ReadFault> {
    let texts = ["file", "group", "class", "label", "category"];
    let (records, notes) = table::records(path, options, texts, ["x", "y", "w", "h"])?;
    let folder = path.parent().unwrap_or(path);
    let mut sheets = Vec::new();
    for record in records {
        let (row, [file, group, kinds @ ..]) = (record.row, record.texts);
        if file.is_empty() {
            return Err(RowFault::NoFile.at(row));
        }
        let mut sheet = Sheet::new(path, located(folder, &file), Units::Pixels);
        if !record.numbers.iter().all(|value| value.is_nan()) {
            let [x, y, width, height] = record.numbers;
            let class = kinds.into_iter().find(|kind| !kind.is_empty());
            let mut mark = Mark::new(
                Area {
                    x,
                    y,
                    width,
                    height,
                },
                &class.unwrap_or_default(),
            );
            mark.group = Some(group).filter(|group| !group.is_empty());
            sheet.marks.push((BoxPlace::Row(row), mark));
        }
        sheets.push(sheet);
    }
    Ok((sheets, notes))
}
