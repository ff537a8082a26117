//! The files that a labelling tool exported, and which photo a file of labels is about.

use crate::base::error::{BoxFault, Result};
use crate::base::file::has_ending;
use crate::data::Part;
use crate::data::pictures::listing;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

const PHOTO_FOLDERS: [&str; 2] = ["images", "JPEGImages"];
const LABEL_FOLDERS: [&str; 3] = ["labels", "annotations", "Annotations"];
/// Pascal VOC's masks are pictures with the names of its photos.
const MASK_FOLDERS: [&str; 2] = ["SegmentationClass", "SegmentationObject"];
const LABEL_ENDINGS: [&str; 3] = ["json", "xml", "txt"];

#[derive(Debug)]
pub(super) struct Folder {
    pub photos: Vec<PathBuf>,
    others: Vec<PathBuf>,
    by_stem: HashMap<String, Vec<usize>>,
}

impl Folder {
    /// Lists `path`. Where it has only photos or only labels, as `images/val` does, the others
    /// are taken from its twin, `labels/val`.
    pub fn open(path: &Path) -> Result<Self> {
        let listing::Files {
            mut photos,
            mut others,
            ..
        } = listing::files(path, false)?;
        if photos.is_empty() {
            for twin in twins(path, &PHOTO_FOLDERS) {
                photos.extend(listing::files(&twin, false)?.photos);
            }
        } else if !others.iter().any(|file| has_ending(file, &LABEL_ENDINGS)) {
            for twin in twins(path, &LABEL_FOLDERS) {
                others.extend(listing::files(&twin, false)?.others);
            }
        }
        photos.retain(|photo| !photo.iter().any(|part| is_among(part, &MASK_FOLDERS)));
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for (index, photo) in photos.iter().enumerate() {
            by_stem.entry(stem(photo)).or_default().push(index);
        }
        Ok(Self {
            photos,
            others,
            by_stem,
        })
    }

    /// The files that are not pictures, and have this `ending`.
    pub fn ending_in<'a>(&'a self, ending: &'a str) -> impl Iterator<Item = &'a Path> {
        let files = self.others.iter().map(PathBuf::as_path);
        files.filter(move |file| has_ending(file, &[ending]))
    }

    /// Whether some photo is called as the file at `path` is.
    pub fn has_namesake(&self, path: &Path) -> bool {
        self.by_stem.contains_key(&stem(path))
    }

    /// The photo that the file at `labels` is about. It is called as that file is, or else as
    /// the file says, since what is `named` inside goes stale when files are renamed.
    pub fn photo_of(&self, labels: &Path, named: Option<&str>) -> Result<Option<&Path>, BoxFault> {
        let own = labels.file_stem().unwrap_or_default();
        let names = [
            Some(labels),
            Some(Path::new(own)).filter(|own| listing::has_picture_ending(own)),
            named.map(Path::new),
        ];
        for name in names.into_iter().flatten() {
            let namesakes = self.by_stem.get(&stem(name)).into_iter().flatten();
            let photos = namesakes.map(|&index| self.photos[index].as_path());
            let in_same_part =
                |photo: &&Path| part(photo).zip(part(labels)).is_none_or(|(a, b)| a == b);
            let rank = |photo: &Path| {
                let is_named = photo
                    .file_name()
                    .is_some_and(|file| file == own || Some(file) == named.map(OsStr::new));
                let (a, b) = (place(photo), place(labels));
                let shared = a.iter().filter(|part| b.contains(part)).count();
                (
                    photo.parent() == labels.parent(),
                    a == b,
                    shared,
                    photo.file_stem() == Some(own),
                    is_named,
                )
            };
            let mut ranked = Vec::from_iter(
                photos
                    .filter(in_same_part)
                    .map(|photo| (rank(photo), photo)),
            );
            ranked.sort();
            match ranked[..] {
                [] => {}
                [.., (a, first), (b, second)] if a == b => {
                    return Err(BoxFault::TwoPhotos(first.into(), second.into()));
                }
                [.., (_, photo)] => return Ok(Some(photo)),
            }
        }
        Ok(None)
    }
}

fn part(file: &Path) -> Option<Part> {
    file.parent()?
        .iter()
        .rev()
        .find_map(|name| Part::named(name.to_str()?))
}

/// A name without its ending, as any system would compare it.
fn stem(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.to_lowercase().nfc().collect()
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn has_role(name: &OsStr) -> bool {
    is_among(name, &PHOTO_FOLDERS) || is_among(name, &LABEL_FOLDERS)
}

/// The folders above `file`, but for those that only tell photos from labels.
fn place(file: &Path) -> Vec<&OsStr> {
    let folders = file.parent().into_iter().flatten();
    folders.filter(|folder| !has_role(folder)).collect()
}

/// The folders that differ from `path` in having one of `names`, in its last place or the one before.
fn twins(path: &Path, names: &[&str]) -> BTreeSet<PathBuf> {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let twin_of = |path: &Path, name: &str| {
        let role = path
            .ancestors()
            .take(2)
            .find(|folder| folder.file_name().is_some_and(has_role))?;
        let twin = role
            .with_file_name(name)
            .join(path.strip_prefix(role).ok()?);
        twin.is_dir().then_some(twin)
    };
    let twin = |name: &&str| twin_of(path, name).or_else(|| twin_of(&whole, name));
    names.iter().filter_map(twin).collect()
}
