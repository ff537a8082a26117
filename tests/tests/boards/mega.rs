//! The ArduCAM Mega driver, against a mock of the camera's registers.

use super::mega_mock::{Chip, Patient, Wires};
use super::scenes::halved;
use std::{cell::RefCell, rc::Rc};
use tinyvote_firmware::camera::{Ahead, Camera, Error, Mega, MegaOptions};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};

const FIRST_GENERATION: [u8; 4] = [0x81, 0x82, 0x83, 0x84];
const SECOND_GENERATION: [u8; 3] = [0x85, 0x86, 0x87];

struct Bench {
    chip: Rc<RefCell<Chip>>,
    camera: Box<dyn Camera>,
    options: MegaOptions,
}

impl Bench {
    fn new(id: u8, choose: impl FnOnce(&mut MegaOptions)) -> Self {
        let (reset_ms, setting_ms, exposure_ms) = (20, 5, 33);
        let chip = Rc::new(RefCell::new(Chip {
            id,
            reset_ms,
            setting_ms,
            exposure_ms,
            ..Chip::default()
        }));
        let mut options = MegaOptions::default();
        options.size = (96, 96);
        choose(&mut options);
        let camera = Box::new(Mega::new(Wires(chip.clone()), Wires(chip.clone()), options));
        Self {
            chip,
            camera,
            options,
        }
    }

    fn working_ahead(mut self) -> Self {
        let (wires, (width, height)) = (Wires(self.chip.clone()), self.options.size);
        let bus = Patient {
            wires: wires.clone(),
            buffers: Default::default(),
            looks: None,
        };
        let grey = vec![0; usize::from(width) * usize::from(height)].leak();
        self.camera = Box::new(Ahead::new(Mega::new(bus, wires, self.options), grey));
        self
    }

    /// As a scan does, with a millisecond for each slice.
    fn scan(&mut self, slices: usize) {
        for _ in 0..slices {
            self.camera.work_ahead();
            self.chip.borrow_mut().now += 1;
        }
    }

    fn with(fault: impl FnOnce(&mut Chip)) -> Self {
        let bench = Self::new(0x82, |_| {});
        fault(&mut bench.chip.borrow_mut());
        bench
    }

    /// Captures, and checks the wait and, if there is one, every pixel of the frame.
    #[track_caller]
    fn capture(&mut self) -> Result<(), Error> {
        let (start, (width, height)) = (self.chip.borrow().now, self.camera.size());
        let mut grey = vec![0; usize::from(width) * usize::from(height)];
        let outcome = self.camera.capture(&mut grey);
        let (chip, options) = (self.chip.borrow(), self.options);
        assert!(chip.now - start <= options.timeout_ms);
        outcome?;
        let mut layout = Layout::new(options.size.0, options.size.1, options.format);
        (layout.turn, layout.mirror) = (options.turn, options.mirror);
        let mut picture = chip.picture.clone();
        if chip.size.0 != usize::from(options.size.0) {
            let offset = usize::from(options.format == PixelFormat::Uyvy);
            let brightness = Vec::from_iter(picture.into_iter().skip(offset).step_by(2));
            picture = halved(&brightness, (320, 240))
                .iter()
                .flat_map(|&it| [it; 2])
                .collect();
        }
        let frame = Frame::new(&picture, layout).unwrap();
        assert_eq!(frame.size(), (width, height));
        let mut expected = vec![0; width.into()];
        for (y, row) in (0..).zip(grey.chunks(width.into())) {
            frame.read_row(0, y, &mut expected);
            assert_eq!(row, expected, "row {y} of {options:?}");
        }
        Ok(())
    }
}

#[test]
fn both_generations_give_each_size() {
    for id in [&FIRST_GENERATION[..], &SECOND_GENERATION].concat() {
        for size in [(96, 96), (128, 128), (160, 120), (320, 240), (320, 320)] {
            let mut bench = Bench::new(id, |options| options.size = size);
            let wires = Wires(bench.chip.clone());
            let mut camera = Mega::new(wires.clone(), wires, bench.options);
            assert_eq!(camera.start(), Ok(id));
            bench.camera = Box::new(camera);
            assert_eq!([bench.capture(), bench.capture()], [Ok(()); 2]);
            let chip = bench.chip.borrow();
            assert_eq!((chip.resets, chip.pictures), (1, 2));
        }
    }
}

