//! Messages between a PC and a device.
