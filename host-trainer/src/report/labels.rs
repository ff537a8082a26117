//! Pictures and their boxes as a YOLO folder, to correct in a labelling tool and train on.

use super::draw::Drawings;
use crate::base::error::{Result, WriteFault};
use crate::base::file::{cannot_write, make_folder, read_file, replace_file};
use crate::base::text::printable;
use crate::data::pictures::{Options, Picture};
use crate::model::{Scanned, Trained};
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::Detection;

/// A folder with `images`, `labels`, and the names of the classes. Labels may have been corrected by
/// the time of a second run, so nothing in it is ever replaced.
pub struct LabelFolder {
    images: Drawings,
    labels: PathBuf,
    /// How a picture file is opened again, with its colours.
    opening: Options,
}

impl LabelFolder {
    /// Makes or adds to `folder`, for what `trained` finds in the files `inputs`.
    pub fn new(
        folder: &Path,
        trained: &Trained,
        inputs: Vec<PathBuf>,
        opening: &Options,
    ) -> Result<Self> {
        let (images, labels) = (folder.join("images"), folder.join("labels"));
        let names = Vec::from_iter(trained.objects().iter().map(|name| printable(name)));
        let list = (labels.join("classes.txt"), names.join("\n") + "\n");
        // JSON is YAML, and quotes any name.
        let yaml = format!(
            "train: images\nval: images\nnames: {}\n",
            serde_json::json!(names)
        );
        let files = [list, (folder.join("data.yaml"), yaml)];
        for (path, text) in files.iter().filter(|file| file.0.exists()) {
            if read_file(path)? != text.as_bytes() {
                return Err(cannot_write(path, WriteFault::OtherClasses));
            }
        }
        let own = Self {
            images: Drawings::new(&images, inputs.clone())?,
            labels,
            opening: Options {
                colour: true,
                ..opening.clone()
            },
        };
        inputs
            .iter()
            .try_for_each(|input| own.free_paths(input, None).map(drop))?;
        make_folder(&own.labels)?;
        files
            .iter()
            .try_for_each(|(path, text)| replace_file(path, text.as_bytes()))?;
        Ok(own)
    }

    /// Where the picture and its labels go, unless either is there.
    fn free_paths(&self, input: &Path, frame: Option<usize>) -> Result<[PathBuf; 2]> {
        let image = self.images.path(input, frame);
        let labels = self
            .labels
            .join(image.file_name().unwrap_or_default())
            .with_extension("txt");
        for path in [&labels, &image] {
            if path.exists() || path.ends_with("classes.txt") {
                return Err(cannot_write(path, WriteFault::Labelled));
            }
        }
        Ok([image, labels])
    }

    /// Adds the upright picture from the file `input`, with its boxes.
    pub fn write(&self, input: &Path, scanned: &Scanned) -> Result<()> {
        let [image, labels] = self.free_paths(input, scanned.frame)?;
        let png = match scanned.frame {
            Some(_) => scanned.picture.png(),
            None => self.opening.open(input)?.png(),
        };
        let lines = scanned
            .found
            .boxes
            .iter()
            .map(|found| line(found, &scanned.picture));
        // The labels go first: a picture without any would be taken for an empty scene.
        replace_file(&labels, String::from_iter(lines).as_bytes())?;
        replace_file(&image, &png)
    }
}

/// The class's number, and the box's middle and size in parts of the picture.
fn line(Detection { rect, class, .. }: &Detection, picture: &Picture) -> String {
    let (across, down) = picture.layout().size();
    let span = |start: u16, length: u16, side: u16| {
        let [start, length, side] = [start, length, side].map(f64::from);
        ((start + length / 2.0) / side, length / side)
    };
    let ((x, width), (y, height)) = (
        span(rect.x, rect.width, across),
        span(rect.y, rect.height, down),
    );
    format!("{} {x:.6} {y:.6} {width:.6} {height:.6}\n", class.0 - 1)
}
