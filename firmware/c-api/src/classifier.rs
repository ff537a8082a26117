//! Classifying rows, whole frames and streams of samples.

use crate::frame::{self, tv_frame};
use crate::model::{Watched, tv_model};
use crate::pointer::{
    Opaque, Output, buffer, cleared, initialise, input, inputs, object, object_mut,
};
use crate::status::{Outcome, status, tv_status};
use tinyvote_firmware::{ClassId, Classifier, Decision, Input, Reading, Score};

/// Runs a model on rows of readings, whole frames or a stream of samples.
#[repr(C)]
pub struct tv_classifier {
    opaque: [usize; 72],
}

impl Opaque for tv_classifier {
    type Inner = Watched<Classifier<'static>>;
    const TAG: usize = 0x7476_434C;
}

/// One input, from `tv_number`, `tv_category` or `tv_missing`. A zeroed one is missing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tv_reading {
    number: f32,
    category: u16,
    kind: u8,
}

const MISSING: u8 = 0;
const NUMBER: u8 = 1;
const CATEGORY: u8 = 2;

/// The value of a numeric column, in the units of the training table. NaN counts as missing.
#[unsafe(no_mangle)]
pub extern "C" fn tv_number(number: f32) -> tv_reading {
    tv_reading {
        number,
        kind: NUMBER,
        ..tv_missing()
    }
}

/// An index into a nominal column's categories. One past them counts as missing.
#[unsafe(no_mangle)]
pub extern "C" fn tv_category(category: u16) -> tv_reading {
    tv_reading {
        category,
        kind: CATEGORY,
        ..tv_missing()
    }
}

/// No value, for a column of either kind.
#[unsafe(no_mangle)]
pub extern "C" fn tv_missing() -> tv_reading {
    tv_reading {
        number: 0.0,
        category: 0,
        kind: MISSING,
    }
}

/// A model's answer.
#[repr(C)]
pub struct tv_decision {
    /// The log-odds of the class against the runner-up, in 4096ths; never negative.
    pub score: i32,
    /// The class with the most evidence.
    pub class_id: u16,
    /// Whether any rule covered the input.
    pub rule_fired: bool,
    /// Whether the score is below the model's "unsure" threshold, if it has one.
    pub unsure: bool,
}

impl From<Decision> for tv_decision {
    fn from(decision: Decision) -> Self {
        Self {
            score: decision.score.to_bits(),
            class_id: decision.class.0,
            rule_fired: decision.rule_fired,
            unsure: decision.unsure,
        }
    }
}

impl From<&tv_decision> for Decision {
    fn from(said: &tv_decision) -> Self {
        let score = Score::from_bits(said.score);
        Self::new(ClassId(said.class_id), score, said.rule_fired, said.unsure)
    }
}

/// Prepares to run `model`, in a scratch of `tv_scratch_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_init(
    classifier: *mut tv_classifier,
    model: *const tv_model,
    scratch: *mut u8,
    size: usize,
) -> tv_status {
    status(|| unsafe {
        initialise(classifier, || {
            let model = object(model)?.get()?;
            Ok(Watched::new(
                model,
                Classifier::new(model, cleared(scratch, size)?)?,
            ))
        })
    })
}

/// As `tv_self_test`, for firmware that runs no detector and should not link one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_self_test(classifier: *mut tv_classifier) -> tv_status {
    status(|| Ok(unsafe { object_mut(classifier)? }.get_mut()?.self_test()?))
}

/// Classifies one row: a reading for each of the model's columns, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify(
    classifier: *mut tv_classifier,
    readings: *const tv_reading,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        let readings = inputs(readings, count)?.iter();
        classifier.encode(readings.map(|reading| match reading.kind {
            NUMBER => Reading::Number(reading.number),
            CATEGORY => Reading::Category(reading.category),
            _ => Reading::Missing,
        }))?;
        decision.set(classifier.decide().into())
    })
}

/// Classifies one row of numbers where they lie, which is quicker than `tv_classify`.
///
/// NaN is missing. A nominal column's number is the index of its category, or else is missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_floats(
    classifier: *mut tv_classifier,
    values: *const f32,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        decision.set(classifier.classify_floats(inputs(values, count)?)?.into())
    })
}

/// As `tv_classify_floats`, for whole numbers such as an ADC's counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_integers(
    classifier: *mut tv_classifier,
    values: *const i32,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        decision.set(classifier.classify_integers(inputs(values, count)?)?.into())
    })
}

/// As `tv_classify_integers`, for a byte a column. It is the fastest way into a wide model of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_bytes(
    classifier: *mut tv_classifier,
    bytes: *const u8,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        decision.set(classifier.classify_bytes(inputs(bytes, count)?)?.into())
    })
}

