//! The HTML page of `train`, `cv` and `eval`.

use tinyvote_tests::{Shell, shell};

const PARTS: [&str; 5] = [
    "<h2>Confusion matrix</h2>",
    "false alarms, %\n</text>",
    "margin, log-odds\n</text>",
    "<h2>Float against integer</h2>",
    "<h2>Size</h2>",
];

const ROWS: &str = "<h2>Rows to check</h2>";
const WORTH: &str = "<h2>What each column is worth</h2>";

/// The page that each command writes for `table`, with its JSON.
fn pages(shell: &Shell, table: &str) -> [(String, serde_json::Value); 3] {
    [
        format!("train {table} -o m.tvm --max-bytes 3000"),
        format!("cv {table} --folds 3 --max-bytes 3000"),
        format!("eval m.tvm {table}"),
    ]
    .map(|line| page(shell, &line))
}

fn page(shell: &Shell, line: &str) -> (String, serde_json::Value) {
    let json = shell.json(&format!("{line} --report page.html"));
    (String::from_utf8(shell.read("page.html")).unwrap(), json)
}

/// The name of every element that `page` opens or closes.
fn tags(page: &str) -> Vec<&str> {
    let tags = page.split('<').skip(1);
    tags.filter_map(|tag| tag.split([' ', '>']).next())
        .collect()
}

/// What stands in the cells of the table after `heading`.
fn cells<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let table = page.split_once(heading).unwrap().1;
    let cells = table.split_once("</table>").unwrap().0.split("<td").skip(1);
    cells
        .filter_map(|cell| cell.split(['>', '<']).nth(1))
        .collect()
}

#[test]
fn every_page_has_all_five_parts_and_needs_nothing_else() {
    for (page, _) in pages(&shell!(), "wine.csv") {
        for part in PARTS {
            assert!(page.contains(part), "no {part}");
        }
        let page = page.replace("xmlns=\"http://www.w3.org/2000/svg\"", "");
        for outside in ["http", "src=", "href=", "url(", "@import", "<script", "`"] {
            assert!(!page.contains(outside), "{outside}");
        }
    }
}

#[test]
fn the_page_shows_the_figures_of_the_json() {
    let (page, json) = page(&shell!(), "cv breast_cancer.csv --folds 3 --method mlp");
    let counts = json["confusion"].as_array().unwrap().iter();
    let counts = counts.flat_map(|row| row.as_array().unwrap());
    assert_eq!(
        cells(&page, PARTS[0]),
        Vec::from_iter(counts.map(|count| count.to_string()))
    );
    let figure = |key: &str| json[key].as_f64().unwrap();
    assert!(page.contains(&format!("{:.2}% error", figure("error_pct"))));
    assert_eq!(
        cells(&page, PARTS[3])[1],
        format!("{:.2}", figure("error_pct"))
    );
    assert_eq!(
        cells(&page, PARTS[4])[0],
        format!("{:.0}", figure("model_bytes"))
    );
}

#[test]
fn names_stay_text() {
    let shell = shell!();
    let wine = String::from_utf8(shell.read("wine.csv")).unwrap();
    let hostile = wine
        .replace("cultivar_1", "</svg><script>alert(1)</script>")
        .replace("cultivar_2", "a&amp;b <!-- <img src=x>")
        .replace("cultivar_3", "]]></style></table>\u{1b}[2J");
    // Windows allows no angle brackets in the name of a file.
    let file = if cfg!(windows) {
        "odd.csv"
    } else {
        "<u>odd.csv"
    };
    shell.write(file, hostile);
    for ((page, _), (plain, _)) in pages(&shell, file).iter().zip(pages(&shell, "wine.csv")) {
        let kinds = |page| std::collections::BTreeSet::from_iter(tags(page));
        assert_eq!(kinds(page), kinds(&plain));
        for closing in ["/svg", "/style", "/table"] {
            let count = |page| tags(page).iter().filter(|tag| **tag == closing).count();
            assert_eq!(count(page), count(&plain), "{closing}");
        }
        // In the list of classes, on both sides of the matrix, and in the legend.
        let (before, rest) = page.split_once(ROWS).unwrap();
        let (rows, after) = rest.split_once(WORTH).unwrap();
        let others = [before, after].concat();
        assert_eq!(others.matches("&lt;script&gt;alert(1)").count(), 4);
        assert_eq!(others.matches("a&amp;amp;b").count(), 4);
        assert!(rows.contains("a&amp;amp;b"));
        assert!(!page.contains('\u{1b}'));
    }
}

