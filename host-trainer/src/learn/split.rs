//! Divides rows without ever dividing a group.

use super::random::Random;
use std::collections::BTreeMap;

/// The sets of rows that stay together: the groups, or else each row alone.
pub fn units(rows: usize, groups: Option<&[u32]>) -> Vec<Vec<usize>> {
    let mut units = BTreeMap::<usize, Vec<usize>>::new();
    for row in 0..rows {
        units
            .entry(groups.map_or(row, |groups| groups[row] as usize))
            .or_default()
            .push(row);
    }
    units.into_values().collect()
}

/// A fold for each row, with every class spread as evenly as the groups allow.
pub fn stratified(
    labels: &[u16],
    groups: Option<&[u32]>,
    folds: usize,
    random: &mut Random,
) -> Vec<usize> {
    let mut units = units(labels.len(), groups);
    random.shuffle(&mut units);
    // Large groups go first, while there are still small ones to even things out.
    units.sort_by_key(|unit| std::cmp::Reverse(unit.len()));
    let classes = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
    let mut counts = vec![vec![0usize; classes]; folds];
    let mut sizes = vec![0; folds];
    let mut fold_of = vec![0; labels.len()];
    for unit in units {
        let alike = |fold: usize| {
            unit.iter()
                .map(|&row| counts[fold][usize::from(labels[row])])
                .sum::<usize>()
        };
        let fold = (0..folds)
            .min_by_key(|&fold| (alike(fold), sizes[fold]))
            .unwrap_or(0);
        sizes[fold] += unit.len();
        for row in unit {
            counts[fold][usize::from(labels[row])] += 1;
            fold_of[row] = fold;
        }
    }
    fold_of
}

/// The rows outside the folds that are `held`, and the rows inside them.
pub fn apart(fold_of: &[usize], held: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<usize>) {
    (0..fold_of.len()).partition(|&row| !held(fold_of[row]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_are_even_in_every_class() {
        let labels: Vec<u16> = (0..203)
            .map(|row| u16::from(row % 10 == 0) + u16::from(row % 3 == 0))
            .collect();
        let folds = stratified(&labels, None, 5, &mut Random::new(1, "test", 0));
        for class in 0..3 {
            let sizes = (0..5).map(|fold| {
                (0..203)
                    .filter(|&row| folds[row] == fold && labels[row] == class)
                    .count()
            });
            assert!(sizes.clone().max().unwrap() - sizes.min().unwrap() <= 1);
        }
    }

    #[test]
    fn a_group_stays_in_one_fold_and_no_fold_is_empty() {
        let groups: Vec<u32> = (0..200).map(|row| row * row % 11).collect();
        let labels: Vec<u16> = groups.iter().map(|group| (group % 2) as u16).collect();
        let folds = stratified(&labels, Some(&groups), 6, &mut Random::new(1, "test", 0));
        for unit in units(200, Some(&groups)) {
            assert!(unit.iter().all(|&row| folds[row] == folds[unit[0]]));
        }
        assert!((0..6).all(|fold| folds.contains(&fold)));
    }
}
