//! ARFF files.

use super::*;

pub(super) const FRUIT: &str = "\
% A comment
@RELATION 'some fruit'

@attribute weight\tREAL
@Attribute 'colour'{ green, 'dark red', NA, '?', \"it\\'s\"} % another
@attribute count integer [1,10]
@attribute kind {pear,apple,plum}
@data
1.234, 'dark red', 3, apple % a third
%
?,NA,4,pear
5 ? 6 pear
{1 '?', 3 apple}
{}
";

#[test]
fn declared_order_quotes_comments_and_sparse_rows_are_kept() {
    for text in [
        FRUIT.to_owned(),
        format!("\u{feff}{}", FRUIT.replace('\n', "\r\n")),
    ] {
        let read = dataset(text, "");
        let colours = read.schema.columns[1].categories.as_ref().unwrap();
        assert_eq!(colours, &["green", "dark red", "NA", "?", "it's"]);
        assert_eq!(read.schema.classes, ["pear", "apple", "plum"]);
        assert_eq!(read.labels(), [1, 0, 0, 1, 0]);
        assert_eq!(
            format!("{:?}", read.cells),
            "[1.234, 1.0, 3.0, NaN, 2.0, 4.0, 5.0, NaN, 6.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0]"
        );
        assert!(read.declared);
    }
}

#[test]
fn strings_are_categories_and_dates_are_left_out() {
    let text = "@relation r\n@attribute d date 'yyyy-MM-dd'\n@attribute s string\n\
                @attribute c numeric\n@data\n2020-01-02,y,1\n2020-01-03,x,0\n";
    let read = assert_notes(saved(text, "").train(), "timestamp");
    assert_eq!(
        (read.cells.clone(), read.labels(), read.declared),
        (vec![1.0, 0.0], vec![1, 0], false)
    );
}

#[test]
fn faults_are_named_with_their_row() {
    for (row, fault) in [
        (
            "1,blue,2,pear",
            "row 15, column \"colour\": \"blue\" is not one of the declared",
        ),
        (
            "1,green,2,fig",
            "\"fig\" is not one of the declared classes",
        ),
        ("x,green,2,pear", "\"x\" is not a number"),
        ("1,green,2", "row 15 has 3 cells"),
        ("1,'green,2,pear", "row 15: a quote (') is not closed"),
        ("1,green,2,pear,{5}", "weights"),
        ("{2 1, 0 1}", "rising order"),
        ("{4 1}", "below 4"),
        ("{0 1", "no closing"),
    ] {
        assert_refused(format!("{FRUIT}{row}\n"), "", fault);
    }
    assert_refused(
        FRUIT.replace("REAL", "relational"),
        "",
        "row 4: attribute \"weight\"",
    );
    assert_refused(FRUIT.replace("count", "weight"), "", "both named");
    assert_refused("@relation r\n@attribute x real\n", "", "no @data");
}
