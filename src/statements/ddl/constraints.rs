//! Checks constraints when they are declared, and keeps them true to the columns when those change.
//!
//! Writes enforce NOT NULL, DEFAULT and CHECK. Keys are only declared, as in Hive.

use hive_catalog::{Constraint, ConstraintKind, Field, Table, TableKind};
use hive_dialect::ast::{self, Expr, ExprKind, Ident};
use hive_dialect::resolver::evaluate;
use hive_serde::Column;
use itertools::Itertools;

use super::{columns, splice};
use crate::session::StatementContext;
use crate::statements::quoting;
use crate::{Error, Result};

pub(super) fn add(cx: &StatementContext, table: &mut Table, written: &[ast::Constraint]) -> Result<()> {
    let fields = table.fields().cloned().collect_vec();
    // A foreign key may refer to a key that the same statement declares after it.
    for written in
        written.iter().sorted_by_key(|written| matches!(written.kind, ast::ConstraintKind::ForeignKey { .. }))
    {
        let constraint = declare(cx, table, &fields, written).map_err(|error| error.at(written.span))?;
        // A column has one default, and is NOT NULL once.
        let is_single = matches!(constraint.kind, ConstraintKind::NotNull | ConstraintKind::Default(_));
        let same_kind =
            |other: &Constraint| std::mem::discriminant(&other.kind) == std::mem::discriminant(&constraint.kind);
        table.constraints.retain(|other| !(is_single && same_kind(other) && other.columns == constraint.columns));
        if table.constraints.iter().any(|other| other.name == constraint.name) {
            return Err(Error::invalid(format!("constraint '{}' already exists", constraint.name)).at(written.span));
        }
        if constraint.kind == ConstraintKind::PrimaryKey && table.constraints.iter().any(same_kind) {
            return Err(Error::invalid(format!("{} already has a primary key", table.name)).at(written.span));
        }
        table.constraints.push(constraint);
    }
    Ok(())
}

fn declare(cx: &StatementContext, table: &Table, fields: &[Field], written: &ast::Constraint) -> Result<Constraint> {
    let columns = columns::known(fields, &written.columns)?;
    let (prefix, kind) = match &written.kind {
        ast::ConstraintKind::NotNull => ("nn", ConstraintKind::NotNull),
        ast::ConstraintKind::PrimaryKey => ("pk", ConstraintKind::PrimaryKey),
        ast::ConstraintKind::Unique => ("uk", ConstraintKind::Unique),
        ast::ConstraintKind::ForeignKey { table: parent, columns: parent_columns } => {
            ("fk", foreign_key(cx, table, &columns, parent, parent_columns)?)
        }
        ast::ConstraintKind::Default(value) => {
            check_default(cx, &value.tree, &fields[columns::position(fields, &written.columns[0])?])?;
            ("dc", ConstraintKind::Default(value.source.clone()))
        }
        ast::ConstraintKind::Check(condition) => {
            check_condition(cx, &condition.tree, table)?;
            (
                "ck",
                ConstraintKind::Check(requote(&condition.source, condition.span.start, &condition.tree, |name| name)),
            )
        }
    };
    let enabled = written.enable.unwrap_or(true);
    let name =
        written.name.as_ref().map_or_else(|| format!("{prefix}_{}", uuid::Uuid::new_v4().simple()), Ident::to_string);
    let constraint =
        Constraint { name, kind, columns, enabled, validated: false, rely: written.rely.unwrap_or(enabled) };
    if written.validate == Some(true) {
        return Err(Error::invalid("VALIDATE is not supported, as in Hive; write NOVALIDATE"));
    }
    if enabled {
        check_enforceable(table, &constraint)?;
    }
    Ok(constraint)
}

fn check_enforceable(table: &Table, constraint: &Constraint) -> Result<()> {
    let problem = match constraint.kind {
        ConstraintKind::PrimaryKey | ConstraintKind::Unique | ConstraintKind::ForeignKey { .. } => "a key",
        _ if table.kind == TableKind::External => "a constraint on an external table",
        _ if table.partition_keys.iter().any(|key| constraint.columns.contains(&key.name)) => {
            "a constraint on a partition key"
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("{problem} is never enforced; declare it with DISABLE NOVALIDATE")))
}