/// Takes the next sample of a signal: a whole number for each channel, in order. It returns
/// `TV_PENDING` until a window is full, and then after each hop gives a decision. Such a model loads
/// only if the library was built with `TINYVOTE_SIGNAL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_sample(
    classifier: *mut tv_classifier,
    values: *const i32,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        let decided = classifier.push(inputs(values, count)?)?;
        decision.set(decided.ok_or(tv_status::TV_PENDING)?.into())
    })
}

/// Forgets the samples that are held, as after a gap in the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_restart(classifier: *mut tv_classifier) -> tv_status {
    status(|| {
        unsafe { object_mut(classifier)? }
            .get_mut()
            .map(Classifier::restart)
    })
}

/// The number that a `decision` of `model` stands for, in the label's own units.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_decision_value(
    model: *const tv_model,
    decision: *const tv_decision,
    value: *mut f32,
) -> tv_status {
    status(|| unsafe {
        let (model, value) = (object(model)?.get()?, Output::new(value)?);
        let said = input(decision)?.into();
        value.set(model.value(&said).ok_or(tv_status::TV_ERROR_WRONG_MODEL)?)
    })
}

/// For a model that finds novelty: how far each column of the input last classified lies outside the
/// nearest box of ordinary examples, in 4096ths of its spread. `count` is the model's `columns`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_outside(
    classifier: *mut tv_classifier,
    distances: *mut i32,
    count: usize,
) -> tv_status {
    status(|| unsafe {
        let classifier = object_mut(classifier)?.get_mut()?;
        let room = buffer(distances.cast(), count.saturating_mul(4))?
            .as_chunks_mut()
            .0;
        let (mut room, mut outcome) = (room.iter_mut(), Err(tv_status::TV_ERROR_WRONG_MODEL));
        for distance in classifier.outside() {
            *room.next().ok_or(tv_status::TV_ERROR_BUFFER)? = distance.to_ne_bytes();
            outcome = Ok(());
        }
        outcome
    })
}

/// Resizes `frame` and classifies it, if the model was trained on pictures. A model with regions
/// refuses: see `tv_classify_region`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_frame(
    classifier: *mut tv_classifier,
    frame: *const tv_frame,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        decision.set(classifier.classify_frame(&frame::frame(frame)?)?.into())
    })
}

/// Classifies the input tensor of a convolutional or imported network: row by row, pixel by pixel,
/// and channel by channel. Such a model loads only if the library was built with `TINYVOTE_CONV`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_tensor(
    classifier: *mut tv_classifier,
    values: *const i8,
    count: usize,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        let (classifier, decision) = (object_mut(classifier)?.get_mut()?, Output::new(decision)?);
        decision.set(classifier.classify_tensor(inputs(values, count)?)?.into())
    })
}

pub(crate) unsafe fn advance(
    classifier: *mut tv_classifier,
    input: Input<'_>,
    budget: u32,
    decision: *mut tv_decision,
) -> Outcome {
    let (classifier, decision) =
        unsafe { (object_mut(classifier)?.get_mut()?, Output::new(decision)?) };
    decision.set(
        classifier
            .advance(input, budget)?
            .ok_or(tv_status::TV_PENDING)?
            .into(),
    )
}

/// As `tv_classify_frame`, in slices of about `budget` multiplications. Call it with the same frame
/// while it returns `TV_PENDING`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_frame_slice(
    classifier: *mut tv_classifier,
    frame: *const tv_frame,
    budget: u32,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        advance(
            classifier,
            Input::Frame(&frame::frame(frame)?),
            budget,
            decision,
        )
    })
}

/// As `tv_classify_frame_slice`, for a tensor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classify_tensor_slice(
    classifier: *mut tv_classifier,
    values: *const i8,
    count: usize,
    budget: u32,
    decision: *mut tv_decision,
) -> tv_status {
    status(|| unsafe {
        advance(
            classifier,
            Input::Tensor(inputs(values, count)?),
            budget,
            decision,
        )
    })
}

/// Copies the outputs of a convolutional or imported network, for the input last classified. There
/// are as many as the `columns` of its `tv_model_info`, and for a model of patches so many for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tv_classifier_outputs(
    classifier: *mut tv_classifier,
    outputs: *mut i8,
    size: usize,
) -> tv_status {
    status(|| {
        let (made, room) = unsafe {
            (
                object_mut(classifier)?.get_mut()?.outputs(),
                buffer(outputs.cast(), size)?,
            )
        };
        let room = room
            .get_mut(..made.len())
            .ok_or(tv_status::TV_ERROR_BUFFER)?;
        room.iter_mut()
            .zip(made)
            .for_each(|(to, &from)| *to = from as u8);
        (!made.is_empty())
            .then_some(())
            .ok_or(tv_status::TV_ERROR_WRONG_MODEL)
    })
}
