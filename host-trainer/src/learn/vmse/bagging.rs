//! Bagging (Breiman): each network learns from its own bootstrap of the rows, and stops early
//! on the rows that its bootstrap left out.

use super::descent::{self, Examples, Settings};
use super::network::Network;
use crate::base::progress::Progress;
use crate::learn::layer::sigmoid;
use crate::learn::random::Random;
use crate::learn::split::{Folds, Split, Splitter};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// One row in this many stands in for a class with no validation rows, which is about its share.
const STAND_IN_EVERY: usize = 4;

/// A trained member of the bag.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Its network.
    pub network: Network,
    /// The rows that it did not learn from, in order.
    pub out_of_bag: Vec<usize>,
}

/// The networks of `members` that did not learn from `row`.
pub fn out_of_bag(members: &[Member], row: usize) -> impl Iterator<Item = &Network> {
    let unlearnt = members
        .iter()
        .filter(move |member| member.out_of_bag.binary_search(&row).is_ok());
    unlearnt.map(|member| &member.network)
}

/// What the members of one bag have in common.
pub struct Bag<'a> {
    /// The rows.
    pub examples: &'a dyn Examples,
    /// Their classes.
    pub labels: &'a [u16],
    /// What draws them.
    pub splitter: &'a Splitter<'a>,
    /// How often, on average, a row of each class is shown in an epoch; at least once.
    pub repeats: &'a [f32],
    /// How each network is trained.
    pub settings: &'a Settings,
    /// Instead of a bootstrap, member `i` leaves out fold `i` (modulo the count) of these.
    pub folds: Option<&'a Folds>,
    /// The seed of the whole bag.
    pub seed: u64,
}

impl Bag<'_> {
    /// Member `index`, which depends on no other.
    pub fn member(&self, index: usize, progress: &dyn Progress) -> Member {
        let random = &mut Random::new(self.seed, "bag", index);
        let Split {
            training: mut drawn,
            held: mut left_out,
        } = match self.folds {
            Some(folds) => folds.apart(index % folds.used().last().map_or(1, |last| last + 1)),
            None => self.splitter.bootstrap(random),
        };
        let needed = self.needed_by(&drawn);
        left_out.retain(|row| !needed.contains(row));
        drawn.extend(needed);
        let validation = self.with_every_class(&left_out, &drawn);
        let mut shown = |rows: &[usize]| -> Vec<usize> {
            let repeated = |&row: &usize| {
                let repeats = self.repeats[usize::from(self.labels[row])];
                std::iter::repeat_n(row, (repeats + random.between(0.0, 0.999)) as usize)
            };
            rows.iter().flat_map(repeated).collect()
        };
        let (training, validation) = (shown(&drawn), shown(&validation));
        Member {
            network: descent::train(
                self.examples,
                &training,
                &validation,
                self.settings,
                random,
                progress,
            ),
            out_of_bag: left_out,
        }
    }

    /// The rows, or whole groups, of the classes that a network would never see in `drawn`.
    fn needed_by(&self, drawn: &[usize]) -> BTreeSet<usize> {
        let seen = self.classes_of(drawn);
        let is_unseen = |&row: &usize| !seen.contains(&self.labels[row]);
        if !(0..self.labels.len()).any(|row| is_unseen(&row)) {
            return BTreeSet::new();
        }
        let units = self.splitter.units().into_iter();
        units
            .filter(|unit| unit.iter().any(is_unseen))
            .flatten()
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