fn foreign_key(
    cx: &StatementContext,
    table: &Table,
    columns: &[String],
    parent: &ast::ObjectName,
    written: &[Ident],
) -> Result<ConstraintKind> {
    let parent = if cx.table_name(parent) == table.name { table.clone() } else { cx.table(parent)? };
    let parent_columns = columns::known(&parent.fields().cloned().collect_vec(), written)?;
    let is_key = |key: &Constraint| {
        matches!(key.kind, ConstraintKind::PrimaryKey | ConstraintKind::Unique)
            && key.columns.iter().sorted().eq(parent_columns.iter().sorted())
    };
    if !parent.constraints.iter().any(is_key) {
        return Err(Error::invalid(format!(
            "{} has no primary or unique key on ({})",
            parent.name,
            parent_columns.join(", ")
        )));
    }
    let types = |table: &Table, names: &[String]| -> Vec<_> {
        names
            .iter()
            .map(|name| table.fields().find(|field| field.name == *name).map(|field| field.ty.clone()))
            .collect()
    };
    if types(table, columns) != types(&parent, &parent_columns) {
        return Err(Error::invalid(format!(
            "a foreign key's columns must match those of {} in number and type",
            parent.name
        )));
    }
    Ok(ConstraintKind::ForeignKey { parent: parent.name, parent_columns })
}

fn check_default(cx: &StatementContext, value: &Expr, field: &Field) -> Result<()> {
    cx.resolve(|resolver| {
        let given = resolver.resolve_expression(value, &[])?;
        // Such as `surrogate_key()`, which has a value only in a write.
        let is_known = !given.expr.is_volatile() && !evaluate(&given)?.is_null();
        let stored = hive_functions::assign(given, &field.ty, &cx.call)?;
        if is_known && evaluate(&stored)?.is_null() {
            let message = format!("this is no value for column '{}' of type {}", field.name, field.ty);
            return Err(hive_dialect::Error::new(message, value.span));
        }
        Ok(())
    })
}

fn check_condition(cx: &StatementContext, condition: &Expr, table: &Table) -> Result<()> {
    let columns: Vec<Column> = table.fields().map(Field::column).collect();
    match cx.resolve(|resolver| resolver.resolve_expression(condition, &columns))?.ty {
        hive_serde::HiveType::Boolean => Ok(()),
        other => Err(Error::invalid(format!("CHECK takes a boolean condition, not {other}")).at(condition.span)),
    }
}

/// The text of a condition with each column renamed and put in backticks.
fn requote<'a>(text: &str, offset: usize, condition: &'a Expr, rename: impl Fn(&'a str) -> &'a str) -> String {
    splice(text, offset, columns_in(condition).map(|column| (column.span, quoting::name(rename(&column.name)))))
}

/// In the order of the text.
fn columns_in(expr: &Expr) -> impl Iterator<Item = &Ident> {
    let (mut pending, mut found) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        if let ExprKind::Column(column) = &expr.kind {
            found.push(column);
        }
        pending.extend(expr.children());
    }
    found.into_iter().sorted_by_key(|column| column.span.start)
}

pub(super) fn rename_column(table: &mut Table, old: &str, new: &str) -> Result<()> {
    for constraint in &mut table.constraints {
        constraint.columns.iter_mut().filter(|name| *name == old).for_each(|name| *name = new.to_owned());
        if let ConstraintKind::Check(text) = &mut constraint.kind {
            let condition = hive_dialect::parse_expression(text)?;
            *text = requote(text, 0, &condition, |name| if name == old { new } else { name });
        }
    }
    Ok(())
}

/// Drops the constraints whose columns are gone, and checks the others against the new types.
pub(super) fn follow_columns(cx: &StatementContext, table: &mut Table) -> Result<()> {
    for constraint in std::mem::take(&mut table.constraints) {
        let field = |name: &String| table.fields().find(|field| field.name == *name);
        let expr = match &constraint.kind {
            ConstraintKind::Default(text) | ConstraintKind::Check(text) => Some(hive_dialect::parse_expression(text)?),
            _ => None,
        };
        let mut used = constraint.columns.iter().chain(expr.iter().flat_map(columns_in).map(|column| &column.name));
        if let Some(gone) = used.find(|name| field(name).is_none()) {
            cx.notices.add(format!("Constraint {} was dropped with column '{gone}'", constraint.name));
            continue;
        }
        drop(used);
        let checked = match (&constraint.kind, &expr, constraint.columns.first().and_then(field)) {
            (ConstraintKind::Default(_), Some(value), Some(field)) => check_default(cx, value, field),
            (_, Some(condition), _) => check_condition(cx, condition, table),
            _ => Ok(()),
        };
        checked.map_err(|error| {
            Error::invalid(format!("drop constraint {} first: {}", constraint.name, error.message()))
        })?;
        table.constraints.push(constraint);
    }
    Ok(())
}
