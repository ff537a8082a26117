//! The kinds of sensor, one for each kind of raw input.

use super::camera::Camera;

/// Something that gives a model its input.
pub trait Sensor {
    /// Itself, as the kind that it is. The code for other kinds is then not linked.
    fn source(&mut self) -> Source<'_>;
}

/// A sensor of one kind.
#[non_exhaustive]
pub enum Source<'a> {
    /// For a detector, or a model of whole frames.
    Frames(&'a mut dyn Camera),
    /// For a model of a table.
    Readings(&'a mut dyn Meter),
    /// For a model of a signal.
    Samples(&'a mut dyn Stream),
}

impl<C: Camera> Sensor for C {
    #[inline(always)]
    fn source(&mut self) -> Source<'_> {
        Source::Frames(self)
    }
}

/// Sensors that are read together, whenever they are asked.
pub trait Meter {
    /// The name and the present reading of each. NaN is a missing one.
    ///
    /// `tinyvote capture` records these as its columns. A model gets the readings that its columns
    /// name or, if it has other names but as many, all of them in order.
    fn read(&mut self) -> &[(&str, f32)];
}

/// A sensor that samples at its own rate, such as a microphone, and buffers what it has taken.
pub trait Stream {
    /// The oldest sample in its buffer. It must not wait for one.
    fn take(&mut self) -> Sample<'_>;

    /// The samples that it takes in a second. `tinyvote capture` records only a stream that says.
    fn rate(&self) -> Option<u32> {
        None
    }
}

/// What a [`Stream`] has to give.
pub enum Sample<'a> {
    /// A whole number for each channel.
    Next(&'a [i32]),
    /// The buffer overflowed here, so the next sample does not follow the last.
    Gap,
    /// The buffer is empty.
    Pending,
}
