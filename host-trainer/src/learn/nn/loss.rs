//! The losses, each with its gradient at the network's outputs.

use crate::learn::layer::sigmoid;

/// The probability of each class, from its logit.
pub fn softmax(logits: &[f32]) -> Vec<f32> {
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers = Vec::from_iter(logits.iter().map(|logit| libm::expf(logit - most)));
    let sum: f32 = powers.iter().sum();
    powers.iter().map(|power| power / sum).collect()
}

/// Of the cross-entropy of `logits`, where the share `smoothing` of the label is spread over all classes.
pub fn cross_entropy_gradient(logits: &[f32], label: usize, smoothing: f32) -> Vec<f32> {
    let each = |(class, share): (usize, &f32)| {
        share - f32::from(class == label) * (1.0 - smoothing) - smoothing / logits.len() as f32
    };
    softmax(logits).iter().enumerate().map(each).collect()
}

/// Of the binary cross-entropy of `logit`, for a `target` from 0 to 1.
pub fn logistic_gradient(logit: f32, target: f32) -> f32 {
    sigmoid(logit) - target
}

/// Of that, times the square of the distance from the probability to the `target`.
pub fn quality_focal_gradient(logit: f32, target: f32) -> f32 {
    let chance = sigmoid(logit);
    let (miss, cost) = (
        chance - target,
        logit.max(0.0) + libm::log1pf(libm::expf(-logit.abs())) - target * logit,
    );
    miss * (miss * miss + 2.0 * chance * (1.0 - chance) * cost)
}

/// Of Huber's loss, which is square for a `miss` of up to `bend`, and from there has a slope of one.
pub fn huber_gradient(miss: f32, bend: f32) -> f32 {
    (miss / bend).clamp(-1.0, 1.0)
}

#[cfg(test)]
pub mod tests {
    //! Each loss from its definition, for the networks' tests too.

    use super::super::fit::{Gradients, Network};
    use super::*;

    pub fn cross_entropy(logits: &[f32], label: usize, smoothing: f32) -> f64 {
        let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
        let costs = Vec::from_iter(logits.iter().map(|&logit| total.ln() - f64::from(logit)));
        let spread = f64::from(smoothing);
        (1.0 - spread) * costs[label] + spread * costs.iter().sum::<f64>() / costs.len() as f64
    }

    pub fn logistic(logit: f32, target: f32) -> f64 {
        f64::from(logit).exp().ln_1p() - f64::from(target * logit)
    }

    pub fn huber(miss: f32, bend: f32) -> f64 {
        f64::from(match miss.abs() <= bend {
            true => miss * miss / (2.0 * bend),
            false => miss.abs() - bend / 2.0,
        })
    }

    /// Holds each of `gradients` to the `cost`: a step along it raises the cost by its length.
    #[track_caller]
    pub fn check<N: Network + Clone>(network: &N, gradients: Gradients, cost: impl Fn(&N) -> f64) {
        // A longer step would cross the kinks of ReLUs and of pooling.
        const STEP: f32 = 3e-4;
        for (index, gradient) in gradients.iter().enumerate() {
            if gradient.is_empty() {
                continue;
            }
            let length = gradient.iter().map(|part| part * part).sum::<f32>().sqrt();
            let moved = |step: f32| {
                let mut moved = network.clone();
                let values = moved.parameters().swap_remove(index).values;
                (values.iter_mut().zip(gradient))
                    .for_each(|(value, part)| *value += step * part / length);
                cost(&moved)
            };
            let rise = (moved(STEP) - moved(-STEP)) as f32 / (2.0 * STEP);
            assert!(
                (rise / length - 1.0).abs() < 0.03,
                "parameter {index}: {rise} against {length}"
            );
        }
    }

    #[test]
    fn each_gradient_matches_finite_differences() {
        for at in [-3.0, -0.4, 0.05, 0.7, 2.5] {
            let holds = |cost: &dyn Fn(f32) -> f64, gradient: f32| {
                let measured = (cost(at + 0.01) - cost(at - 0.01)) / 0.02;
                (measured - f64::from(gradient)).abs() < 1e-3
            };
            assert!(holds(&|x| logistic(x, 0.3), logistic_gradient(at, 0.3)));
            let focal = |x| logistic(x, 0.3) * f64::from(sigmoid(x) - 0.3).powi(2);
            assert!(holds(&focal, quality_focal_gradient(at, 0.3)));
            assert!(holds(&|x| huber(x, 0.5), huber_gradient(at, 0.5)));
            for label in 0..3 {
                assert!(holds(
                    &|x| cross_entropy(&[1.0, x, -0.5], label, 0.1),
                    cross_entropy_gradient(&[1.0, at, -0.5], label, 0.1)[1]
                ));
            }
        }
    }
}
