//! Tables that a program holds as columns.

use super::super::{Roles, Values, load};
use super::{CLEAN, ReadFault, saved};

fn text<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).into()
}

fn clean() -> Vec<(String, Values)> {
    let columns = [
        Values::Numbers(vec![1.5, -0.25, f64::NAN, 12.125]),
        Values::Text(text(["dark red", " green", "green", ""])),
        Values::Text(text(["1200", "3", "4", "5"])),
        Values::Classes(text(["apple", "pear", "apple", "pear"])),
    ];
    let names = text(["weight", "colour", "count", "kind"]);
    names.into_iter().zip(columns).collect()
}

#[test]
fn columns_give_the_dataset_of_their_file() {
    let file = saved(CLEAN, "");
    let from_file = load::training(file.file.path(), &file.options, &file.roles, None).unwrap();
    let held = load::training_in_memory(clean(), &Roles::default(), Vec::new()).unwrap();
    assert_eq!(held.dataset.schema, from_file.dataset.schema);
    assert_eq!(held.dataset.hash(), from_file.dataset.hash());
}

#[test]
fn a_short_column_is_refused_at_its_end() {
    let mut columns = clean();
    columns[0].1 = Values::Numbers(vec![1.0, 2.0]);
    let fault = load::training_in_memory(columns, &Roles::default(), Vec::new()).unwrap_err();
    assert!(matches!(fault, ReadFault::Row { row: 3, .. }), "{fault}");
}
