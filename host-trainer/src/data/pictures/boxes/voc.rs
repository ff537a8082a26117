//! Pascal VOC: an XML file for each photo.

use super::folder::Folder;
use super::sheet::{Sheet, Units};
use super::source::{last_part, number, text};
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use roxmltree::{Document, Node};
use std::path::Path;

const NAME: &str = "Pascal VOC XML";

/// Whether the XML file at `path` is meant as labels, even if it is damaged.
pub(super) fn is_meant(path: &Path) -> bool {
    text(path).is_ok_and(|text| text.contains("<annotation"))
}

/// Reads the file at `path`, unless its photo is not in `folder`.
pub(super) fn read(path: &Path, folder: &Folder) -> Result<Option<Sheet>> {
    sheet(path, text(path)?.trim(), folder).map_err(|fault| Error::read(path, fault))
}

fn sheet(path: &Path, text: &str, folder: &Folder) -> Result<Option<Sheet>, BoxFault> {
    let text = if text.is_empty() {
        "<annotation/>"
    } else {
        text
    };
    let document =
        Document::parse(text).map_err(|error| BoxFault::Malformed(NAME, error.to_string()))?;
    let root = document.root_element();
    if !root.has_tag_name("annotation") {
        let why = format!(
            "it starts with <{}>, not <annotation>",
            root.tag_name().name()
        );
        return Err(BoxFault::Malformed(NAME, why));
    }
    let named = value(root, "filename").or(value(root, "path"));
    let Some(photo) = folder.photo_of(path, named.map(last_part))? else {
        return Ok(None);
    };
    let side = |name| number(value(child(root, "size")?, name)?);
    let mut sheet = Sheet::new(path, photo, Units::stated(side("width"), side("height")));
    // An object's parts, such as a person's hands, have names and boxes of their own further down.
    let objects = root.children().filter(|node| node.has_tag_name("object"));
    for (count, object) in (1..).zip(objects) {
        let place = BoxPlace::Object(count);
        let edge = |name| number(value(child(object, "bndbox")?, name)?);
        let [Some(left), Some(top), Some(right), Some(bottom)] =
            ["xmin", "ymin", "xmax", "ymax"].map(edge)
        else {
            return Err(BoxFault::Incomplete(
                place,
                "a bndbox with numbers for xmin, ymin, xmax and ymax",
            ));
        };
        let class = value(object, "name").unwrap_or_default();
        let mut mark = Mark::new(Area::between((left, top), (right, bottom)), class);
        mark.ignored = matches!(value(object, "difficult"), Some("1" | "true" | "True"));
        sheet.marks.push((place, mark));
    }
    Ok(Some(sheet))
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    child(node, name)?.text().map(str::trim)
}