#[test]
fn each_format_turn_and_mirror_gives_the_upright_grey() {
    use PixelFormat::*;
    for (format, code) in [(Yuyv, 3), (Uyvy, 3), (Rgb565Le, 2), (Rgb565Be, 2)] {
        for turn in [Turn::None, Turn::Quarter, Turn::Half, Turn::ThreeQuarters] {
            for mirror in [false, true] {
                let mut bench = Bench::new(0x86, |o| {
                    (o.size, o.format, o.turn, o.mirror) = ((160, 120), format, turn, mirror);
                });
                assert_eq!(bench.capture(), Ok(()));
                assert_eq!(bench.chip.borrow().format, code);
            }
        }
    }
}

#[test]
fn a_stuck_bus_is_reported_with_its_level_and_recovers() {
    for status in [0x00, 0xFF] {
        let mut bench = Bench::with(|chip| chip.stuck = Some(status));
        assert_eq!(bench.capture(), Err(Error::NotReady { status }));
        bench.chip.borrow_mut().stuck = None;
        assert_eq!(bench.capture(), Ok(()));
    }
}

#[test]
fn a_camera_unplugged_while_running_fails_and_is_set_up_again() {
    let (have, need) = (0xFF_FFFF, 2 * 96 * 96);
    for (level, error) in [(0x00, Error::Timeout), (0xFF, Error::Length { have, need })] {
        let mut bench = Bench::with(|_| {});
        assert_eq!(bench.capture(), Ok(()));
        bench.chip.borrow_mut().stuck = Some(level);
        assert_eq!(bench.capture(), Err(error));
        let mut chip = bench.chip.borrow_mut();
        (chip.stuck, chip.size) = (None, (320, 320));
        drop(chip);
        assert_eq!(bench.capture(), Ok(()));
    }
}

#[test]
fn a_slow_camera_is_waited_for_but_all_waits_share_one_bound() {
    let slow = |reset, setting, exposure| {
        Bench::with(|c| (c.reset_ms, c.setting_ms, c.exposure_ms) = (reset, setting, exposure))
            .capture()
    };
    assert_eq!(slow(1500, 200, 800), Ok(()));
    assert_eq!(slow(1500, 200, 1000), Err(Error::Timeout));
    assert_eq!(slow(0, 0, u32::MAX), Err(Error::Timeout));
    assert_eq!(slow(1 << 30, 0, 0), Err(Error::NotReady { status: 1 }));
    assert_eq!(slow(0, 1100, 0), Err(Error::NotReady { status: 1 }));
}

#[test]
fn a_length_that_is_not_the_modes_is_refused_unread() {
    let need = 2 * 96 * 96;
    for have in [0, need - 1, need + 17, 2 * 320 * 320, 8 << 20] {
        let mut bench = Bench::with(|chip| chip.length = Some(have));
        assert_eq!(bench.capture(), Err(Error::Length { have, need }));
        assert!(bench.chip.borrow().fifo.len() > need as usize);
    }
    assert_eq!(
        Bench::with(|c| c.length = Some(need + 16)).capture(),
        Ok(())
    );
}

#[test]
fn a_bus_error_at_any_transaction_is_reported_and_the_next_frame_is_right() {
    let fails_after = |count| {
        let mut bench = Bench::with(|chip| chip.bus_fails_after = Some(count));
        let outcome = bench.capture();
        outcome.is_err() && {
            assert_eq!((outcome, bench.capture()), (Err(Error::Bus), Ok(())));
            true
        }
    };
    assert!((0..).take_while(|&count| fails_after(count)).count() > 96);
}

#[test]
fn unknown_sensors_modes_and_buffers_are_refused() {
    for id in [0x00, 0x80, 0x88] {
        assert_eq!(
            Bench::new(id, |_| {}).capture(),
            Err(Error::UnknownSensor { id })
        );
    }
    for size in [(0, 0), (640, 480)] {
        assert_eq!(
            Bench::new(0x85, |o| o.size = size).capture(),
            Err(Error::Mode)
        );
    }
    let mut bench = Bench::new(0x85, |options| options.format = PixelFormat::Grey);
    assert_eq!(bench.capture(), Err(Error::Mode));
    let (have, need) = (10, 96 * 96);
    assert_eq!(
        bench.camera.capture(&mut [0; 10]),
        Err(Error::Buffer { have, need })
    );
}

#[test]
fn a_colour_picture_is_the_cameras_own_with_its_layout() {
    let mut bench = Bench::new(0x86, |o| (o.turn, o.mirror) = (Turn::Quarter, true));
    let mut expected = Layout::new(96, 96, PixelFormat::Yuyv);
    (expected.turn, expected.mirror) = (Turn::Quarter, true);
    assert_eq!(bench.camera.colour_layout(), Some(expected));
    let (mut pixels, have, need) = (vec![0; 2 * 96 * 96], 96 * 96, 2 * 96 * 96);
    assert_eq!(
        bench.camera.capture_colour(&mut pixels[..96 * 96]),
        Err(Error::Buffer { have, need })
    );
    assert_eq!(bench.camera.capture_colour(&mut pixels), Ok(()));
    assert!(pixels == bench.chip.borrow().picture);
    assert_eq!(bench.capture(), Ok(()));
}

