//! What a user may choose about a classifier.

use crate::base::error::{OptionFault, Result, TrainFault};
use crate::base::text::printable;
use crate::data::Dataset;
use crate::learn::rules::globoost::Weights;
use crate::task::vote::{MOST_ROUNDS, Networks};
use serde::{Deserialize, Serialize};

/// A way of learning classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// Bagged networks and boosted rules in one vote, mixed on validation data.
    Auto(Networks, Rules),
    /// Independent rules.
    Globoost(Rules),
    /// Boosted rules.
    AdaboostMg(Rules),
    /// Networks, alone or bagged.
    Mlp(Networks),
}

impl Default for Method {
    fn default() -> Self {
        Self::Auto(Networks::default(), Rules::default())
    }
}

impl Method {
    /// Its name in a model's provenance.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Auto(..) => "auto",
            Self::Globoost(_) => "globoost",
            Self::AdaboostMg(_) => "adaboost-mg",
            Self::Mlp(_) => "mlp",
        }
    }

    pub(super) fn networks(&self) -> Option<&Networks> {
        match self {
            Self::Auto(networks, _) | Self::Mlp(networks) => Some(networks),
            Self::Globoost(_) | Self::AdaboostMg(_) => None,
        }
    }

    pub(super) fn rules(&self) -> Option<&Rules> {
        match self {
            Self::Auto(_, rules) | Self::Globoost(rules) | Self::AdaboostMg(rules) => Some(rules),
            Self::Mlp(_) => None,
        }
    }
}

/// Least general rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// Rules to grow, of which the most useful are kept.
    pub rounds: Option<usize>,
    /// How they are weighed: by default as boosted for [`Method::AdaboostMg`], else by frequency.
    pub weights: Option<Weights>,
    /// Keeps every rule that fits, as the paper does. The vote is then slower.
    pub all_rules: bool,
}

/// What a threshold is set for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    /// To find this share of the positive class, such as 0.95.
    Recall(f64),
    /// To take at most this share of other examples for it, such as 0.01.
    FalseAlarms(f64),
}

/// A threshold for one class, which is set on examples that nothing is learnt from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    /// What it is set for.
    pub goal: Goal,
    /// The class; by default the rarest.
    pub positive: Option<String>,
}

/// How classes are learnt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The learners.
    pub method: Method,
    /// The cost of missing a class, each as `CLASS=WEIGHT`, or `balanced`.
    pub class_weight: Vec<String>,
    /// A threshold for one class.
    pub threshold: Option<Threshold>,
    /// Answers "unsure" when the best class has less than this probability against the next.
    pub unsure_below: Option<f64>,
    /// Adds the class "none of these", for what is unlike all the examples. It takes about this share of them.
    pub none_of_these: Option<f64>,
}

impl From<Method> for Options {
    fn from(method: Method) -> Self {
        Self {
            method,
            ..Self::default()
        }
    }
}

impl Options {
    /// Refuses values out of range, where there are so many `classes`.
    pub(super) fn check(&self, classes: usize) -> Result<(), OptionFault> {
        self.method
            .networks()
            .map_or(Ok(()), |networks| networks.check(classes))?;
        let rules = self.method.rules().cloned().unwrap_or_default();
        OptionFault::count("rounds", rules.rounds, MOST_ROUNDS)?;
        match self.threshold.as_ref().map(|threshold| threshold.goal) {
            Some(Goal::Recall(share)) => OptionFault::share("recall", Some(share))?,
            Some(Goal::FalseAlarms(share)) => OptionFault::share("false_alarms", Some(share))?,
            None => {}
        }
        OptionFault::share("none_of_these", self.none_of_these)?;
        let valid = self.unsure_below.is_none_or(|p| p > 0.5 && p < 1.0);
        OptionFault::check(valid, "unsure_below", "a probability between 0.5 and 1")?;
        let has_alphas =
            rules.weights != Some(Weights::Boosted) || matches!(self.method, Method::AdaboostMg(_));
        has_alphas.then_some(()).ok_or(OptionFault::Needs {
            option: "weights",
            with: "boosted",
            needs: &["method"],
            value: "adaboost-mg",
        })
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
