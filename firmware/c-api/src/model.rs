//! Loading a model, and asking about it.

use crate::pointer::{Opaque, Output, buffer, cleared, initialise, inputs, object};
use crate::status::{Outcome, status, tv_status};
use core::ffi::c_char;
use tinyvote_firmware::{ClassId, Kind, Model, Score, Task, store::RECORD_AREA};
use tinyvote_format::layout::header::CHECKSUM;

/// A checked model, which borrows its file.
#[repr(C)]
pub struct tv_model {
    opaque: [usize; 64],
}

impl Opaque for tv_model {
    type Inner = Watched<Model<'static>>;
    const TAG: usize = 0x7476_4D4F;
}

/// Something that borrows a model's file. Rust would not let an update erase that meanwhile, but C
/// does, so each use first looks whether the file's header is still there, and the record of what a
/// store has learnt beside it.
pub struct Watched<T> {
    /// The place of each checksum, and what it was.
    checksums: [(*const [u8; 4], [u8; 4]); 2],
    inner: T,
}

impl<T> Watched<T> {
    pub(crate) fn new(model: &Model<'static>, inner: T) -> Self {
        let (file, learnt) = (model.bytes(), model.vote().learnt.0);
        let own = file.as_ptr().wrapping_add(CHECKSUM.start);
        let record = match learnt.is_empty() || file.as_ptr_range().contains(&learnt.as_ptr()) {
            true => own,
            false => learnt.as_ptr().wrapping_sub(RECORD_AREA - CHECKSUM.start),
        };
        // SAFETY: the first lies in the file. What is learnt outside it lies in a store, after its record.
        let read = |place: *const u8| (place.cast(), unsafe { place.cast::<[u8; 4]>().read() });
        Self {
            checksums: [read(own), read(record)],
            inner,
        }
    }

    fn check(&self) -> Outcome {
        // SAFETY: the file's memory outlives the object, whatever it holds by now.
        let holds = |&(place, was): &(*const [u8; 4], _)| unsafe { place.read_volatile() } == was;
        match self.checksums.iter().all(holds) {
            true => Ok(()),
            false => Err(tv_status::TV_ERROR_STALE),
        }
    }

    pub(crate) fn get(&self) -> Outcome<&T> {
        self.check().map(|()| &self.inner)
    }

    pub(crate) fn get_mut(&mut self) -> Outcome<&mut T> {
        self.check().map(|()| &mut self.inner)
    }
}

/// What a model is given.
#[repr(u8)]
pub enum tv_kind {
    /// Rows of readings, through `tv_classify`.
    TV_KIND_TABLE = 1,
    /// Whole frames, through `tv_classify_frame`.
    TV_KIND_IMAGE = 2,
    /// Frames in which to find objects, through `tv_detect`.
    TV_KIND_DETECTOR = 3,
    /// Tensors only, through `tv_classify_tensor`.
    TV_KIND_TENSOR = 4,
    /// A stream of samples, through `tv_classify_sample`.
    TV_KIND_SIGNAL = 5,
}

/// What a model's decision stands for.
#[repr(u8)]
pub enum tv_task {
    /// One of its classes.
    TV_TASK_CLASSES = 0,
    /// A number, which `tv_decision_value` gives.
    TV_TASK_NUMBER = 1,
    /// One of its classes, of which the last means "unlike the examples that it learnt from".
    TV_TASK_NOVELTY = 2,
    /// Nothing: its answer is `tv_classifier_outputs`, and every decision is unsure.
    TV_TASK_OUTPUTS = 3,
}

/// What a model is.
#[repr(C)]
pub struct tv_model_info {
    /// The file's checksum, which tells one model from another.
    pub id: u32,
    /// Equal for models with the same inputs, classes and names of regions, in the same order.
    pub fingerprint: u32,
    /// The readings in a row, or the outputs of a convolutional or imported network, or a signal's features.
    pub columns: u16,
    /// The number of classes.
    pub classes: u16,
    /// What it is given.
    pub kind: tv_kind,
    /// What it answers.
    pub task: tv_task,
    /// The values in each sample of a signal; otherwise 0.
    pub channels: u8,
}

