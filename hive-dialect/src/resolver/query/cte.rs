//! WITH.
//!
//! As in Hive, a CTE may read one that is written after it, and one that nothing reads is never checked. Each is
//! resolved once, at its first use.

use std::cell::RefCell;
use std::collections::HashMap;

use super::from::renamed;
use crate::ast::{self, Ident};
use crate::resolver::Resolver;
use crate::resolver::scope::{Env, Rows};
use crate::{Error, Result};

pub(in crate::resolver) struct Ctes<'a> {
    by_name: HashMap<&'a str, (&'a ast::Cte, RefCell<State>)>,
    around: Env<'a>,
}

enum State {
    Unused,
    Resolving,
    /// With the expansions that each use stands for.
    Resolved(Box<Rows>, usize),
}

impl<'a> Ctes<'a> {
    pub fn new(ctes: &'a [ast::Cte], around: Env<'a>) -> Result<Self> {
        refuse_repeats(ctes.iter().map(|cte| &cte.name), "CTE")?;
        let by_name = ctes.iter().map(|cte| (cte.name.name.as_str(), (cte, RefCell::new(State::Unused)))).collect();
        Ok(Self { by_name, around })
    }

    pub fn env(&self) -> Env<'_> {
        Env { ctes: Some(self), ..self.around }
    }
}

pub(in crate::resolver) fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a Ident>, kind: &str) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(&name.name)) {
        Some(name) => Err(Error::new(format!("{kind} '{name}' is given twice"), name.span)),
        None => Ok(()),
    }
}

fn nested(env: Env<'_>) -> impl Iterator<Item = &Ctes<'_>> {
    std::iter::successors(env.ctes, |ctes| ctes.around.ctes)
}

pub(super) fn names(env: Env<'_>) -> impl Iterator<Item = &str> {
    nested(env).flat_map(|ctes| ctes.by_name.keys().copied())
}

impl Resolver<'_> {
    /// Inside its own definition, a CTE's name means whatever it meant outside.
    pub(super) fn cte(&self, name: &str, env: Env) -> Result<Option<Rows>> {
        for ctes in nested(env) {
            let Some((cte, state)) = ctes.by_name.get(name) else { continue };
            match &*state.borrow() {
                State::Resolving => continue,
                State::Resolved(rows, size) => return self.count_expansions(*size).map(|()| Some(Rows::clone(rows))),
                State::Unused => {}
            }
            state.replace(State::Resolving);
            let before = self.expansions.get();
            let rows = renamed(self.query(&cte.query, ctes.env())?, &cte.columns)?;
            state.replace(State::Resolved(Box::new(rows.clone()), self.expansions.get() - before));
            return Ok(Some(rows));
        }
        Ok(None)
    }
}
