//! The flags of training, and the typed options that they stand for.
//!
//! A task and its method take the flags that they have a place for. Any that are left are refused.

use super::size::size;
use crate::base::error::OptionFault;
use crate::train::classification::{self, Goal, Rules, Threshold, Weights};
use crate::train::{
    Convolutions, FrontEndOptions, Networks, Options, Task, Variance, anomaly, regression, wake,
};
use std::mem::take;

/// What `--task` calls each task.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum TaskName {
    /// The label's class
    #[default]
    Classes,
    /// The label's value, in its own units
    Number,
    /// Whether an example is unlike the ordinary ones
    Novelty,
}

/// What `--method` may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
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
    /// A convolutional network on pictures or sound, with the head of auto
    Cnn,
}

/// The flags, which Python's keywords fill too.
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// What to learn of the label [default: classes]
    #[arg(long, value_enum, help_heading = "Training")]
    pub task: Option<TaskName>,
    /// For novelty, the label of the examples to learn from [default: all are ordinary]
    #[arg(
        long,
        value_name = "CLASS",
        allow_hyphen_values = true,
        help_heading = "Training"
    )]
    pub ordinary: Option<String>,
    /// Learn a wake word: this folder or label has its clips, and the others everything else, at any length
    #[arg(long, value_name = "CLASS", help_heading = "Recordings")]
    pub wake: Option<String>,
    /// For a wake word, or novelty in recordings, the false events an hour to set the threshold for [default: 1]
    #[arg(
        long,
        value_name = "N",
        conflicts_with = "false_alarms",
        help_heading = "Recordings"
    )]
    pub false_events: Option<f64>,
    /// How to learn
    #[arg(long, value_enum, default_value_t, help_heading = "Training")]
    pub method: Method,
    /// The largest file to make, such as 4096 or 4K [default: 64K, or 32K more than a --trunk; 48K for recordings; 16K for a number or novelty]
    #[arg(long, value_name = "N", help_heading = "Training", value_parser = |text: &str| size(text).map(|bytes| bytes as usize))]
    pub max_bytes: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t, help_heading = "Training")]
    pub seed: u64,
    /// The terms of the training data, to be stored in the model
    #[arg(long, value_name = "TEXT", help_heading = "Training")]
    pub terms: Option<String>,
    /// Keep a model even if quantization makes it clearly worse
    #[arg(long, help_heading = "Training")]
    pub force: bool,

    /// Hidden units in each network
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub hidden: Option<usize>,
    /// Networks to bag [default: 1 for mlp; for auto, up to 5 as they fit]
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub bags: Option<usize>,
    /// The weight of VMSE's variance term, or one for each class; 0 is plain MSE [default: 1]
    #[arg(
        long,
        value_name = "X",
        value_delimiter = ',',
        help_heading = "Networks"
    )]
    pub nu: Vec<f32>,
    /// Which squared errors share a variance
    #[arg(long, value_enum, default_value_t, help_heading = "Networks")]
    pub variance: Variance,
    /// Epochs without a better validation cost before the rate is lowered, and at last training stops
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub patience: Option<usize>,
    /// The most epochs for a network, or those of the convolutions if there are any
    #[arg(long, value_name = "N", help_heading = "Networks")]
    pub epochs: Option<usize>,

    /// Let the convolutions see colour [default: if the pictures have any]
    #[arg(long, alias = "color", help_heading = "Convolutions")]
    pub colour: bool,
    /// Let them see only brightness, for a camera without colour
    #[arg(long, alias = "gray", conflicts_with_all = ["colour", "trunk"],
        help_heading = "Convolutions"
    )]
    pub grey: bool,
    /// The Cortex-M4 instructions that they may take for a picture or a window
    #[arg(long, value_name = "MILLIONS", help_heading = "Convolutions")]
    pub budget: Option<f64>,
    /// Keep auto from trying convolutions on pictures or sound, for firmware that has none
    #[arg(long, conflicts_with = "trunk", help_heading = "Convolutions")]
    pub no_cnn: bool,

    /// The samples that each decision is made from [default: chosen by validation]
    #[arg(long, value_name = "N", help_heading = "Recordings")]
    pub window: Option<usize>,
    /// The samples from one decision to the next [default: half the window]
    #[arg(long, value_name = "N", help_heading = "Recordings")]
    pub hop: Option<usize>,

    /// Rules to grow, of which the most useful are kept
    #[arg(long, value_name = "N", help_heading = "Rules")]
    pub rounds: Option<usize>,
    /// How rules are weighed [default: boosted for adaboost-mg, else frequency]
    #[arg(long, value_enum, help_heading = "Rules")]
    pub weights: Option<Weights>,
    /// Keep every rule that fits --max-bytes, as the paper does; the vote is then slower
    #[arg(long, help_heading = "Rules")]
    pub all_rules: bool,

    /// The cost of missing a class, as CLASS=WEIGHT (repeat), or "balanced"
    #[arg(
        long,
        value_name = "CLASS=W",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    pub class_weight: Vec<String>,
    /// The class that --recall and --false-alarms speak of [default: the rarest]
    #[arg(
        long,
        value_name = "CLASS",
        allow_hyphen_values = true,
        help_heading = "Rare classes"
    )]
    pub positive: Option<String>,
    /// Set the threshold to find this share of the positive class, such as 0.95
    #[arg(
        long,
        value_name = "SHARE",
        conflicts_with = "false_alarms",
        help_heading = "Rare classes"
    )]
    pub recall: Option<f64>,
    /// Set the threshold to take at most this share of other rows for it, such as 0.01 [default for novelty in rows or pictures: 0.01]
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    pub false_alarms: Option<f64>,
    /// Answer "unsure" when the best class has less than this probability against the next, such as 0.8
    #[arg(long, value_name = "P", help_heading = "Rare classes")]
    pub unsure_below: Option<f64>,
    /// Answer "none of these" for what is unlike all the examples, at the cost of this share of them, such as 0.01
    #[arg(long, value_name = "SHARE", help_heading = "Rare classes")]
    pub none_of_these: Option<f64>,
}

