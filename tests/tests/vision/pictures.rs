//! Frames made from the built-in samples.

use image::{GrayImage, Luma, imageops};
use tinyvote::{Trained, samples, testing::Random};
use tinyvote::{model::Found, testing::scan_frame};
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Frame, Layout, Options, PixelFormat};
use tinyvote_tests::{root, sample};

/// The most scratch that `face` may need at 160x120, which the changelog tells users to give it.
pub const FACE_SCRATCH: usize = 26 << 10;

pub fn face() -> Trained {
    Trained::load("face").unwrap()
}

pub fn face_fast() -> Trained {
    Trained::load("face-fast").unwrap()
}

/// A cascade with a judge, as earlier versions trained them. It learnt a tilt of 30 degrees.
pub fn judged() -> Trained {
    Trained::load(root().join("tests/frozen/v1-added/judged.tvm")).unwrap()
}

pub fn layout(picture: &GrayImage) -> Layout {
    Layout::new(
        picture.width() as u16,
        picture.height() as u16,
        PixelFormat::Grey,
    )
}

pub fn frame(picture: &GrayImage) -> Frame<'_> {
    Frame::new(picture, layout(picture)).unwrap()
}

pub fn detect(model: &Trained, picture: &GrayImage, options: &Options) -> Found {
    scan_frame(model, &frame(picture), options).unwrap()
}

/// Options that keep weak boxes too.
pub fn all() -> Options {
    let mut options = Options::default();
    options.threshold = Some(Score::MIN);
    options
}

/// The same, for rolled objects too.
pub fn tilted() -> Options {
    let mut options = all();
    options.tilt = 30;
    options
}

/// A frame of 96x96 with a face in its middle, rolled clockwise.
pub fn rolled(degrees: f32) -> GrayImage {
    let (photo, (sine, cosine)) = (astronaut(200, (200, 200)), degrees.to_radians().sin_cos());
    GrayImage::from_fn(96, 96, |x, y| {
        let (x, y) = (x as f32 - 48.0, y as f32 - 48.0);
        let [x, y] = [88.0 + cosine * x + sine * y, 46.0 - sine * x + cosine * y];
        imageops::interpolate_bilinear(&photo, x, y.max(0.0)).unwrap()
    })
}

/// The top left of the astronaut's photo, once that is `side` pixels square. Her face is
/// centred at 0.44 and 0.23 of that side.
pub fn astronaut(side: u32, (width, height): (u32, u32)) -> GrayImage {
    let photo = image::load_from_memory(samples::PHOTO)
        .unwrap()
        .into_luma8();
    let photo = imageops::resize(&photo, side, side, imageops::Triangle);
    imageops::crop_imm(&photo, 0, 0, width, height).to_image()
}

/// The photos without faces, at 160x120.
pub fn backgrounds() -> Vec<GrayImage> {
    let mut paths: Vec<_> = sample("backgrounds")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    paths.sort();
    let read = |path| {
        imageops::resize(
            &image::open(path).unwrap().into_luma8(),
            160,
            120,
            imageops::Triangle,
        )
    };
    paths.iter().map(read).collect()
}

/// Twenty faces in a frame of 160x120.
pub fn crowd() -> GrayImage {
    let head = imageops::crop_imm(&astronaut(110, (110, 110)), 32, 10, 32, 30).to_image();
    GrayImage::from_fn(160, 120, |x, y| *head.get_pixel(x % 32, y % 30))
}

pub fn noise(width: u32, height: u32, random: &mut Random) -> GrayImage {
    let extreme = random.below(2) == 0;
    let mut pixel = || {
        if extreme {
            255 * random.below(2)
        } else {
            random.below(256)
        }
    };
    GrayImage::from_fn(width, height, |_, _| Luma([pixel() as u8]))
}
