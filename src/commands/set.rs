//! SET and RESET.

use hive_serde::Properties;

use super::first_word;
use crate::settings::{Name, TIME_ZONE, Variables, is_secret, shown};
use crate::{Error, HiveSession, Output, Result};

pub(super) fn set(session: &HiveSession, text: &str) -> Result<Output> {
    let variables = &mut session.choices().variables;
    let lines = match (text, assignment(text)) {
        ("", _) => listing(variables, variables.settings.values()),
        ("-v", _) => listing(variables, &variables.settings.with_defaults()),
        (_, None) => vec![show(variables, &variables.substitute(text)?)?],
        (_, Some((name, value))) => {
            let name = variables.substitute(name.trim())?.into_owned();
            let value =
                variables.for_value_of(name.trim_start_matches("hiveconf:")).substitute(value.trim())?.into_owned();
            assign(session, variables, &name, value)?;
            return Ok(Output::none());
        }
    };
    Ok(Output::lines("set", lines))
}

/// `RESET`, `RESET key...`, or `RESET -d key...`, which goes past the session's own start to Hive's default.
pub(super) fn reset(session: &HiveSession, text: &str) -> Result<Output> {
    let initial = &session.shared.initial.settings;
    let settings = &mut session.choices().variables.settings;
    let (flags, keys): (Vec<_>, Vec<_>) = text.split_whitespace().partition(|word| *word == "-d");
    let defaults = crate::Settings::default();
    if text.is_empty() {
        settings.restore_all(initial);
    }
    for key in keys {
        let to_default = !flags.is_empty() && session.shared.access.check_setting(key).is_ok();
        settings.restore(key, if to_default { &defaults } else { initial });
    }
    Ok(Output::none())
}

fn assignment(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = first_word(text);
    match (first.as_str(), first_word(rest)) {
        ("time", (second, zone)) if second == "zone" => Some((TIME_ZONE, zone)),
        _ => text.split_once('='),
    }
}

fn assign(session: &HiveSession, variables: &mut Variables, name: &str, value: String) -> Result<()> {
    match Name::parse(name) {
        Name::Env(_) => return Err(Error::invalid("env: variables cannot be set")),
        Name::System(name) => drop(variables.system.insert(name.to_owned(), value)),
        Name::Var(name) => drop(variables.hivevars.insert(name.to_owned(), value)),
        Name::Conf(key) | Name::Bare(key) => {
            if variables.settings.get(key) != Some(&value) {
                session.shared.access.check_setting(key)?;
            }
            variables.settings.set(key, &value)?;
        }
    }
    Ok(())
}

fn show(variables: &Variables, name: &str) -> Result<String> {
    let parsed = Name::parse(name);
    if let Name::Conf(key) | Name::Bare(key) = parsed
        && is_secret(key)
    {
        return Ok(format!("{name} is a hidden config"));
    }
    let value = match parsed {
        Name::Bare(key) => variables.get(parsed).or_else(|| variables.get(Name::Conf(key))),
        _ => variables.get(parsed),
    };
    match (value, parsed) {
        (Some(value), _) => Ok(format!("{name}={value}")),
        (None, Name::Bare(_)) => Ok(format!("{name} is undefined")),
        (None, _) => Err(Error::invalid(format!("{name} is undefined"))),
    }
}

fn listing(variables: &Variables, settings: &Properties) -> Vec<String> {
    let mut lines: Vec<_> =
        settings.iter().filter_map(|(key, value)| Some(format!("{key}={}", shown(key, value)?))).collect();
    lines.extend(variables.hivevars.iter().map(|(name, value)| format!("hivevar:{name}={value}")));
    lines.sort();
    lines.extend(variables.system.iter().map(|(name, value)| format!("system:{name}={value}")));
    lines
}