impl Flags {
    /// The options that they stand for.
    pub fn options(mut self) -> Result<Options, OptionFault> {
        let task = match self.task.unwrap_or_default() {
            TaskName::Classes if self.wake.is_some() => Task::Wake(self.wake_word()?),
            TaskName::Classes => Task::Classification(self.classification()?),
            TaskName::Number => Task::Regression(self.regression()?),
            TaskName::Novelty => Task::Anomaly(self.anomaly()?),
        };
        OptionFault::refuse(
            [("no_cnn", self.no_cnn && self.method == Method::Cnn)],
            "the method auto",
        )?;
        let convolutions = match (self.method, self.no_cnn) {
            (Method::Cnn, _) => Convolutions::Always,
            (_, true) => Convolutions::Never,
            (_, false) => Convolutions::Auto,
        };
        let has_epochs = matches!(self.method, Method::Auto | Method::Cnn | Method::Mlp);
        let epochs = self.epochs.take_if(|_| has_epochs);
        self.refuse_the_rest()
            .map_err(|fault| match (fault, &task) {
                (OptionFault::Unused { options, .. }, Task::Wake(_)) => OptionFault::Unused {
                    options,
                    only_for: "other models than a wake word's",
                },
                (fault, _) => fault,
            })?;
        Ok(Options {
            task: Some(task),
            front_end: FrontEndOptions {
                convolutions,
                resize: None,
                colour: (self.colour || self.grey).then_some(self.colour),
                budget: self.budget,
                window: self.window,
                hop: self.hop,
            },
            max_bytes: self.max_bytes,
            epochs,
            seed: self.seed,
            terms: self.terms,
            force: self.force,
        })
    }

    fn classification(&mut self) -> Result<classification::Options, OptionFault> {
        use classification::Method as Typed;
        let mut method = match self.method {
            Method::Auto | Method::Cnn => Typed::Auto(self.networks(), self.rules()),
            Method::Globoost => Typed::Globoost(self.rules()),
            Method::AdaboostMg => Typed::AdaboostMg(self.rules()),
            Method::Mlp => Typed::Mlp(self.networks()),
        };
        if let Typed::Auto(networks, _) | Typed::Mlp(networks) = &mut method {
            networks.variance = take(&mut self.variance);
        }
        let goal = match (self.recall.take(), self.false_alarms.take()) {
            (Some(_), Some(_)) => Err(OptionFault::Conflict("recall", "false_alarms"))?,
            (recall, false_alarms) => recall
                .map(Goal::Recall)
                .or(false_alarms.map(Goal::FalseAlarms)),
        };
        if self.positive.is_some() && goal.is_none() {
            Err(OptionFault::Needs {
                option: "positive",
                with: "",
                needs: &["recall", "false_alarms"],
                value: "",
            })?;
        }
        Ok(classification::Options {
            method,
            class_weight: take(&mut self.class_weight),
            threshold: goal.map(|goal| Threshold {
                goal,
                positive: self.positive.take(),
            }),
            unsure_below: self.unsure_below.take(),
            none_of_these: self.none_of_these.take(),
        })
    }

