//! Rules in the user's own names and units.

use crate::data::Schema;
use serde::Serialize;
use std::{collections::BTreeMap, fmt};
use tinyvote_firmware::trainer;
use tinyvote_format::layout::columns::{Column, INFINITE, MISSING};
use tinyvote_format::layout::rules::{Rule, Test};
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
    conditions: Vec<Condition>,
}

/// The rules of a table model, by their position in it.
pub fn rules(model: &Model<'_>) -> BTreeMap<usize, Worded> {
    let (schema, vote) = (Schema::of(model), model.vote());
    let columns: Vec<Column> = model.encoding().collect();
    // The column of each operand, and its place among that column's operands.
    let owners: Vec<(usize, usize)> = columns
        .iter()
        .enumerate()
        .flat_map(|(index, column)| (0..column.operands()).map(move |operand| (index, operand)))
        .collect();
    let word = |rule: Rule<'_>| {
        let mut tests = BTreeMap::<usize, Vec<Test>>::new();
        for test in rule.tests().filter(|test| test.bound > 0) {
            let (column, operand) = owners[test.operand];
            tests
                .entry(column)
                .or_default()
                .push(Test { operand, ..test });
        }
        let conditions = tests
            .iter()
            .map(|(&index, tests)| condition(&schema.columns[index], &columns[index], tests));
        let worded = Worded {
            class: schema.classes[rule.class].clone(),
            weight: rule.weight,
            conditions: conditions.collect(),
        };
        (rule.position(vote.stored.rules), worded)
    };
    vote.rules().map(word).collect()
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
        write!(f, " {} (weight {})", self.class, self.weight)
    }
}
