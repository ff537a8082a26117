//! Divides the byte budget between encoding, networks and rules, and sizes each for the table.

use super::options::{Method, Options};
use crate::learn::globoost::Weights;
use crate::learn::network::Update;
use crate::learn::tune::tune;
use crate::learn::vmse::Settings;
use crate::quantize::network::layer_bytes;
use tinyvote_format::layout::vote::Shape;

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
    pub fn new(options: &Options, shape: Shape, rows: usize, free: usize) -> Self {
        let method = options.method;
        let (bags, hidden) = if method.has_networks() {
            networks(options, shape, rows, free)
        } else {
            (0, 0)
        };
        // Every epoch sees every row, so large tables need fewer.
        let patience =
            (tune("pat", 8000.0) as usize / rows).clamp(tune("minpat", 4.0) as usize, 30);
        let network = Settings {
            hidden,
            nu: if options.nu.is_empty() {
                vec![tune("nu", 1.0)]
            } else {
                options.nu.clone()
            },
            variance: options.variance,
            update: Update {
                rate: tune("rate", 0.03),
                momentum: 0.9,
                decay: tune("decay", 0.01) / rows as f32,
            },
            low_target: tune("low", 0.1),
            patience: options.patience.unwrap_or(patience),
            slowdowns: tune("slow", 2.0) as usize,
            max_epochs: options
                .epochs
                .unwrap_or((tune("upd", 2e6) as usize / rows).clamp(30, 500)),
            stop_on_mse: false,
        };
        let rounds = match method {
            Method::Mlp => 0,
            Method::Auto => options.rounds.unwrap_or(
                (rows * tune("rpr", 2.0) as usize)
                    .clamp(tune("rmin", 1000.0) as usize, tune("rmax", 6000.0) as usize),
            ),
            _ => options.rounds.unwrap_or(1000),
        };
        let useful = match method {
            _ if options.all_rules => usize::MAX,
            Method::AdaboostMg => usize::MAX,
            Method::Auto => {
                (tune("abpr", 24.0) as usize * rows).max(tune("abmin", 6000.0) as usize)
            }
            _ => (tune("bpr", 10.0) as usize * rows).max(tune("bmin", 6000.0) as usize),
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
    let budget = if alone {
        free
    } else {
        (free as f32 * tune("share", 0.5)) as usize
    };
    let wanted = ((rows * shape.classes) as f32).sqrt() * tune("wide", 0.3);
    let wanted = (wanted as usize)
        .next_multiple_of(8)
        .clamp(tune("hmin", 8.0) as usize, tune("hmax", 96.0) as usize);
    let most_bags = if alone { 1 } else { tune("bags", 5.0) as usize };
    // Width comes first, but not at the price of the second and third network.
    let least_bags = options
        .bags
        .unwrap_or(most_bags.min(tune("minbags", 2.0) as usize));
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
