//! The SHOW statements on metadata, with the column names by which clients read them.

pub(super) mod create;
mod partitions;
mod pattern;
mod status;

use hive_catalog::{Table, TableKind};
use hive_dialect::ast::{Listing, ObjectName, Show, Text};
use itertools::Itertools;
use serde_json::json;

use super::describe::{table_properties, table_type};
use super::report::Report;
use super::{ddl, json};
use crate::session::StatementContext;
use crate::{Error, Output, Result, Settings};
use pattern::Pattern;

pub(super) fn run(cx: &StatementContext, show: &Show) -> Result<Output> {
    match show {
        Show::Databases { pattern } => {
            Ok(names(cx, "database_name", "databases", Pattern::new(pattern)?.filter(cx.warehouse.database_names()?)))
        }
        Show::Tables { listing, extended: false, table_type: None } => {
            let all = cx.warehouse.table_names(&database_of(cx, listing)?)?;
            Ok(names(cx, "tab_name", "tables", Pattern::new(&listing.pattern)?.filter(all)))
        }
        Show::Tables { listing, extended, table_type } => tables(cx, listing, *extended, table_type.as_ref()),
        Show::Views(listing) => Ok(names_of(cx, listed(cx, listing)?.filter(|table| table.kind == TableKind::View))),
        Show::MaterializedViews(listing) => materialized_views(cx, listing),
        Show::TableStatus { listing, partition } => status::run(cx, listed(cx, listing)?, partition.as_ref()),
        Show::Columns { table, pattern, sorted } => columns(cx, table, pattern, *sorted),
        Show::Partitions(show) => partitions::run(cx, show),
        Show::Functions { pattern } => {
            Ok(Output::lines("tab_name", Pattern::new(pattern)?.filter(function_names(&cx.session, &cx.warehouse)?)))
        }
        Show::CreateDatabase(name) => Ok(statement("createdb_stmt", &create::database(&ddl::find_database(cx, name)?))),
        Show::CreateTable(name) => {
            Ok(statement("createtab_stmt", &create::table(&current_table(cx, name)?, name.database.is_some())))
        }
        Show::Properties { table, key } => properties(cx, &cx.table(table)?, key.as_deref()),
        Show::Conf(key) => setting(key),
    }
}

fn current_table(cx: &StatementContext, name: &ObjectName) -> Result<Table> {
    Ok(ddl::storage::with_current_columns(cx, cx.table(name)?))
}

fn statement(column: &str, text: &str) -> Output {
    Output::lines(column, text.lines().map(str::to_owned))
}

fn database_of(cx: &StatementContext, listing: &Listing) -> Result<String> {
    listing.database.as_ref().map_or_else(|| Ok(cx.database.clone()), |name| Ok(ddl::find_database(cx, name)?.name))
}

fn listed(cx: &StatementContext, listing: &Listing) -> Result<impl Iterator<Item = Table> + use<>> {
    let pattern = Pattern::new(&listing.pattern)?;
    Ok(cx
        .warehouse
        .tables(&database_of(cx, listing)?)?
        .into_iter()
        .filter(move |table| pattern.matches(&table.name.name)))
}

/// `key` is the list's name in JSON.
fn names(cx: &StatementContext, column: &str, key: &str, names: Vec<String>) -> Output {
    if json::is_wanted(cx) { json::output(column, json!({ key: names })) } else { Output::lines(column, names) }
}

fn names_of(cx: &StatementContext, tables: impl Iterator<Item = Table>) -> Output {
    names(cx, "tab_name", "tables", tables.map(|table| table.name.name).collect())
}

