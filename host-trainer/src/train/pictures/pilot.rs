//! Short runs that choose the augmentation, on pictures that they did not learn from.

use crate::base::progress::Progress;
use crate::learn::layers::augment::{Augmentation, FLIP, MIRROR, SWAP, Symmetry};
use crate::learn::layers::convolutions::Network;
use crate::learn::layers::muon::{Course, features};
use crate::measure::warning::Confusion;

/// What the pilots found.
pub struct Piloted {
    pub augmentation: Augmentation,
    /// The answers of the pilot with fewer mistakes.
    pub confusion: Confusion,
}

/// The answers that are not on the diagonal.
pub fn wrong(confusion: &Confusion) -> usize {
    let others = |(class, row): (usize, &Vec<usize>)| row.iter().sum::<usize>() - row[class];
    confusion.iter().enumerate().map(others).sum()
}

/// Runs `course` with and without distortions, and judges it on the rows that were `held` out.
///
/// A picture may be turned over if the classes do not mind: that is, if a network that has never
/// seen one so does about as well on it.
pub fn pilot(course: Course<'_>, held: &[usize], progress: &dyn Progress) -> Piloted {
    progress.begin("trying augmentations", 2 * course.batches);
    let [plain, distorted] = [false, true].map(|distorts| {
        let augmentation = Augmentation {
            symmetries: 0,
            distorts,
        };
        Course {
            augmentation,
            ..course
        }
        .learn(|| progress.step())
    });
    let judge = |network: &Network, symmetry| judge(network, &course, held, symmetry);
    let (before, after) = (judge(&plain, 0), judge(&distorted, 0));
    // Distortions slow a short run down, and pay in a long one, so they need only come close.
    let distorts = after.0 <= 1.05 * before.0 + 0.02;
    let (best, (cost, _)) = if after.0 < before.0 {
        (&distorted, &after)
    } else {
        (&plain, &before)
    };
    let is_square = course.album.size.width == course.album.size.height;
    let harmless = |&symmetry: &Symmetry| {
        (symmetry != SWAP || is_square) && judge(best, symmetry).0 <= 1.1 * cost + 0.03
    };
    let symmetries = [MIRROR, FLIP, SWAP].into_iter().filter(harmless).sum();
    Piloted {
        augmentation: Augmentation {
            symmetries,
            distorts,
        },
        confusion: std::cmp::min_by_key(before.1, after.1, wrong),
    }
}

/// The mean cross-entropy, and the answers.
pub fn judge(
    network: &Network,
    course: &Course<'_>,
    held: &[usize],
    symmetry: Symmetry,
) -> (f32, Confusion) {
    let album = course.album;
    let (mut cost, mut confusion) = (0.0, vec![vec![0; album.classes]; album.classes]);
    for (features, &row) in features(network, album, held, symmetry).iter().zip(held) {
        let (shares, label) = (
            network.probabilities(features),
            usize::from(album.labels[row]),
        );
        let answer = (0..album.classes).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        confusion[label][answer.unwrap_or(0)] += 1;
        cost -= libm::logf(shares[label].max(1e-6));
    }
    (cost / held.len() as f32, confusion)
}
