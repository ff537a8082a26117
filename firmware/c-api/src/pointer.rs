//! From C's pointers to Rust's references. Every null check and every cast is here.
//!
//! The lifetimes are unbounded: C promises them, by the rules in the header.

use crate::status::{Outcome, tv_status};
use core::slice;

fn require(pointer: *const impl Sized) -> Outcome {
    match pointer.is_null() {
        true => Err(tv_status::TV_ERROR_NULL),
        false => Ok(()),
    }
}

pub unsafe fn input<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    // SAFETY: by the header's rules, it is null or valid.
    unsafe { pointer.as_ref() }.ok_or(tv_status::TV_ERROR_NULL)
}

pub unsafe fn inputs<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    require(pointer)?;
    // SAFETY: by the header's rules, it is valid for `count` items.
    Ok(unsafe { slice::from_raw_parts(pointer, count) })
}

/// Bytes that the library may overwrite.
pub unsafe fn buffer<'a>(pointer: *mut u8, size: usize) -> Outcome<&'a mut [u8]> {
    require(pointer)?;
    // SAFETY: by the header's rules, it is valid for `size` bytes, which nothing else is using.
    Ok(unsafe { slice::from_raw_parts_mut(pointer, size) })
}

/// A scratch, which is cleared: C's may be uninitialised, and the scanner computes on the padding of
/// its rows before it throws those results away.
pub unsafe fn cleared<'a>(pointer: *mut u8, size: usize) -> Outcome<&'a mut [u8]> {
    require(pointer)?;
    // SAFETY: as for `buffer`.
    unsafe {
        pointer.write_bytes(0, size);
        buffer(pointer, size)
    }
}

/// A place for a result, checked before anything is done. It may hold anything until then.
pub struct Output<T>(*mut T);

impl<T> Output<T> {
    pub unsafe fn new(pointer: *mut T) -> Outcome<Self> {
        require(pointer).map(|()| Self(pointer))
    }

    pub fn set(self, value: T) -> Outcome {
        // SAFETY: `new` was promised a pointer that is null or valid, and has checked which.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// C's storage for a Rust object.
pub trait Opaque: Sized {
    /// What it holds. It is never dropped.
    type Inner;
    /// Differs between types, so that one cast to another is refused.
    const TAG: usize;
}

/// The seal is the object's own address mixed with its tag, so neither zeros nor a copy have it.
#[repr(C)]
struct Sealed<T> {
    seal: usize,
    inner: T,
}

fn unseal<O: Opaque>(storage: *const O) -> Outcome<(*mut Sealed<O::Inner>, usize)> {
    const {
        assert!(size_of::<Sealed<O::Inner>>() <= size_of::<O>());
        assert!(align_of::<Sealed<O::Inner>>() <= align_of::<O>());
    }
    require(storage).map(|()| (storage.cast_mut().cast(), storage.addr() ^ O::TAG))
}

/// Puts what `make` gives into `storage`. If it fails, what was there is gone too.
pub unsafe fn initialise<O: Opaque>(
    storage: *mut O,
    make: impl FnOnce() -> Outcome<O::Inner>,
) -> Outcome {
    let (place, seal) = unseal(storage)?;
    // SAFETY: the storage is valid, and `unseal` has shown that the object fits it.
    unsafe {
        (&raw mut (*place).seal).write(0);
        let inner = make()?;
        place.write(Sealed { seal, inner });
    }
    Ok(())
}

unsafe fn sealed<O: Opaque>(storage: *const O) -> Outcome<*mut O::Inner> {
    let (place, seal) = unseal(storage)?;
    // SAFETY: the storage is valid, and any bits make a seal.
    unsafe {
        match (*place).seal == seal {
            true => Ok(&raw mut (*place).inner),
            false => Err(tv_status::TV_ERROR_UNINITIALISED),
        }
    }
}

pub unsafe fn object<'a, O: Opaque>(storage: *const O) -> Outcome<&'a O::Inner> {
    // SAFETY: only `initialise` writes the seal.
    unsafe { Ok(&*sealed(storage)?) }
}

pub unsafe fn object_mut<'a, O: Opaque>(storage: *mut O) -> Outcome<&'a mut O::Inner> {
    // SAFETY: as above, and an object takes one call at a time.
    unsafe { Ok(&mut *sealed(storage)?) }
}
