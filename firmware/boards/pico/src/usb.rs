//! The Pico's USB port as a serial port.
//!
//! The PC's questions about the port are answered in the interrupt, since they cannot wait for a
//! camera or a scan. The link's bytes wait in the controller until they are read.

use crate::own::{USB_PRODUCT, unique_id};
use core::convert::Infallible;
use core::pin::{Pin, pin};
use core::task::Poll;
use cortex_m::{interrupt::free, singleton};
use embassy_rp::interrupt::typelevel::{Handler, USBCTRL_IRQ};
use embassy_rp::usb::{Driver, InterruptHandler};
use embassy_rp::{Peri, bind_interrupts, peripherals::USB};
use embassy_time::Duration;
use embassy_usb::class::cdc_acm::{CdcAcmClass, State};
use embassy_usb::{Builder, Config};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write};
use tinyvote_embassy::{poll, within};

/// Raspberry Pi's.
const VENDOR: u16 = 0x2E8A;
const PACKET: usize = 64;
/// The most that is sent at once. After a full packet the PC would wait for more, and behind some hubs
/// one of over 50 bytes can hang the RP2040's controller: erratum RP2040-E15.
const SENT: usize = 48;
/// A PC that has closed the port takes no more bytes.
const PATIENCE: Duration = Duration::from_millis(100);

type Device = Pin<&'static mut dyn Future<Output = ()>>;

/// Used only in the interrupt, or with it masked.
static mut DEVICE: Option<Device> = None;

struct Serve;

impl Handler<USBCTRL_IRQ> for Serve {
    unsafe fn on_interrupt() {
        let device = &raw mut DEVICE;
        // SAFETY: see `DEVICE`.
        if let Some(device) = unsafe { &mut *device } {
            // The call stays indirect, as in `driven.rs`.
            let _ = poll(core::hint::black_box(device.as_mut()));
        }
    }
}

bind_interrupts!(struct Interrupts {
    USBCTRL_IRQ => InterruptHandler<USB>, Serve;
});

/// The link's end of the port.
pub struct Port {
    class: CdcAcmClass<'static, Driver<'static, USB>>,
    packet: [u8; PACKET],
    unread: core::ops::Range<usize>,
}

/// The board's unique ID in hexadecimal, by which a PC tells two apart.
fn serial_number() -> &'static str {
    let (digits, mut id) = (singleton!(: [u8; 16] = [0; _]).unwrap(), unique_id());
    for digit in digits.iter_mut().rev() {
        *digit = b"0123456789ABCDEF"[id as usize % 16];
        id >>= 4;
    }
    // SAFETY: they are ASCII.
    unsafe { str::from_utf8_unchecked(digits) }
}

/// Appears on the PC, and calls `run` with the port.
pub fn with_port(usb: Peri<'static, USB>, run: impl FnOnce(Port) -> Infallible) -> ! {
    let mut config = Config::new(VENDOR, USB_PRODUCT.0);
    config.product = Some(USB_PRODUCT.1);
    config.serial_number = Some(serial_number());
    // In milliamps, with a camera.
    config.max_power = 500;
    let [descriptors, abilities, control] = singleton!(: [[u8; 128]; 3] = [[0; _]; _]).unwrap();
    let driver = Driver::new(usb, Interrupts);
    let mut builder = Builder::new(driver, config, descriptors, abilities, &mut [], control);
    let state = singleton!(: State<'static> = State::new()).unwrap();
    let class = CdcAcmClass::new(&mut builder, state, PACKET as u16);
    let mut device = builder.build();
    let device: Pin<&mut dyn Future<Output = ()>> = pin!(async { device.run().await });
    // SAFETY: this function never returns, so what is on its stack lives for ever.
    free(|_| unsafe {
        DEVICE = Some(core::mem::transmute::<
            Pin<&mut dyn Future<Output = ()>>,
            Device,
        >(device));
        Serve::on_interrupt();
    });
    let (packet, unread) = ([0; _], 0..0);
    match run(Port {
        class,
        packet,
        unread,
    }) {}
}

impl ErrorType for Port {
    type Error = ErrorKind;
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        if self.unread.is_empty() {
            // Masked, so that a reset of the bus does not come between the two.
            let read = free(|_| {
                poll(async {
                    self.class.wait_connection().await;
                    self.class.read_packet(&mut self.packet).await
                })
            });
            if let Poll::Ready(Ok(length)) = read {
                self.unread = 0..length;
            }
        }
        Ok(!self.unread.is_empty())
    }
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        while !buffer.is_empty() && !self.read_ready()? {}
        let pairs = buffer.iter_mut().zip(&mut self.unread);
        Ok(pairs
            .map(|(to, at)| *to = self.packet[at])
            .fold(0, |count, ()| count + 1))
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let bytes = &bytes[..bytes.len().min(SENT)];
        match within(PATIENCE, self.class.write_packet(bytes)) {
            Some(Ok(())) => Ok(bytes.len()),
            _ => Err(ErrorKind::TimedOut),
        }
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
