//! Which names exported source may have.

use std::collections::BTreeMap;

/// The keywords of C23 and GNU C, the macros that GCC defines unasked, and the other lower-case
/// names that the exported file's headers and any program have.
const TAKEN_IN_C: &str = "alignas alignof asm auto bool break case char const constexpr continue \
    default do double else enum extern false float for goto i386 if inline int linux long main \
    nullptr offsetof register restrict return short signed sizeof static static_assert struct \
    switch thread_local true typedef typeof typeof_unqual union unix unreachable unsigned void \
    volatile while NULL";

/// What `<stddef.h>` and `<stdint.h>` name their types and limits after, but for sized integers.
const STANDARD_TYPES: &str =
    "size ptrdiff wchar wint max_align nullptr sig_atomic intptr uintptr intmax uintmax";

const KEYWORDS_OF_CPP: &str = "and and_eq bitand bitor catch char8_t char16_t char32_t class compl \
    concept const_cast consteval constinit co_await co_return co_yield decltype delete \
    dynamic_cast explicit export friend mutable namespace new noexcept not not_eq operator or \
    or_eq private protected public reinterpret_cast requires static_cast template this throw try \
    typeid typename using virtual xor xor_eq";

fn among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// Whether `name` is a letter followed by letters, digits and underscores.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether C, or a header that the exported file includes, has a meaning for `name`.
pub fn is_taken_in_c(name: &str) -> bool {
    let is_type = |stem: &str| {
        let width = ["int", "int_least", "int_fast"]
            .map(|kind| stem.trim_start_matches('u').strip_prefix(kind));
        among(STANDARD_TYPES, stem)
            || width
                .into_iter()
                .flatten()
                .any(|bits| among("8 16 32 64", bits))
    };
    let is_limit =
        |(stem, end): (&str, &str)| among("MIN MAX WIDTH", end) && is_type(&stem.to_lowercase());
    among(TAKEN_IN_C, name)
        || name.strip_suffix("_t").is_some_and(is_type)
        || name.rsplit_once('_').is_some_and(is_limit)
}

/// Whether `name`, which C allows, is a keyword of C++.
pub fn is_keyword_of_cpp(name: &str) -> bool {
    among(KEYWORDS_OF_CPP, name)
}

/// A constant's name for each of `classes`: `CLASS_NO_HELMET` for "no helmet". Where that would
/// not tell it from another, its number comes first: `CLASS2_OK`.
pub fn constants<'a>(classes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let stem = |class: &str| {
        let words = class.split(|it: char| !it.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty());
        String::from_iter(words.map(|word| format!("_{}", word.to_uppercase())))
    };
    let stems = Vec::from_iter(classes.map(stem));
    let mut uses = BTreeMap::<&str, usize>::new();
    for stem in &stems {
        *uses.entry(stem).or_default() += 1;
    }
    let constant = |(index, stem): (usize, &String)| match !stem.is_empty() && uses[&**stem] == 1 {
        true => format!("CLASS{stem}"),
        false => format!("CLASS{index}{stem}"),
    };
    stems.iter().enumerate().map(constant).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_class_gets_a_constant_of_its_own() {
        let classes = ["no helmet", "-1", "1", "*/ x;\n", "猫", "Ok", "ok", "0"];
        let expected =
            "CLASS_NO_HELMET CLASS1_1 CLASS2_1 CLASS_X CLASS4 CLASS5_OK CLASS6_OK CLASS_0";
        assert_eq!(super::constants(classes.into_iter()).join(" "), expected);
    }
}
