//! Divides the byte budget between networks and rules, and sizes each for the rows.

use super::options::Networks;
use crate::learn::vmse::{Settings, Update};
use crate::model::quantize::network::layer_bytes;
use tinyvote_format::layout::vote::Shape;

/// Folds of the inner validation.
pub const INNER_FOLDS: usize = 5;
/// Three times the paper's rate, with its momentum; a third of it is tried twice before stopping.
const RATE: f32 = 0.03;
const MOMENTUM: f32 = 0.9;
const SLOWDOWNS: usize = 2;
/// The weight decay of a whole epoch.
const DECAY: f32 = 0.05;
/// The target of a wrong class. Nearer zero than the paper's 0.1, it gives wider margins.
const LOW_TARGET: f32 = 0.05;
/// Every epoch sees every row, so large tables need fewer: the rows that are seen while waiting for
/// a better cost, and the fewest and most epochs that this makes.
const PATIENCE: [usize; 3] = [8000, 4, 30];
/// The same for a whole run.
const EPOCHS: [usize; 3] = [2_000_000, 30, 500];
/// The fifths of the budget that networks get beside rules.
const NETWORK_FIFTHS: usize = 2;
/// The hidden units: these tenths of the root of rows times classes, in lanes of 8, up to 96.
const HIDDEN: [usize; 3] = [3, 8, 96];

/// What a task wants of its vote.
pub struct Recipe<'a> {
    /// The classes of the vote.
    pub classes: usize,
    /// Its networks, if it has any.
    pub networks: Option<&'a Networks>,
    /// What the rows count for when the networks are sized.
    pub rows_factor: usize,
    /// Rules to grow; zero for none.
    pub rounds: usize,
    /// Past this many bytes, more rules only slow the vote.
    pub useful_rule_bytes: usize,
    /// Whether the vote will have an offset for each class.
    pub has_offsets: bool,
    /// If boxes are to follow, their bytes, from those of the head and its shape.
    pub boxes: Option<fn(usize, Shape) -> usize>,
}

/// How much of each thing to learn.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Networks; zero for none.
    pub bags: usize,
    /// How each is trained.
    pub network: Settings,
    /// Rules to grow; zero for none.
    pub rounds: usize,
    /// The bytes of rules to keep, if that many fit.
    pub rule_bytes: usize,
}

impl Plan {
    /// The plan for `rows` rows, with `free` bytes for networks and rules.
    pub fn new(
        recipe: &Recipe<'_>,
        epochs: Option<usize>,
        shape: Shape,
        rows: usize,
        free: usize,
    ) -> Self {
        let size = |options| {
            networks(
                options,
                recipe.rounds == 0,
                shape,
                recipe.rows_factor * rows,
                free,
            )
        };
        let (bags, hidden) = recipe.networks.map_or((0, 0), size);
        let options = recipe.networks.cloned().unwrap_or_default();
        let for_rows = |[seen, fewest, most]: [usize; 3]| (seen / rows).clamp(fewest, most);
        let network = Settings {
            hidden,
            nu: if options.nu.is_empty() {
                vec![1.0]
            } else {
                options.nu
            },
            variance: options.variance,
            update: Update {
                rate: RATE,
                momentum: MOMENTUM,
                decay: DECAY / rows as f32,
            },
            low_target: LOW_TARGET,
            patience: options.patience.unwrap_or(for_rows(PATIENCE)),
            slowdowns: SLOWDOWNS,
            max_epochs: epochs.unwrap_or(for_rows(EPOCHS)),
            stop_on_mse: false,
        };
        Self {
            bags,
            network,
            rounds: recipe.rounds,
            rule_bytes: (recipe.useful_rule_bytes)
                .min(free.saturating_sub(bags * network_bytes(shape, hidden))),
        }
    }
}

/// The bytes of one network.
pub fn network_bytes(shape: Shape, hidden: usize) -> usize {
    layer_bytes(shape.features, hidden) + layer_bytes(hidden, shape.outputs())
}

/// The number of networks and of hidden units in each. What the user fixed stays, fit or not.
fn networks(
    options: &Networks,
    alone: bool,
    shape: Shape,
    rows: usize,
    free: usize,
) -> (usize, usize) {
    let budget = if alone {
        free
    } else {
        free * NETWORK_FIFTHS / 5
    };
    let wanted = ((rows * shape.classes).isqrt() * HIDDEN[0] / 10)
        .next_multiple_of(HIDDEN[1])
        .clamp(HIDDEN[1], HIDDEN[2]);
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
