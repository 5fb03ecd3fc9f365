//! A view is stored with its names spelt out, so that it keeps its meaning when tables gain columns.

use itertools::Itertools;

use super::scope::{Env, Named};
use super::{ResolvedQuery, Resolver};
use crate::Result;
use crate::ast::{self, Span};

impl Resolver<'_> {
    /// Also gives, in the order of the text, the full spelling of each table, column and star that `query` names.
    pub fn resolve_view(&self, query: &ast::Query) -> Result<(ResolvedQuery, Vec<(Span, String)>)> {
        self.spellings.replace(Some(Default::default()));
        let rows = self.query(query, self.root());
        let spellings = self.spellings.take().into_iter().flatten().sorted_by_key(|(span, _)| span.start);
        Ok((rows.map_err(|error| error.or_at(query.span))?.into(), spellings.collect()))
    }

    pub(super) fn spell_columns<'c>(&self, env: Env, span: Span, columns: impl IntoIterator<Item = &'c Named>) {
        let spelt = |column: &Named| dotted(column.table.iter().chain([&column.name]).map(String::as_str));
        self.spell(env, span, || columns.into_iter().map(spelt).join(", "));
    }

    pub(super) fn spell_table(&self, env: Env, database: &str, name: &ast::ObjectName) {
        self.spell(env, name.span, || dotted([database, &name.name]));
    }

    fn spell(&self, env: Env, span: Span, spelling: impl FnOnce() -> String) {
        if let Some(spellings) = self.spellings.borrow_mut().as_mut().filter(|_| env.depth == 0) {
            spellings.insert(span, spelling());
        }
    }
}

fn dotted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.replace('`', "``"))).join(".")
}
