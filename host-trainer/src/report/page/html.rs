//! The pieces of a page. All is built by `maud`, which escapes whatever is not `Markup`.

use crate::base::text::printable;
use crate::report::plot::Plot;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

/// A whole page that needs nothing else.
pub fn document(title: &str, body: Markup) -> String {
    let title = printable(title);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { (title) }
            style { (PreEscaped(include_str!("style.css"))) }
            h1 { (title) }
            (body)
        }
    };
    page.into_string() + "\n"
}

impl Render for Plot {
    fn render(&self) -> Markup {
        // The plot escapes its own text.
        PreEscaped(self.svg())
    }
}

/// A line of a table: its heading, and its cells.
pub type Row = (String, Markup);

/// A table of the CSS classes `style`.
pub fn table(style: &str, headings: &[&str], rows: impl IntoIterator<Item = Row>) -> Markup {
    let heading = |name: &str| html! { th { div { (printable(name)) } } };
    html! {
        div.scroll { table class=(style) {
            @if !headings.is_empty() {
                thead { tr { @for name in headings { (heading(name)) } } }
            }
            @for (name, cells) in rows { tr { (heading(&name)) (cells) } }
        } }
    }
}

/// A cell for each of `values`, which are not broken over lines.
pub fn figures(values: impl IntoIterator<Item = String>) -> Markup {
    html! { @for value in values { td.figure { (value) } } }
}

/// A cell of users' text, or of a sentence.
pub fn words(text: &str) -> Markup {
    html! { td.words { (printable(text)) } }
}

/// A table of names and their values.
pub fn named_values(rows: impl IntoIterator<Item = (&'static str, String)>) -> Markup {
    table(
        "names",
        &[],
        rows.into_iter()
            .map(|(name, value)| (name.into(), words(&value))),
    )
}
