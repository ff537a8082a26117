//! What a user may choose about training.

use crate::data::{Dataset, Schema, Task};
use crate::learn::rules::globoost::Weights;
use crate::learn::vmse::Variance;

use crate::base::error::{OptionFault, Result, TrainFault};
use crate::base::text::printable;

use serde::{Deserialize, Serialize};
use tinyvote_format::limits;

/// A way of learning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// Boosted rules and bagged networks in one vote, mixed on validation data
    #[default]
    Auto,
    /// Independent rules
    Globoost,
    /// Boosted rules
    AdaboostMg,
    /// Sigmoid networks with the VMSE cost, alone or bagged
    Mlp,
    /// A convolutional network on pictures, with the head of `Auto`
    Cnn,
}

impl Method {
    /// Its name in a model's provenance.
    pub fn name(self) -> String {
        match self {
            Self::Auto => "auto",
            Self::Globoost => "globoost",
            Self::AdaboostMg => "adaboost-mg",
            Self::Mlp => "mlp",
            Self::Cnn => "cnn",
        }
        .into()
    }

    pub(super) fn has_networks(self) -> bool {
        matches!(self, Self::Auto | Self::Mlp | Self::Cnn)
    }

    pub(super) fn has_rules(self) -> bool {
        self != Self::Mlp
    }
}

/// The size of a board's slot, and so the default budget.
pub(super) const SLOT_BYTES: usize = 64 << 10;
/// The default budget for a number or for novelty, and that for a signal.
pub(super) const SMALL_BYTES: usize = 16 << 10;
pub(super) const SIGNAL_BYTES: usize = 48 << 10;
const MAX_ROUNDS: usize = 100_000;

/// How to train. Whatever is left unset is chosen from the table's size and the byte budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// What to learn.
    pub method: Method,
    /// The largest file to make. By default it is 64 KiB, 48 KiB for a signal, and 16 KiB for a number or novelty.
    pub max_bytes: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// The terms of the training data, to be stored in the model.
    pub terms: Option<String>,
    /// Keeps a model even if quantization makes it clearly worse.
    pub force: bool,

    /// Hidden units in each network.
    pub hidden: Option<usize>,
    /// Networks to bag: by default 1 for [`Method::Mlp`], and for [`Method::Auto`] up to 5.
    pub bags: Option<usize>,
    /// The weight of VMSE's variance term, or one for each class. It is 1 by default; 0 is plain MSE.
    pub nu: Vec<f32>,
    /// Which squared errors share a variance.
    pub variance: Variance,
    /// Epochs without a better validation cost before the rate is lowered, and at last training stops.
    pub patience: Option<usize>,
    /// The most epochs for a network.
    pub epochs: Option<usize>,

    /// The size that a convolutional network sees pictures at. By default it has the first one's
    /// shape, and as many pixels as the budgets allow, up to 48 a side.
    pub resize: Option<(u8, u8)>,
    /// Whether it sees colour; by default it does if the pictures have any.
    pub colour: Option<bool>,
    /// The millions of Cortex-M4 instructions that it may take.
    pub budget: Option<f64>,
    /// Keeps [`Method::Auto`] from trying convolutions on pictures, for firmware that has none.
    pub no_cnn: bool,

    /// The samples in each window of a signal. By default validation chooses.
    pub window: Option<usize>,
    /// The samples from one decision to the next; by default half a window.
    pub hop: Option<usize>,

    /// Rules to grow, of which the most useful are kept.
    pub rounds: Option<usize>,
    /// How rules are weighed: by default as boosted for [`Method::AdaboostMg`], else by frequency.
    pub weights: Option<Weights>,
    /// Keeps every rule that fits, as the paper does. The vote is then slower.
    pub all_rules: bool,

    /// The cost of missing a class, each as `CLASS=WEIGHT`, or `balanced`.
    pub class_weight: Vec<String>,
    /// The class that `recall` and `false_alarms` speak of; by default the rarest.
    pub positive: Option<String>,
    /// Sets the threshold to find this share of the positive class, such as 0.95.
    pub recall: Option<f64>,
    /// Sets the threshold to take at most this share of other rows for it, such as 0.01. For
    /// novelty it is the share of ordinary examples, and 0.01 by default.
    pub false_alarms: Option<f64>,
    /// Answers "unsure" when the best class has less than this probability against the next.
    pub unsure_below: Option<f64>,
    /// Adds the class "none of these", for what is unlike all the examples. It takes about this share of them.
    pub none_of_these: Option<f64>,
}

