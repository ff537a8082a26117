//! The VMSE paper's measures of a two-class network, from its outputs.

use super::estimate::{mean, variance};
use crate::learn::vmse::Examples;
use crate::learn::vmse::Network;

/// The paper's targets for the two classes.
const TARGETS: [f64; 2] = [0.1, 0.9];

/// Examples of two classes, as floats.
#[derive(Debug, Default)]
pub struct Inputs {
    /// Row after row.
    pub values: Vec<f32>,
    /// Each row's class.
    pub labels: Vec<u16>,
}

impl Examples for Inputs {
    fn width(&self) -> usize {
        self.values.len() / self.labels.len()
    }

    fn classes(&self) -> usize {
        2
    }

    fn label(&self, row: usize) -> usize {
        self.labels[row].into()
    }

    fn input(&self, row: usize, input: &mut [f32]) {
        input.copy_from_slice(&self.values[row * input.len()..][..input.len()]);
    }
}

impl Inputs {
    /// The output of `network` for every row.
    pub fn through(&self, network: &Network) -> Vec<f64> {
        let mut pass = network.pass();
        let output = |row| {
            self.input(row, pass.input());
            network.forward(&mut pass);
            f64::from(pass.outputs[0])
        };
        (0..self.labels.len()).map(output).collect()
    }
}

/// The outputs for the examples of each class, rising.
#[derive(Debug)]
pub struct Outputs([Vec<f64>; 2]);

impl FromIterator<(u16, f64)> for Outputs {
    /// From each example's class and output.
    fn from_iter<I: IntoIterator<Item = (u16, f64)>>(examples: I) -> Self {
        let mut classes = [Vec::new(), Vec::new()];
        for (label, output) in examples {
            classes[usize::from(label)].push(output);
        }
        Self(classes.map(|mut outputs| {
            outputs.sort_unstable_by(f64::total_cmp);
            outputs
        }))
    }
}

impl Outputs {
    fn squares(&self, class: usize) -> impl Iterator<Item = f64> + Clone {
        let errors = self.0[class]
            .iter()
            .map(move |output| TARGETS[class] - output);
        errors.map(|error| error * error)
    }

    fn percent(&self, examples: usize) -> f64 {
        100.0 * examples as f64 / (self.0[0].len() + self.0[1].len()) as f64
    }

    /// How many outputs of `class` are under `bound`.
    fn under(&self, class: usize, bound: f64) -> usize {
        self.0[class].partition_point(|&output| output < bound)
    }

    /// The mean squared error over both classes.
    pub fn mse(&self) -> f64 {
        mean(self.squares(0).chain(self.squares(1)))
    }

    /// The variance of the squared error in `class` (equations 13 and 14).
    pub fn variance(&self, class: usize) -> f64 {
        variance(self.squares(class))
    }

    /// The percentage on the wrong side of one half.
    pub fn error(&self) -> f64 {
        self.percent(self.0[0].len() - self.under(0, 0.5) + self.under(1, 0.5))
    }

    /// The percentage that is right and outside a band `margin` wide, placed at its best
    /// (section 2.4).
    pub fn right_outside(&self, margin: f64) -> f64 {
        let above = |edge: f64| self.0[1].len() - self.under(1, edge + margin);
        let right = (1..)
            .zip(&self.0[0])
            .map(|(below, &edge)| below + above(edge));
        self.percent(right.fold(self.0[1].len(), usize::max))
    }

    /// The widest band that leaves `percent` right and outside it. It is negative if the classes
    /// overlap by more than that allows.
    pub fn margin(&self, percent: f64) -> f64 {
        let [low, high] = &self.0;
        let spare = missable(low.len() + high.len(), percent);
        let band = |lost: usize| Some(high.get(spare - lost)? - low.iter().nth_back(lost)?);
        (0..=spare).filter_map(band).fold(-1.0, f64::max)
    }

    /// The percentage of the first class that passes the highest threshold which `detection`
    /// percent of the second pass.
    pub fn false_alarms(&self, detection: f64) -> f64 {
        let [low, high] = &self.0;
        let threshold = high[missable(high.len(), detection)];
        100.0 * (low.len() - self.under(0, threshold)) as f64 / low.len() as f64
    }
}

/// How many of `count` may be missed when `percent` must not be.
fn missable(count: usize, percent: f64) -> usize {
    // 100 less a percentage such as 99.9 is not exact.
    (count as f64 * (100.0 - percent) / 100.0 + 1e-9) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Outputs {
        let low = [0.1, 0.7, 0.2, 0.1, 0.3].map(|output| (0, output));
        let high = [0.9, 0.25, 0.8, 0.9, 0.9].map(|output| (1, output));
        low.into_iter().chain(high).collect()
    }

    fn close(a: f64, b: f64) -> bool {
        (a - b).abs() < 1e-9
    }

    #[test]
    fn errors_match_a_count_by_hand() {
        assert!(close(example().error(), 20.0));
        assert!(close(example().mse(), (0.41 + 0.4325) / 10.0));
        assert!(close(example().variance(0), 0.1313 / 5.0 - 0.082 * 0.082));
        assert!(close(example().false_alarms(100.0), 40.0));
        assert!(close(example().false_alarms(80.0), 0.0));
    }

    #[test]
    fn the_margin_is_the_widest_band_that_keeps_the_rate() {
        for (percent, margin) in [(100.0, -0.45), (90.0, 0.1), (80.0, 0.5), (70.0, 0.6)] {
            assert!(close(example().margin(percent), margin), "{percent}");
            assert!(example().right_outside(margin - 1e-6) >= percent);
            assert!(example().right_outside(margin + 1e-6) < percent);
        }
    }
}
