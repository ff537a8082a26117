//! Short runs that choose the augmentation, on examples that they did not learn from.

use crate::base::progress::Progress;
use crate::learn::nn::augment::{Augmentation, FLIP, MIRROR, SWAP, Symmetry};
use crate::learn::nn::backbone::Training;
use crate::learn::nn::convolutional::Network;

/// Distortions slow a short run down, and pay in a long one, so their loss may be this many times
/// the plain one, and this much more.
const DISTORTION_SLACK: (f32, f32) = (1.05, 0.02);
/// The same for a picture that is turned over, against the picture as it is.
const SYMMETRY_SLACK: (f32, f32) = (1.1, 0.03);

/// The changes to an example that may leave its label as it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    /// Distortions, and no symmetry: time and pitch have a direction.
    Distortions,
    /// Whichever distortions and symmetries the pilots find harmless.
    Any,
}

/// What the pilots found.
pub struct Piloted {
    pub augmentation: Augmentation,
    /// The least error of any of them.
    pub error: f32,
    /// The one that was distorted as chosen.
    pub network: Network,
}

/// Runs `training` with and without distortions, and measures it on the rows that were `held` out.
///
/// A picture may be turned over if the labels do not mind: that is, if a network that has never
/// seen one so does about as well on it.
pub fn run(
    training: Training<'_>,
    held: &[usize],
    changes: Changes,
    progress: &dyn Progress,
) -> Piloted {
    let runs = 1 + usize::from(changes == Changes::Any);
    progress.begin("trying convolutions", runs * training.batches);
    let pilot = |distorts: bool| {
        let augmentation = Augmentation {
            symmetries: 0,
            distorts,
        };
        let network = Training {
            augmentation,
            ..training
        }
        .run(progress);
        let miss = training.validate(&network, held, 0);
        (
            Piloted {
                augmentation,
                error: miss.error,
                network,
            },
            miss.loss,
        )
    };
    let distorted = pilot(true);
    if changes == Changes::Distortions {
        return distorted.0;
    }
    let plain = pilot(false);
    let (best, loss) = if distorted.1 < plain.1 {
        &distorted
    } else {
        &plain
    };
    let is_square = training.images.size.width == training.images.size.height;
    let harmless = |&symmetry: &Symmetry| {
        (symmetry != SWAP || is_square)
            && training.validate(&best.network, held, symmetry).loss
                <= SYMMETRY_SLACK.0 * loss + SYMMETRY_SLACK.1
    };
    let symmetries = [MIRROR, FLIP, SWAP].into_iter().filter(harmless).sum();
    let error = plain.0.error.min(distorted.0.error);
    let distorts = distorted.1 <= DISTORTION_SLACK.0 * plain.1 + DISTORTION_SLACK.1;
    Piloted {
        augmentation: Augmentation {
            symmetries,
            distorts,
        },
        error,
        network: if distorts { distorted } else { plain }.0.network,
    }
}
