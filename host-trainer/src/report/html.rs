//! The pieces of an HTML page, in which users' text stays text.

use crate::base::text::printable;

const STYLE: &str = "\
body{font:16px/1.45 system-ui,sans-serif;color:#1b1b1b;background:#fff;max-width:74rem;margin:2rem auto;padding:0 1rem}\
h1{font-size:1.6rem;margin-bottom:0;overflow-wrap:anywhere}h2{margin-top:2rem;font-size:1.2rem}\
.headline{font-size:1.5rem}.scroll{overflow-x:auto}svg{max-width:100%;height:auto;vertical-align:top}\
table{border-collapse:collapse;print-color-adjust:exact}\
th,td{padding:.25rem .7rem;border-bottom:1px solid #ddd;text-align:right}\
th:first-child{text-align:left}th:first-child div{max-width:min(24rem,50vw);width:max-content;overflow-wrap:anywhere}\
.matrix{font-size:.9rem}.matrix td,.matrix thead th+th{padding:.25rem .4rem;min-width:1.2rem;text-align:center}\
.matrix thead th{vertical-align:bottom}.matrix thead th+th div{margin:auto}.none{color:#aaa}.wrong{color:#b34700}.names td{overflow-wrap:anywhere}img{display:block;width:6rem;height:6rem;object-fit:contain;image-rendering:pixelated}.bar{height:.7rem;background:#0072b2;print-color-adjust:exact}\
.photos{display:flex;flex-wrap:wrap;gap:1rem}.photos figure{margin:0;max-width:380px;overflow-wrap:anywhere}.photos img{width:auto;height:auto;max-width:100%}\
.turned thead th+th div{writing-mode:vertical-rl;rotate:180deg;max-inline-size:18rem;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}";

/// A whole page that needs nothing else. `body` is markup.
pub fn document(title: &str, body: &str) -> String {
    let title = text(title);
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
         <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>{body}</html>\n"
    )
}

/// `text` as markup.
pub fn text(text: &str) -> String {
    html_escape::encode_safe(&printable(text)).into()
}

/// As [`text`], with what is in backquotes set as code.
pub fn prose(sentence: &str) -> String {
    let part = |(index, part)| match index % 2 {
        0 => text(part),
        _ => format!("<code>{}</code>", text(part)),
    };
    sentence.split('`').enumerate().map(part).collect()
}

/// A table of the CSS classes `style`, whose rows each start with a heading. Their cells are markup.
pub fn table(
    style: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = (String, String)>,
) -> String {
    let heading = |name: &str| format!("<th><div>{}</div></th>", text(name));
    let head = match headings
        .iter()
        .map(|name| heading(name))
        .collect::<String>()
    {
        none if none.is_empty() => none,
        headings => format!("<thead><tr>{headings}</tr></thead>"),
    };
    let rows: String = rows
        .into_iter()
        .map(|(name, cells)| format!("<tr>{}{cells}</tr>", heading(&name)))
        .collect();
    format!("<div class=scroll><table class=\"{style}\">{head}{rows}</table></div>")
}

/// A cell for each of `values`.
pub fn cells(values: impl IntoIterator<Item = String>) -> String {
    values
        .into_iter()
        .map(|value| format!("<td>{}</td>", text(&value)))
        .collect()
}
