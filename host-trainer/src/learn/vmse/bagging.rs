//! Bagging (Breiman): each network learns from its own bootstrap of the rows, and stops early
//! on the rows that its bootstrap left out.

use super::descent::{self, Examples, Settings};
use super::network::Network;
use crate::base::progress::Progress;
use crate::learn::layer::sigmoid;
use crate::learn::random::Random;
use crate::learn::split;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// One row in this many stands in for a class with no validation rows, which is about its share.
const STAND_IN_EVERY: usize = 4;

/// A trained member of the bag.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Its network.
    pub network: Network,
    /// The rows that it did not learn from.
    pub left_out: Vec<usize>,
}

/// What the members of one bag have in common.
pub struct Bag<'a> {
    /// The rows.
    pub examples: &'a dyn Examples,
    /// Their classes.
    pub labels: &'a [u16],
    /// Their groups, which are drawn whole.
    pub groups: Option<&'a [u32]>,
    /// How often, on average, a row of each class is shown in an epoch; at least once.
    pub repeats: &'a [f32],
    /// How each network is trained.
    pub settings: &'a Settings,
    /// Instead of a bootstrap, member `i` leaves out fold `i` (modulo the count) of these.
    pub folds: Option<&'a [usize]>,
    /// The seed of the whole bag.
    pub seed: u64,
}

impl Bag<'_> {
    /// Member `index`, which depends on no other.
    pub fn member(&self, index: usize, progress: &dyn Progress) -> Member {
        let random = &mut Random::new(self.seed, "bag", index);
        let (mut drawn, mut left_out) = match self.folds {
            Some(folds) => {
                let count = folds.iter().max().map_or(1, |last| last + 1);
                split::apart(folds, |fold| fold == index % count)
            }
            None => self.bootstrap(random),
        };
        let needed = self.needed_by(&drawn);
        drawn.extend(left_out.extract_if(.., |row| needed.contains(row)));
        let judged = self.with_every_class(&left_out, &drawn);
        let mut shown = |rows: &[usize]| -> Vec<usize> {
            let repeated = |&row: &usize| {
                let repeats = self.repeats[usize::from(self.labels[row])];
                std::iter::repeat_n(row, (repeats + random.between(0.0, 0.999)) as usize)
            };
            rows.iter().flat_map(repeated).collect()
        };
        let (training, validation) = (shown(&drawn), shown(&judged));
        Member {
            network: descent::train(
                self.examples,
                &training,
                &validation,
                self.settings,
                random,
                progress,
            ),
            left_out,
        }
    }

    /// The rows, or whole groups, of the classes that a network would never see in `drawn`.
    fn needed_by(&self, drawn: &[usize]) -> BTreeSet<usize> {
        let seen = self.classes_of(drawn);
        split::units(self.labels.len(), self.groups)
            .iter()
            .filter(|unit| unit.iter().any(|&row| !seen.contains(&self.labels[row])))
            .flatten()
            .copied()
            .collect()
    }

    /// `left_out`, and some rows from `drawn` of each class that it lacks: early stopping would
    /// otherwise favour a network that never answers that class.
    fn with_every_class(&self, left_out: &[usize], drawn: &[usize]) -> Vec<usize> {
        let mut rows = left_out.to_vec();
        for &class in self
            .classes_of(drawn)
            .difference(&self.classes_of(left_out))
        {
            let members = drawn.iter().filter(|&&row| self.labels[row] == class);
            rows.extend(members.step_by(STAND_IN_EVERY));
        }
        rows
    }

    fn classes_of(&self, rows: &[usize]) -> BTreeSet<u16> {
        rows.iter().map(|&row| self.labels[row]).collect()
    }

    fn bootstrap(&self, random: &mut Random) -> (Vec<usize>, Vec<usize>) {
        let units = split::units(self.labels.len(), self.groups);
        let drawn: Vec<usize> = (0..units.len())
            .flat_map(|_| units.get(random.below(units.len())))
            .copied()
            .collect();
        let mut seen = vec![false; self.labels.len()];
        drawn.iter().for_each(|&row| seen[row] = true);
        (drawn, (0..seen.len()).filter(|&row| !seen[row]).collect())
    }
}

/// The vote of `networks` on the input that `fill` writes: for each class, the log-odds of
/// their mean output. Empty if there are no networks.
pub fn log_odds<'a>(
    networks: impl Iterator<Item = &'a Network>,
    fill: impl Fn(&mut [f32]),
) -> Vec<f64> {
    // The sums of each output and of one less it, which keeps both precise near zero.
    let mut sums: Vec<[f64; 2]> = Vec::new();
    for network in networks {
        let mut pass = network.pass();
        fill(pass.input());
        network.forward(&mut pass);
        sums.resize(pass.sums.len(), [0.0; 2]);
        for (sum, &z) in sums.iter_mut().zip(&pass.sums) {
            sum[0] += f64::from(sigmoid(z));
            sum[1] += f64::from(sigmoid(-z));
        }
    }
    let first_of_two = (sums.len() == 1).then_some(0.0);
    first_of_two
        .into_iter()
        .chain(sums.iter().map(|[yes, no]| libm::log(yes / no)))
        .collect()
}
