//! Serial ports.

use super::Port;
use crate::base::error::{DeviceFault, Result};
use serde::Serialize;
use serialport::SerialPortType;
use std::{path::Path, time::Duration};

pub(super) fn open(name: &str, baud: u32) -> Result<Box<dyn Port>> {
    if Path::new(name).is_file() {
        Err(DeviceFault::NotAPort(name.into()))?;
    }
    let port = serialport::new(name, baud)
        .timeout(Duration::from_millis(50))
        // USB serial firmware commonly stays silent until DTR is set.
        .dtr_on_open(true)
        .open();
    Ok(Box::new(port.map_err(|cause| DeviceFault::Port {
        port: name.into(),
        cause: cause.into(),
    })?))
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
