//! Weka's ARFF format, dense and sparse.
//!
//! The `arff` crate dates from 2018 and has no sparse rows, dates, escapes or streaming.

use super::{
    lines::{Line, Lines},
    options::FILE_COLUMNS,
    row::{Result, Row, Visitor},
};
use crate::base::error::{ArffFault, TableFault};
use crate::data::names::{tidy, trim};
use std::{borrow::Cow, collections::HashSet};

/// One `@attribute` line.
pub(super) struct Attribute {
    pub name: String,
    pub kind: Kind,
}

/// A declared type.
pub(super) enum Kind {
    Numeric,
    Nominal(Vec<String>),
    Text,
    Date,
}

/// Whether the first line that is not a comment opens an ARFF header.
pub(super) fn is_arff(mut lines: Lines) -> bool {
    while let Ok(Some(line)) = lines.next() {
        if !is_comment(line.text) {
            let (keyword, _) = keyword(line.text);
            return keyword == "@relation" || keyword == "@attribute";
        }
    }
    false
}

/// Reads up to and including the `@data` line.
pub(super) fn header(lines: &mut Lines) -> Result<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while let Some(Line {
        number, text: line, ..
    }) = lines.next()?
    {
        if is_comment(line) {
            continue;
        }
        match keyword(line) {
            (word, _) if word == "@relation" => {}
            (word, _) if word == "@data" => {
                if attributes.is_empty() {
                    return Err(TableFault::NoArffLine("@attribute").into());
                }
                return Ok(attributes);
            }
            (word, rest) if word == "@attribute" => {
                if attributes.len() == FILE_COLUMNS {
                    return Err(ArffFault::TooManyAttributes(FILE_COLUMNS).at(number));
                }
                attributes.push(attribute(rest).map_err(|fault| fault.at(number))?);
            }
            _ => return Err(ArffFault::Unexpected(line.into()).at(number)),
        }
    }
    Err(TableFault::NoArffLine("@data").into())
}

/// Counts the data rows, up to `most`, without filling in the sparse ones.
pub(super) fn count(mut lines: Lines, most: usize) -> Result<usize> {
    header(&mut lines)?;
    let mut rows = 0;
    while rows < most
        && let Some(line) = lines.next()?
    {
        rows += usize::from(!is_comment(line.text));
    }
    Ok(rows)
}

/// Shows `visit` each data row. A missing value (a bare `?`) is an empty cell.
pub(super) fn scan(mut lines: Lines, visit: Visitor) -> Result<()> {
    let attributes = header(&mut lines)?;
    let mut row = Row::default();
    while let Some(Line {
        number, text: line, ..
    }) = lines.next()?
    {
        if is_comment(line) {
            continue;
        }
        row.restart(number);
        match trim(line).strip_prefix('{') {
            Some(pairs) => sparse(Cursor(pairs), &attributes, &mut row),
            None => dense(Cursor(line), &mut row),
        }?;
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

fn attribute(text: &str) -> Result<Attribute, ArffFault> {
    let mut cursor = Cursor(text);
    let name = cursor.token(|c| c.is_whitespace() || c == '{')?;
    let name = tidy(&name).into_owned();
    if name.is_empty() {
        return Err(ArffFault::Unnamed);
    }
    if cursor.eat('{') {
        let (mut categories, mut seen) = (Vec::new(), HashSet::new());
        while !cursor.eat('}') {
            if cursor.at_end() {
                return Err(ArffFault::OpenBrace);
            }
            let value = cursor.token(|c| c == ',' || c == '}')?;
            let value = tidy(&value).into_owned();
            if !value.is_empty() && seen.insert(value.clone()) {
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
        "string" => Kind::Text,
        "date" => Kind::Date,
        _ => return Err(ArffFault::Type(name, word.into())),
    };
    Ok(Attribute { name, kind })
}

fn dense(mut cursor: Cursor, row: &mut Row) -> Result<()> {
    let commas = cursor.0.contains(',');
    loop {
        if cursor.eat('{') {
            return Err(ArffFault::Weight.at(row.number));
        }
        let value = cursor.value(|c| if commas { c == ',' } else { c.is_whitespace() });
        row.push(&value.map_err(|fault| fault.at(row.number))?)?;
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
            Kind::Text | Kind::Date => row.push(""),
        })
    };
    let number = row.number;
    let here = |fault: ArffFault| fault.at(number);
    while !cursor.eat('}') {
        if cursor.at_end() {
            return Err(here(ArffFault::OpenBrace));
        }
        let index = cursor.token(char::is_whitespace).map_err(here)?;
        match index.parse() {
            Ok(index) if (row.len()..attributes.len()).contains(&index) => fill_to(row, index)?,
            _ => return Err(here(ArffFault::Index(index.into(), attributes.len()))),
        }
        row.push(&cursor.value(|c| c == ',' || c == '}').map_err(here)?)?;
        cursor.eat(',');
    }
    if !cursor.at_end() {
        return Err(here(ArffFault::Weight));
    }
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
    fn value(&mut self, ends: impl Fn(char) -> bool) -> Result<Cow<'a, str>, ArffFault> {
        Ok(match self.token(ends)? {
            Cow::Borrowed("?") => "".into(),
            token => token,
        })
    }

    /// Quoted text (owned), or bare text (borrowed) up to a comment or a character that `ends` it.
    fn token(&mut self, ends: impl Fn(char) -> bool) -> Result<Cow<'a, str>, ArffFault> {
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
        Err(ArffFault::OpenQuote(quote))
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