#[test]
fn too_many_classes_for_a_matrix_give_the_commonest_mistakes() {
    let shell = shell!();
    // The last class has the readings of the one before, and fewer rows.
    let rows = (0..40).flat_map(|class: usize| {
        let row = format!("{}.5,kind_{class}\n", class.min(38));
        std::iter::repeat_n(row, if class == 39 { 3 } else { 9 })
    });
    shell.write("many.csv", format!("x,kind\n{}", String::from_iter(rows)));
    let (page, json) = page(&shell, "cv many.csv --folds 3 --method globoost");
    let listed = cells(&page, PARTS[0]);
    let listed: u64 = listed
        .chunks(2)
        .map(|row| row[1].parse::<u64>().unwrap())
        .sum();
    assert!(listed >= 3 && json["wrong"] == listed);
    assert_eq!(page.matches("<svg").count(), 1, "an empty plot is drawn");
}

#[test]
fn a_wrong_label_and_an_idle_sensor_stand_out() {
    let shell = shell!();
    let row = |i: usize| {
        let state = ["cold", "hot"][usize::from((i >= 50) != (i == 90))];
        format!("{},{i},{state}\n", i * 37 % 11)
    };
    std::fs::create_dir(shell.path("private")).unwrap();
    let rows: String = (0..100).map(row).collect();
    shell.write("private/oven.csv", format!("hum,heat,state\n{rows}"));
    let (page, _) = page(&shell, "cv private/oven.csv --folds 5 --include heat");
    assert!(page.contains("<title>oven.csv") && !page.contains("private"));
    let first = |heading: &str, words: [&str; 2]| {
        let section = page.split_once(heading).unwrap().1;
        section.find(words[0]).unwrap() < section.find(words[1]).unwrap()
    };
    // The header is row 1.
    let rows = page.split_once(ROWS).unwrap().1.split_once(">row ");
    assert!(rows.unwrap().1.starts_with("92<"));
    assert!(first(WORTH, [">heat<", ">hum<"]));
}

/// The text of `page` as Chromium lays it out on a phone, which it must fit.
fn on_a_phone(shell: &Shell, page: &str) -> String {
    let source = serde_json::to_string(page).unwrap().replace('<', "\\u003c");
    let script = "f.onload = () => { const d = f.contentDocument; \
        out.textContent = `overflow ${d.documentElement.scrollWidth - d.documentElement.clientWidth}: ${d.body.innerText}` }";
    shell.write("phone.html", format!("<pre id=out></pre><iframe id=f width=390></iframe><script>{script}; f.srcdoc = {source}</script>"));
    let shown = shell.in_chromium(&format!("file://{}", shell.path("phone.html").display()));
    let text = shown
        .split_once("<pre id=\"out\">overflow 0: ")
        .expect("the page fits")
        .1;
    text.split_once("</pre>").unwrap().0.into()
}

#[test]
fn a_novelty_page_lists_every_wrong_row_and_knows_what_a_column_is_worth() {
    let (shell, line) = (
        shell!(),
        "cv wine.csv --folds 3 --task novelty --ordinary cultivar_1",
    );
    let (page, json) = page(&shell, line);
    let text = on_a_phone(&shell, &page);
    assert!(
        text.contains("cultivar_1") && text.to_lowercase().contains("novelty"),
        "{text}"
    );
    let mut rows = cells(&page, ROWS);
    rows.retain(|cell| !cell.is_empty());
    let wrong = Vec::from_iter(rows.chunks(4).filter(|row| row[3] == "wrong"));
    assert_eq!(json["wrong"], wrong.len(), "{text}");
    assert!(
        wrong
            .iter()
            .all(|row| row[0] != row[1] && row[2].parse::<f64>().unwrap() <= 0.0)
    );
    let without = shell.json(&format!("{line} --ignore flavanoids"))["error_pct"]
        .as_f64()
        .unwrap();
    let rise = without - json["error_pct"].as_f64().unwrap();
    assert!(rise > 1.0);
    assert_eq!(
        cells(&page, "<div>flavanoids</div>")[0],
        format!("{rise:.2}")
    );
}

#[test]
fn a_number_page_draws_each_row_at_its_label_and_pages_fit_a_phone() {
    let shell = shell!();
    let line = |row: usize| {
        format!(
            "{},{}\n",
            row % 3 * 10 + row * row % 7,
            12_000_000 + row % 3 * 3_000_000
        )
    };
    shell.write(
        "t.csv",
        format!("x,speed\n{}", String::from_iter((0..90).map(line))),
    );
    let (number, _) = page(&shell, "cv t.csv --task number --folds 3");
    let points = number
        .split("<circle cx=\"")
        .skip(1)
        .map(|point| point.split('"').next());
    assert_eq!(std::collections::BTreeSet::from_iter(points).len(), 3);
    assert!(on_a_phone(&shell, &number).contains("speed"));
    let (classes, _) = page(&shell, "cv wine.csv --folds 3 --method globoost");
    assert!(on_a_phone(&shell, &classes).contains("Do the probabilities hold?"));
}
