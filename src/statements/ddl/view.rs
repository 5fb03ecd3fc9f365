//! Views.
//!
//! A view is stored as Hive stores it: as its query with every table and column qualified and every `*` spelt out. It
//! then means the same from any database, and after its tables have gained columns.

use std::collections::HashSet;

use hive_catalog::{Field, StorageDescriptor, Table, TableKind, TableName, ViewText};
use hive_dialect::ast::{CreateView, Ident, Query, Span, WithSource};
use hive_dialect::resolver::{OutputColumn, ResolvedQuery};
use hive_serde::format::StorageFormat;
use itertools::Itertools;

use super::{columns, splice, unless_exists};
use crate::session::StatementContext;
use crate::statements::quoting;
use crate::{Error, Result};

pub(super) fn create(cx: &StatementContext, create: &CreateView) -> Result<()> {
    let at_name = |error: Error| error.at(create.name.span);
    if create.or_replace && create.if_not_exists {
        return Err(at_name(Error::invalid("OR REPLACE and IF NOT EXISTS cannot be combined")));
    }
    let name = cx.table_name(&create.name);
    let old = match cx.warehouse.find_table(&name)? {
        Some(_) if create.if_not_exists => return Ok(()),
        Some(old) if create.or_replace && old.kind != TableKind::View => {
            return Err(at_name(Error::invalid(format!("{name} exists, and is not a view"))));
        }
        old => old.filter(|_| create.or_replace),
    };
    let mut view = old.clone().unwrap_or_else(|| empty_view(name));
    set_query(cx, &mut view, &create.query, &create.columns, &create.partitioned_on)?;
    view.properties.extend(create.properties.iter().cloned());
    view.properties.extend(create.comment.clone().map(|comment| ("comment".to_owned(), comment)));
    match old {
        Some(old) => cx.warehouse.alter_table(&old, view, Vec::new()).map_err(Error::from),
        None => unless_exists(create.if_not_exists, cx.warehouse.create_table(view)),
    }
    .map_err(at_name)
}

fn empty_view(name: TableName) -> Table {
    let format = StorageFormat { serde: String::new(), ..StorageFormat::text() };
    Table {
        name,
        kind: TableKind::View,
        storage: StorageDescriptor { format, ..StorageDescriptor::default() },
        properties: [("bucketing_version".to_owned(), "2".to_owned())].into(),
        ..Table::default()
    }
}

/// Gives `view` its text, columns and partition keys.
pub(super) fn set_query(
    cx: &StatementContext,
    view: &mut Table,
    query: &WithSource<Query>,
    declared: &[(Ident, Option<String>)],
    partitioned_on: &[Ident],
) -> Result<()> {
    let (resolved, mut text) = expand(cx, &view.name, query)?;
    let mut fields: Vec<Field> =
        resolved.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect();
    if let Some((first, _)) = declared.first() {
        if declared.len() != fields.len() {
            let message = format!("the view names {} columns, and its query has {}", declared.len(), fields.len());
            return Err(Error::invalid(message).at(first.span));
        }
        for (field, (name, comment)) in fields.iter_mut().zip(declared) {
            (field.name, field.comment) = (name.name.clone(), comment.clone());
        }
        text.expanded = renamed(&text.expanded, &resolved.columns, &fields, &view.name.name);
    }
    let keys = fields.split_off(fields.len().saturating_sub(partitioned_on.len()));
    if !keys.iter().map(|key| &key.name).eq(partitioned_on.iter().map(|name| &name.name)) {
        return Err(
            Error::invalid("PARTITIONED ON must name the view's last columns, in order").at(partitioned_on[0].span)
        );
    }
    if keys != view.partition_keys
        && view.is_partitioned()
        && !cx.warehouse.partition_names(view, &Default::default())?.is_empty()
    {
        return Err(Error::invalid(format!("{} has partitions, so its partition keys cannot change", view.name)));
    }
    (view.storage.columns, view.partition_keys, view.view) = (fields, keys, Some(text));
    columns::check(view).map_err(|error| error.at(query.span))
}

/// Resolves the query of the view `name`, and makes the text to store.
pub(super) fn expand(
    cx: &StatementContext,
    name: &TableName,
    query: &WithSource<Query>,
) -> Result<(ResolvedQuery, ViewText)> {
    let (resolved, mut replacements) = cx.resolve(|resolver| resolver.resolve_view(&query.tree))?;
    replacements.extend(permanent_functions(cx, &query.tree)?);
    replacements.sort_by_key(|(span, _)| span.start);
    warn_of_temporary_functions(cx, name, &query.tree);
    let expanded = splice(&query.source, query.span.start, replacements);
    check_sources(cx, name, &expanded).map_err(|error| Error::new(error.kind, error.message()).at(query.span))?;
    Ok((
        resolved,
        ViewText { original: query.source.clone(), expanded, database: cx.database.clone(), rewrite_enabled: false },
    ))
}

/// The full name for each call of a function that is found in the current database.
fn permanent_functions(cx: &StatementContext, query: &Query) -> Result<Vec<(Span, String)>> {
    let mut spellings = Vec::new();
    for name in query.references().functions.into_iter().filter(|name| name.database.is_none()) {
        let is_hidden =
            hive_functions::lookup(&name.name).is_some() || cx.session.choices().functions.contains_key(&name.name);
        if !is_hidden && cx.warehouse.find_function(&cx.database, &name.name)?.is_some() {
            spellings.push((name.span, quoting::names([&cx.database, &name.name], ".")));
        }
    }
    Ok(spellings)
}

/// As in Hive, the view keeps only the name of such a function.
fn warn_of_temporary_functions(cx: &StatementContext, view: &TableName, query: &Query) {
    let called = query.references().functions.into_iter().filter(|name| name.database.is_none());
    for name in called.map(|name| &name.name).unique() {
        if cx.session.choices().functions.contains_key(name) {
            cx.notices
                .add(format!("{view} calls the temporary {name}, so only sessions that define it can read the view"));
        }
    }
}

/// Refuses a view that would read itself, or a table that ends with the session.
fn check_sources(cx: &StatementContext, name: &TableName, expanded: &str) -> Result<()> {
    let (mut pending, mut seen) = (vec![expanded.to_owned()], HashSet::new());
    while let Some(text) = pending.pop() {
        let query = hive_dialect::parse_query(&text)?;
        // What is not qualified is a CTE.
        for source in query.references().tables().filter(|source| source.database.is_some()) {
            let source = cx.table_name(source);
            if source == *name {
                return Err(Error::invalid(format!("the view {name} would read itself")));
            }
            match cx.warehouse.find_table(&source)?.filter(|_| seen.insert(source.clone())) {
                Some(table) if table.temporary => {
                    return Err(Error::invalid(format!("a view cannot read the temporary table {source}")));
                }
                Some(Table { kind: TableKind::View, view: Some(text), .. }) => pending.push(text.expanded),
                _ => {}
            }
        }
    }
    Ok(())
}

/// `query`, with its columns under the names of `fields`.
fn renamed(query: &str, columns: &[OutputColumn], fields: &[Field], view: &str) -> String {
    let alias = quoting::name(view);
    if !columns.iter().map(|column| &column.name).all_unique() {
        return format!(
            "SELECT * FROM ({query}) {alias} ({})",
            quoting::names(fields.iter().map(|field| &field.name), ", ")
        );
    }
    let item = |(column, field): (&OutputColumn, &Field)| {
        format!("{} AS {}", quoting::name(&column.name), quoting::name(&field.name))
    };
    format!("SELECT {} FROM ({query}) {alias}", columns.iter().zip(fields).map(item).join(", "))
}
