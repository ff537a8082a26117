//! Rules in the user's own names and units.

use crate::base::text::rounded;
use crate::data::Inputs;
use serde::Serialize;
use std::{collections::BTreeMap, fmt};
use tinyvote_firmware::trainer;
use tinyvote_format::layout::columns::{Column, INFINITE, MISSING};
use tinyvote_format::layout::rules::{Rule, Test};
use tinyvote_format::layout::vote::UNIT_GAIN;
use tinyvote_format::{Model, Reading};

/// What a rule asks of one column. A missing value always passes.
#[derive(Clone, Debug, Serialize)]
pub struct Condition {
    column: String,
    /// The least `f32` that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<f32>,
    /// The greatest `f32` that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<f32>,
    /// The categories that pass; empty if only a missing value does.
    #[serde(skip_serializing_if = "Option::is_none")]
    categories: Option<Vec<String>>,
    #[serde(skip)]
    excluded: Vec<String>,
}

/// A rule, spelt out.
#[derive(Clone, Debug, Serialize)]
pub struct Worded {
    pub class: String,
    pub weight: u8,
    /// What it adds to a number, in the label's units.
    #[serde(skip_serializing_if = "Option::is_none")]
    adds: Option<f64>,
    conditions: Vec<Condition>,
}

/// Puts tests into words.
pub struct Wording<'a> {
    model: Model<'a>,
    inputs: &'a Inputs,
    columns: Vec<Column<'a>>,
    /// The column of each operand, and its place among that column's operands.
    owners: Vec<(usize, usize)>,
}

impl<'a> Wording<'a> {
    /// For `model`, which takes these `inputs`.
    pub fn new(model: Model<'a>, inputs: &'a Inputs) -> Self {
        let columns: Vec<Column> = model.encoding().collect();
        let own = |(index, column): (usize, &Column)| {
            (0..column.operands()).map(move |operand| (index, operand))
        };
        let owners = columns.iter().enumerate().flat_map(own).collect();
        Self {
            model,
            inputs,
            columns,
            owners,
        }
    }

    /// Its rules, by their position in it.
    pub fn rules(&self) -> BTreeMap<usize, Worded> {
        let vote = self.model.vote();
        let gain = f64::from(vote.stored.policy.rule_gain) / f64::from(UNIT_GAIN);
        let names = Vec::from_iter(self.model.classes());
        let word = |rule: Rule<'_>| {
            let steps = f64::from(rule.weight) * if rule.class == 0 { -gain } else { gain };
            let worded = Worded {
                class: names[rule.class].into(),
                weight: rule.weight,
                adds: vote
                    .head
                    .scale()
                    .map(|(_, unit)| rounded(steps * f64::from(unit), 3)),
                conditions: self.conditions(rule.tests(), |_| true),
            };
            (rule.position(vote.stored.rules), worded)
        };
        vote.rules().map(word).collect()
    }

    /// What a `cell` of `column` is, and what the box of this `number` holds there.
    pub fn outside(&self, number: usize, column: usize, cell: f32) -> String {
        let named = &self.inputs.schema.columns[column];
        let value = match &named.categories {
            _ if cell.is_nan() => return format!("{} is missing or unknown", named.name),
            Some(names) => names[cell as usize].clone(),
            None => format!("{:?}", self.inputs.front_end.in_units(column, cell)),
        };
        let vote = self.model.vote();
        let states = vote.own_state().into_iter().chain(vote.learnt_states());
        let bounds = states.flat_map(|boxes| boxes.each()).nth(number);
        let tests = (0..)
            .zip(bounds.unwrap_or_default())
            .map(|(operand, &bound)| Test { operand, bound });
        let usual = self.conditions(tests, |index| index == column).pop();
        // A trunk's steps mean nothing to a user.
        if let Some(usual) = usual.as_ref().filter(|_| self.model.patches().is_some()) {
            let is_low = usual.min.is_some_and(|least| cell < least);
            let side = if is_low { "lower" } else { "higher" };
            return format!("{}: {side} than usual", named.name);
        }
        format!(
            "{} is {value}, not {}",
            named.name,
            usual.map(Condition::span).unwrap_or_default()
        )
    }

    /// What `tests` ask of each column that is `wanted`.
    fn conditions(
        &self,
        tests: impl Iterator<Item = Test>,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Condition> {
        let mut by_column = BTreeMap::<usize, Vec<Test>>::new();
        for test in tests.filter(|test| test.bound > 0 && wanted(self.owners[test.operand].0)) {
            let (column, operand) = self.owners[test.operand];
            by_column
                .entry(column)
                .or_default()
                .push(Test { operand, ..test });
        }
        let one = |(&index, tests): (&usize, &Vec<Test>)| {
            let plain = condition(
                &self.inputs.schema.columns[index],
                &self.columns[index],
                tests,
            );
            let [min, max] = [plain.min, plain.max]
                .map(|end| end.map(|end| self.inputs.front_end.in_units(index, end)));
            Condition { min, max, ..plain }
        };
        by_column.iter().map(one).collect()
    }
}

