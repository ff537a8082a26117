//! COCO JSON: one file lists the photos, the classes and the boxes.

use super::sheet::{Sheet, Units};
use super::source::{JSON_MIB, last_part, located, number, text};
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A field that is parsed only when it is used. Tools write IDs and numbers both with quotes and without.
type Field<'a> = Option<&'a RawValue>;

/// A longer field is no ID, name, box or flag, and is not parsed.
const FIELD_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(expecting = "an object with images, annotations and categories")]
struct File<'a> {
    #[serde(borrow)]
    images: Vec<Image<'a>>,
    annotations: Vec<Annotation<'a>>,
    #[serde(default)]
    categories: Vec<Category<'a>>,
}

#[derive(Deserialize)]
struct Image<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    file_name: String,
    width: Field<'a>,
    height: Field<'a>,
}

#[derive(Deserialize)]
struct Annotation<'a> {
    #[serde(borrow)]
    image_id: &'a RawValue,
    category_id: Field<'a>,
    bbox: Field<'a>,
    iscrowd: Field<'a>,
    ignore: Field<'a>,
    /// What CVAT adds.
    attributes: Field<'a>,
}

#[derive(Deserialize)]
struct Category<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    name: &'a RawValue,
}

fn parsed<'a>(field: impl Into<Field<'a>>) -> Value {
    let text = field
        .into()
        .map(RawValue::get)
        .filter(|text| text.len() <= FIELD_BYTES);
    text.and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn numeric(value: &Value) -> Option<f32> {
    number(&plain(value))
}

fn is_set(flag: Field<'_>) -> bool {
    let flag = parsed(flag);
    flag == true || numeric(&flag) == Some(1.0)
}

/// Whether the JSON file at `path` is meant as COCO's, even if it is damaged or too large to tell.
pub(super) fn is_meant(path: &Path) -> bool {
    let has = |text: &str, key| text.contains(&format!("\"{key}\""));
    text(path, JSON_MIB).map_or(path.is_file(), |text| {
        has(&text, "file_name") && (has(&text, "categories") || has(&text, "bbox"))
    })
}

pub(super) fn read(path: &Path) -> Result<Vec<Sheet>> {
    sheets(path, &text(path, JSON_MIB)?).map_err(|fault| Error::read(path, fault))
}

fn sheets(path: &Path, text: &str) -> Result<Vec<Sheet>, BoxFault> {
    let file: File = serde_json::from_str(text)
        .map_err(|error| BoxFault::Malformed("COCO JSON", error.to_string()))?;
    let folders = photo_folders(path);
    let (mut sheets, mut places) = (Vec::new(), HashMap::new());
    for image in &file.images {
        if places
            .insert(plain(&parsed(image.id)), sheets.len())
            .is_some()
        {
            return Err(BoxFault::SameId(plain(&parsed(image.id))));
        }
        let names = [&image.file_name, last_part(&image.file_name)];
        let mut tries = names
            .iter()
            .flat_map(|name| folders.iter().map(|folder| located(folder, name)));
        let photo = tries.find(|photo| photo.is_file());
        let photo = photo.ok_or_else(|| BoxFault::NoPhoto(image.file_name.clone()))?;
        sheets.push(Sheet::new(
            path,
            photo,
            Units::stated(
                numeric(&parsed(image.width)),
                numeric(&parsed(image.height)),
            ),
        ));
    }
    let named = |category: &Category| (plain(&parsed(category.id)), plain(&parsed(category.name)));
    let names: HashMap<_, _> = file.categories.iter().map(named).collect();
    // A file of nothing but crowds has marked its masks so, as the format asks of any run-length mask.
    let has_crowds = !file.annotations.iter().all(|it| is_set(it.iscrowd));
    for (count, annotation) in (1..).zip(&file.annotations) {
        let place = BoxPlace::Annotation(count);
        let (photo, class) = (
            plain(&parsed(annotation.image_id)),
            plain(&parsed(annotation.category_id)),
        );
        let sheet = *places
            .get(&photo)
            .ok_or(BoxFault::UnlistedPhoto(place, photo))?;
        let class = match names.get(&class) {
            Some(name) => name,
            None if names.is_empty() => &class,
            None => return Err(BoxFault::UnlistedClass(place, class)),
        };
        let numbers = parsed(annotation.bbox)
            .as_array()
            .map(|bbox| Vec::from_iter(bbox.iter().map(numeric)));
        let Some(&[Some(x), Some(y), Some(width), Some(height)]) = numbers.as_deref() else {
            return Err(BoxFault::Incomplete(
                place,
                "a bbox of x, y, width and height",
            ));
        };
        let attributes = parsed(annotation.attributes);
        let area = Area {
            x,
            y,
            width,
            height,
        };
        let mut mark = Mark::new(
            area.rotated(numeric(&attributes["rotation"]).unwrap_or(0.0)),
            class,
        );
        // CVAT, which gives every shape this attribute, calls each painted mask a crowd.
        let is_crowd = has_crowds && is_set(annotation.iscrowd) && attributes["occluded"].is_null();
        mark.ignored = is_crowd || is_set(annotation.ignore);
        sheets[sheet].marks.push((place, mark));
    }
    Ok(sheets)
}

/// Where tools put the photos of the file at `path`. Those of `instances_val.json` may be in `val`.
fn photo_folders(path: &Path) -> Vec<PathBuf> {
    let here = path.parent().unwrap_or(path);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let part = stem.strip_prefix("instances_").unwrap_or(&stem);
    let below = [part, &format!("images/{part}"), "", "images", "data"];
    let folders = [here, &here.join("..")].map(|base| below.map(|folder| base.join(folder)));
    let is_there = |folder: &PathBuf| folder.join(".").is_dir();
    folders.into_iter().flatten().filter(is_there).collect()
}
