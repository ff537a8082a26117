//! Error codes.

use core::ffi::c_char;
use tinyvote_firmware::{Error, store};
use tv_status::*;

/// What a call came to. Errors are negative, and later releases may add more.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum tv_status {
    /// Success.
    TV_OK = 0,
    /// The scan is not over yet.
    TV_PENDING = 1,
    /// A required pointer is NULL.
    TV_ERROR_NULL = -1,
    /// The object is not initialised, or is a copy.
    TV_ERROR_UNINITIALISED = -2,
    /// The model's bytes have changed since it was loaded.
    TV_ERROR_STALE = -3,
    /// An option or an index is out of its range.
    TV_ERROR_OPTIONS = -4,
    /// A scratch or another buffer is too small.
    TV_ERROR_BUFFER = -5,
    /// The library refused, for a reason that has no code.
    TV_ERROR_OTHER = -6,
    /// The bytes are not a model.
    TV_ERROR_NOT_A_MODEL = -10,
    /// The model needs a newer library.
    TV_ERROR_VERSION = -11,
    /// The model is cut short, damaged or malformed.
    TV_ERROR_DAMAGED = -12,
    /// The model failed its self-test.
    TV_ERROR_SELF_TEST = -13,
    /// The model is of the wrong kind for this call.
    TV_ERROR_WRONG_MODEL = -14,
    /// The row does not have one reading for each column.
    TV_ERROR_READING_COUNT = -20,
    /// A reading is not of its column's kind.
    TV_ERROR_READING_KIND = -21,
    /// The frame's sides, stride, format or turn are not valid.
    TV_ERROR_FRAME_LAYOUT = -22,
    /// The frame's size in bytes disagrees with its layout.
    TV_ERROR_FRAME_LENGTH = -23,
    /// The detector was initialised, or the model's regions were drawn, for frames of another size.
    TV_ERROR_FRAME_SIZE = -24,
    /// The flash is not two slots of whole pages.
    TV_ERROR_GEOMETRY = -30,
    /// The flash failed to erase or write.
    TV_ERROR_FLASH = -31,
    /// The model is longer than a slot, or than was announced.
    TV_ERROR_TOO_LARGE = -32,
    /// The step or the offset does not follow from the update's last.
    TV_ERROR_SEQUENCE = -33,
    /// The model has other inputs or classes than the firmware expects.
    TV_ERROR_FINGERPRINT = -34,
    /// The store has no such model.
    TV_ERROR_NO_MODEL = -35,
    /// The model is not signed with the store's key, or has been changed since.
    TV_ERROR_SIGNATURE = -36,
    /// The model's release number is lower than the store takes.
    TV_ERROR_OLDER = -37,
    /// The lesson has too few examples to be kept.
    TV_ERROR_FEW_EXAMPLES = -38,
    /// The store has learnt as many states as it can add.
    TV_ERROR_MANY_STATES = -39,
    /// The port failed.
    TV_ERROR_PORT = -40,
}

