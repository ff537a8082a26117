//! Keyword arguments, whose errors name the keyword.

use crate::errors::invalid;
use clap::ValueEnum;
use pyo3::{prelude::*, types::PyDict};

/// Some keyword arguments. One that is `None` counts as not given.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let given = self.0.get_item(name)?.filter(|value| !value.is_none());
        let convert = |value: Bound<'py, PyAny>| {
            value.extract::<T>().map_err(|error| {
                let why = error.into().value(value.py()).to_string();
                invalid(format_args!("`{name}` cannot be {value:?}: {why}"))
            })
        };
        given.map(convert).transpose()
    }

    /// A choice, by the word that the command has for it.
    pub fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<Option<T>> {
        let parse = |word: String| {
            let all = T::value_variants().iter().filter_map(T::to_possible_value);
            T::from_str(&word, false)
                .map_err(|_| none_of(name, &word, all.map(|value| value.get_name().into())))
        };
        self.get(name)?.map(parse).transpose()
    }
}

/// The error for a `word` that is none of the `choices` for the keyword `name`.
pub fn none_of(name: &str, word: &str, choices: impl Iterator<Item = String>) -> PyErr {
    let choices = Vec::from_iter(choices).join(", ");
    invalid(format_args!(
        "`{name}` must be one of {choices}, not {word:?}"
    ))
}
