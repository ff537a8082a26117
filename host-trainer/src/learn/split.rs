//! Divides rows without ever dividing a group.

use super::random::Random;

/// The sets of rows that stay together: the groups, or else each row alone.
pub struct Units {
    /// Every row, unit after unit.
    rows: Vec<usize>,
    /// Where each unit starts among them, and where the last ends.
    starts: Vec<u32>,
}

/// The units of `rows` rows, in the order of their groups.
pub fn units(rows: usize, groups: Option<&[u32]>) -> Units {
    let group = |row: usize| groups.map_or(row, |groups| groups[row] as usize);
    let mut order = Vec::from_iter(0..rows);
    order.sort_by_key(|&row| group(row));
    let starts =
        (0..=rows).filter(|&at| at % rows.max(1) == 0 || group(order[at - 1]) != group(order[at]));
    Units {
        starts: starts.map(|at| at as u32).collect(),
        rows: order,
    }
}

impl Units {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of one unit.
    pub fn get(&self, unit: usize) -> &[usize] {
        &self.rows[self.starts[unit] as usize..self.starts[unit + 1] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        (0..self.len()).map(|unit| self.get(unit))
    }
}

/// A fold for each row, with every class spread as evenly as the groups allow.
pub fn stratified(
    labels: &[u16],
    groups: Option<&[u32]>,
    folds: usize,
    random: &mut Random,
) -> Vec<usize> {
    let units = units(labels.len(), groups);
    let mut order = Vec::from_iter(0..units.len() as u32);
    random.shuffle(&mut order);
    // Large groups go first, while there are still small ones to even things out.
    order.sort_by_key(|&unit| std::cmp::Reverse(units.get(unit as usize).len()));
    let classes = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
    let mut counts = vec![vec![0usize; classes]; folds];
    let mut sizes = vec![0; folds];
    let mut fold_of = vec![0; labels.len()];
    for unit in order.into_iter().map(|unit| units.get(unit as usize)) {
        let alike = |fold: usize| {
            unit.iter()
                .map(|&row| counts[fold][usize::from(labels[row])])
                .sum::<usize>()
        };
        let fold = (0..folds)
            .min_by_key(|&fold| (alike(fold), sizes[fold]))
            .unwrap_or(0);
        sizes[fold] += unit.len();
        for &row in unit {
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
        for unit in units(200, Some(&groups)).iter() {
            assert!(unit.iter().all(|&row| folds[row] == folds[unit[0]]));
        }
        assert!((0..6).all(|fold| folds.contains(&fold)));
    }
}
