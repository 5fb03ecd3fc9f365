//! One relation of a FROM clause.

use super::{cte, refuse_repeats};
use crate::ast::{self, Ident, SampleKind, Source};
use crate::resolver::scope::{Env, Input, Named, Rows};
use crate::resolver::{BROADCAST_HINT, Relation, Resolver, ScanOptions, View, plan, within};
use crate::{Error, Result};

impl Resolver<'_> {
    pub(in crate::resolver) fn relation(
        &self,
        relation: &ast::Relation,
        hints: &[ast::Hint],
        env: Env,
    ) -> Result<Input> {
        let mut input = self.source(relation, hints, env).map_err(|error| error.or_at(relation.span))?;
        if let Some(alias) = alias_of(relation)
            && hints.iter().any(|hint| hint.name == "mapjoin" && hint.args.iter().any(|arg| arg == alias))
        {
            input = self.with_new_ids(input, &format!("{BROADCAST_HINT}{alias}"))?;
        }
        self.lateral_views(input, &relation.lateral_views, env)
    }

    fn source(&self, relation: &ast::Relation, hints: &[ast::Hint], env: Env) -> Result<Input> {
        let alias = relation.alias.as_ref().map(|alias| alias.name.as_str());
        let input = match &relation.source {
            Source::Table(table) => self.named_source(table, alias, env)?,
            Source::Subquery(query) => under_alias(self.query(query, env)?.into(), alias),
            Source::Joined(from) if alias.is_none() => self.joined(from, hints, env)?,
            Source::Joined(from) => under_alias(self.joined(from, hints, env)?, alias),
        };
        if relation.column_aliases.is_empty() {
            return Ok(input);
        }
        let columns = input.scope.starred(Default::default()).cloned().collect();
        Ok(renamed(Rows { plan: input.plan, columns, ordered: false }, &relation.column_aliases)?.into())
    }

    fn named_source(&self, table: &ast::TableRef, alias: Option<&str>, env: Env) -> Result<Input> {
        let name = &table.name;
        if name.database.is_none()
            && let Some(rows) = self.cte(&name.name, env)?
        {
            let input = self.with_new_ids(rows.into(), &name.name)?;
            return self.sampled_query(under_alias(input, alias.or(Some(&name.name))), table, env);
        }
        let database = name.database.as_deref().unwrap_or(env.database);
        self.spell_table(env, database, name);
        let options = ScanOptions { properties: table.properties.clone(), sample: None };
        match self.catalog.relation(database, &name.name, &options, name.span) {
            Ok(Relation::Table(found)) => self.table(found, table, alias, env),
            Ok(Relation::View(view)) => {
                let rows =
                    self.view(&view, env).map_err(within(format!("view {database}.{}", name.name), name.span))?;
                self.sampled_query(under_alias(rows.into(), alias.or(Some(&name.name))), table, env)
            }
            Err(_) if cte::names(env).any(|cte| cte == name.name) && name.database.is_none() => {
                Err(Error::new(format!("CTE '{name}' reads itself, and Hive has no recursive CTEs"), name.span))
            }
            Err(_) if crate::nearest(&name.name, cte::names(env)).is_some() => {
                Err(Error::unknown("table", &name.name, cte::names(env), name.span))
            }
            Err(error) => Err(error),
        }
    }

    fn view(&self, view: &View, env: Env) -> Result<Rows> {
        let mut rows = self.query(&crate::parse_query(&view.text)?, env.for_definition(&view.default_database)?)?;
        let (declared, found) = (view.columns.len(), rows.columns.len());
        if declared != found {
            return Err(Error::unplaced(format!("it has {declared} columns, but its query now has {found}")));
        }
        for (column, declared) in rows.columns.iter_mut().zip(&view.columns) {
            column.name.clone_from(&declared.name);
        }
        Ok(rows)
    }

    /// TABLESAMPLE on a view or CTE, which has no files to choose from.
    fn sampled_query(&self, input: Input, table: &ast::TableRef, env: Env) -> Result<Input> {
        if !table.properties.is_empty() {
            return Err(Error::unplaced("only a table takes properties in a FROM clause"));
        }
        match &table.sample {
            Some(ast::TableSample { kind: SampleKind::Percent(_) | SampleKind::Bytes(_), span }) => {
                Err(Error::new("only a table can be sampled by size", *span))
            }
            Some(sample) => self.sample_rows(input, sample, None, env),
            None => Ok(input),
        }
    }

    fn with_new_ids(&self, input: Input, hint: &str) -> Result<Input> {
        let (plan, renamed) = plan::requalify(input.plan, self.unique(hint))?;
        let mut columns = input.scope.into_columns();
        for column in &mut columns {
            column.value.expr = renamed.apply(column.value.expr.clone())?;
        }
        self.with_own_names(plan, columns)
    }
}

/// The name that qualifies a relation's columns.
pub(super) fn alias_of(relation: &ast::Relation) -> Option<&str> {
    match (&relation.alias, &relation.source) {
        (Some(alias), _) => Some(&alias.name),
        (None, Source::Table(table)) => Some(&table.name.name),
        (None, _) => None,
    }
}

fn under_alias(input: Input, alias: Option<&str>) -> Input {
    let columns = input.scope.starred(Default::default());
    let scope = columns.map(|c| Named { table: alias.map(str::to_owned), ..Named::new(&c.name, c.value.clone()) });
    Input { scope: scope.collect(), plan: input.plan }
}

/// As in Hive, columns past the last name keep theirs.
pub(super) fn renamed(mut rows: Rows, names: &[Ident]) -> Result<Rows> {
    refuse_repeats(names, "column")?;
    if let Some(extra) = names.get(rows.columns.len()) {
        return Err(Error::new(
            format!("{} names are given for {} columns", names.len(), rows.columns.len()),
            extra.span,
        ));
    }
    for (column, name) in rows.columns.iter_mut().zip(names) {
        column.name.clone_from(&name.name);
    }
    Ok(rows)
}
