//! Means over independent runs, with their confidence intervals.

use serde::Serialize;

/// One figure, as each run measured it.
#[derive(Clone, Debug, Default)]
pub struct Runs(pub Vec<f64>);

/// A mean over runs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of its 95% interval, by Student's t.
    pub ci95: f64,
}

impl FromIterator<f64> for Runs {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(Vec::from_iter(values))
    }
}

impl Runs {
    /// The mean and its interval. There must be two runs or more.
    pub fn estimate(&self) -> Estimate {
        let (values, count) = (self.0.iter().copied(), self.0.len());
        Estimate {
            mean: mean(values.clone()),
            ci95: student(count - 1) * (variance(values) / (count - 1) as f64).sqrt(),
        }
    }

    /// How far `other` is below this, run by run. Runs of one seed share their luck, so the
    /// interval of the difference is the one to go by.
    pub fn less(&self, other: &Self) -> Self {
        self.0.iter().zip(&other.0).map(|(a, b)| a - b).collect()
    }

    /// The same, in percent of this figure's mean.
    pub fn percent_less(&self, other: &Self) -> Self {
        let whole = mean(self.0.iter().copied());
        let share = |&part: &f64| if whole == 0.0 { 0.0 } else { part / whole };
        let parts = self.less(other).0;
        parts.iter().map(|part| 100.0 * share(part)).collect()
    }
}

/// The mean of `values`.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, count), value| (sum + value, count + 1.0);
    let (sum, count) = values.into_iter().fold((0.0, 0.0), add);
    sum / count
}

/// The mean squared distance of `values` from their mean.
pub fn variance(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.map(|value| (value - centre) * (value - centre)))
}

/// The 97.5% point of Student's t: a table, then its series in `1 / freedom`.
fn student(freedom: usize) -> f64 {
    let x = 1.0 / freedom as f64;
    let series = 1.96 + x * (2.3723 + x * (2.8225 + x * (2.5558 + x * 1.5895)));
    *[12.706, 4.303, 3.182].get(freedom - 1).unwrap_or(&series)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_follow_students_table() {
        for (freedom, t) in [(1, 12.706), (4, 2.776), (9, 2.262), (49, 2.010)] {
            assert!((student(freedom) - t).abs() < 2e-3, "{freedom}");
        }
        let Estimate { mean, ci95 } = Runs(vec![1.0, 2.0, 3.0, 4.0, 5.0]).estimate();
        assert_eq!(mean, 3.0);
        assert!((ci95 - 1.963).abs() < 2e-3);
    }

    #[test]
    fn pairing_cancels_what_runs_share() {
        let (before, after) = (Runs(vec![10.0, 30.0]), Runs(vec![5.0, 25.0]));
        let gain = before.percent_less(&after).estimate();
        assert_eq!((gain.mean, gain.ci95), (25.0, 0.0));
    }
}
