//! Tables read for an existing model.

use super::*;

fn predict(text: &str, flags: &str) -> Result<Loaded> {
    saved(text, flags).matching(&dataset(CLEAN, "").schema, Labels::Ignored)
}

fn eval(text: &str) -> Result<Loaded> {
    saved(text, "").matching(&dataset(CLEAN, "").schema, Labels::Required)
}

#[test]
fn columns_may_be_reordered_extra_or_in_another_case() {
    for (text, flags) in [
        ("COUNT,remark,Colour,remark,weight\n7,x,GREEN,y,2.5\n", ""),
        ("Fruit\n\nweight;colour;count;kind\n2,5;green;7;plum\n", ""),
        ("weight,colour,count,kind\n2.5,green,7,\n", ""),
        ("2.5,green,7\n", "no_header"),
        ("2.5,green,7,pear\n", "no_header"),
    ] {
        let read = predict(text, flags).unwrap().dataset;
        assert_eq!(
            (read.cells.clone(), read.labels()),
            (vec![2.5, 1.0, 7.0], vec![])
        );
    }
}

#[test]
fn missing_or_doubtful_columns_are_named() {
    assert_fails(
        predict("weight,colour\n1,green\n", ""),
        "missing: \"count\"",
    );
    assert_fails(
        predict("weight,colour,count,count\n1,green,2,3\n", ""),
        "both named",
    );
    assert_fails(predict("2.5,green,7\n", ""), "row 1 looks like data");
    assert_fails(
        predict("2.5,green\n", "no_header"),
        "needs 3, or 4 with the label",
    );
    assert_fails(
        eval("weight,colour,count\n1,green,2\n"),
        "label column \"kind\"",
    );
    let twins = dataset("x,X,class\n1,2,a\n3,4,b\n", "").schema;
    assert_fails(
        saved("x,y\n1,2\n", "").matching(&twins, Labels::Ignored),
        "two of the model's",
    );
}

#[test]
fn an_unseen_category_is_missing_with_a_note() {
    let read = assert_notes(
        predict("weight,colour,count\n1,blue,2\n", ""),
        "\"blue\" in row 2",
    );
    assert_eq!(cells(&read), [Some(1.0), None, Some(2.0)]);
}

#[test]
fn a_word_in_a_numeric_input_is_an_error() {
    assert_fails(
        predict("weight,colour,count\nlow,green,2\n", ""),
        "row 2, column \"weight\"",
    );
}

#[test]
fn evaluation_takes_one_class_but_not_an_unknown_one() {
    let header = "weight,colour,count,kind\n";
    assert_eq!(
        eval(&format!("{header}1,green,2,Pear\n"))
            .unwrap()
            .dataset
            .labels(),
        [1]
    );
    assert_fails(
        eval(&format!("{header}1,green,2,plum\n")),
        "\"plum\" is not one of the model's",
    );
    assert_fails(eval(&format!("{header}1,green,2,\n")), "no row has a label");
}

#[test]
fn codes_match_as_a_spreadsheet_respells_them() {
    let schema = dataset("zip,on,class\n01,true,1\n02,false,2\n", "nominal=zip").schema;
    let read = saved("zip,on,class\n2,TRUE,2.0\n", "").matching(&schema, Labels::Required);
    let read = read.unwrap().dataset;
    assert_eq!(
        (read.cells.clone(), read.labels()),
        (vec![1.0, 1.0], vec![1])
    );
}

#[test]
fn a_model_from_a_headerless_file_reads_such_files_with_or_without_labels() {
    let file = saved_as(".data", "a,90,1,2\nb,91,3,4\n", "label=1 ignore=2");
    let schema = file.train().unwrap().dataset.schema;
    for text in ["b,92,5,6\n", "92,5,6\n", "5,6\n", "column4,column3\n6,5\n"] {
        let read = saved(text, "").matching(&schema, Labels::Ignored).unwrap();
        assert_eq!(read.dataset.cells, [5.0, 6.0], "{text}");
    }
    let gap = saved("b,92,5,\n", "")
        .matching(&schema, Labels::Required)
        .unwrap()
        .dataset;
    assert_eq!(
        (cells(&gap), gap.labels()),
        (vec![Some(5.0), None], vec![1])
    );
}

#[test]
fn a_model_of_one_input_reads_a_file_of_one_column() {
    let schema = dataset("x,class\n1,a\n2,b\n", "").schema;
    let read = saved("x\n3\n4.5\n", "").matching(&schema, Labels::Ignored);
    assert_eq!(read.unwrap().dataset.cells, [3.0, 4.5]);
}

#[test]
fn training_like_a_model_keeps_its_schema() {
    let schema = dataset(arff::FRUIT, "").schema;
    let text = "kind,who,count,colour,weight\napple,p,1,green,2\npear,q,3,blue,4\n";
    let read = assert_notes(saved(text, "group=who").like(Some(&schema)), "never saw");
    assert_eq!((&read.schema, read.declared), (&schema, true));
    assert_eq!((read.labels(), read.groups), (vec![1, 0], Some(vec![0, 1])));
    assert_fails(
        saved(text.replace("pear", "fig"), "").like(Some(&schema)),
        "\"fig\"",
    );
}
