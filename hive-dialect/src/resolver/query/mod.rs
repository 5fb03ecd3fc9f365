//! Queries.

mod cte;
mod from;
mod grouping;
mod join;
mod lateral_view;
mod ordering;
mod select;
mod set_operation;
mod table;
mod transform;
mod values;
mod windows;

pub(super) use cte::{Ctes, refuse_repeats};

use super::Resolver;
use super::plan;
use super::scope::{Env, Input, Rows};
use crate::Result;
use crate::ast::{self, QueryBody};

impl Resolver<'_> {
    #[recursive::recursive]
    pub(super) fn query(&self, query: &ast::Query, env: Env) -> Result<Rows> {
        self.count_expansions(1)?;
        let ctes = Ctes::new(&query.with, env)?;
        let env = ctes.env();
        match &query.body {
            QueryBody::Select(select) => self.select(self.input_of(select, env)?, select, query, env),
            body => self.arrange(self.body(body, env)?, query, env),
        }
    }

    fn body(&self, body: &QueryBody, env: Env) -> Result<Rows> {
        match body {
            QueryBody::Select(select) => self.select(self.input_of(select, env)?, select, &ordering::no_clauses(), env),
            QueryBody::Values(values) => self.values(values, env),
            QueryBody::SetOperation { first, rest } => self.set_operation(first, rest, env),
            QueryBody::Nested(query) => self.query(query, env),
        }
    }

    fn input_of(&self, select: &ast::Select, env: Env) -> Result<Input> {
        match &select.from {
            Some(from) => self.joined(from, &select.hints, env),
            None => Ok(Input { plan: plan::one_row(), scope: Default::default() }),
        }
    }
}
