//! The options of a writer or a reader, which a table or the session may set.

use std::ops::RangeBounds;
use std::str::FromStr;

use itertools::Itertools;

use crate::format::{FileSpec, is_true};
use crate::{Error, Result};

/// An option's value, with its name for messages.
pub(crate) struct Given<'a> {
    name: &'a str,
    value: Option<&'a str>,
}

impl<'a> Given<'a> {
    /// The table's property, or else the setting, by the first of its names that has a value.
    pub fn option(spec: &'a FileSpec, names: &[&'a str]) -> Self {
        Self::first(names, |name| spec.property(name)).unwrap_or_else(|| Self::setting(spec, names))
    }

    pub fn setting(spec: &'a FileSpec, names: &[&'a str]) -> Self {
        Self::first(names, |name| spec.setting(name)).unwrap_or(Self { name: "", value: None })
    }

    fn first(names: &[&'a str], look_up: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let mut given = names.iter().map(|name| Self { name, value: look_up(name).map(str::trim) });
        given.find(|given| given.value.is_some_and(|value| !value.is_empty()))
    }

    pub fn flag(&self, default: bool) -> bool {
        self.value.map_or(default, |value| is_true(Some(value)))
    }

    pub fn number<T: FromStr + PartialOrd>(&self, default: T, allowed: impl RangeBounds<T>) -> Result<T> {
        let Some(value) = self.value else { return Ok(default) };
        let number = value.parse().ok().filter(|number| allowed.contains(number));
        number.ok_or_else(|| {
            Error::invalid(format!("{} cannot be '{value}': it is no number, or out of range", self.name))
        })
    }

    /// Case does not matter.
    pub fn choice<T: Copy>(&self, default: T, choices: &[(&str, T)]) -> Result<T> {
        let Some(value) = self.value else { return Ok(default) };
        let choice = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
        choice.map(|(_, choice)| *choice).ok_or_else(|| {
            let words = choices.iter().map(|(word, _)| word).join(", ");
            Error::invalid(format!("{} cannot be '{value}': use one of {words}", self.name))
        })
    }

    pub fn list(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value.into_iter().flat_map(|value| value.split(',')).map(str::trim)
    }
}
