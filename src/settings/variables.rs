//! `${name}` and its namespaces.

use std::borrow::Cow;
use std::sync::LazyLock;

use hive_serde::Properties;
use regex::{Captures, Regex};

use super::secrets::is_secret_variable;
use super::{Settings, is_secret, shown};
use crate::{Access, Error, Result};

/// A variable whose value names itself twice doubles the text with each pass.
const MAX_GROWTH_BYTES: usize = 64 << 20;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{[^}$ ]+\}").expect("the pattern is valid"));

#[derive(Debug, Clone, Copy)]
pub(crate) enum Name<'a> {
    Env(&'a str),
    System(&'a str),
    Conf(&'a str),
    Var(&'a str),
    Bare(&'a str),
}

impl<'a> Name<'a> {
    pub fn parse(text: &'a str) -> Self {
        match text.split_once(':') {
            Some(("env", name)) => Self::Env(name),
            Some(("system", name)) => Self::System(name),
            Some(("hiveconf" | "metaconf", name)) => Self::Conf(name),
            Some(("hivevar", name)) => Self::Var(name),
            _ => Self::Bare(text),
        }
    }
}

/// Everything that `SET` changes and `${...}` reads.
#[derive(Debug, Clone, Default)]
pub(crate) struct Variables {
    pub settings: Settings,
    pub hivevars: Properties,
    /// Stands in for Java's system properties.
    pub system: Properties,
    reads_environment: bool,
    /// Only while the value of another secret is made.
    reveals_secrets: bool,
}

impl Variables {
    pub fn new(settings: Settings, access: &Access, user: &str) -> Self {
        let mut system = Properties::from([("user.name".into(), user.into()), ("file.separator".into(), "/".into())]);
        if access.reads_environment {
            let directories = [
                ("user.home", dirs::home_dir()),
                ("user.dir", std::env::current_dir().ok()),
                ("java.io.tmpdir", Some(std::env::temp_dir())),
            ];
            system.extend(directories.into_iter().filter_map(|(key, path)| Some((key.into(), path?.to_str()?.into()))));
        }
        Self {
            settings,
            hivevars: Properties::new(),
            system,
            reads_environment: access.reads_environment,
            reveals_secrets: false,
        }
    }

    pub fn get(&self, name: Name) -> Option<Cow<'_, str>> {
        match name {
            Name::Env(name) if is_secret_variable(name) && !self.reveals_secrets => None,
            Name::Env(name) => std::env::var(name).ok().filter(|_| self.reads_environment).map(Cow::Owned),
            Name::System(name) => self.system.get(name).map(Cow::from),
            Name::Conf(key) if self.reveals_secrets => self.settings.get(key).map(Cow::from),
            Name::Conf(key) => shown(key, self.settings.get(key)?),
            Name::Var(name) | Name::Bare(name) => self.hivevars.get(name).map(Cow::from),
        }
    }

    /// Replaces the references that have a value, until none is left. The others stay as they are.
    pub fn substitute<'t>(&self, text: &'t str) -> Result<Cow<'t, str>> {
        let mut current = Cow::Borrowed(text);
        if !text.contains("${") || !self.settings.flag("hive.variable.substitute") {
            return Ok(current);
        }
        let depth = self.settings.integer("hive.variable.substitute.depth").unwrap_or_default().clamp(0, 1000);
        for _ in 0..=depth {
            match self.substitute_once(&current, text.len() + MAX_GROWTH_BYTES)? {
                Some(next) => current = Cow::Owned(next),
                None => return Ok(current),
            }
        }
        Err(Error::invalid(format!("variables refer to each other more than {depth} levels deep, or in a circle")))
    }

    /// The variables that the value of `key` may name. One secret may be made of another.
    pub fn for_value_of(&self, key: &str) -> Cow<'_, Self> {
        match is_secret(key) && self.reads_environment {
            true => Cow::Owned(Self { reveals_secrets: true, ..self.clone() }),
            false => Cow::Borrowed(self),
        }
    }

    /// In Hadoop's files a bare name is a system property or another setting, as in `/home/${user.name}`.
    pub fn substitute_setting(&self, key: &str, text: &str) -> Result<String> {
        let variables = self.for_value_of(key);
        let hadoop = |reference: &Captures| {
            let name = &reference[0][2..reference[0].len() - 1];
            variables
                .get(name.strip_prefix("env.").map_or(Name::System(name), Name::Env))
                .or_else(|| variables.get(Name::Conf(name)))
                .unwrap_or(reference[0].into())
                .into_owned()
        };
        Ok(REFERENCE.replace_all(&variables.substitute(text)?, hadoop).into_owned())
    }

    fn substitute_once(&self, text: &str, max_bytes: usize) -> Result<Option<String>> {
        let (mut result, mut copied) = (String::new(), 0);
        for reference in REFERENCE.find_iter(text) {
            let Some(value) = self.get(Name::parse(&text[reference.start() + 2..reference.end() - 1])) else {
                continue;
            };
            result.extend([&text[copied..reference.start()], &value]);
            copied = reference.end();
            if result.len() > max_bytes {
                return Err(Error::invalid(format!("variables add over {} MiB to the text", MAX_GROWTH_BYTES >> 20)));
            }
        }
        Ok((copied > 0).then(|| result + &text[copied..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(hivevars: &[(&str, &str)]) -> Variables {
        let hivevars = hivevars.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Variables { hivevars, ..Variables::default() }
    }

    #[test]
    fn references_nest_and_unknown_ones_stay() {
        let variables = with(&[("which", "b"), ("b", "${hivevar:c}"), ("c", "3")]);
        assert_eq!(variables.substitute("${${which}} ${nope} ${env:PATH}").unwrap(), "3 ${nope} ${env:PATH}");
    }

    #[test]
    fn circles_and_runaway_growth_are_refused() {
        assert!(with(&[("a", "${a}")]).substitute("${a}").is_err());
        let doubling = format!("{}${{a}}${{a}}", "x".repeat(1 << 22));
        assert!(with(&[("a", &doubling)]).substitute("${a}").unwrap_err().to_string().contains("MiB"));
    }
}
