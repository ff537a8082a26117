//! COCO JSON: one file lists the photos, the classes and the boxes.

use super::sheet::{Sheet, Units};
use super::source::{last_part, located, number, text};
use super::{area::Area, marked::Mark};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

// Tools write IDs and numbers both with quotes and without, so these are any `Value`.
#[derive(Deserialize)]
#[serde(expecting = "an object with images, annotations and categories")]
struct File {
    images: Vec<Image>,
    annotations: Vec<Annotation>,
    #[serde(default)]
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Image {
    id: Value,
    file_name: String,
    #[serde(default)]
    width: Value,
    #[serde(default)]
    height: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    image_id: Value,
    category_id: Value,
    bbox: Value,
    iscrowd: Value,
    ignore: Value,
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: Value,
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

fn is_set(flag: &Value) -> bool {
    *flag == true || numeric(flag) == Some(1.0)
}

/// Whether the JSON file at `path` is meant as COCO's, even if it is damaged.
pub(super) fn is_meant(path: &Path) -> bool {
    let has = |text: &str, key| text.contains(&format!("\"{key}\""));
    text(path).is_ok_and(|text| {
        has(&text, "file_name") && (has(&text, "categories") || has(&text, "bbox"))
    })
}

pub(super) fn read(path: &Path) -> Result<Vec<Sheet>> {
    sheets(path, &text(path)?).map_err(|fault| Error::read(path, fault))
}

fn sheets(path: &Path, text: &str) -> Result<Vec<Sheet>, BoxFault> {
    let file: File = serde_json::from_str(text)
        .map_err(|error| BoxFault::Malformed("COCO JSON", error.to_string()))?;
    let folders = photo_folders(path);
    let (mut sheets, mut places) = (Vec::new(), HashMap::new());
    for image in &file.images {
        if places.insert(plain(&image.id), sheets.len()).is_some() {
            return Err(BoxFault::SameId(plain(&image.id)));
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
            Units::stated(numeric(&image.width), numeric(&image.height)),
        ));
    }
    let named = |category: &Category| (plain(&category.id), plain(&category.name));
    let names: HashMap<_, _> = file.categories.iter().map(named).collect();
    for (count, annotation) in (1..).zip(&file.annotations) {
        let place = BoxPlace::Annotation(count);
        let (photo, class) = (plain(&annotation.image_id), plain(&annotation.category_id));
        let sheet = *places
            .get(&photo)
            .ok_or(BoxFault::UnlistedPhoto(place, photo))?;
        let class = match names.get(&class) {
            Some(name) => name,
            None if names.is_empty() => &class,
            None => return Err(BoxFault::UnlistedClass(place, class)),
        };
        let numbers = annotation
            .bbox
            .as_array()
            .map(|bbox| Vec::from_iter(bbox.iter().map(numeric)));
        let Some(&[Some(x), Some(y), Some(width), Some(height)]) = numbers.as_deref() else {
            return Err(BoxFault::Incomplete(
                place,
                "a bbox of x, y, width and height",
            ));
        };
        let mut mark = Mark::new(
            Area {
                x,
                y,
                width,
                height,
            },
            class,
        );
        mark.ignored = is_set(&annotation.iscrowd) || is_set(&annotation.ignore);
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
