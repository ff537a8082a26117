//! Serial ports.

use super::{Port, Unreachable};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serialport::SerialPortType;
use std::{path::Path, time::Duration};

pub(super) fn open(name: &str, baud: u32) -> Result<Box<dyn Port>> {
    ensure!(
        !Path::new(name).is_file(),
        "{name} is a file, not a serial port; to use it as simulated flash, give sim:{name}"
    );
    let port = serialport::new(name, baud)
        .timeout(Duration::from_millis(50))
        // USB serial firmware commonly stays silent until DTR is set.
        .dtr_on_open(true)
        .open();
    Ok(Box::new(port.with_context(|| {
        Unreachable(format!(
            "cannot open the serial port {name} (`tinyvote device list` shows the ports)"
        ))
    })?))
}

/// A serial port of this PC.
#[derive(Serialize)]
pub(crate) struct Listed {
    pub port: String,
    pub usb_id: Option<String>,
    pub product: Option<String>,
    pub serial_number: Option<String>,
}

/// The ports that the operating system knows of. None of them is opened.
pub(crate) fn list() -> Result<Vec<Listed>> {
    let mut ports = serialport::available_ports().context("cannot list the serial ports")?;
    ports.sort_by(|a, b| a.port_name.cmp(&b.port_name));
    let listed = ports.into_iter().map(|port| {
        let usb = match port.port_type {
            SerialPortType::UsbPort(usb) => Some(usb),
            _ => None,
        };
        Listed {
            port: port.port_name,
            usb_id: usb.as_ref().map(|u| format!("{:04x}:{:04x}", u.vid, u.pid)),
            product: usb.as_ref().and_then(|usb| usb.product.clone()),
            serial_number: usb.and_then(|usb| usb.serial_number),
        }
    });
    Ok(listed.collect())
}
