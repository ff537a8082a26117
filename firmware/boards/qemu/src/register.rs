//! Memory-mapped registers.

/// A peripheral's register, by its address.
#[derive(Clone, Copy)]
pub struct Register<T = u32>(*mut T);

impl<T> Register<T> {
    /// `address` must be a register of the machine that the image is built for.
    pub const fn at(address: usize) -> Self {
        Self(address as *mut T)
    }

    pub fn get(self) -> T {
        // SAFETY: see `at`.
        unsafe { self.0.read_volatile() }
    }

    pub fn set(self, value: T) {
        // SAFETY: see `at`.
        unsafe { self.0.write_volatile(value) }
    }
}
