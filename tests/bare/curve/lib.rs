//! Stands in for the curve's crate, whose bounds checks the compiler cannot prove away, so that
//! all of our own code around it is still held to having no panic.
#![no_std]

use core::hint::black_box;

pub struct Signature;
pub struct PublicKey;
pub struct State;
pub struct Error;

impl Signature {
    pub fn new(bytes: [u8; 64]) -> Self {
        black_box((bytes, Self)).1
    }
}

impl PublicKey {
    pub fn new(bytes: [u8; 32]) -> Self {
        black_box((bytes, Self)).1
    }

    pub fn verify_incremental(&self, _: &Signature) -> Result<State, Error> {
        black_box(Ok(State))
    }
}

impl State {
    pub fn absorb(&mut self, part: &[u8]) {
        black_box(part);
    }

    pub fn verify(&self) -> Result<(), Error> {
        black_box(Ok(()))
    }
}