    fn regression(&mut self) -> Result<regression::Options, OptionFault> {
        match self.method {
            Method::Auto | Method::Cnn => Ok(regression::Options::Auto {
                networks: self.networks(),
                rounds: self.rounds.take(),
            }),
            Method::Globoost => Ok(regression::Options::Rules {
                rounds: self.rounds.take(),
            }),
            Method::Mlp => Ok(regression::Options::Networks(self.networks())),
            Method::AdaboostMg => Err(OptionFault::Invalid {
                option: "method",
                expected: "auto, cnn, mlp or globoost, for a number".into(),
            }),
        }
    }

    fn anomaly(&mut self) -> Result<anomaly::Options, OptionFault> {
        OptionFault::check(
            matches!(self.method, Method::Auto | Method::Cnn),
            "method",
            "auto or cnn, for novelty",
        )?;
        Ok(anomaly::Options {
            ordinary: self.ordinary.take(),
            false_alarms: self.false_alarms.take(),
            false_events: self.false_events.take(),
        })
    }

    fn wake_word(&mut self) -> Result<wake::Options, OptionFault> {
        let convolves = matches!(self.method, Method::Auto | Method::Cnn) && !self.no_cnn;
        OptionFault::check(
            convolves,
            "method",
            "auto or cnn, for a wake word, which needs convolutions",
        )?;
        if self.false_alarms.is_some() {
            Err(OptionFault::Invalid {
                option: "false_alarms",
                expected: "left out for a wake word, whose threshold is for false events an hour"
                    .into(),
            })?;
        }
        Ok(wake::Options {
            word: self.wake.take().unwrap_or_default(),
            false_events: self.false_events.take(),
        })
    }

    fn networks(&mut self) -> Networks {
        Networks {
            hidden: self.hidden.take(),
            bags: self.bags.take(),
            nu: take(&mut self.nu),
            patience: self.patience.take(),
            ..Networks::default()
        }
    }

    fn rules(&mut self) -> Rules {
        Rules {
            rounds: self.rounds.take(),
            weights: self.weights.take(),
            all_rules: take(&mut self.all_rules),
        }
    }

    /// Refuses the flags that nothing has taken, and says what each is for.
    fn refuse_the_rest(&self) -> Result<(), OptionFault> {
        let of_classes = [
            ("class_weight", !self.class_weight.is_empty()),
            ("positive", self.positive.is_some()),
            ("recall", self.recall.is_some()),
            ("unsure_below", self.unsure_below.is_some()),
            ("none_of_these", self.none_of_these.is_some()),
        ];
        let of_networks = [
            ("hidden", self.hidden.is_some()),
            ("bags", self.bags.is_some()),
            ("nu", !self.nu.is_empty()),
            ("patience", self.patience.is_some()),
            ("epochs", self.epochs.is_some()),
        ];
        OptionFault::refuse([("wake", self.wake.is_some())], "the task classes")?;
        OptionFault::refuse(
            [("false_events", self.false_events.is_some())],
            "a wake word, and novelty in recordings",
        )?;
        OptionFault::refuse(of_classes, "classes")?;
        OptionFault::refuse(of_networks, "networks, and this method has no networks")?;
        OptionFault::refuse(
            [("rounds", self.rounds.is_some())],
            "rules, and this method has no rules",
        )?;
        OptionFault::refuse(
            [
                ("weights", self.weights.is_some()),
                ("all_rules", self.all_rules),
            ],
            "the rules of classes",
        )?;
        OptionFault::refuse(
            [("variance", self.variance != Variance::default())],
            "the networks of classes",
        )?;
        OptionFault::refuse(
            [("false_alarms", self.false_alarms.is_some())],
            "classes and novelty",
        )?;
        OptionFault::refuse([("ordinary", self.ordinary.is_some())], "the task novelty")
    }
}
