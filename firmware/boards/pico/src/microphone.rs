//! One analogue input at a steady rate. The ADC paces itself and DMA fills a ring, so the core may
//! be busy for as long as the ring lasts.

use crate::own::{set_transfers, transfers_left};
use core::sync::atomic::{AtomicU16, Ordering::Relaxed};
use embassy_rp::adc::{Adc, Channel};
use embassy_rp::pac::dma::vals::{DataSize, TreqSel};
use embassy_rp::pac::{ADC, DMA};
use embassy_rp::peripherals::{self, DMA_CH2, DMA_CH3, PIN_26};
use embassy_rp::{Peri, gpio::Pull};
use tinyvote_firmware::sensor::{Sample, Sensor, Source, Stream};

/// The samples in the largest ring that DMA can go round.
const LENGTH: u32 = 1 << 14;
/// With so many waiting, the oldest might be overwritten while an interrupt delays its reading.
const OVERRUN: u32 = LENGTH - 256;
/// The samples that DMA counts before it starts again: whole rings, and hours of sound.
const RUN: u32 = 1 << 27;
const FILLER: usize = 2;
const RESTARTER: usize = 3;
const ADC_HZ: u32 = 48_000_000;
/// The count of half the supply.
const MIDDLE: i32 = 2048;

/// The memory that DMA fills. It wraps at a multiple of its size.
#[repr(align(32768))]
pub struct Ring([AtomicU16; LENGTH as usize]);

impl Ring {
    /// For a static.
    #[allow(clippy::new_without_default, reason = "it is too large for the stack")]
    pub const fn new() -> Self {
        Self([const { AtomicU16::new(0) }; _])
    }
}

/// GP26, `RATE` times a second, as 16-bit samples about half the supply.
pub struct Microphone<const RATE: u32> {
    ring: &'static Ring,
    /// The next sample's place in the run.
    next: u32,
    sample: [i32; 1],
    _pin: Channel<'static>,
}

impl<const RATE: u32> Microphone<RATE> {
    /// Starts sampling, for ever.
    pub fn new(
        adc: Peri<'static, peripherals::ADC>,
        pin: Peri<'static, PIN_26>,
        _channels: (Peri<'static, DMA_CH2>, Peri<'static, DMA_CH3>),
        ring: &'static Ring,
    ) -> Self {
        // In 256ths of the ADC's clock.
        let period = const {
            assert!(733 <= RATE && RATE <= 250_000, "the ADC has no such rate");
            (256 * ADC_HZ as u64 / RATE as u64) as u32
        };
        // Dropping it would switch the ADC off.
        core::mem::forget(Adc::new_blocking(adc, Default::default()));
        let pin = Channel::new_pin(pin, Pull::None);
        ADC.div().write(|divider| divider.0 = period - 256);
        ADC.fcs().write(|fifo| {
            fifo.set_thresh(1);
            fifo.set_dreq_en(true);
            fifo.set_en(true);
        });
        start_dma(ring);
        ADC.cs().modify(|control| control.set_start_many(true));
        Self {
            ring,
            next: 0,
            sample: [0],
            _pin: pin,
        }
    }
}

/// One channel fills the ring. A channel cannot chain to itself, so after each run it chains to a
/// second, which copies a byte in place and chains back.
fn start_dma(ring: &'static Ring) {
    static SPARE: AtomicU16 = AtomicU16::new(0);
    let (filler, restarter) = (DMA.ch(FILLER), DMA.ch(RESTARTER));
    filler.read_addr().write_value(ADC.fifo().as_ptr() as u32);
    filler.write_addr().write_value(ring.0.as_ptr() as u32);
    set_transfers(filler, RUN);
    filler.ctrl_trig().write(|control| {
        control.set_treq_sel(TreqSel::ADC);
        control.set_data_size(DataSize::SIZE_HALFWORD);
        control.set_incr_write(true);
        control.set_ring_sel(true);
        control.set_ring_size(size_of::<Ring>().ilog2() as u8);
        control.set_chain_to(RESTARTER as u8);
        control.set_irq_quiet(true);
        control.set_en(true);
    });
    restarter.read_addr().write_value(SPARE.as_ptr() as u32);
    restarter.write_addr().write_value(SPARE.as_ptr() as u32);
    set_transfers(restarter, 1);
    // This runs it once now, which the busy filler ignores.
    restarter.ctrl_trig().write(|control| {
        control.set_treq_sel(TreqSel::PERMANENT);
        control.set_chain_to(FILLER as u8);
        control.set_irq_quiet(true);
        control.set_en(true);
    });
}

impl<const RATE: u32> Stream for Microphone<RATE> {
    fn take(&mut self) -> Sample<'_> {
        let filled = RUN - transfers_left(DMA.ch(FILLER));
        match filled.wrapping_sub(self.next) % RUN {
            // The newest may still be on its way to RAM.
            0 | 1 => Sample::Pending,
            2..OVERRUN => {
                let count = self.ring.0[(self.next % LENGTH) as usize].load(Relaxed);
                self.next = (self.next + 1) % RUN;
                self.sample = [(i32::from(count) - MIDDLE) << 4];
                Sample::Next(&self.sample)
            }
            OVERRUN.. => {
                self.next = filled % RUN;
                Sample::Gap
            }
        }
    }

    fn rate(&self) -> Option<u32> {
        Some(RATE)
    }
}

impl<const RATE: u32> Sensor for Microphone<RATE> {
    fn source(&mut self) -> Source<'_> {
        Source::Samples(self)
    }
}