#[test]
fn a_halved_picture_keeps_its_colours() {
    use PixelFormat::*;
    // For each byte of two pixels, those of eight that it is the mean of.
    for (format, sources) in [
        (
            Yuyv,
            [
                [0, 2, 640, 642],
                [1, 5, 641, 645],
                [4, 6, 644, 646],
                [3, 7, 643, 647],
            ],
        ),
        (
            Uyvy,
            [
                [0, 4, 640, 644],
                [1, 3, 641, 643],
                [2, 6, 642, 646],
                [5, 7, 645, 647],
            ],
        ),
        (Rgb565Le, [[0; 4], [1; 4], [4; 4], [5; 4]]),
    ] {
        let mut bench = Bench::new(0x81, |o| (o.size, o.format) = ((160, 120), format));
        let mut pixels = vec![0; 2 * 160 * 120];
        assert_eq!(bench.camera.capture_colour(&mut pixels), Ok(()));
        let picture = &bench.chip.borrow().picture;
        for (at, &byte) in pixels.iter().enumerate() {
            let block = &picture[at / 320 * 1280 + at % 320 / 4 * 8..];
            let sum: u32 = sources[at % 4].iter().map(|&at| u32::from(block[at])).sum();
            assert_eq!(u32::from(byte), (sum + 2) / 4, "{format:?} at {at}");
        }
    }
}

#[test]
fn a_picture_taken_ahead_is_the_next_frame_unless_it_is_discarded_at_any_step() {
    for (id, size) in [(0x81, (160, 120)), (0x85, (160, 120)), (0x85, (96, 96))] {
        let mut bench =
            Bench::new(id, |o| (o.size, o.turn) = (size, Turn::Quarter)).working_ahead();
        bench.scan(5);
        assert_eq!(bench.chip.borrow().resets, 0);
        assert_eq!(bench.capture(), Ok(()));
        for (slices, discarded) in [1, 35, 40, 200]
            .into_iter()
            .flat_map(|n| [(n, false), (n, true)])
        {
            let before = bench.chip.borrow().pictures;
            bench.scan(slices);
            if discarded {
                bench.camera.discard();
            }
            let start = bench.chip.borrow().now;
            assert_eq!(bench.capture(), Ok(()));
            let chip = bench.chip.borrow();
            assert_eq!(chip.pictures - before, 1 + usize::from(discarded));
            assert_eq!(chip.now == start, slices > 1 && !discarded);
        }
    }
}

#[test]
fn a_fault_met_ahead_is_the_next_captures_and_the_camera_recovers() {
    let (have, need) = (0xFF_FFFF, 2 * 96 * 96);
    for (level, error) in [(0x00, Error::Timeout), (0xFF, Error::Length { have, need })] {
        let mut bench = Bench::with(|_| {}).working_ahead();
        assert_eq!(bench.capture(), Ok(()));
        bench.chip.borrow_mut().stuck = Some(level);
        bench.scan(9);
        assert_eq!(bench.capture(), Err(error));
        bench.chip.borrow_mut().stuck = None;
        assert_eq!((bench.capture(), bench.chip.borrow().resets), (Ok(()), 2));
    }
}

#[test]
fn each_sensor_is_powered_down_in_its_own_way_and_wakes_without_a_reset() {
    let through = |flag| {
        let words = [0, 0x28, 0xD0, 0, 0, 0x2A, 0x10, 0x7E, 0x0F, 0x12, 0, flag];
        Vec::from_iter([0x0B, 0x0C, 0x0E, 0x0D].into_iter().cycle().zip(words))
    };
    for (id, down, up) in [
        (0x82, vec![(2, 7)], vec![(2, 5)]),
        (0x83, through(1), through(0)),
        (0x87, vec![(0x28, 1)], vec![(0x28, 0)]),
    ] {
        let mut bench = Bench::new(id, |_| {}).working_ahead();
        assert_eq!(bench.capture(), Ok(()));
        bench.scan(37);
        assert_eq!([(); 2].map(|()| bench.camera.power_down()), [Ok(()); 2]);
        bench.scan(5);
        assert_eq!(bench.chip.borrow().power, down);
        let start = bench.chip.borrow().now;
        assert_eq!(bench.capture(), Ok(()));
        let chip = bench.chip.borrow();
        assert_eq!((&chip.power, chip.resets), (&[down, up].concat(), 1));
        assert!(chip.now - start > 300);
    }
}
