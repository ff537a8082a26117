//! The camera's bus: SPI0, which DMA reads while the core does something else.

use crate::{chip::pull, own::set_transfers};
use core::sync::atomic::{AtomicU8, Ordering, compiler_fence};
use cortex_m::singleton;
use embassy_rp::Peri;
use embassy_rp::gpio::{Level, Output};
use embassy_rp::pac::{self, DMA, dma::vals::TreqSel};
use embassy_rp::peripherals::{DMA_CH0, DMA_CH1, PIN_16, PIN_17, PIN_18, PIN_19, SPI0};
use embassy_rp::spi::{self, Blocking, Spi};
use embedded_hal::delay::DelayNs;
use embedded_hal::spi::{ErrorType, Operation, SpiDevice};
use tinyvote_embassy::Sleep;
use tinyvote_firmware::camera::Dma;

/// Six rows of 320 pixels, which take 4 ms.
const SIZE: usize = 3840;
const SENDER: usize = 0;
const READER: usize = 1;

/// What is sent while reading. It is in RAM, as DMA must not wait for the flash.
static ZERO: AtomicU8 = AtomicU8::new(0);

/// SPI0 at 8 MHz, with one device on it.
pub struct Bus {
    spi: Spi<'static, SPI0, Blocking>,
    select: Output<'static>,
    /// DMA writes to the first.
    buffers: [*mut [u8; SIZE]; 2],
}

impl Bus {
    /// Takes MISO, CS, SCK and MOSI, in the order of their pins.
    pub fn new(
        spi: Peri<'static, SPI0>,
        (miso, select, sck, mosi): (
            Peri<'static, PIN_16>,
            Peri<'static, PIN_17>,
            Peri<'static, PIN_18>,
            Peri<'static, PIN_19>,
        ),
        _channels: (Peri<'static, DMA_CH0>, Peri<'static, DMA_CH1>),
    ) -> Self {
        let mut config = spi::Config::default();
        config.frequency = 8_000_000;
        let spi = Spi::new_blocking(spi, sck, mosi, miso, config);
        // Without a camera, MISO must not read as one.
        pull(16, false);
        let buffers = singleton!(: [[u8; SIZE]; 2] = [[0; _]; _]).unwrap();
        Self {
            spi,
            select: Output::new(select, Level::High),
            buffers: buffers.each_mut().map(core::ptr::from_mut),
        }
    }
}

impl ErrorType for Bus {
    type Error = spi::Error;
}

impl SpiDevice for Bus {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), spi::Error> {
        self.select.set_low();
        let outcome = operations
            .iter_mut()
            .try_for_each(|operation| match operation {
                Operation::Read(bytes) => self.spi.blocking_read(bytes),
                Operation::Write(bytes) => self.spi.blocking_write(bytes),
                Operation::Transfer(read, write) => self.spi.blocking_transfer(read, write),
                Operation::TransferInPlace(bytes) => self.spi.blocking_transfer_in_place(bytes),
                Operation::DelayNs(ns) => {
                    Sleep.delay_ns(*ns);
                    Ok(())
                }
            });
        self.select.set_high();
        outcome
    }
}

/// Has channel `number` move `length` bytes at the bus's pace. Only the reader's address advances.
fn launch(number: usize, (from, to): (u32, u32), length: usize, pace: TreqSel) {
    let channel = DMA.ch(number);
    channel.read_addr().write_value(from);
    channel.write_addr().write_value(to);
    set_transfers(channel, length.min(SIZE) as u32);
    channel.ctrl_trig().write(|control| {
        control.set_treq_sel(pace);
        control.set_incr_write(number == READER);
        // A channel that chains to itself does not chain.
        control.set_chain_to(number as u8);
        control.set_irq_quiet(true);
        control.set_en(true);
    });
}

impl Dma for Bus {
    const SIZE: usize = SIZE;

    fn start(&mut self, command: &[u8], length: usize) {
        self.select.set_low();
        // The HAL's SPI has no errors.
        let _ = self.spi.blocking_write(command);
        let (data, buffer) = (pac::SPI0.dr().as_ptr() as u32, self.buffers[0] as u32);
        compiler_fence(Ordering::SeqCst);
        launch(READER, (data, buffer), length, TreqSel::SPI0_RX);
        launch(
            SENDER,
            (ZERO.as_ptr() as u32, data),
            length,
            TreqSel::SPI0_TX,
        );
    }

    fn finish(&mut self) -> bool {
        let done = !DMA.ch(READER).ctrl_trig().read().busy();
        if done && self.select.is_set_low() {
            compiler_fence(Ordering::SeqCst);
            self.select.set_high();
            self.buffers.swap(0, 1);
        }
        done
    }

    fn finished(&mut self) -> &mut [u8] {
        // SAFETY: the buffers are ours for ever, and DMA has left this one.
        unsafe { &mut *self.buffers[1] }
    }
}
