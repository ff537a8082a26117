//! Divides the byte budget between encoding, networks and rules, and sizes each for the table.

use crate::learn::rules::globoost::Weights;
use crate::learn::vmse::Settings;
use crate::learn::vmse::Update;
use crate::model::quantize::network::layer_bytes;
use crate::train::options::{Method, Options};
use tinyvote_format::layout::vote::Shape;

/// Folds of the inner validation.
pub const INNER_FOLDS: usize = 5;
/// The most knots in a column, by falling cost.
pub const KNOTS: [usize; 5] = [12, 6, 4, 3, 2];

/// How much of each thing to learn.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Networks; zero for none.
    pub bags: usize,
    /// How each is trained.
    pub network: Settings,
    /// Rules to grow; zero for none.
    pub rounds: usize,
    /// How they are weighed.
    pub weights: Weights,
    /// The bytes of rules to keep, if that many fit.
    pub rule_bytes: usize,
}

impl Plan {
    /// The plan for `rows` rows, with `free` bytes for networks and rules.
    pub fn new(
        options: &Options,
        (shape, is_number): (Shape, bool),
        rows: usize,
        free: usize,
    ) -> Self {
        let method = options.method;
        let (bags, hidden) = if method.has_networks() {
            // A curve takes more units than a boundary does.
            networks(
                options,
                shape,
                if is_number { 4 * rows } else { rows },
                free,
            )
        } else {
            (0, 0)
        };
        let network = Settings {
            hidden,
            nu: if options.nu.is_empty() {
                vec![1.0]
            } else {
                options.nu.clone()
            },
            variance: options.variance,
            update: Update {
                rate: 0.03,
                momentum: 0.9,
                decay: 0.05 / rows as f32,
            },
            low_target: 0.05,
            // Every epoch sees every row, so large tables need fewer.
            patience: options.patience.unwrap_or((8000 / rows).clamp(4, 30)),
            slowdowns: 2,
            max_epochs: options.epochs.unwrap_or((2_000_000 / rows).clamp(30, 500)),
            stop_on_mse: false,
        };
        let rounds = match method {
            Method::Mlp => 0,
            _ if is_number => options.rounds.unwrap_or((4 * rows).clamp(500, 3000)),
            Method::Auto | Method::Cnn => options.rounds.unwrap_or((2 * rows).clamp(1000, 3000)),
            _ => options.rounds.unwrap_or(1000),
        };
        // Past these sizes, more rules slowed the vote without lowering its error.
        let useful = match method {
            _ if is_number => usize::MAX,
            Method::Auto | Method::Cnn if !options.all_rules => (24 * rows).max(6000),
            Method::Globoost if !options.all_rules => (10 * rows).max(6000),
            _ => usize::MAX,
        };
        let usual = if method == Method::AdaboostMg {
            Weights::Boosted
        } else {
            Weights::Frequency
        };
        let rule_bytes = useful.min(free.saturating_sub(bags * network_bytes(shape, hidden)));
        Self {
            bags,
            network,
            rounds,
            weights: options.weights.unwrap_or(usual),
            rule_bytes,
        }
    }
}

/// The bytes of one network.
pub fn network_bytes(shape: Shape, hidden: usize) -> usize {
    layer_bytes(shape.features, hidden) + layer_bytes(hidden, shape.outputs())
}

/// The number of networks and of hidden units in each. What the user fixed stays, fit or not.
fn networks(options: &Options, shape: Shape, rows: usize, free: usize) -> (usize, usize) {
    let alone = options.method == Method::Mlp;
    let budget = if alone { free } else { free * 2 / 5 };
    let wanted = ((rows * shape.classes).isqrt() * 3 / 10)
        .next_multiple_of(8)
        .clamp(8, 96);
    let most_bags = if alone { 1 } else { INNER_FOLDS };
    // Width comes first, but not at the price of a second network.
    let least_bags = options.bags.unwrap_or(most_bags.min(2));
    let fits = |bags: usize, hidden: usize| bags * network_bytes(shape, hidden) <= budget;
    let widest = |bags, least| {
        (least..=wanted)
            .rev()
            .find(|&hidden| (hidden < 8 || hidden % 4 == 0) && fits(bags, hidden))
    };
    let hidden = options
        .hidden
        .or(widest(least_bags, 8))
        .or(widest(options.bags.unwrap_or(1), 1));
    let hidden = match hidden {
        Some(hidden) => hidden,
        None if alone || options.bags.is_some() => 1,
        None => return (0, 0),
    };
    (
        options
            .bags
            .unwrap_or((budget / network_bytes(shape, hidden)).clamp(1, most_bags)),
        hidden,
    )
}
