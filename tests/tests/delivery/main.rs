//! From a model file to a device: the store, the link, the emulators and exported images.

mod emulators;
mod models;
