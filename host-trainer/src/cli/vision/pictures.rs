//! Pictures as a command's input: files, folders and raw frames.

use crate::dataset::{Dataset, Schema};
use crate::deliver::Device;
use crate::quantize::file::Sections;
use crate::trained::Trained;
use crate::vision::{Picture, folders, picture};
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs::File, str::FromStr};
use tinyvote_firmware::scan::{Layout, PixelFormat, Turn};
use tinyvote_format::layout::header::tag;
use tinyvote_format::{Decision, Kind};

/// `WIDTHxHEIGHT`, neither of them zero.
pub fn size<T: FromStr + Default + PartialEq>(text: &str) -> Result<(T, T), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| *side != T::default());
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or("expected a width and a height within range, such as 16x12")
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Raw {
    Grey,
    Rgb565le,
    Rgb565be,
    Yuyv,
    Uyvy,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Degrees {
    #[value(name = "90")]
    Quarter,
    #[value(name = "180")]
    Half,
    #[value(name = "270")]
    ThreeQuarters,
}

/// How pictures are read.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureArgs {
    /// Each file is one frame as a camera gives it, in this pixel format
    #[arg(long, value_name = "FORMAT", requires = "size")]
    raw: Option<Raw>,
    /// The size of a raw frame, as it is stored
    #[arg(long, value_name = "WxH", requires = "raw", value_parser = size::<u16>)]
    size: Option<(u16, u16)>,
    /// The bytes from one row of a raw frame to the next [default: no gap]
    #[arg(long, value_name = "BYTES", requires = "raw")]
    stride: Option<u32>,
    /// Turn each picture clockwise
    #[arg(long, value_name = "DEGREES")]
    turn: Option<Degrees>,
    /// Swap left and right, after any turn
    #[arg(long)]
    mirror: bool,
}

impl PictureArgs {
    /// The files among `inputs`, and those in its folders.
    pub fn list(&self, inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let list = |input: &PathBuf| match self.raw {
            Some(_) => picture::list_where(input, "file", |_| true),
            None => picture::list(input),
        };
        Ok(inputs
            .iter()
            .map(list)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    pub fn open(&self, path: &Path) -> Result<Picture> {
        let picture = match self.raw.zip(self.size) {
            Some((raw, size)) => self
                .raw_frame(path, raw, size)
                .with_context(|| format!("cannot read the frame {}", path.display()))?,
            None => Picture::open(path)?,
        };
        let mut layout = picture.layout();
        layout.mirror = self.mirror;
        layout.turn = match self.turn {
            None => Turn::None,
            Some(Degrees::Quarter) => Turn::Quarter,
            Some(Degrees::Half) => Turn::Half,
            Some(Degrees::ThreeQuarters) => Turn::ThreeQuarters,
        };
        Picture::new(picture.into_bytes(), layout)
    }

    fn raw_frame(&self, path: &Path, raw: Raw, (width, height): (u16, u16)) -> Result<Picture> {
        let format = match raw {
            Raw::Grey => PixelFormat::Grey,
            Raw::Rgb565le => PixelFormat::Rgb565Le,
            Raw::Rgb565be => PixelFormat::Rgb565Be,
            Raw::Yuyv => PixelFormat::Yuyv,
            Raw::Uyvy => PixelFormat::Uyvy,
        };
        let mut layout = Layout::new(width, height, format);
        layout.stride = self.stride.unwrap_or(layout.stride);
        // Enough is read to name the likely mistakes, but not a whole video.
        let need = u64::from(layout.stride) * u64::from(height);
        let (mut bytes, limit) = (Vec::new(), (4 * need).clamp(1 << 24, 1 << 30));
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        ensure!(
            (bytes.len() as u64) < limit,
            "the file is far longer than one frame, which is {need} bytes"
        );
        Picture::new(bytes, layout)
    }

    /// `paths` as the inputs of `trained`, a whole-frame model of `size`.
    pub fn rows(&self, trained: &Trained, size: (u8, u8), paths: &[PathBuf]) -> Result<Dataset> {
        folders::rows(Schema::of(&trained.model()), size, paths, |path| {
            self.open(path)
        })
    }

    /// The decision of `device` on each of `paths`, which it resizes itself.
    pub fn classify_on(
        &self,
        device: &mut Device,
        trained: &Trained,
        paths: &[PathBuf],
    ) -> Result<Vec<Decision>> {
        let model = trained.model();
        let classify = |path: &PathBuf| {
            let picture = self.open(path)?;
            Ok(device
                .classify_frame(&model, picture.bytes(), picture.layout())?
                .0)
        };
        paths.iter().map(classify).collect()
    }
}

/// The rows in a folder with a subfolder of pictures for each class, and their model's geometry.
pub fn training(
    folder: &Path,
    size: Option<(u8, u8)>,
    like: Option<&Trained>,
    group: Option<&str>,
) -> Result<(Dataset, Sections)> {
    let files = folders::labelled(folder)?;
    let size = match (size, like.map(|old| old.model().kind())) {
        (_, Some(Kind::Table | Kind::Detector { .. })) => {
            bail!("the model given to --like was not trained on folders of pictures")
        }
        (Some(size), _) => size,
        (None, Some(Kind::Image { width, height })) => (width, height),
        (None, _) => folders::fitting_size(&Picture::open(&files[0].0)?),
    };
    let mut schema = folders::schema(size, &files)?;
    if let Some(old) = like {
        schema.classes = Schema::of(&old.model()).classes;
    }
    let labels = folders::labels(&schema, &files)?;
    ensure!(
        group.is_none_or(|group| group == "folder"),
        "pictures have no columns; `--group folder` groups them by the folder below their class's"
    );
    let groups = group.map(|_| folders::groups(folder, &files)).transpose()?;
    let paths: Vec<_> = files.into_iter().map(|(path, _)| path).collect();
    let mut data = folders::rows(schema, size, &paths, |path| Picture::open(path))?;
    (data.labels, data.groups) = (labels, groups);
    Ok((
        data,
        Sections::default().with(tag::IMAGE, vec![size.0, size.1]),
    ))
}