/// A line of English for a status. It is never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn tv_status_text(status: i32) -> *const c_char {
    let texts = [
        (TV_OK, c"success"),
        (TV_PENDING, c"the scan is not over yet"),
        (TV_ERROR_NULL, c"a required pointer is NULL"),
        (
            TV_ERROR_UNINITIALISED,
            c"the object is not initialised, or is a copy",
        ),
        (
            TV_ERROR_STALE,
            c"the model's bytes have changed since it was loaded",
        ),
        (
            TV_ERROR_OPTIONS,
            c"an option or an index is out of its range",
        ),
        (TV_ERROR_BUFFER, c"a scratch or another buffer is too small"),
        (
            TV_ERROR_OTHER,
            c"the library refused, for a reason that has no code",
        ),
        (TV_ERROR_NOT_A_MODEL, c"the bytes are not a model"),
        (TV_ERROR_VERSION, c"the model needs a newer library"),
        (
            TV_ERROR_DAMAGED,
            c"the model is cut short, damaged or malformed",
        ),
        (TV_ERROR_SELF_TEST, c"the model failed its self-test"),
        (
            TV_ERROR_WRONG_MODEL,
            c"the model is of the wrong kind for this call",
        ),
        (
            TV_ERROR_READING_COUNT,
            c"the row does not have one reading for each column",
        ),
        (
            TV_ERROR_READING_KIND,
            c"a reading is not of its column's kind",
        ),
        (
            TV_ERROR_FRAME_LAYOUT,
            c"the frame's sides, stride, format or turn are not valid",
        ),
        (
            TV_ERROR_FRAME_LENGTH,
            c"the frame's size in bytes disagrees with its layout",
        ),
        (
            TV_ERROR_FRAME_SIZE,
            c"the detector or the regions are for frames of another size",
        ),
        (
            TV_ERROR_GEOMETRY,
            c"the flash is not two slots of whole pages",
        ),
        (TV_ERROR_FLASH, c"the flash failed to erase or write"),
        (
            TV_ERROR_TOO_LARGE,
            c"the model is longer than a slot, or than was announced",
        ),
        (
            TV_ERROR_SEQUENCE,
            c"the step or the offset does not follow from the update's last",
        ),
        (
            TV_ERROR_FINGERPRINT,
            c"the model has other inputs or classes than the firmware expects",
        ),
        (TV_ERROR_NO_MODEL, c"the store has no such model"),
        (
            TV_ERROR_SIGNATURE,
            c"the model is not signed with the store's key",
        ),
        (TV_ERROR_OLDER, c"the model's release number is too low"),
        (TV_ERROR_FEW_EXAMPLES, c"the lesson has too few examples"),
        (TV_ERROR_MANY_STATES, c"no more states can be added"),
        (TV_ERROR_PORT, c"the port failed"),
    ];
    let known = texts.iter().find(|(code, _)| *code as i32 == status);
    known.map_or(c"unknown status", |(_, text)| text).as_ptr()
}

pub(crate) type Outcome<T = ()> = Result<T, tv_status>;

/// Runs a function's body, in which `?` returns a status.
pub(crate) fn status(body: impl FnOnce() -> Outcome) -> tv_status {
    body().err().unwrap_or(TV_OK)
}

impl From<tinyvote_format::Error> for tv_status {
    fn from(error: tinyvote_format::Error) -> Self {
        use tinyvote_format::Error::*;
        match error {
            NotAModel => TV_ERROR_NOT_A_MODEL,
            Version(_) | UnknownSection(_) => TV_ERROR_VERSION,
            _ => TV_ERROR_DAMAGED,
        }
    }
}

impl From<Error> for tv_status {
    fn from(error: Error) -> Self {
        match error {
            Error::Scratch { .. } => TV_ERROR_BUFFER,
            Error::Readings { .. } | Error::Tensor { .. } => TV_ERROR_READING_COUNT,
            Error::WrongKind { .. } => TV_ERROR_READING_KIND,
            Error::SelfTest { .. } => TV_ERROR_SELF_TEST,
            Error::WrongModel | Error::WholeFrame | Error::NotNovelty => TV_ERROR_WRONG_MODEL,
            Error::ManyStates => TV_ERROR_MANY_STATES,
            Error::Layout => TV_ERROR_FRAME_LAYOUT,
            Error::FrameLength { .. } => TV_ERROR_FRAME_LENGTH,
            Error::FrameSize { .. } | Error::RegionOutside | Error::RegionFrame { .. } => {
                TV_ERROR_FRAME_SIZE
            }
            Error::Events => TV_ERROR_DAMAGED,
            Error::Options | Error::Tilt { .. } => TV_ERROR_OPTIONS,
            _ => TV_ERROR_OTHER,
        }
    }
}

impl From<store::Error> for tv_status {
    fn from(error: store::Error) -> Self {
        use store::Error::*;
        match error {
            Geometry => TV_ERROR_GEOMETRY,
            Flash => TV_ERROR_FLASH,
            TooLarge { .. } | PastTheEnd { .. } | NoRoom { .. } => TV_ERROR_TOO_LARGE,
            OtherLesson => TV_ERROR_WRONG_MODEL,
            FewExamples { .. } => TV_ERROR_FEW_EXAMPLES,
            NotBegun | OutOfOrder { .. } | Incomplete { .. } | NothingOnTrial => TV_ERROR_SEQUENCE,
            Model(error) => error.into(),
            Fingerprint { .. } => TV_ERROR_FINGERPRINT,
            Ram { .. } => TV_ERROR_BUFFER,
            SelfTest(error) => error.into(),
            NoPrevious => TV_ERROR_NO_MODEL,
            Unsigned | Signature => TV_ERROR_SIGNATURE,
            Older { .. } => TV_ERROR_OLDER,
            _ => TV_ERROR_OTHER,
        }
    }
}
