//! A recording as a device would be given it, and its windows.

use std::{ops::Range, path::PathBuf, sync::Arc};

/// The whole-number samples of one recording.
#[derive(Debug)]
pub struct Recording {
    pub(crate) path: PathBuf,
    pub(crate) channels: usize,
    /// The samples of its file that lie before it, if it is a stretch of one.
    pub(crate) start: usize,
    /// Sample after sample.
    pub(crate) values: Vec<i32>,
    /// The runs of samples between its gaps; at least one.
    pub(crate) runs: Vec<Range<usize>>,
}

impl Recording {
    /// Its samples.
    pub(crate) fn length(&self) -> usize {
        self.values.len() / self.channels
    }

    /// These of its `samples`, unless they lie in a gap.
    pub(crate) fn stretch(&self, Range { start, end }: Range<usize>) -> Option<Self> {
        let within = |run: &Range<usize>| {
            run.start.clamp(start, end) - start..run.end.clamp(start, end) - start
        };
        let runs = Vec::from_iter(self.runs.iter().map(within).filter(|run| !run.is_empty()));
        (!runs.is_empty()).then(|| Self {
            path: self.path.clone(),
            channels: self.channels,
            start: self.start + start,
            values: self.values[self.channels * start..self.channels * end].into(),
            runs,
        })
    }

    /// So many stretches of one length, but for any that lie in a gap.
    pub(crate) fn cut(&self, count: usize) -> impl Iterator<Item = Self> {
        let edge = move |part: usize| self.length() * part / count;
        (0..count).filter_map(move |part| self.stretch(edge(part)..edge(part + 1)))
    }

    /// Its windows as if it were played amid silence: from the first that meets it, to a quarter
    /// of a window after its end.
    pub(crate) fn windows_in_silence(self: &Arc<Self>, length: usize, hop: usize) -> Vec<Window> {
        let each = |run: &Range<usize>| {
            let (run, ends) = (
                run.clone(),
                (hop..=hop + run.len() + length / 4).step_by(hop),
            );
            ends.map(move |end| Window {
                recording: Arc::clone(self),
                run: run.clone(),
                start: end as isize - length as isize,
            })
        };
        self.runs.iter().flat_map(each).collect()
    }

    /// The samples in its longest run.
    pub(crate) fn longest(&self) -> usize {
        self.runs.iter().map(Range::len).max().unwrap_or(0)
    }

    /// Its windows of `length`, a `hop` apart within each run. If no run fills one, the longest is
    /// put in one window for each of `places`, evenly from its start to its end.
    pub(crate) fn windows(
        self: &Arc<Self>,
        length: usize,
        hop: usize,
        places: usize,
    ) -> Vec<Window> {
        let window = |run: &Range<usize>, start| Window {
            recording: Arc::clone(self),
            run: run.clone(),
            start,
        };
        let Some(spare) = length.checked_sub(self.longest() + 1).map(|less| less + 1) else {
            let starts =
                |run: &Range<usize>| (0..(run.len() + 1).saturating_sub(length)).step_by(hop);
            let each = |run| starts(run).map(move |start| window(run, start as isize));
            return self.runs.iter().flat_map(each).collect();
        };
        let longest = self
            .runs
            .iter()
            .filter(|run| run.len() + spare == length)
            .take(1);
        let before = |place: usize| (spare * (2 * place + 1) / (2 * places)) as isize;
        longest
            .flat_map(|run| (0..places).map(move |place| window(run, -before(place))))
            .collect()
    }
}

/// One window of a recording.
#[derive(Clone, Debug)]
pub struct Window {
    pub(crate) recording: Arc<Recording>,
    run: Range<usize>,
    /// Counted from the start of the run, which a padded window lies before.
    start: isize,
}

impl Window {
    /// The number of its first sample in the recording; zero if it is padded.
    pub fn first(&self) -> usize {
        self.run.start + self.start.max(0) as usize
    }

    /// The samples of its file that it covers, if it is so long.
    pub(crate) fn samples(&self, length: usize) -> Range<usize> {
        let (before, end) = (
            self.recording.start,
            length.saturating_add_signed(self.start),
        );
        before + self.first()..before + self.run.end.min(self.run.start + end)
    }

    /// Whether it is of the same recording as `other`.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.recording, &other.recording)
    }

    /// Whether a stream reaches `next` in one more `hop`.
    pub(crate) fn leads_to(&self, next: &Self, hop: usize) -> bool {
        self.is_beside(next) && self.run == next.run && self.start + hop as isize == next.start
    }

    /// The values of `length` samples from its start. Past its run, they are the run's mean if it
    /// falls `silent`, and else its mirror image.
    pub(crate) fn values(&self, length: usize, silent: bool) -> Vec<i32> {
        let (channels, size) = (self.recording.channels, self.run.len() as isize);
        let run = &self.recording.values[channels * self.run.start..channels * self.run.end];
        let sample = |at: isize| &run[channels * at as usize..][..channels];
        let places = self.start..self.start + length as isize;
        if places.start >= 0 && places.end <= size {
            return places.flat_map(sample).copied().collect();
        }
        let mean = |channel: usize| {
            let sum: i64 = run[channel..]
                .iter()
                .step_by(channels)
                .copied()
                .map(i64::from)
                .sum();
            (sum / size as i64) as i32
        };
        let silence = Vec::from_iter((0..channels).map(mean));
        let padded = |at: isize| match at.rem_euclid(2 * size) {
            _ if silent && !(0..size).contains(&at) => &silence[..],
            at => sample(at.min(2 * size - 1 - at)),
        };
        places.flat_map(padded).copied().collect()
    }
}
