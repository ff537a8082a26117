//! Two model slots, updated so that a power cut leaves the old model or the new.

use crate::flash::{Flash, tv_flash};
use crate::model::{self, tv_model};
use crate::pointer::{Opaque, Output, cleared, initialise, input, inputs, object, object_mut};
use crate::status::{Outcome, status, tv_status};
use tinyvote_firmware::store::{Store, Trust};

/// Two model slots, updated so that a power cut leaves the old model or the new.
#[repr(C)]
pub struct tv_store {
    opaque: [u64; 32],
}

impl Opaque for tv_store {
    type Inner = Store<Flash>;
    const TAG: usize = 0x7476_5354;
}

/// What a store holds.
#[repr(C)]
pub struct tv_store_info {
    /// The ID of the model that runs, if `has_active`.
    pub active_id: u32,
    /// The ID of the one that a rollback would bring back, if `has_previous`.
    pub previous_id: u32,
    /// The largest file that a slot holds.
    pub max_model_bytes: u32,
    /// Whether there is an active model.
    pub has_active: bool,
    /// Whether there is a previous one.
    pub has_previous: bool,
    /// Whether a reset would drop the active model.
    pub on_trial: bool,
}

/// Finds the newest model that loads, has the `fingerprint` (NULL for any) and passes its self-test.
/// Blank or damaged flash gives an empty store. `flash` is copied, and `scratch` is not kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_open(
    store: *mut tv_store,
    flash: *const tv_flash,
    fingerprint: *const u32,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    unsafe { open(store, flash, || Ok(None), fingerprint, scratch, size) }
}

/// As `tv_store_open`, for a store that takes only models signed with `key`, the 32 bytes that
/// `tinyvote keygen` prints, and numbered `oldest_release` or higher. The key is copied. The
/// library must be built with signatures.
#[cfg(feature = "signed")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_open_signed(
    store: *mut tv_store,
    flash: *const tv_flash,
    fingerprint: *const u32,
    key: *const u8,
    oldest_release: u32,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    let trust = || {
        Ok(Some(Trust::new(
            *unsafe { input(key.cast()) }?,
            oldest_release,
        )))
    };
    unsafe { open(store, flash, trust, fingerprint, scratch, size) }
}

unsafe fn open(
    store: *mut tv_store,
    flash: *const tv_flash,
    trust: impl FnOnce() -> Outcome<Option<Trust>>,
    fingerprint: *const u32,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    status(|| unsafe {
        initialise(store, || {
            let flash = Flash::new(input(flash)?, trust()?)?;
            let fingerprint = fingerprint.as_ref().copied();
            Ok(Store::open(flash, fingerprint, cleared(scratch, size)?)?)
        })
    })
}

/// Says what `store` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_describe(
    store: *const tv_store,
    info: *mut tv_store_info,
) -> tv_status {
    status(|| unsafe {
        let store = object(store)?;
        let (active, previous) = (store.active(), store.previous());
        Output::new(info)?.set(tv_store_info {
            active_id: active.map_or(0, |model| model.id),
            previous_id: previous.map_or(0, |model| model.id),
            max_model_bytes: store.max_model_bytes(),
            has_active: active.is_some(),
            has_previous: previous.is_some(),
            on_trial: store.on_trial(),
        })
    })
}

/// Loads the active model, in place, with what it has learnt. Load it again whenever either changes: a later
/// update erases the old one, and whatever was made from that then gives `TV_ERROR_STALE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_model(store: *const tv_store, model: *mut tv_model) -> tv_status {
    status(|| unsafe {
        initialise(model, || {
            let store = object(store)?;
            model::load(
                store.model_bytes().ok_or(tv_status::TV_ERROR_NO_MODEL)?,
                store.learnt(),
            )
        })
    })
}

/// Starts an update of `length` bytes. This gives up the previous model, and any that is on trial
/// or half written; the confirmed one stays active.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_begin(store: *mut tv_store, length: u32) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.begin(length)?) })
}

/// Adds the next piece, of any size, which lies at `offset` in the file. One that is out of order
/// changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_write(
    store: *mut tv_store,
    offset: u32,
    bytes: *const u8,
    size: usize,
) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.write(offset, inputs(bytes, size)?)?) })
}

/// The uploaded file as it lies in flash. An application may check these bytes in its own way, and
/// veto the update by not finishing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_staged(
    store: *const tv_store,
    bytes: *mut *const u8,
    size: *mut usize,
) -> tv_status {
    status(|| unsafe {
        let (bytes, size) = (Output::new(bytes)?, Output::new(size)?);
        let staged = object(store)?.staged()?;
        bytes.set(staged.as_ptr()).and(size.set(staged.len()))
    })
}

/// Checks and self-tests the upload, and makes it active until the next reset. If it is refused,
/// the old model stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_finish(
    store: *mut tv_store,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.finish(cleared(scratch, size)?)?) })
}

/// Keeps the model on trial across resets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_confirm(store: *mut tv_store) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.confirm()?) })
}

/// Drops the active model for good, and goes back to the one before it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_rollback(store: *mut tv_store) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.rollback()?) })
}
