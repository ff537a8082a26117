//! A mock of the ArduCAM Mega's registers, and of a bus to it with and without DMA.

use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{ErrorKind, ErrorType, Operation, SpiDevice};
use std::{cell::RefCell, collections::VecDeque, rc::Rc};
use tinyvote_firmware::camera::Dma;

/// The camera, with its faults. Time is in milliseconds, and passes only in the driver's delays.
#[derive(Default)]
pub struct Chip {
    pub id: u8,
    /// What every byte reads, as with a loose wire.
    pub stuck: Option<u8>,
    /// The transactions after which the bus fails, once.
    pub bus_fails_after: Option<u32>,
    pub reset_ms: u32,
    pub setting_ms: u32,
    pub exposure_ms: u32,
    pub length: Option<u32>,

    pub now: u32,
    pub resets: u32,
    pub reset_at: u32,
    /// The writes that switch it off and on.
    pub power: Vec<(u8, u8)>,
    pub busy_until: u32,
    pub addressed: bool,
    pub format: u8,
    pub size: (usize, usize),
    pub done_at: Option<u32>,
    pub pictures: usize,
    /// The last picture, and what is left of it, with the dummy byte that comes first.
    pub picture: Vec<u8>,
    pub fifo: VecDeque<u8>,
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
pub struct Wires(pub Rc<RefCell<Chip>>);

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
pub struct Patient {
    pub wires: Wires,
    pub buffers: [Vec<u8>; 2],
    pub looks: Option<u32>,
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
