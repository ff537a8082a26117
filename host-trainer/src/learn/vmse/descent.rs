//! The VMSE cost (Lemaire, Bernier, Collobert and Clérot): squared error plus its variance.
//!
//! For a target `d` and output `s`, with `e = d - s`, an example costs
//! `e^2 + nu (e^2 - MSE)^2`, and the gradient at the output's sum is
//!
//! ```text
//! delta = -2 s (1 - s) e (1 + 2 nu (e^2 - MSE))
//! ```
//!
//! `MSE` is refreshed once an epoch. `nu` absorbs the paper's factor of 1/P: with its
//! equation 12 read literally, the variance term would vanish.

use super::network::{Network, Pass, Update};
use crate::base::progress::Progress;
use crate::learn::random::Random;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// A number's output is a straight line of this slope, so that its errors are the size of a class's.
const SLOPE: f32 = 0.2;

/// Labelled inputs, which are converted to floats one at a time.
pub trait Examples: Sync {
    /// The number of inputs.
    fn width(&self) -> usize;
    /// The number of classes. Two classes share one output, which speaks for the second.
    fn classes(&self) -> usize;
    /// The class of an example.
    fn label(&self, row: usize) -> usize;
    /// The number that an example's one output is to give, in standard deviations, if it has no class.
    fn value(&self, _row: usize) -> Option<f32> {
        None
    }
    /// Writes an example's inputs.
    fn input(&self, row: usize, input: &mut [f32]);
}

/// Which squared errors share a mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Variance {
    /// One variance for the examples of each class
    #[default]
    Class,
    /// One variance for all examples
    Global,
    /// One variance for each output
    Output,
}

/// How a network is trained. The defaults are the paper's.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Hidden units.
    pub hidden: usize,
    /// The weight of the variance for each class, or one for all. Zero is plain MSE.
    pub nu: Vec<f32>,
    /// Which squared errors share a mean.
    pub variance: Variance,
    /// The size of each update.
    pub update: Update,
    /// The target of a wrong class; the right one's is one less this.
    pub low_target: f32,
    /// Stop after this many epochs without a lower validation cost.
    pub patience: usize,
    /// How often running out of patience instead goes back to the best weights, at a third of the rate.
    pub slowdowns: usize,
    /// Stop after this many epochs in any case.
    pub max_epochs: usize,
    /// Stop early on plain MSE, as the paper's bagging does, rather than by the whole cost.
    pub stop_on_mse: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hidden: 8,
            nu: vec![1.0],
            variance: Variance::Class,
            update: Update {
                rate: 0.01,
                momentum: 0.9,
                decay: 0.0,
            },
            low_target: 0.1,
            patience: 200,
            slowdowns: 0,
            max_epochs: 10_000,
            stop_on_mse: false,
        }
    }
}

impl Settings {
    fn nu(&self, label: usize) -> f32 {
        self.nu[label.min(self.nu.len() - 1)]
    }

    #[inline(always)]
    fn error(&self, outputs: &[f32], output: usize, label: usize) -> f32 {
        let right = label == output + usize::from(outputs.len() == 1);
        (if right {
            1.0 - self.low_target
        } else {
            self.low_target
        }) - outputs[output]
    }

    /// Which mean an output's squared error belongs to.
    #[inline(always)]
    fn pool(&self, output: usize, label: usize) -> usize {
        match self.variance {
            Variance::Class => label,
            Variance::Global => 0,
            Variance::Output => output,
        }
    }

    /// The gradient of one example's cost at each output's sum.
    #[inline(always)]
    fn deltas(&self, outputs: &[f32], label: usize, mse: &[f32], deltas: &mut [f32]) {
        let nu = self.nu(label);
        for (output, (&s, delta)) in outputs.iter().zip(deltas).enumerate() {
            let e = self.error(outputs, output, label);
            *delta = -2.0
                * s
                * (1.0 - s)
                * e
                * (1.0 + 2.0 * nu * (e * e - mse[self.pool(output, label)]));
        }
    }
}

/// Sums over the squared errors of one pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: f64,
    sum: f64,
    /// Sums of `nu`, `nu e^2` and `nu e^4`.
    weighted: [f64; 3],
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, error: f32, nu: f32) {
        let (square, nu) = (f64::from(error * error), f64::from(nu));
        self.count += 1.0;
        self.sum += square;
        self.weighted[0] += nu;
        self.weighted[1] += nu * square;
        self.weighted[2] += nu * square * square;
    }

    /// The mean squared error.
    pub fn mse(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    /// The sum of `nu (e^2 - MSE)^2`.
    fn spread(&self) -> f64 {
        let ([nu, squares, fourths], mse) = (self.weighted, self.mse());
        fourths - 2.0 * mse * squares + mse * mse * nu
    }
}

