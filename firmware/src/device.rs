//! The device loop.
