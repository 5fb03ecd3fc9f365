//! CREATE TABLE ... AS SELECT and materialized views. The table appears with its rows, in one commit.

use std::collections::HashSet;

use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use hive_catalog::{Destination, Field, Table, TableKind, ViewText, WriteMode, WriteTarget};
use hive_dialect::ast::{CreateMaterializedView, CreateTable, FileFormat, Ident, ObjectName, Partitioning, Query};
use hive_dialect::resolver::{OutputColumn, ResolvedQuery};
use hive_functions::TypedExpr;
use hive_serde::HiveType;

use super::{columns, table, view};
use crate::session::StatementContext;
use crate::statements::quoting;
use crate::statements::write::{Write, Writes};
use crate::{Error, Result};

/// The clauses of a materialized view's query, each with the property that lists its columns in JSON.
const LAYOUT: [(&str, &str); 2] =
    [("DISTRIBUTE BY", "materializedview.distribute.columns"), ("SORT BY", "materializedview.sort.columns")];

pub(crate) fn table(cx: &StatementContext, create: &CreateTable, query: &Query) -> Result<Writes> {
    if table::is_there_already(cx, create)? {
        return Ok(Writes::default());
    }
    let rows = cx.resolve_query(query)?;
    let (table, sources) = define(cx, create, &rows.columns).map_err(|error| error.at(query.span))?;
    write_new(cx, table, rows, &sources)
}

pub(crate) fn materialized_view(cx: &StatementContext, create: &CreateMaterializedView) -> Result<Writes> {
    if table::is_there_already(cx, &create.table)? {
        return Ok(Writes::default());
    }
    let (rows, text) = view::expand(cx, &cx.table_name(&create.table.name), &create.query)?;
    let mut declared = create.table.clone();
    let default_format = cx.settings.get("hive.materializedview.fileformat").unwrap_or("orc");
    declared
        .storage
        .file_format
        .get_or_insert_with(|| FileFormat::Named(Ident::new(default_format, declared.name.span)));
    let (mut table, sources) = define(cx, &declared, &rows.columns).map_err(|error| error.at(create.query.span))?;
    table.kind = TableKind::MaterializedView;
    table.properties.remove("external.table.purge");
    table.view = Some(ViewText { rewrite_enabled: create.rewrite, ..text });
    for ((_, property), names) in LAYOUT.iter().zip([&create.distributed_on, &create.sorted_on]) {
        let names = columns::known(&table.storage.columns, names)?;
        if !names.is_empty() {
            table.properties.insert((*property).to_owned(), serde_json::Value::from(names).to_string());
        }
    }
    let rows = stored_query(cx, &table)?;
    write_new(cx, table, rows, &sources)
}

pub(crate) fn rebuild(cx: &StatementContext, name: &ObjectName) -> Result<Writes> {
    let table = cx.table(name)?;
    if table.kind != TableKind::MaterializedView {
        return Err(Error::invalid(format!("{} is not a materialized view", table.name)).at(name.span));
    }
    let rows = stored_query(cx, &table).map_err(|error| error.at(name.span))?;
    let fields = fields_of(&rows.columns)?;
    let sources = table.fields().map(|field| columns::position(&fields, &Ident::new(&field.name, name.span)));
    let rows = conform(cx, rows, &sources.collect::<Result<Vec<_>>>()?, &table)?;
    let destination = Destination::Table { partition: vec![None; table.partition_keys.len()], table: Box::new(table) };
    Ok(Writes::one(Write::of_query(rows, WriteTarget { destination, mode: WriteMode::Overwrite })))
}

/// The rows of a materialized view, distributed and sorted as it declares.
fn stored_query(cx: &StatementContext, table: &Table) -> Result<ResolvedQuery> {
    let mut clauses = String::new();
    for (clause, property) in LAYOUT {
        if let Some(names) =
            table.properties.get(property).and_then(|json| serde_json::from_str::<Vec<String>>(json).ok())
        {
            clauses += &format!(" {clause} {}", quoting::names(&names, ", "));
        }
    }
    let query = table.view.as_ref().map_or("", |text| &text.expanded);
    let text = if clauses.is_empty() { query.to_owned() } else { format!("SELECT * FROM ({query}) source{clauses}") };
    let resolved = hive_dialect::parse_query(&text).map_err(Error::from).and_then(|query| cx.resolve_query(&query));
    resolved.map_err(|error| Error::new(error.kind, format!("in the query of {}: {}", table.name, error.message())))
}