/// Trains a network online on the rows `training`, and returns the weights that cost least on
/// `validation`. A row that is listed twice counts twice.
pub fn train(
    examples: &dyn Examples,
    training: &[usize],
    validation: &[usize],
    settings: &Settings,
    random: &mut Random,
    progress: &dyn Progress,
) -> Network {
    let outputs = if examples.classes() == 2 {
        1
    } else {
        examples.classes()
    };
    let mut network = Network::random(examples.width(), settings.hidden, outputs, random);
    let mut steps = network.zeroed();
    let mut settings = settings.clone();
    let mut order = training.to_vec();
    let mut moments = run(&mut network, examples, &order, &settings, None);
    let (mut best, mut least, mut waited) = (network.clone(), f64::INFINITY, 0);
    for _ in 0..settings.max_epochs {
        progress.pulse();
        random.shuffle(&mut order);
        let mse: Vec<f32> = moments.iter().map(|pool| pool.mse() as f32).collect();
        moments = run(
            &mut network,
            examples,
            &order,
            &settings,
            Some((&mse, &mut steps)),
        );
        let cost = cost(
            &run(&mut network, examples, validation, &settings, None),
            settings.stop_on_mse,
        );
        waited += 1;
        if cost < least {
            best.clone_from(&network);
            (least, waited) = (cost, 0);
        } else if waited >= settings.patience {
            let Some(left) = settings.slowdowns.checked_sub(1) else {
                break;
            };
            settings.slowdowns = left;
            settings.update.rate /= 3.0;
            network.clone_from(&best);
            (steps, waited) = (network.zeroed(), 0);
        }
    }
    best
}

fn cost(moments: &[Moments], plain: bool) -> f64 {
    moments
        .iter()
        .map(|pool| pool.sum + if plain { 0.0 } else { pool.spread() })
        .sum()
}

/// One pass over `rows`. Given each pool's MSE and the previous steps, it also learns.
#[multiversion(targets("x86_64+avx2"))]
fn run(
    network: &mut Network,
    examples: &dyn Examples,
    rows: &[usize],
    settings: &Settings,
    learning: Option<(&[f32], &mut Network)>,
) -> Vec<Moments> {
    plain_run(network, examples, rows, settings, learning)
}