impl Options {
    /// Refuses values out of range, and options that the method would ignore.
    pub(super) fn check(&self, schema: &Schema) -> Result<(), OptionFault> {
        self.check_task(schema.task)?;
        let classes = schema.classes.len();
        let max_bytes = self.max_bytes.map(|bytes| bytes.max(1));
        for (option, count, most) in [
            ("hidden", self.hidden, limits::NEURONS),
            ("bags", self.bags, limits::NETWORKS),
            ("rounds", self.rounds, MAX_ROUNDS),
            ("patience", self.patience, 1_000_000),
            ("epochs", self.epochs, 1_000_000),
            ("max_bytes", max_bytes, limits::MODEL_BYTES),
        ] {
            let valid = count.is_none_or(|count| (1..=most).contains(&count));
            OptionFault::check(valid, option, format_args!("from 1 to {most}"))?;
        }
        for (option, share) in [
            ("recall", self.recall),
            ("false_alarms", self.false_alarms),
            ("none_of_these", self.none_of_these),
        ] {
            let valid = share.is_none_or(|share| (0.0..=1.0).contains(&share));
            OptionFault::check(valid, option, "a share from 0 to 1, such as 0.95 or 0.01")?;
        }
        let valid = self.unsure_below.is_none_or(|p| p > 0.5 && p < 1.0);
        OptionFault::check(valid, "unsure_below", "a probability between 0.5 and 1")?;
        let valid = self.budget.is_none_or(|millions| millions > 0.0);
        OptionFault::check(valid, "budget", "a number of millions above 0")?;
        check_nu(&self.nu)?;
        OptionFault::check(
            self.nu.len() <= 1 || self.nu.len() == classes,
            "nu",
            format_args!("one value, or one for each of the {classes} classes"),
        )?;
        self.check_together()
    }

    fn check_task(&self, task: Task) -> Result<(), OptionFault> {
        if task == Task::Classes {
            return Ok(());
        }
        let options = [
            ("variance", self.variance != Variance::default()),
            ("weights", self.weights.is_some()),
            ("all_rules", self.all_rules),
            ("class_weight", !self.class_weight.is_empty()),
            ("positive", self.positive.is_some()),
            ("recall", self.recall.is_some()),
            (
                "false_alarms",
                self.false_alarms.is_some() && task == Task::Number,
            ),
            ("unsure_below", self.unsure_below.is_some()),
            ("none_of_these", self.none_of_these.is_some()),
        ];
        OptionFault::refuse(options, "classes")?;
        if task == Task::Number {
            let is_known = matches!(self.method, Method::Auto | Method::Mlp | Method::Globoost);
            return OptionFault::check(is_known, "method", "auto, mlp or globoost, for a number");
        }
        let learning = [
            ("method", self.method != Method::Auto),
            ("rounds", self.rounds.is_some()),
        ];
        OptionFault::refuse(
            self.of_networks().into_iter().chain(learning),
            "classes and numbers",
        )
    }