impl Condition {
    /// The values that pass, in short.
    fn span(self) -> String {
        let [min, max] = [self.min, self.max].map(|end| end.map(|end| rounded(end.into(), 4)));
        match (self.categories, min, max) {
            (Some(inside), ..) => inside.join(" or "),
            (None, Some(min), Some(max)) => format!("{min} to {max}"),
            (None, Some(min), None) => format!("{min} or more"),
            (None, None, max) => format!("{} or less", max.unwrap_or(f64::INFINITY)),
        }
    }
}

/// Asks the firmware's own encoder which values pass, so the words cannot differ from the vote.
fn condition(named: &crate::data::Column, column: &Column<'_>, tests: &[Test]) -> Condition {
    let mut operands = vec![0; column.operands()];
    let mut passes = |&code: &u8| {
        trainer::operands(column, code, &mut operands);
        tests
            .iter()
            .all(|test| operands[test.operand] >= test.bound)
    };
    let mut condition = Condition {
        column: named.name.clone(),
        min: None,
        max: None,
        categories: None,
        excluded: Vec::new(),
    };
    if let Some(names) = &named.categories {
        let (inside, outside): (Vec<u8>, Vec<u8>) = (0..names.len() as u8).partition(passes);
        let named = |codes: Vec<u8>| {
            codes
                .iter()
                .map(|&code| names[usize::from(code)].clone())
                .collect()
        };
        (condition.categories, condition.excluded) = (Some(named(inside)), named(outside));
        return condition;
    }
    let ranks = match (
        (0..MISSING).find(&mut passes),
        (0..MISSING).rfind(&mut passes),
    ) {
        (Some(low), Some(high)) => (first_rank(column, low), first_rank(column, high + 1) - 1),
        _ => (0, -1),
    };
    let finite = |rank: i64| (rank.unsigned_abs() < u64::from(INFINITE)).then(|| value(rank));
    if ranks.0 > ranks.1 {
        condition.categories = Some(Vec::new());
    } else {
        (condition.min, condition.max) = (finite(ranks.0), finite(ranks.1));
    }
    condition
}

/// The `f32` at `rank` in the order of all of them.
fn value(rank: i64) -> f32 {
    f32::from_bits(rank.unsigned_abs() as u32 | u32::from(rank < 0) << 31)
}

/// The rank of the least value whose code is at least `code`; past infinity if there is none.
fn first_rank(column: &Column<'_>, code: u8) -> i64 {
    let (mut low, mut high) = (-i64::from(INFINITE), i64::from(INFINITE) + 1);
    while low < high {
        let middle = (low + high) >> 1;
        if trainer::code(column, Reading::Number(value(middle))) >= Some(code) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = &self.column;
        let list = |names: &[String]| {
            if let [name] = names {
                name.clone()
            } else {
                format!("one of {{{}}}", names.join(", "))
            }
        };
        // Debug gives the shortest digits that read back, with an exponent where that is shorter.
        match (&self.categories, self.min, self.max) {
            (Some(inside), ..) if inside.is_empty() => write!(f, "{column} is missing"),
            (Some(inside), ..) if (1..inside.len()).contains(&self.excluded.len()) => {
                write!(f, "{column} is not {}", list(&self.excluded))
            }
            (Some(inside), ..) => write!(f, "{column} is {}", list(inside)),
            (None, Some(min), Some(max)) => write!(f, "{min:?} <= {column} <= {max:?}"),
            (None, Some(min), None) => write!(f, "{column} >= {min:?}"),
            (None, None, Some(max)) => write!(f, "{column} <= {max:?}"),
            (None, None, None) => write!(f, "{column} is anything"),
        }
    }
}

impl fmt::Display for Worded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions: Vec<String> = self.conditions.iter().map(Condition::to_string).collect();
        match conditions.as_slice() {
            [] => write!(f, "always")?,
            _ => write!(f, "if {} then", conditions.join(" and "))?,
        }
        match self.adds {
            Some(value) => write!(f, " add {value}"),
            None => write!(f, " {} (weight {})", self.class, self.weight),
        }
    }
}
