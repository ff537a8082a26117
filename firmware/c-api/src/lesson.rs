//! Learning what is ordinary, and keeping that in a store.

use crate::classifier::tv_classifier;
use crate::model::tv_model;
use crate::pointer::{Opaque, Output, cleared, initialise, object, object_mut};
use crate::status::{status, tv_status};
use crate::store::tv_store;
use tinyvote_firmware::{Learning, Lesson, Progress};

/// Takes a classifier's inputs for one more state of the ordinary.
#[repr(C)]
pub struct tv_lesson {
    opaque: [usize; 8],
}

impl Opaque for tv_lesson {
    type Inner = Lesson<'static>;
    const TAG: usize = 0x7476_4C45;
}

/// How far a lesson has come.
#[repr(C)]
pub struct tv_progress {
    /// The rows, windows or frames that it has taken.
    pub examples: u32,
    /// Those that it still wants. At 0 it has seen enough.
    pub wanted: u32,
}

/// The bytes of memory that a lesson for `model` needs, beside the classifier's scratch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_lesson_size(model: *const tv_model, size: *mut usize) -> tv_status {
    status(|| unsafe { Output::new(size)?.set(Lesson::memory_size(object(model)?.get()?)) })
}

/// Starts a lesson for `model`, which must find novelty. If it starts `afresh`, only the new state will
/// be ordinary; otherwise it adds to what the device knows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_lesson_init(
    lesson: *mut tv_lesson,
    model: *const tv_model,
    afresh: bool,
    memory: *mut u8,
    size: usize,
) -> tv_status {
    let learning = if afresh {
        Learning::Afresh
    } else {
        Learning::Add
    };
    status(|| unsafe {
        initialise(lesson, || {
            Ok(Lesson::new(
                object(model)?.get()?,
                learning,
                cleared(memory, size)?,
            )?)
        })
    })
}

/// Takes the input that `classifier` last gave a decision on for ordinary.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_lesson_learn(
    lesson: *mut tv_lesson,
    classifier: *mut tv_classifier,
    progress: *mut tv_progress,
) -> tv_status {
    status(|| unsafe {
        let (lesson, progress) = (object_mut(lesson)?, Output::new(progress)?);
        lesson.learn(object_mut(classifier)?.get_mut()?)?;
        let Progress { examples, wanted } = lesson.progress();
        progress.set(tv_progress { examples, wanted })
    })
}

/// Keeps `lesson` beside the active model, whose file and signature stay as they are. A power cut
/// leaves what the device knew before, or all of this. Call `tv_store_model` again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_keep(
    store: *mut tv_store,
    lesson: *const tv_lesson,
) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.keep(object(lesson)?)?) })
}

/// Goes back to the active model as it was shipped. Call `tv_store_model` again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_store_forget(store: *mut tv_store) -> tv_status {
    status(|| unsafe { Ok(object_mut(store)?.forget()?) })
}
