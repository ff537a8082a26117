//! Pixel formats, strides, turns and mirrors.

use super::pictures::{all, astronaut, detect, face};
use image::{GrayImage, imageops};
use tinyvote::testing::scan_frame;
use tinyvote_firmware::Error;
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};

#[test]
fn colour_bars_give_known_greys() {
    // White, yellow, cyan, green, magenta, red, blue and black, by BT.601.
    let bars = [
        0xFFFF_u16, 0xFFE0, 0x07FF, 0x07E0, 0xF81F, 0xF800, 0x001F, 0,
    ];
    let greys = [255, 226, 179, 150, 105, 76, 29, 0];
    for (format, pixels) in [
        (PixelFormat::Rgb565Le, bars.map(u16::to_le_bytes)),
        (PixelFormat::Rgb565Be, bars.map(u16::to_be_bytes)),
        (PixelFormat::Yuyv, greys.map(|grey| [grey, 90])),
        (PixelFormat::Uyvy, greys.map(|grey| [240, grey])),
    ] {
        let mut read = [1; 8];
        Frame::new(pixels.as_flattened(), Layout::new(8, 1, format))
            .unwrap()
            .read_row(0, 0, &mut read);
        assert_eq!(read, greys, "{format:?}");
    }
}

#[test]
fn every_turn_mirror_and_stride_gives_the_upright_boxes() {
    let upright = astronaut(150, (101, 74));
    let expected = detect(&face(), &upright, &all());
    assert!(!expected.boxes.is_empty());
    type Undo = fn(&GrayImage) -> GrayImage;
    let undo: [(Turn, Undo); 4] = [
        (Turn::None, GrayImage::clone),
        (Turn::Quarter, imageops::rotate270),
        (Turn::Half, imageops::rotate180),
        (Turn::ThreeQuarters, imageops::rotate90),
    ];
    for ((turn, undo), mirror) in undo
        .into_iter()
        .flat_map(|turn| [(turn, false), (turn, true)])
    {
        let stored = undo(&if mirror {
            imageops::flip_horizontal(&upright)
        } else {
            upright.clone()
        });
        for format in [PixelFormat::Grey, PixelFormat::Yuyv] {
            let mut bytes = Vec::new();
            for row in stored.rows() {
                bytes.extend(
                    row.flat_map(|grey| [grey[0], 7].into_iter().take(format.bytes()))
                        .chain([9; 5]),
                );
            }
            let mut layout = Layout::new(stored.width() as u16, stored.height() as u16, format);
            (layout.stride, layout.turn, layout.mirror) = (layout.stride + 5, turn, mirror);
            for bytes in [&bytes[..], &bytes[..bytes.len() - 5]] {
                let found = scan_frame(&face(), &Frame::new(bytes, layout).unwrap(), &all());
                assert_eq!(found.unwrap(), expected, "{layout:?}");
            }
        }
    }
}

#[test]
fn a_buffer_that_disagrees_with_its_layout_is_refused() {
    let (bytes, mut layout) = (
        vec![0; 40_000],
        Layout::new(160, 120, PixelFormat::Rgb565Be),
    );
    for have in [0, 19_200, 38_399, 38_401] {
        assert_eq!(
            Frame::new(&bytes[..have as usize], layout).err(),
            Some(Error::FrameLength { have, need: 38_400 })
        );
    }
    for (width, height, stride) in [
        (160, 120, 319),
        (0, 120, 320),
        (160, 0, 320),
        (8192, 1, 16_384),
        (1, 8191, u32::MAX),
    ] {
        (layout.width, layout.height, layout.stride) = (width, height, stride);
        assert_eq!(Frame::new(&bytes, layout).err(), Some(Error::Layout));
    }
}
