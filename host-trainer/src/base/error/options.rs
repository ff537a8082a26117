//! Why some options are refused.

use crate::base::text::listed;
use std::fmt;

/// Why some options are refused. Each is known by the name of its field, such as `max_bytes`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionFault {
    /// A value is out of range.
    Invalid {
        /// The option.
        option: &'static str,
        /// What it must be.
        expected: String,
    },
    /// A least value is above its greatest.
    Above(&'static str, &'static str),
    /// Two options exclude each other.
    Conflict(&'static str, &'static str),
    /// Something needs one of some other options.
    Needs {
        /// The option that does.
        option: &'static str,
        /// The value with which it does, or nothing if it does with any.
        with: &'static str,
        /// The options, of which any will do.
        needs: &'static [&'static str],
        /// The value that they must have, or nothing if any will do.
        value: &'static str,
    },
    /// Some options would be ignored.
    Unused {
        /// Those that were given.
        options: Vec<&'static str>,
        /// What they are for.
        only_for: &'static str,
    },
}

impl OptionFault {
    /// Fails unless `option` is `valid`.
    pub(crate) fn check(
        valid: bool,
        option: &'static str,
        expected: impl fmt::Display,
    ) -> Result<(), Self> {
        valid.then_some(()).ok_or_else(|| Self::Invalid {
            option,
            expected: expected.to_string(),
        })
    }

    /// Fails if `option` is given, and is not a `count` from 1 to `most`.
    pub(crate) fn count(
        option: &'static str,
        count: Option<usize>,
        most: usize,
    ) -> Result<(), Self> {
        let valid = count.is_none_or(|count| (1..=most).contains(&count));
        Self::check(valid, option, format_args!("from 1 to {most}"))
    }

    /// Fails if `option` is given, and is not a `share`.
    pub(crate) fn share(option: &'static str, share: Option<f64>) -> Result<(), Self> {
        let valid = share.is_none_or(|share| (0.0..=1.0).contains(&share));
        Self::check(valid, option, "a share from 0 to 1, such as 0.05 for 5%")
    }

    /// Fails if any of `options` was given.
    pub(crate) fn refuse(
        options: impl IntoIterator<Item = (&'static str, bool)>,
        only_for: &'static str,
    ) -> Result<(), Self> {
        let given = options.into_iter().filter(|&(_, given)| given);
        match Vec::from_iter(given.map(|(option, _)| option)) {
            options if options.is_empty() => Ok(()),
            options => Err(Self::Unused { options, only_for }),
        }
    }

    /// The message, for a caller whose users know each option as `spell` writes it.
    pub fn worded(&self, spell: impl Fn(&str) -> String) -> String {
        let set = |option, value| format!("{} {value}", spell(option)).trim_end().to_owned();
        match self {
            Self::Invalid { option, expected } => format!("{} must be {expected}", spell(option)),
            Self::Above(least, most) => format!("{} is above {}", spell(least), spell(most)),
            Self::Conflict(a, b) => format!("give {} or {}, not both", spell(a), spell(b)),
            Self::Needs {
                option,
                with,
                needs,
                value,
            } => {
                let needs = listed(needs.iter().map(|needed| set(needed, value)), "or");
                format!("{} needs {needs}", set(option, with))
            }
            Self::Unused { options, only_for } => {
                let verb = if options.len() == 1 { "is" } else { "are" };
                let options = listed(options.iter().map(|option| spell(option)), "and");
                format!("{options} {verb} only for {only_for}")
            }
        }
    }
}

impl fmt::Display for OptionFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(|option| format!("`{option}`")))
    }
}

impl std::error::Error for OptionFault {}