/// The table, and for each of its fields the position of the query's column.
fn define(cx: &StatementContext, create: &CreateTable, output: &[OutputColumn]) -> Result<(Table, Vec<usize>)> {
    let (declared, key_names) = match &create.partitioning {
        Partitioning::Columns(keys) => (create.columns.first().or(keys.first()), &[][..]),
        Partitioning::Names(names) => (create.columns.first(), &names[..]),
    };
    if let Some(column) = declared {
        let message = "with AS SELECT the query gives the columns, and PARTITIONED BY names some of them without types";
        return Err(Error::invalid(message).at(column.name.span));
    }
    let fields = fields_of(output)?;
    columns::refuse_repeats(key_names, "partition key")?;
    let keys = key_names.iter().map(|name| columns::position(&fields, name)).collect::<Result<Vec<_>>>()?;
    let stored: Vec<usize> = (0..fields.len()).filter(|position| !keys.contains(position)).collect();
    let pick = |positions: &[usize]| positions.iter().map(|position| fields[*position].clone()).collect();
    let table = table::define(cx, create, pick(&stored), pick(&keys))?;
    if table.storage.columns.len() != stored.len() {
        let message =
            format!("the table's schema has {} columns, and the query {}", table.storage.columns.len(), stored.len());
        return Err(Error::invalid(message));
    }
    Ok((table, [stored, keys].concat()))
}

/// A repeated name gets `_1`, `_2` and so on, as in Hive.
fn fields_of(output: &[OutputColumn]) -> Result<Vec<Field>> {
    let mut taken: HashSet<String> = output.iter().map(|column| column.name.clone()).collect();
    let mut seen = HashSet::new();
    let field = |OutputColumn { name, ty, .. }: &OutputColumn| {
        if has_void(ty) {
            return Err(Error::invalid(format!("column '{name}' has no type, since it is a bare NULL; CAST it")));
        }
        let renamed = (!seen.insert(name.clone()))
            .then(|| (1..).map(|n| format!("{name}_{n}")).find(|other| taken.insert(other.clone())));
        Ok(Field::new(renamed.flatten().unwrap_or_else(|| name.clone()), ty.clone()))
    };
    output.iter().map(field).collect()
}

fn has_void(ty: &HiveType) -> bool {
    match ty {
        HiveType::Array(element) => has_void(element),
        HiveType::Map(key, value) => has_void(key) || has_void(value),
        HiveType::Struct(fields) => fields.iter().any(|field| has_void(&field.ty)),
        HiveType::Union(alternatives) => alternatives.iter().any(has_void),
        primitive => *primitive == HiveType::Void,
    }
}

fn write_new(cx: &StatementContext, table: Table, rows: ResolvedQuery, sources: &[usize]) -> Result<Writes> {
    let rows = conform(cx, rows, sources, &table)?;
    let target = WriteTarget { destination: Destination::NewTable(Box::new(table)), mode: WriteMode::Append };
    Ok(Writes::one(Write::of_query(rows, target)))
}

/// Puts the query's columns in the table's order and types.
fn conform(cx: &StatementContext, rows: ResolvedQuery, sources: &[usize], table: &Table) -> Result<ResolvedQuery> {
    let table = cx.files().as_queried(table)?;
    let fits = |(position, (source, field)): (usize, (&usize, &Field))| {
        position == *source && rows.columns[position].ty == field.ty
    };
    if sources.len() == rows.columns.len() && sources.iter().zip(table.fields()).enumerate().all(fits) {
        return Ok(rows);
    }
    let inputs = rows.plan.schema().columns();
    let (mut exprs, mut columns) = (Vec::new(), Vec::new());
    for (&source, field) in sources.iter().zip(table.fields()) {
        let value = TypedExpr::new(Expr::Column(inputs[source].clone()), rows.columns[source].ty.clone());
        exprs.push(hive_functions::assign(value, &field.ty, &cx.call)?.expr.alias(&field.name));
        columns.push(OutputColumn { name: field.name.clone(), qualifier: None, ty: field.ty.clone() });
    }
    Ok(ResolvedQuery {
        plan: LogicalPlanBuilder::from(rows.plan).project(exprs)?.build()?,
        columns,
        ordered: rows.ordered,
    })
}