#[inline(always)]
fn plain_run(
    network: &mut Network,
    examples: &dyn Examples,
    rows: &[usize],
    settings: &Settings,
    mut learning: Option<(&[f32], &mut Network)>,
) -> Vec<Moments> {
    let mut pass: Pass = network.pass();
    let mut deltas = pass.outputs.clone();
    let mut moments = vec![Moments::default(); examples.classes()];
    for &row in rows {
        let label = examples.label(row);
        examples.input(row, pass.input());
        network.forward(&mut pass);
        if let Some(value) = examples.value(row) {
            let (e, nu) = (
                (SLOPE * (value - pass.sums[0])).clamp(-1.0, 1.0),
                settings.nu(0),
            );
            moments[0].add(e, nu);
            if let Some((mse, steps)) = &mut learning {
                let delta = -2.0 * SLOPE * e * (1.0 + 2.0 * nu * (e * e - mse[0]));
                network.backward(&pass, &[delta], settings.update, steps);
            }
            continue;
        }
        for output in 0..deltas.len() {
            moments[settings.pool(output, label)].add(
                settings.error(&pass.outputs, output, label),
                settings.nu(label),
            );
        }
        if let Some((mse, steps)) = &mut learning {
            settings.deltas(&pass.outputs, label, mse, &mut deltas);
            network.backward(&pass, &deltas, settings.update, steps);
        }
    }
    moments
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random points, whose class depends on the first input. With one class, each has a value.
    struct Points(usize);

    impl Examples for Points {
        fn width(&self) -> usize {
            5
        }
        fn classes(&self) -> usize {
            self.0
        }
        fn label(&self, row: usize) -> usize {
            row % self.0
        }
        fn value(&self, row: usize) -> Option<f32> {
            (self.0 == 1).then_some((row % 7) as f32 - 3.0)
        }
        fn input(&self, row: usize, input: &mut [f32]) {
            let mut random = Random::new(1, "point", row);
            input.fill_with(|| random.between(-2.0, 2.0));
            input[0] += self.label(row) as f32;
        }
    }

    /// The paper's cost from its definition, with each mean computed afresh.
    fn defined_cost(
        network: &Network,
        points: &Points,
        rows: &[usize],
        settings: &Settings,
    ) -> f64 {
        let mut pools = vec![Vec::new(); points.0];
        let mut pass = network.pass();
        for &row in rows {
            points.input(row, pass.input());
            network.forward(&mut pass);
            let label = points.label(row);
            for output in 0..pass.outputs.len() {
                let error = f64::from(match points.value(row) {
                    Some(value) => SLOPE * (value - pass.sums[0]),
                    None => settings.error(&pass.outputs, output, label),
                });
                pools[settings.pool(output, label)]
                    .push((error * error, f64::from(settings.nu(label))));
            }
        }
        let pool_cost = |pool: &Vec<(f64, f64)>| {
            let mean = pool.iter().map(|(square, _)| square).sum::<f64>() / pool.len() as f64;
            pool.iter()
                .map(|(square, nu)| square + nu * (square - mean).powi(2))
                .sum::<f64>()
        };
        pools.iter().map(pool_cost).sum()
    }

    #[test]
    fn gradient_matches_finite_differences() {
        let cases = [
            (1, Variance::Class, vec![3.0]),
            (2, Variance::Class, vec![0.0]),
            (2, Variance::Class, vec![3.0, 10.0]),
            (2, Variance::Global, vec![10.0]),
            (3, Variance::Class, vec![1.0, 5.0, 10.0]),
            (3, Variance::Output, vec![10.0]),
        ];
        for (classes, variance, nu) in cases {
            let (points, rows) = (Points(classes), Vec::from_iter(0..24));
            let update = Update {
                rate: 1.0,
                momentum: 0.0,
                decay: 0.0,
            };
            let settings = Settings {
                nu,
                variance,
                update,
                ..Settings::default()
            };
            let outputs = if classes == 2 { 1 } else { classes };
            let mut network = Network::random(5, 8, outputs, &mut Random::new(2, "test", 0));
            network.values_mut().for_each(|weight| *weight *= 4.0);
            let moments = run(&mut network, &points, &rows, &settings, None);
            assert!(
                (cost(&moments, false) - defined_cost(&network, &points, &rows, &settings)).abs()
                    < 1e-4
            );

            let mse: Vec<f32> = moments.iter().map(|pool| pool.mse() as f32).collect();
            let mut gradient = vec![0.0; network.values_mut().count()];
            for &row in &rows {
                let mut steps = network.zeroed();
                run(
                    &mut network.clone(),
                    &points,
                    &[row],
                    &settings,
                    Some((&mse, &mut steps)),
                );
                gradient
                    .iter_mut()
                    .zip(steps.values_mut())
                    .for_each(|(sum, step)| *sum -= f64::from(*step));
            }
            assert!(gradient.iter().any(|part| part.abs() > 0.2));
            for (weight, computed) in gradient.into_iter().enumerate() {
                let nudged = |by: f32| {
                    let mut network = network.clone();
                    *network.values_mut().nth(weight).unwrap() += by;
                    defined_cost(&network, &points, &rows, &settings)
                };
                let measured = (nudged(0.01) - nudged(-0.01)) / 0.02;
                assert!(
                    (measured - computed).abs() < 3e-3,
                    "{variance:?}, weight {weight}: {measured} and {computed}"
                );
            }
        }
    }

    #[test]
    fn avx_gives_the_same_bits() {
        let (rows, settings) = (Vec::from_iter(0..200), Settings::default());
        let mut quick = Network::random(5, 20, 3, &mut Random::new(2, "test", 0));
        let (mut plain, mut steps) = (quick.clone(), [quick.zeroed(), quick.zeroed()]);
        run(
            &mut quick,
            &Points(3),
            &rows,
            &settings,
            Some((&[0.1; 3], &mut steps[0])),
        );
        plain_run(
            &mut plain,
            &Points(3),
            &rows,
            &settings,
            Some((&[0.1; 3], &mut steps[1])),
        );
        assert!(quick == plain && steps[0] == steps[1] && steps[0] != quick.zeroed());
    }

    #[test]
    fn nu_lowers_the_variance_of_the_squared_error() {
        let (points, rows) = (Points(2), Vec::from_iter(0..400));
        let variance = |nu| {
            let settings = Settings {
                nu: vec![nu],
                max_epochs: 60,
                ..Settings::default()
            };
            let mut network = train(
                &points,
                &rows,
                &rows,
                &settings,
                &mut Random::new(3, "test", 0),
                &(),
            );
            run(&mut network, &points, &rows, &Settings::default(), None)
                .iter()
                .map(Moments::spread)
                .sum::<f64>()
        };
        assert!(variance(3.0) < 0.8 * variance(0.0));
    }
}
