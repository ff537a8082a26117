//! Frames of every format become a trunk's input.

use super::imported;
use tinyvote::testing::Random;
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat::*, Turn};
use tinyvote_firmware::trainer::{resize_row, resized};
use tinyvote_firmware::{Classifier, Error, Input, Step};

fn at_size(frame: &Frame<'_>, (width, height): (usize, usize), channels: usize) -> Vec<u8> {
    let mut all = vec![0; width * height * channels];
    let rows = all.chunks_mut(width * channels).enumerate();
    rows.for_each(|(y, row)| resize_row(frame, (width, height), y, row));
    all
}

#[test]
fn colour_bars_keep_their_colours_in_every_format_and_turn() {
    // Red, green, blue and white, as RGB565 and as the YUV of JPEG.
    let bars = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];
    let packed = [0xF800u16, 0x07E0, 0x001F, 0xFFFF];
    let yuv = [
        [76, 85, 255],
        [150, 44, 21],
        [29, 255, 107],
        [255, 128, 128],
    ];
    for (format, row) in [
        (Rgb888, bars.map(|rgb| [rgb; 2].concat()).concat()),
        (
            Rgb565Le,
            packed.map(|rgb| [rgb.to_le_bytes(); 2].concat()).concat(),
        ),
        (
            Rgb565Be,
            packed.map(|rgb| [rgb.to_be_bytes(); 2].concat()).concat(),
        ),
        (Yuyv, yuv.map(|[y, u, v]| [y, u, y, v]).concat()),
        (Uyvy, yuv.map(|[y, u, v]| [u, y, v, y]).concat()),
    ] {
        for (turn, size, gap) in [
            (Turn::None, (4, 1), 0),
            (Turn::Quarter, (1, 4), 3),
            (Turn::Half, (4, 1), 2),
        ] {
            let mut layout = Layout::new(8, 3, format);
            (layout.turn, layout.mirror, layout.stride) =
                (turn, turn == Turn::Half, layout.stride + gap as u32);
            let bytes = [row.clone(), vec![99; gap]].concat().repeat(3);
            let seen = at_size(&Frame::new(&bytes, layout).unwrap(), size, 3);
            let near = seen
                .iter()
                .zip(bars.as_flattened())
                .all(|(a, b)| a.abs_diff(*b) <= 2);
            assert!(near, "{format:?}, {turn:?}: {seen:?}");
        }
    }
}

#[test]
fn grey_is_what_a_whole_frame_model_sees_at_any_size() {
    let random = &mut Random::new(0, "frames", 0);
    for round in 0..300 {
        let [width, height, across, down] = [(); 4].map(|()| 1 + random.below(20));
        let format = [Grey, Rgb565Le, Rgb565Be, Yuyv, Uyvy, Rgb888][round % 6];
        let bytes =
            Vec::from_iter((0..width * height * format.bytes()).map(|_| random.bits() as u8));
        let frame = Frame::new(&bytes, Layout::new(width as u16, height as u16, format)).unwrap();
        let grey = at_size(&frame, (across, down), 1);
        assert_eq!(
            grey,
            Vec::from_iter(resized(&frame, across as u8, down as u8))
        );
        let colour = at_size(&frame, (across, down), 3);
        assert!(format != Grey || colour.iter().step_by(3).eq(&grey));
    }
}

#[test]
fn the_sums_of_a_vast_block_do_not_overflow() {
    let white = vec![0xFF; 2 * 3000 * 2000];
    let frame = Frame::new(&white, Layout::new(3000, 2000, Rgb565Le)).unwrap();
    assert_eq!(at_size(&frame, (1, 1), 3), [255; 3]);
}

#[test]
fn pixels_are_scaled_as_the_network_was_trained() {
    let pixels = Vec::from_iter((0..18 * 22 * 3).map(|at| at as u8));
    let frame = Frame::new(&pixels, Layout::new(22, 18, Rgb888)).unwrap();
    let (trained, scratch, mut seen) = (imported("mobile"), &mut [0; 16 << 10], Vec::new());
    let traced = Classifier::new(&trained.model(), scratch)
        .unwrap()
        .classify_traced(Input::Frame(&frame), |step| {
            if let Step::Layer {
                layer: 0, values, ..
            } = step
            {
                seen.extend_from_slice(values);
            }
        });
    // Its input runs from -1 to 1 in steps of 2/255, with zero at -1, so every pixel is a tie.
    let near = |(&seen, &pixel): (&i8, &u8)| {
        (f32::from(seen) + 1.0 - (f32::from(pixel) - 127.5)).abs() <= 0.5
    };
    assert!(traced.is_ok() && seen.len() == pixels.len() && seen.iter().zip(&pixels).all(near));

    let sound = imported("keyword");
    let refused = Classifier::new(&sound.model(), scratch)
        .unwrap()
        .classify_frame(&frame);
    assert_eq!(refused, Err(Error::WrongModel));
}