/// Checks the model at the start of `bytes`, which may go on past it. Nothing is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_model_load(
    model: *mut tv_model,
    bytes: *const u8,
    size: usize,
) -> tv_status {
    status(|| unsafe { initialise(model, || load(inputs(bytes, size)?, &[])) })
}

/// The model in `bytes`, with what a store has `learnt` beside it.
pub(crate) fn load(
    bytes: &'static [u8],
    learnt: &'static [u8],
) -> Outcome<Watched<Model<'static>>> {
    let mut model = Model::load(bytes)?;
    if !learnt.is_empty() {
        model.take_up(learnt)?;
    }
    Ok(Watched::new(&model, model))
}

/// Says what `model` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_model_describe(
    model: *const tv_model,
    info: *mut tv_model_info,
) -> tv_status {
    status(|| unsafe {
        let model = object(model)?.get()?;
        Output::new(info)?.set(tv_model_info {
            id: model.id(),
            fingerprint: model.fingerprint(),
            columns: model.column_count() as u16,
            classes: model.classes().count() as u16,
            task: match model.task() {
                Task::Number => tv_task::TV_TASK_NUMBER,
                Task::Novelty => tv_task::TV_TASK_NOVELTY,
                Task::Outputs => tv_task::TV_TASK_OUTPUTS,
                _ => tv_task::TV_TASK_CLASSES,
            },
            channels: match model.kind() {
                Kind::Signal { channels, .. } => channels,
                _ => 0,
            },
            kind: match model.kind() {
                Kind::Signal { .. } => tv_kind::TV_KIND_SIGNAL,
                Kind::Table => tv_kind::TV_KIND_TABLE,
                Kind::Detector { .. } => tv_kind::TV_KIND_DETECTOR,
                Kind::Trunk {
                    takes_frames: false,
                    ..
                } => tv_kind::TV_KIND_TENSOR,
                Kind::Image { .. } | Kind::Trunk { .. } => tv_kind::TV_KIND_IMAGE,
                _ => return Err(tv_status::TV_ERROR_WRONG_MODEL),
            },
        })
    })
}

/// Copies the name of a class, in UTF-8 and with a closing zero. 256 bytes hold any name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_model_class_name(
    model: *const tv_model,
    class_id: u16,
    name: *mut c_char,
    size: usize,
) -> tv_status {
    status(|| {
        let (model, name) = unsafe { (object(model)?.get()?, buffer(name.cast(), size)?) };
        let text = model.class_name(ClassId(class_id));
        copy_name(text.ok_or(tv_status::TV_ERROR_OPTIONS)?, name)
    })
}

pub(crate) fn copy_name(text: &str, name: &mut [u8]) -> Outcome {
    let Some((copy, [end, ..])) = name.split_at_mut_checked(text.len()) else {
        return Err(tv_status::TV_ERROR_BUFFER);
    };
    copy.copy_from_slice(text.as_bytes());
    *end = 0;
    Ok(())
}

/// The bytes of scratch for `tv_self_test`, and for a classifier. A detector's frames need more:
/// see `tv_detector_scratch_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_scratch_size(model: *const tv_model, size: *mut usize) -> tv_status {
    status(|| unsafe {
        Output::new(size)?.set(tinyvote_firmware::scratch_size(object(model)?.get()?))
    })
}

/// Runs the inputs stored in `model`, and compares the answers with those that the trainer got.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_self_test(
    model: *const tv_model,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    status(|| unsafe {
        Ok(tinyvote_firmware::self_test(
            object(model)?.get()?,
            cleared(scratch, size)?,
        )?)
    })
}

/// A score, which is log-odds in 4096ths, as a probability from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn tv_probability(score: i32) -> f32 {
    tinyvote_firmware::probability(Score::from_bits(score))
}
