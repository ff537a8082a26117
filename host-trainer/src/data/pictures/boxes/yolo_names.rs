//! The names of YOLO's class numbers, which are in a file of their own.

use super::source::{DEPTH, NAMES_MIB, start, text};
use crate::base::error::{BoxFault, Error, Result};
use crate::base::file::has_ending;
use crate::data::pictures::listing::is_passed_over;
use std::collections::BTreeMap;
use std::path::Path;
use yaml_rust2::{Event, Yaml, YamlLoader, parser::Parser};

/// The most folders between a file of labels and that of its names, as in `labels/train/day1`.
const LEVELS: usize = 3;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    names: BTreeMap<usize, String>,
    /// The numbers after a box are a pose, not a polygon.
    pub has_keypoints: bool,
}

impl Names {
    /// The names for the labels in `folder`, from the nearest file in or above it.
    pub fn near(folder: &Path) -> Result<Self> {
        let folder = folder
            .join(".")
            .canonicalize()
            .map_err(|cause| Error::read(folder, cause))?;
        for folder in folder.ancestors().take(1 + LEVELS) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let shown = entries.filter(|entry| !is_passed_over(&entry.file_name()));
            let mut files = Vec::from_iter(
                shown
                    .map(|entry| entry.path())
                    .filter(|path| path.is_file()),
            );
            files.sort_by_key(|file| (!is_called(file, "data.yaml"), file.clone()));
            for file in files {
                if let Some(names) = Self::read(&file)? {
                    return Ok(names);
                }
            }
        }
        Ok(Self::default())
    }

    /// Without a file of names, a class is called by its number.
    pub fn of(&self, class: usize) -> Option<String> {
        match self.names.is_empty() {
            true => Some(class.to_string()),
            false => self.names.get(&class).cloned(),
        }
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        if has_ending(path, &["yaml", "yml"]) {
            if !start(path, NAMES_MIB)?
                .lines()
                .any(|line| line.starts_with("names"))
            {
                return Ok(None);
            }
            return Self::from_yaml(&text(path, NAMES_MIB)?)
                .map_err(|fault| Error::read(path, fault));
        }
        if !(has_ending(path, &["names", "labels"]) || is_called(path, "classes.txt")) {
            return Ok(None);
        }
        let names = text(path, NAMES_MIB)?
            .trim()
            .lines()
            .map(String::from)
            .enumerate()
            .collect();
        Ok(Some(Self {
            names,
            has_keypoints: false,
        }))
    }

    fn from_yaml(text: &str) -> Result<Option<Self>, BoxFault> {
        check_limits(text)?;
        let documents =
            YamlLoader::load_from_str(text).map_err(|error| malformed(error.to_string()))?;
        let root = documents.first().unwrap_or(&Yaml::Null);
        let names: Option<_> = match &root["names"] {
            Yaml::BadValue => return Ok(None),
            Yaml::Array(list) => (0..)
                .zip(list)
                .map(|(class, name)| Some((class, plain(name)?)))
                .collect(),
            Yaml::Hash(map) => (map.iter())
                .map(|(class, name)| Some((plain(class)?.parse().ok()?, plain(name)?)))
                .collect(),
            _ => None,
        };
        Ok(Some(Self {
            names: names.ok_or_else(|| {
                malformed("its names are neither a list nor a map from numbers".into())
            })?,
            has_keypoints: !root["kpt_shape"].is_badvalue(),
        }))
    }
}

fn malformed(why: String) -> BoxFault {
    BoxFault::Malformed("YOLO's YAML", why)
}

/// Streams through `text`, since the loader recurses, and copies what an alias stands for.
fn check_limits(text: &str) -> Result<(), BoxFault> {
    /// What a node and those in it amount to.
    #[derive(Clone, Copy, Default)]
    struct Extent {
        bytes: usize,
        levels: usize,
    }
    let (mut parser, mut anchors) = (Parser::new_from_str(text), BTreeMap::new());
    let (mut open, mut total) = (Vec::<(usize, Extent)>::new(), 0);
    while open.len() <= DEPTH && total <= (NAMES_MIB as usize) << 20 {
        let leaf = |bytes| Extent { bytes, levels: 0 };
        let event = parser
            .next_token()
            .map_err(|error| malformed(error.to_string()))?
            .0;
        let is_new = matches!(event, Event::Scalar(..) | Event::Alias(_));
        let (anchor, node) = match event {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(anchor, ..) | Event::MappingStart(anchor, ..) => {
                open.push((
                    anchor,
                    Extent {
                        bytes: 1,
                        levels: 1,
                    },
                ));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or_default(),
            Event::Scalar(text, _, anchor, _) => (anchor, leaf(1 + text.len())),
            Event::Alias(anchor) => (0, anchors.get(&anchor).copied().unwrap_or(leaf(1))),
            _ => continue,
        };
        if open.len() + node.levels > DEPTH {
            break;
        }
        total += if is_new { node.bytes } else { 1 };
        anchors.insert(anchor, node);
        if let Some((_, parent)) = open.last_mut() {
            parent.bytes += node.bytes;
            parent.levels = parent.levels.max(1 + node.levels);
        }
    }
    Err(BoxFault::Limit(format!(
        "{DEPTH} levels, or {NAMES_MIB} MiB with its aliases written out"
    )))
}

fn is_called(path: &Path, name: &str) -> bool {
    path.file_name()
        .is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn plain(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}
