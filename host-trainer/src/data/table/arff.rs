//! Weka's ARFF format, dense and sparse.
//!
//! The `arff` crate dates from 2018 and has no sparse rows, dates, escapes or streaming.

use super::{
    FILE_COLUMNS,
    cell::quoted,
    lines::Lines,
    row::{Row, Visitor, tidy, trim},
};
use anyhow::{Context, Result, bail, ensure};
use std::borrow::Cow;
use tinyvote_format::limits::CLASSES;

/// One `@attribute` line.
pub(super) struct Attribute {
    pub name: String,
    pub kind: Kind,
}

/// A declared type.
pub(super) enum Kind {
    Numeric,
    Nominal(Vec<String>),
    /// `string` or `date`.
    Text,
}

/// Whether the first line that is not a comment opens an ARFF header.
pub(super) fn is_arff(mut lines: Lines) -> Result<bool> {
    while let Some((_, line)) = lines.next()? {
        if !is_comment(line) {
            let (keyword, _) = keyword(line);
            return Ok(keyword == "@relation" || keyword == "@attribute");
        }
    }
    Ok(false)
}

/// Reads up to and including the `@data` line.
pub(super) fn header(lines: &mut Lines) -> Result<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while let Some((number, line)) = lines.next()? {
        if is_comment(line) {
            continue;
        }
        match keyword(line) {
            (word, _) if word == "@relation" => {}
            (word, _) if word == "@data" => {
                ensure!(!attributes.is_empty(), "there is no @attribute line");
                return Ok(attributes);
            }
            (word, rest) if word == "@attribute" => {
                ensure!(
                    attributes.len() < FILE_COLUMNS,
                    "there are more than {FILE_COLUMNS} attributes, the limit"
                );
                attributes.push(attribute(rest).with_context(|| format!("row {number}"))?);
            }
            _ => bail!(
                "row {number}: expected @attribute or @data, found {}",
                quoted(line)
            ),
        }
    }
    bail!("there is no @data line")
}

/// Shows `visit` each data row. A missing value (a bare `?`) is an empty cell.
pub(super) fn scan(mut lines: Lines, visit: Visitor) -> Result<()> {
    let attributes = header(&mut lines)?;
    let mut row = Row::default();
    while let Some((number, line)) = lines.next()? {
        if is_comment(line) {
            continue;
        }
        row.restart(number);
        match trim(line).strip_prefix('{') {
            Some(pairs) => sparse(Cursor(pairs), &attributes, &mut row),
            None => dense(Cursor(line), &mut row),
        }
        .with_context(|| format!("row {number}"))?;
        if visit(&row)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn is_comment(line: &str) -> bool {
    Cursor(line).at_end()
}

/// The first word in lower case, and the rest.
fn keyword(line: &str) -> (String, &str) {
    let line = trim(line);
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word.to_lowercase(), rest)
}

fn attribute(text: &str) -> Result<Attribute> {
    let mut cursor = Cursor(text);
    let name = cursor.token(|c| c.is_whitespace() || c == '{')?;
    let name = tidy(&name).into_owned();
    ensure!(!name.is_empty(), "the attribute has no name");
    if cursor.eat('{') {
        let mut categories = Vec::new();
        while !cursor.eat('}') {
            ensure!(!cursor.at_end(), "the list of values has no closing }}");
            let value = cursor.token(|c| c == ',' || c == '}')?;
            let value = tidy(&value).into_owned();
            // One more than any column may have is enough to refuse it, should it be used.
            if categories.len() <= CLASSES && !value.is_empty() && !categories.contains(&value) {
                categories.push(value);
            }
            cursor.eat(',');
        }
        let kind = Kind::Nominal(categories);
        return Ok(Attribute { name, kind });
    }
    let word = cursor.token(|c| !c.is_alphabetic())?;
    let kind = match word.to_lowercase().as_str() {
        "numeric" | "real" | "integer" => Kind::Numeric,
        "string" | "date" => Kind::Text,
        _ => bail!(
            "attribute {} has type {}; expected numeric, real, integer, string, date or {{values}}",
            quoted(&name),
            quoted(&word)
        ),
    };
    Ok(Attribute { name, kind })
}

const NO_WEIGHTS: &str = "row weights in braces are not supported";

fn dense(mut cursor: Cursor, row: &mut Row) -> Result<()> {
    let commas = cursor.0.contains(',');
    loop {
        ensure!(!cursor.eat('{'), NO_WEIGHTS);
        row.push(&cursor.value(|c| if commas { c == ',' } else { c.is_whitespace() })?)?;
        if cursor.at_end() {
            return Ok(());
        }
        cursor.eat(',');
    }
}

fn sparse(mut cursor: Cursor, attributes: &[Attribute], row: &mut Row) -> Result<()> {
    let fill_to = |row: &mut Row, end: usize| {
        let omitted = &attributes[row.len()..end];
        omitted.iter().try_for_each(|omitted| match &omitted.kind {
            Kind::Numeric => row.push("0"),
            Kind::Nominal(categories) => row.push(categories.first().map_or("", |first| first)),
            Kind::Text => row.push(""),
        })
    };
    while !cursor.eat('}') {
        ensure!(!cursor.at_end(), "the sparse row has no closing }}");
        let index = cursor.token(char::is_whitespace)?;
        match index.parse() {
            Ok(index) if (row.len()..attributes.len()).contains(&index) => fill_to(row, index)?,
            _ => bail!(
                "{} is not an index in rising order below {}",
                quoted(&index),
                attributes.len()
            ),
        }
        row.push(&cursor.value(|c| c == ',' || c == '}')?)?;
        cursor.eat(',');
    }
    ensure!(cursor.at_end(), NO_WEIGHTS);
    fill_to(row, attributes.len())
}

/// The unread rest of a line.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn at_end(&self) -> bool {
        matches!(self.0.trim_start().chars().next(), None | Some('%'))
    }

    /// Passes `mark` if it comes next.
    fn eat(&mut self, mark: char) -> bool {
        self.0 = self.0.trim_start();
        let rest = self.0.strip_prefix(mark);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    /// A token, or nothing for a bare `?`.
    fn value(&mut self, ends: impl Fn(char) -> bool) -> Result<Cow<'a, str>> {
        Ok(match self.token(ends)? {
            Cow::Borrowed("?") => "".into(),
            token => token,
        })
    }

    /// Quoted text (owned), or bare text (borrowed) up to a comment or a character that `ends` it.
    fn token(&mut self, ends: impl Fn(char) -> bool) -> Result<Cow<'a, str>> {
        let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.eat(quote)) else {
            let end = self.0.find(|c| c == '%' || ends(c));
            let (token, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
            self.0 = rest;
            return Ok(token.trim_end().into());
        };
        let mut token = String::new();
        let mut chars = self.0.chars();
        while let Some(c) = chars.next() {
            if c == quote {
                self.0 = chars.as_str();
                return Ok(token.into());
            }
            token.extend(match c {
                '\\' => chars.next().map(unescape),
                _ => Some(c),
            });
        }
        bail!("a quote ({quote}) is not closed")
    }
}

fn unescape(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        _ => c,
    }
}
