//! Built-in real samples.
