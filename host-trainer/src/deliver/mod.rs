//! Gets models to devices.
