//! A model as C or Rust source, for firmware that has it built in.
//!
//! Text from the model appears in escaped string literals, and never in a comment. A class's constant
//! keeps only the ASCII letters and digits of its name.

use super::names::constants;
use crate::model::file_kind::NOTICE;
use tinyvote_firmware::scratch_size;
use tinyvote_format::layout::signal::Signal;
use tinyvote_format::{Body, Model, Task};

/// C definitions whose names start with `name`. In a `header` they are `static`.
pub fn c_source(model: &Model, name: &str, header: bool) -> String {
    let upper = name.to_uppercase();
    let (guard, storage) = match header {
        true => ("#pragma once\n", "static "),
        false => ("", ""),
    };
    let mut source = format!(
        "/* {NOTICE} */\n{guard}#include <stddef.h>\n#include <stdint.h>\n\n\
         #define {upper}_ID 0x{:08x}u\n\
         #define {upper}_FINGERPRINT 0x{:08x}u\n\
         #define {upper}_SCRATCH_SIZE {}u\n\n",
        model.id(),
        model.fingerprint(),
        scratch_size(model),
    );
    if let Some(signal) = signal(model) {
        for (what, _, value) in numbers(&signal) {
            source += &format!("#define {upper}_{what} {value}u\n");
        }
        let factors = String::from_iter(factors(&signal).map(|factor| format!("{factor}, ")));
        source += &format!(
            "#define {upper}_RATE {:?}f\n\n/* A sample is each channel's reading times its factor. */\n\
         {storage}const int32_t {name}_factors[] = {{{factors}}};\n",
            signal.rate
        );
    }
    if let count @ 1.. = model.regions().count() {
        source += &format!("#define {upper}_REGION_COUNT {count}u\n");
    }
    for (constant, class) in class_constants(model).iter().zip(0..) {
        source += &format!("#define {upper}_{constant} {class}u\n");
    }
    for (list, names) in name_lists(model) {
        let items: String = names.iter().map(|n| c_string(n) + ", ").collect();
        source += &format!("{storage}const char *const {name}_{list}[] = {{{items}NULL}};\n");
    }
    if let Some(terms) = terms(model) {
        let terms = c_string(terms);
        source += &format!("{storage}const char {name}_terms[] = {terms};\n");
    }
    let (size, bytes) = (model.bytes().len(), byte_lines(model.bytes()));
    let aligned = match wants_a_word(model) {
        true => "#ifdef __GNUC__\n__attribute__((aligned(4)))\n#endif\n",
        false => "",
    };
    source
        + &format!(
            "\n{storage}const size_t {name}_size = {size};\n\
             {aligned}{storage}const uint8_t {name}[{size}] = {{\n{bytes}}};\n"
        )
}

/// Rust items whose names start with `name` in capitals, for `mod` or `include!`.
pub fn rust_source(model: &Model, name: &str) -> String {
    let name = name.to_uppercase();
    let mut source = format!(
        "// {NOTICE}\n\n\
         /// The model's ID.\npub const {name}_ID: u32 = 0x{:08x};\n\
         /// The fingerprint of its inputs and classes.\npub const {name}_FINGERPRINT: u32 = 0x{:08x};\n\
         /// The bytes of scratch that it needs.\npub const {name}_SCRATCH_SIZE: usize = {};\n",
        model.id(),
        model.fingerprint(),
        scratch_size(model),
    );
    if let Some(signal) = signal(model) {
        for (what, meaning, value) in numbers(&signal) {
            source += &format!("/// The {meaning}.\npub const {name}_{what}: usize = {value};\n");
        }
        source += &format!(
            "/// Samples a second, or zero if that is not known.\npub const {name}_RATE: f32 = {:?};\n\
         /// A sample is each channel's reading times its factor.\npub const {name}_FACTORS: &[i32] = &{:?};\n",
            signal.rate,
            Vec::from_iter(factors(&signal))
        );
    }
    for (constant, class) in class_constants(model).iter().zip(0..) {
        source += &format!("/// Class {class}.\npub const {name}_{constant}: u16 = {class};\n");
    }
    for (list, names) in name_lists(model) {
        source += &format!(
            "/// Its {}, in order.\npub const {name}_{}: &[&str] = &{names:?};\n",
            list.replace('_', " "),
            list.to_uppercase()
        );
    }
    if let Some(terms) = terms(model) {
        source += &format!("/// Its data's terms.\npub const {name}_TERMS: &str = {terms:?};\n");
    }
    let (size, bytes) = (model.bytes().len(), byte_lines(model.bytes()));
    let item = match wants_a_word(model) {
        true => format!(
            "&[u8] = {{\n#[repr(C, align(4))]\nstruct Aligned([u8; {size}]);\n&Aligned([\n{bytes}]).0\n}}"
        ),
        false => format!("[u8; {size}] = [\n{bytes}]"),
    };
    source + &format!("/// The model file.\n#[rustfmt::skip]\npub static {name}: {item};\n")
}

fn signal<'a>(model: &Model<'a>) -> Option<Signal<'a>> {
    match model.body() {
        Body::Classifier(front_end) => front_end.signal(),
        Body::Detector(_) => None,
    }
}

/// The name, meaning and value of each size of `signal`.
fn numbers(signal: &Signal) -> [(&'static str, &'static str, usize); 3] {
    [
        (
            "CHANNEL_COUNT",
            "values in a sample",
            signal.channels().len(),
        ),
        ("WINDOW", "samples in a window", signal.decisions()[0]),
        (
            "HOP",
            "samples from one decision to the next",
            signal.decisions()[1],
        ),
    ]
}

fn factors(signal: &Signal) -> impl Iterator<Item = i32> {
    signal
        .channels()
        .map(|channel| 10i32.saturating_pow(channel.decimals.into()))
}

/// Whether `model` is faster if its file starts on a word.
fn wants_a_word(model: &Model) -> bool {
    model.vote().index.is_some()
}

fn has_classes(model: &Model) -> bool {
    ![Task::Number, Task::Outputs].contains(&model.task())
}

fn class_constants(model: &Model) -> Vec<String> {
    constants(model.classes().filter(|_| has_classes(model)))
}

/// The names of the columns, of any classes, channels and regions, and of the categories of each nominal column.
fn name_lists<'a>(model: &Model<'a>) -> Vec<(String, Vec<&'a str>)> {
    let mut lists = vec![("columns".into(), model.columns().map(|c| c.name).collect())];
    lists.extend(has_classes(model).then(|| ("classes".into(), model.classes().collect())));
    lists.extend(signal(model).map(|signal| ("channels".into(), signal.names().collect())));
    let regions = Vec::from_iter(model.regions().map(|region| region.name()));
    lists.extend((!regions.is_empty()).then(|| ("regions".into(), regions)));
    for (index, column) in model.columns().enumerate() {
        let list = format!("column_{index}_categories");
        lists.extend(column.categories.map(|names| (list, names.collect())));
    }
    lists
}

/// The terms of the data that `model` was trained on, if it states any.
pub fn terms<'a>(model: &Model<'a>) -> Option<&'a str> {
    Some(model.provenance()?.terms).filter(|terms| !terms.is_empty())
}

fn byte_lines(bytes: &[u8]) -> String {
    let line = |row: &[u8]| {
        let cells: String = row.iter().map(|byte| format!(" 0x{byte:02x},")).collect();
        format!("   {cells}\n")
    };
    bytes.chunks(16).map(line).collect()
}

/// Octal, because a hexadecimal escape would swallow the digits after it. `?` could start a trigraph.
fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
