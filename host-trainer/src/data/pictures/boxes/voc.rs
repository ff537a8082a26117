//! Pascal VOC: an XML file for each photo.

use super::folder::Folder;
use super::sheet::{Sheet, Units};
use super::source::{DEPTH, NAMES_MIB, SHEET_MIB, last_part, number, start, text};
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use quick_xml::{Reader, events::Event};
use roxmltree::{Document, Node};
use std::path::Path;

const NAME: &str = "Pascal VOC XML";
/// The most attributes of an element and namespaces of a file, which the parser compares pairwise.
const ATTRIBUTES: usize = 32;

/// Whether the XML file at `path` is meant as labels, even if it is damaged.
pub(super) fn is_meant(path: &Path) -> bool {
    start(path, NAMES_MIB).is_ok_and(|text| text.contains("<annotation"))
}

/// Reads the file at `path`, unless its photo is not in `folder`.
pub(super) fn read(path: &Path, folder: &Folder) -> Result<Option<Sheet>> {
    sheet(path, text(path, SHEET_MIB)?.trim(), folder).map_err(|fault| Error::read(path, fault))
}

fn sheet(path: &Path, text: &str, folder: &Folder) -> Result<Option<Sheet>, BoxFault> {
    let text = if text.is_empty() {
        "<annotation/>"
    } else {
        text
    };
    check_limits(text)?;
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
        let area = Area::between((left, top), (right, bottom));
        let mut mark = Mark::new(area.rotated(rotation(object).unwrap_or(0.0)), class);
        mark.ignored = matches!(value(object, "difficult"), Some("1" | "true" | "True"));
        sheet.marks.push((place, mark));
    }
    Ok(Some(sheet))
}

/// The degrees by which CVAT's box is turned.
fn rotation(object: Node<'_, '_>) -> Option<f32> {
    let mut attributes = child(object, "attributes")?.children();
    let rotation = attributes.find(|&attribute| value(attribute, "name") == Some("rotation"))?;
    number(value(rotation, "value")?)
}

/// Streams through `text` before a tree is built of it.
fn check_limits(text: &str) -> Result<(), BoxFault> {
    let (mut reader, mut depth) = (Reader::from_str(text), 0);
    let mut is_within = text.matches("xmlns").count() <= ATTRIBUTES;
    while is_within {
        let event = reader
            .read_event()
            .map_err(|error| BoxFault::Malformed(NAME, error.to_string()))?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                depth += usize::from(matches!(event, Event::Start(_)));
                is_within = depth <= DEPTH && tag.attributes().nth(ATTRIBUTES).is_none();
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
    Err(BoxFault::Limit(format!(
        "{DEPTH} levels, or {ATTRIBUTES} attributes of an element"
    )))
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    child(node, name)?.text().map(str::trim)
}
