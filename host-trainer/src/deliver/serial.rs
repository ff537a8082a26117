//! Serial ports.

use super::Port;
use crate::base::error::{DeviceFault, Result};
use serde::Serialize;
use serialport::SerialPortType;
use std::io::{self, Read, Write};
use std::{path::Path, thread, time::Duration};

/// The nRF52840-DK's debugger can corrupt a longer write.
const LONGEST_WRITE: usize = 64;
/// How the IDs of the two Picos' ports and of that debugger's begin.
const BOARD_IDS: [&str; 3] = ["2e8a:000a", "2e8a:0009", "1366:"];

pub(super) fn open(name: &str, baud: u32) -> Result<Box<dyn Port>> {
    if Path::new(name).is_file() {
        Err(DeviceFault::NotAPort(name.into()))?;
    }
    let port = serialport::new(name, baud)
        .timeout(Duration::from_millis(50))
        // USB serial firmware commonly stays silent until DTR is set.
        .dtr_on_open(true)
        .open();
    let port = port.map_err(|cause| DeviceFault::Port {
        port: name.into(),
        cause: cause.into(),
    })?;
    let is_this = |known: &SerialPort| known.port == name && known.is_named_tinyvote();
    Ok(
        match serial_ports().is_ok_and(|ports| ports.iter().any(is_this)) {
            true => Box::new(port),
            false => Box::new(Paced { port, baud }),
        },
    )
}

/// A port that is given short writes, each when the line has carried the last, so that no driver
/// joins them again. On a UART that costs no time.
struct Paced<P> {
    port: P,
    baud: u32,
}

impl<P: Read> Read for Paced<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.port.read(buffer)
    }
}

impl<P: Write> Write for Paced<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.port.write(&bytes[..bytes.len().min(LONGEST_WRITE)])?;
        if written < bytes.len() {
            thread::sleep(Duration::from_secs(10 * written as u64) / self.baud);
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.port.flush()
    }
}

/// The one of `ports` that is a tinyvote device: by its product's name, or by a board's USB ID if
/// it then `answers`. Other ports are left alone, as nobody knows what a stray byte does there.
pub(super) fn the_one(ports: Vec<SerialPort>, answers: impl Fn(&str) -> bool) -> Result<String> {
    let is_device = |port: &SerialPort| {
        let id = port.usb_id.as_deref().unwrap_or_default();
        let may_be = BOARD_IDS.iter().any(|board| id.starts_with(board));
        // macOS lists each port twice, and this is the name that waits for a modem.
        !port.port.starts_with("/dev/tty.")
            && (port.is_named_tinyvote() || may_be && answers(&port.port))
    };
    let mut found = Vec::from_iter(ports.into_iter().filter(is_device).map(|port| port.port));
    match found.len() {
        0 => Err(DeviceFault::NoneAttached.into()),
        1 => Ok(found.remove(0)),
        _ => Err(DeviceFault::SeveralAttached(found).into()),
    }
}

/// A serial port of this PC.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SerialPort {
    /// The name to open it by.
    pub port: String,
    /// Its USB vendor and product, as `VID:PID`.
    pub usb_id: Option<String>,
    /// Its USB product's name.
    pub product: Option<String>,
    /// Its USB serial number.
    pub serial_number: Option<String>,
}

impl SerialPort {
    fn is_named_tinyvote(&self) -> bool {
        (self.product.as_deref()).is_some_and(|name| name.starts_with("tinyvote"))
    }
}

/// The ports that the operating system knows of. None of them is opened.
pub fn serial_ports() -> Result<Vec<SerialPort>> {
    let mut ports =
        serialport::available_ports().map_err(|cause| DeviceFault::PortList(cause.into()))?;
    ports.sort_by(|a, b| a.port_name.cmp(&b.port_name));
    let listed = ports.into_iter().map(|port| {
        let usb = match port.port_type {
            SerialPortType::UsbPort(usb) => Some(usb),
            _ => None,
        };
        SerialPort {
            port: port.port_name,
            usb_id: usb.as_ref().map(|u| format!("{:04x}:{:04x}", u.vid, u.pid)),
            product: usb.as_ref().and_then(|usb| usb.product.clone()),
            serial_number: usb.and_then(|usb| usb.serial_number),
        }
    });
    Ok(listed.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port(name: &str, id: Option<&str>, product: &str) -> SerialPort {
        SerialPort {
            port: name.into(),
            usb_id: id.map(Into::into),
            product: Some(product.into()),
            serial_number: None,
        }
    }

    #[test]
    fn auto_picks_the_one_device_and_greets_only_what_may_be_a_board() {
        let pico = |name| port(name, Some("2e8a:000a"), "tinyvote pico");
        let kit = |name| port(name, Some("1366:1051"), "J-Link");
        let pick = |boards: &[SerialPort]| {
            let others = [
                port("ttyS0", None, ""),
                port("printer", Some("1a86:7523"), "USB Serial"),
            ];
            let answers = |name: &str| match name {
                "kit" | "COM3" => true,
                "second port" => false,
                _ => panic!("{name} was opened"),
            };
            the_one([&others, boards].concat(), answers).map_err(|error| error.to_string())
        };
        assert_eq!(
            pick(&[pico("/dev/cu.usb1"), pico("/dev/tty.usb1")]).unwrap(),
            "/dev/cu.usb1"
        );
        assert_eq!(pick(&[kit("second port"), kit("kit")]).unwrap(), "kit");
        assert_eq!(
            pick(&[port("COM3", Some("2e8a:000a"), "USB Serial Device")]).unwrap(),
            "COM3"
        );
        assert!(
            pick(&[kit("second port")])
                .unwrap_err()
                .contains("no tinyvote device")
        );
        assert!(
            pick(&[pico("a"), kit("kit")])
                .unwrap_err()
                .contains(r#""a", "kit""#)
        );
    }

    #[test]
    fn a_long_frame_goes_whole_in_short_writes() {
        let (frame, baud) = (Vec::from_iter(0..152), 1 << 20);
        let mut paced = Paced {
            port: Vec::new(),
            baud,
        };
        assert_eq!(paced.write(&frame).unwrap(), 64);
        paced.write_all(&frame[64..]).unwrap();
        assert_eq!(paced.port, frame);
    }
}
