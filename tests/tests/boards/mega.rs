//! The ArduCAM Mega driver, against a mock of the camera's registers.

use super::scenes::halved;
use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{ErrorKind, ErrorType, Operation, SpiDevice};
use std::{cell::RefCell, collections::VecDeque, rc::Rc};
use tinyvote_firmware::camera::{Ahead, Camera, Dma, Error, Mega, MegaOptions};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat, Turn};

const FIRST_GENERATION: [u8; 4] = [0x81, 0x82, 0x83, 0x84];
const SECOND_GENERATION: [u8; 3] = [0x85, 0x86, 0x87];

/// The camera, with its faults. Time is in milliseconds, and passes only in the driver's delays.
#[derive(Default)]
struct Chip {
    id: u8,
    /// What every byte reads, as with a loose wire.
    stuck: Option<u8>,
    /// The transactions after which the bus fails, once.
    bus_fails_after: Option<u32>,
    reset_ms: u32,
    setting_ms: u32,
    exposure_ms: u32,
    length: Option<u32>,

    now: u32,
    resets: u32,
    reset_at: u32,
    /// The writes that switch it off and on.
    power: Vec<(u8, u8)>,
    busy_until: u32,
    addressed: bool,
    format: u8,
    size: (usize, usize),
    done_at: Option<u32>,
    pictures: usize,
    /// The last picture, and what is left of it, with the dummy byte that comes first.
    picture: Vec<u8>,
    fifo: VecDeque<u8>,
}

impl Chip {
    fn size_of(&self, code: u8) -> (usize, usize) {
        match (self.id >= 0x85, code) {
            (false, 0x0A) | (true, 0x00) => (96, 96),
            (false, 0x0B) | (true, 0x01) => (128, 128),
            (true, 0x02) => (160, 120),
            (false, 0x01) | (true, 0x03) => (320, 240),
            (false, 0x0C) | (true, 0x04) => (320, 320),
            _ => (1600, 1200),
        }
    }

    fn write(&mut self, address: u8, value: u8) {
        let reset = (address, value) == (0x07, 0x40);
        assert!(reset || self.now >= self.busy_until, "written while busy");
        match (address, value) {
            (0x07, 0x40) => {
                (self.addressed, self.format, self.size) = (false, 1, (1600, 1200));
                (self.resets, self.reset_at) = (self.resets + 1, self.now);
            }
            _ if self.now < self.reset_at + 1000 => panic!("written within a second of a reset"),
            (0x02 | 0x0B..=0x0E | 0x28, _) => self.power.push((address, value)),
            (0x0A, 0x78) => self.addressed = true,
            (0x20 | 0x21, _) if !self.addressed => {}
            (0x20, _) if self.id >= 0x85 => (self.format, self.size) = (value, (1600, 1200)),
            (0x20, _) => self.format = value,
            (0x21, _) => self.size = self.size_of(value),
            (0x04, 0x01) => self.done_at = None,
            (0x04, 0x02) if self.done_at.is_none() => self.expose(),
            _ => panic!("unexpected write of {value:#x} to {address:#x}"),
        }
        if address != 0x04 {
            self.busy_until = self.now
                + if reset {
                    self.reset_ms
                } else {
                    self.setting_ms
                };
        }
    }

    fn expose(&mut self) {
        self.pictures += 1;
        let byte = |at: usize| ((at + self.pictures).wrapping_mul(2_654_435_761) >> 13) as u8;
        self.picture = (0..2 * self.size.0 * self.size.1).map(byte).collect();
        self.fifo = [&[0xEE], &self.picture[..]].concat().into();
        self.done_at = Some(self.now.saturating_add(self.exposure_ms));
    }

    fn is_done(&self) -> bool {
        self.done_at.is_some_and(|at| self.now >= at)
    }

    fn read(&self, address: u8) -> u8 {
        let idle = self.now >= self.busy_until;
        let length = self.length.unwrap_or(self.picture.len() as u32);
        match address {
            0x40 if idle => self.id,
            0x44 => (if idle { 2 } else { 1 }) | u8::from(self.is_done()) << 2,
            0x45..=0x47 if self.is_done() => length.to_le_bytes()[usize::from(address - 0x45)],
            _ => panic!("unexpected read of {address:#x}"),
        }
    }

    /// The byte that comes back for the last of those `sent` since chip select fell.
    fn exchange(&mut self, sent: &[u8]) -> u8 {
        match (self.stuck, sent) {
            (Some(level), _) => level,
            (_, [0x3C, _, ..]) => {
                assert!(self.is_done());
                self.fifo.pop_front().expect("read past the picture")
            }
            (_, &[address @ 0x80..=0xFF, value]) => {
                self.write(address & 0x7F, value);
                0xEE
            }
            (_, &[address @ 0..0x80, _, _]) => self.read(address),
            (_, [_] | [_, _]) => 0xEE,
            _ => panic!("unexpected transaction {sent:x?}"),
        }
    }
}

/// The chip, as both the bus and the clock.
#[derive(Clone)]
struct Wires(Rc<RefCell<Chip>>);

impl ErrorType for Wires {
    type Error = ErrorKind;
}

impl SpiDevice for Wires {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), ErrorKind> {
        let (mut chip, mut sent) = (self.0.borrow_mut(), Vec::new());
        if let Some(left) = chip.bus_fails_after {
            chip.bus_fails_after = Some(left.checked_sub(1)).flatten();
            chip.bus_fails_after.ok_or(ErrorKind::Other)?;
        }
        let mut clock = |byte| {
            sent.push(byte);
            chip.exchange(&sent)
        };
        for operation in operations {
            match operation {
                Operation::Write(bytes) => bytes.iter().for_each(|&byte| _ = clock(byte)),
                Operation::Read(bytes) => bytes.fill_with(|| clock(0)),
                Operation::TransferInPlace(bytes) => bytes.iter_mut().for_each(|b| *b = clock(*b)),
                other => panic!("the mock has no {other:?}"),
            }
        }
        Ok(())
    }
}

impl DelayNs for Wires {
    fn delay_ns(&mut self, ns: u32) {
        self.0.borrow_mut().now += ns / 1_000_000;
    }
}

/// The bus with DMA, whose reads end at the third look.
struct Patient {
    wires: Wires,
    buffers: [Vec<u8>; 2],
    looks: Option<u32>,
}

impl ErrorType for Patient {
    type Error = ErrorKind;
}

impl SpiDevice for Patient {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), ErrorKind> {
        assert_eq!(self.looks, None, "the bus is in use");
        self.wires.transaction(operations)
    }
}

impl Dma for Patient {
    const SIZE: usize = 4500;

    fn start(&mut self, command: &[u8], length: usize) {
        let mut bytes = vec![0; Self::SIZE];
        self.transaction(&mut [
            Operation::Write(command),
            Operation::Read(&mut bytes[..length]),
        ])
        .unwrap();
        (self.buffers[0], self.looks) = (bytes, Some(2));
    }

    fn finish(&mut self) -> bool {
        self.looks = self.looks.unwrap().checked_sub(1);
        self.looks.is_none() && {
            self.buffers.swap(0, 1);
            true
        }
    }

    fn finished(&mut self) -> &mut [u8] {
        &mut self.buffers[1]
    }
}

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