fn tables(cx: &StatementContext, listing: &Listing, extended: bool, wanted: Option<&Text>) -> Result<Output> {
    let types = [TableKind::Managed, TableKind::External, TableKind::View, TableKind::MaterializedView].map(table_type);
    if let Some(Text { value, span }) = wanted.filter(|wanted| !types.contains(&wanted.value.to_uppercase().as_str())) {
        return Err(Error::invalid(format!("unknown table type '{value}'; there are {}", types.join(", "))).at(*span));
    }
    let is_wanted =
        |table: &Table| wanted.is_none_or(|wanted| wanted.value.eq_ignore_ascii_case(table_type(table.kind)));
    let tables = listed(cx, listing)?.filter(is_wanted);
    if !extended {
        return Ok(names_of(cx, tables));
    }
    if json::is_wanted(cx) {
        let tables = tables.map(|table| json!({ "Table Name": table.name.name, "Table Type": table_type(table.kind) }));
        return Ok(json::output("tab_name", json!({ "tables": tables.collect_vec() })));
    }
    let mut report = Report::new(cx, &["tab_name", "table_type"]);
    if report.is_padded() {
        report.row(&["# Table Name", "Table Type"]);
    }
    tables.for_each(|table| report.row(&[&table.name.name, table_type(table.kind)]));
    Ok(report.finish())
}

fn materialized_views(cx: &StatementContext, listing: &Listing) -> Result<Output> {
    let mut report = Report::new(cx, &["mv_name", "rewrite_enabled", "mode", "incremental_rebuild"]);
    let views = listed(cx, listing)?.filter(|table| table.kind == TableKind::MaterializedView).collect_vec();
    if report.is_padded() && !views.is_empty() {
        report.row(&["# MV Name", "Rewriting Enabled", "Mode", "Incremental rebuild"]);
    }
    for view in views {
        let rewrite = if view.view.is_some_and(|text| text.rewrite_enabled) { "Yes" } else { "No" };
        report.row(&[&view.name.name, rewrite, "Manual refresh", "Not available"]);
    }
    Ok(report.finish())
}

fn columns(cx: &StatementContext, table: &ObjectName, pattern: &Option<String>, sorted: bool) -> Result<Output> {
    let names = current_table(cx, table)?.fields().map(|field| field.name.clone()).collect();
    let mut names = Pattern::for_columns(pattern)?.filter(names);
    if sorted {
        names.sort();
    }
    let mut report = Report::new(cx, &["field"]);
    names.iter().for_each(|name| report.row(&[name]));
    Ok(report.finish())
}

pub(crate) fn function_names(
    session: &crate::HiveSession,
    warehouse: &hive_catalog::Transaction,
) -> Result<Vec<String>> {
    let mut names = hive_functions::functions().flat_map(|function| function.names()).map(str::to_owned).collect_vec();
    names.extend(hive_java::BuiltIn::ALL.iter().map(|function| function.name.to_owned()));
    names.extend(session.choices().functions.keys().filter(|name| !ddl::is_hidden_function(name)).cloned());
    for database in warehouse.database_names()? {
        names.extend(warehouse.functions(&database)?.iter().map(|function| format!("{database}.{}", function.name)));
    }
    Ok(names.into_iter().sorted().dedup().collect())
}

fn properties(cx: &StatementContext, table: &Table, key: Option<&str>) -> Result<Output> {
    let mut report = Report::new(cx, &["prpt_name", "prpt_value"]);
    let properties = table_properties(table);
    match key.map(|key| (key, properties.get(key))) {
        None => properties.iter().for_each(|(key, value)| report.bare([key, value])),
        Some((key, Some(value))) => report.bare([key, value]),
        Some((key, None)) => report.bare([format!("Table {} does not have property: {key}", table.name)]),
    }
    Ok(report.finish())
}

/// Hive also gives its manual's description of the setting.
fn setting(key: &Text) -> Result<Output> {
    let defaults = Settings::default().with_defaults();
    let value = defaults
        .get(&key.value)
        .ok_or_else(|| hive_dialect::Error::unknown("setting", &key.value, defaults.keys(), key.span))?;
    let ty = match value.as_str() {
        "true" | "false" => "BOOLEAN",
        number if number.parse::<i32>().is_ok() => "INT",
        number if number.parse::<f64>().is_ok() => "FLOAT",
        _ => "STRING",
    };
    Ok(Output::text(&["default", "type", "desc"], vec![[value, ty, ""].map(|cell| Some(cell.to_owned())).into()]))
}
