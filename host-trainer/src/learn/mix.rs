//! Fits the mix of networks and rules on validation rows, by logistic regression. That also
//! makes the vote's scores honest log-odds.

/// What the two parts of a vote said about one row that neither had learnt from.
pub struct Opinion {
    /// For each class: the networks' log-odds, and the logarithm of the rules' votes.
    pub evidence: Vec<[f64; 2]>,
    /// The row's class.
    pub label: usize,
}

/// A fitted mix.
#[derive(Clone, Debug)]
pub struct Mix {
    /// The gains of the networks and of the rules.
    pub gains: [f64; 2],
    /// A log-odds for each class.
    pub offsets: Vec<f64>,
}

/// The most that either gain may be.
const MAX_GAIN: f64 = 8.0;
/// The precision of the Gaussian prior on each gain.
const PULL: f64 = 10.0;

/// Minimises the cross-entropy, starting from and drawn towards
/// `start`: a few dozen rows cannot be trusted to switch a part off. A part that starts at
/// zero stays there. Offsets are fitted only with `class_weights`.
pub fn fit(
    opinions: &[Opinion],
    classes: usize,
    start: [f64; 2],
    class_weights: Option<&[f32]>,
) -> Mix {
    let weight =
        |opinion: &Opinion| class_weights.map_or(1.0, |weights| f64::from(weights[opinion.label]));
    let mut mix = Mix {
        gains: start,
        offsets: vec![0.0; classes],
    };
    let mut chances = vec![0.0; classes];
    for _ in 0..25 {
        let mut gains = [0, 1].map(|part| (PULL * (mix.gains[part] - start[part]), PULL));
        let mut offsets: Vec<(f64, f64)> =
            mix.offsets.iter().map(|&offset| (offset, 1.0)).collect();
        let mut cross = 0.0;

        for opinion in opinions {
            mix.chances(opinion, &mut chances);
            let weight = weight(opinion);
            let mean = |of: &dyn Fn(&[f64; 2]) -> f64| {
                chances
                    .iter()
                    .zip(&opinion.evidence)
                    .map(|(p, e)| p * of(e))
                    .sum::<f64>()
            };
            let means = [mean(&|e| e[0]), mean(&|e| e[1])];
            for (part, (gradient, curvature)) in gains.iter_mut().enumerate() {
                *gradient += weight * (means[part] - opinion.evidence[opinion.label][part]);
                *curvature += weight * mean(&|e| (e[part] - means[part]) * (e[part] - means[part]));
            }
            cross += weight * mean(&|e| (e[0] - means[0]) * (e[1] - means[1]));
            for (class, ((gradient, curvature), p)) in offsets.iter_mut().zip(&chances).enumerate()
            {
                *gradient += weight * (p - f64::from(class == opinion.label));
                *curvature += weight * p * (1.0 - p);
            }
        }
        // Damped Newton steps: the gains together, each offset alone.
        let free =
            |part: usize| start[part] > 0.0 && (mix.gains[part] > 0.0 || gains[part].0 < 0.0);
        let cross = if free(0) && free(1) { cross } else { 0.0 };
        let determinant = gains[0].1 * gains[1].1 - cross * cross;
        let steps = [0, 1].map(|part| {
            (gains[part].0 * gains[1 - part].1 - gains[1 - part].0 * cross) / determinant
        });
        let free = [free(0), free(1)];
        for part in (0..2).filter(|&part| free[part]) {
            mix.gains[part] =
                (mix.gains[part] - 0.5 * steps[part].clamp(-1.0, 1.0)).clamp(0.0, MAX_GAIN);
        }
        if class_weights.is_some() {
            for (offset, (gradient, curvature)) in mix.offsets.iter_mut().zip(offsets) {
                *offset -= 0.4 * (gradient / curvature).clamp(-1.0, 1.0);
            }
        }
    }
    mix
}

impl Mix {
    /// The class that the mix would answer.
    pub fn answer(&self, opinion: &Opinion) -> usize {
        let mut chances = vec![0.0; self.offsets.len()];
        self.chances(opinion, &mut chances);
        let best = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]));
        best.expect("there are classes")
    }

    fn chances(&self, opinion: &Opinion, chances: &mut [f64]) {
        for ((chance, evidence), offset) in
            chances.iter_mut().zip(&opinion.evidence).zip(&self.offsets)
        {
            *chance = self.gains[0] * evidence[0] + self.gains[1] * evidence[1] + offset;
        }
        let most = chances.iter().copied().fold(f64::MIN, f64::max);
        chances
            .iter_mut()
            .for_each(|chance| *chance = libm::exp(*chance - most));
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
    }
}

/// The gains, from 0 to 1.2 in fiftieths, with which two estimates of a standard value come nearest
/// to it, and the R2 that they then have.
pub fn least_squares(opinions: &[([f64; 2], f64)]) -> ([f64; 2], f64) {
    let error = |[a, b]: [f64; 2]| -> f64 {
        let misses = opinions
            .iter()
            .map(|(said, value)| a * said[0] + b * said[1] - value);
        misses.map(|miss| miss * miss).sum()
    };
    let all = (0..=60).flat_map(|a| (0..=60 - a).map(move |b| [a, b].map(|n| f64::from(n) / 50.0)));
    let best = all
        .map(|gains| (gains, error(gains)))
        .min_by(|a, b| a.1.total_cmp(&b.1));
    let (gains, least) = best.unwrap_or_default();
    (gains, 1.0 - least / error([0.0; 2]).max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::random::Random;

    #[test]
    fn the_true_gain_is_found_and_a_useless_part_is_silenced() {
        let random = &mut Random::new(1, "test", 0);
        let opinion = |_| {
            let [useful, noise] = [(); 2].map(|()| f64::from(random.between(-2.0, 2.0)));
            let label = usize::from(
                f64::from(random.between(0.0, 1.0)) < 1.0 / (1.0 + (-2.0 * useful).exp()),
            );
            Opinion {
                evidence: vec![[0.0; 2], [useful, noise]],
                label,
            }
        };
        let opinions: Vec<Opinion> = (0..20_000).map(opinion).collect();
        let plain = fit(&opinions, 2, [0.7, 0.5], None);
        assert!(
            (plain.gains[0] - 2.0).abs() < 0.1 && plain.gains[1] < 0.05,
            "{plain:?}"
        );
        let weighted = fit(&opinions, 2, [0.7, 0.5], Some(&[1.0, 5.0]));
        assert!(
            (weighted.offsets[1] - weighted.offsets[0] - 5f64.ln()).abs() < 0.1,
            "{weighted:?}"
        );
    }
}