    fn of_networks(&self) -> [(&'static str, bool); 6] {
        [
            ("hidden", self.hidden.is_some()),
            ("bags", self.bags.is_some()),
            ("nu", !self.nu.is_empty()),
            ("variance", self.variance != Variance::default()),
            ("patience", self.patience.is_some()),
            ("epochs", self.epochs.is_some()),
        ]
    }

    /// Refuses the options of a signal, where there is none.
    pub(super) fn check_without_signal(&self) -> Result<(), OptionFault> {
        let given = [
            ("window", self.window.is_some()),
            ("hop", self.hop.is_some()),
        ];
        OptionFault::refuse(given, "recordings: a folder of WAV or CSV files")
    }

    fn check_together(&self) -> Result<(), OptionFault> {
        if !self.method.has_networks() {
            OptionFault::refuse(
                self.of_networks(),
                "networks, and this method has no networks",
            )?;
        }
        if !self.method.has_rules() {
            let options = [
                ("rounds", self.rounds.is_some()),
                ("weights", self.weights.is_some()),
                ("all_rules", self.all_rules),
            ];
            OptionFault::refuse(options, "rules, and this method has no rules")?;
        }
        let needs = |option, with, needs, value| {
            Err(OptionFault::Needs {
                option,
                with,
                needs,
                value,
            })
        };
        if self.recall.is_some() && self.false_alarms.is_some() {
            Err(OptionFault::Conflict("recall", "false_alarms"))
        } else if self.positive.is_some() && !self.sets_threshold() {
            needs("positive", "", &["recall", "false_alarms"], "")
        } else if self.nu.len() > 1 && self.variance != Variance::Class {
            needs("nu", "for each class", &["variance"], "class")
        } else if self.weights == Some(Weights::Boosted) && self.method != Method::AdaboostMg {
            needs("weights", "boosted", &["method"], "adaboost-mg")
        } else {
            Ok(())
        }
    }

    /// Refuses the options of convolutions, where none will be trained.
    pub(super) fn check_without_convolutions(&self) -> Result<(), OptionFault> {
        let given = [
            ("colour", self.colour == Some(true)),
            ("budget", self.budget.is_some()),
        ];
        let is_cnn = self.method == Method::Cnn;
        OptionFault::refuse([("no_cnn", is_cnn && self.no_cnn)], "the method auto")?;
        let expected = "one of the others here: cnn learns classes only, from a folder of pictures with no imported trunk, or from sound of one channel";
        OptionFault::check(!is_cnn, "method", expected)?;
        OptionFault::refuse(
            given,
            "convolutions that are trained on a folder of pictures, or on sound of one channel",
        )
    }

    /// The same options for a trial on validation rows, which is kept whatever comes of it.
    pub(super) fn for_trial(&self) -> Self {
        Self {
            force: true,
            recall: None,
            false_alarms: None,
            positive: None,
            none_of_these: None,
            ..self.clone()
        }
    }

    pub(super) fn sets_threshold(&self) -> bool {
        self.recall.or(self.false_alarms).is_some()
    }

    /// The weight of each class, scaled so that the rows' mean is one, if any were asked for.
    pub(super) fn class_weights(&self, data: &Dataset) -> Result<Option<Vec<f32>>> {
        if self.class_weight.is_empty() {
            return Ok(None);
        }
        let sizes = data.class_sizes();
        let mut weights = vec![1.0; sizes.len()];
        for given in &self.class_weight {
            if given == "balanced" {
                weights
                    .iter_mut()
                    .zip(&sizes)
                    .for_each(|(weight, &size)| *weight /= size.max(1) as f32);
                continue;
            }
            let parsed = given
                .rsplit_once('=')
                .and_then(|(class, weight)| Some((class, weight.parse::<f32>().ok()?)));
            let parsed = parsed.filter(|(_, weight)| (1e-6..=1e6).contains(weight));
            let (class, weight) = parsed.ok_or_else(|| OptionFault::Invalid {
                option: "class_weight",
                expected: format!(
                    "\"balanced\", or CLASS=WEIGHT with a weight from 1e-6 to 1e6, not {}",
                    printable(given)
                ),
            })?;
            weights[class_named(data, class)?] *= weight;
        }
        let mean = weights
            .iter()
            .zip(&sizes)
            .map(|(weight, &size)| weight * size as f32)
            .sum::<f32>()
            / data.row_count() as f32;
        Ok(Some(weights.iter().map(|weight| weight / mean).collect()))
    }
}

/// The index of the class called `name`.
pub(super) fn class_named(data: &Dataset, name: &str) -> Result<usize, TrainFault> {
    let classes = &data.schema.classes;
    let class = classes.iter().position(|class| class == name);
    class.ok_or_else(|| TrainFault::NoSuchClass {
        name: name.into(),
        classes: classes.clone(),
    })
}

/// Refuses weights of VMSE's variance term that are out of range.
pub fn check_nu(nu: &[f32]) -> Result<(), OptionFault> {
    let valid = nu.iter().all(|nu| (0.0..=1000.0).contains(nu));
    OptionFault::check(valid, "nu", "from 0 to 1000")
}
