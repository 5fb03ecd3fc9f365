//! Finds the partitions that a statement means.
//!
//! Values are compared in their key's type, so `month=1` finds a partition that another engine named `month=01`.

use std::collections::HashSet;
use std::ops::Bound;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::common::DFSchema;
use datafusion::execution::context::ExecutionProps;
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::create_physical_expr;
use hive_catalog::{Field, KeyFilter, KeyRanges, Partition, PartitionFilter, Table};
use hive_dialect::ast::{self, BinaryOp, ExprKind, Ident, PartitionSelector, PartitionSpec, PartitionValue, Span};
use hive_functions::TypedExpr;
use hive_serde::Column;
use hive_serde::text::parse_array;
use hive_serde::types::schema_of;

use crate::session::StatementContext;
use crate::{Error, Result};

/// A value for each partition key, as a partition's name spells it; None where `spec` leaves the key open.
pub(crate) fn spec(cx: &StatementContext, table: &Table, spec: &PartitionSpec) -> Result<Vec<Option<String>>> {
    let mut values = vec![None; table.partition_keys.len()];
    let mut seen = HashSet::new();
    for key in &spec.keys {
        let index = key_index(table, &key.column)?;
        if !seen.insert(index) {
            return Err(Error::invalid(format!("partition key '{}' is given twice", key.column)).at(key.column.span));
        }
        values[index] = key.value.as_ref().map(|value| text_of(cx, value, &table.partition_keys[index])).transpose()?;
    }
    Ok(values)
}

/// Like [`spec`], where one partition is meant.
pub(crate) fn full_spec(cx: &StatementContext, table: &Table, written: &PartitionSpec) -> Result<Vec<String>> {
    let needed =
        |key: &Field| Error::invalid(format!("partition key '{}' needs a value here", key.name)).at(written.span);
    let values = spec(cx, table, written)?.into_iter().zip(&table.partition_keys);
    values.map(|(value, key)| value.ok_or_else(|| needed(key))).collect()
}

/// The partitions that have the given values, or all of them.
pub(crate) fn matching(
    cx: &StatementContext,
    table: &Table,
    written: Option<&PartitionSpec>,
) -> Result<Vec<Partition>> {
    let Some(written) = written else { return Ok(cx.warehouse.partitions(table, &PartitionFilter::default())?) };
    spec(cx, table, written)?;
    let given = written.keys.iter().filter_map(|key| Some((key.column.clone(), BinaryOp::Eq, key.value.clone()?)));
    selected(cx, table, &PartitionSelector { comparisons: given.collect(), span: written.span })
}

/// Like [`matching`], where finding none is a mistake.
pub(crate) fn existing(cx: &StatementContext, table: &Table, written: &PartitionSpec) -> Result<Vec<Partition>> {
    Some(matching(cx, table, Some(written))?)
        .filter(|found| !found.is_empty())
        .ok_or_else(|| not_found(table, written.span))
}

/// The one partition that `written` names.
pub(crate) fn single(cx: &StatementContext, table: &Table, written: &PartitionSpec) -> Result<Partition> {
    match cx.warehouse.find_partition(table, &full_spec(cx, table, written)?)? {
        Some(partition) => Ok(partition),
        None => Ok(existing(cx, table, written)?.swap_remove(0)),
    }
}

pub(crate) fn not_found(table: &Table, span: Span) -> Error {
    Error::new(crate::ErrorKind::PartitionNotFound, format!("Partition not found in {}", table.name)).at(span)
}

/// The partitions that pass every comparison.
pub(crate) fn selected(cx: &StatementContext, table: &Table, selector: &PartitionSelector) -> Result<Vec<Partition>> {
    let (mut filter, mut conditions) = (PartitionFilter::default(), Vec::new());
    for (column, op, value) in &selector.comparisons {
        let index = key_index(table, column)?;
        let key = &table.partition_keys[index];
        let text = if *op == BinaryOp::Like { String::new() } else { text_of(cx, value, key)? };
        let is_default = text == cx.warehouse.default_partition_name();
        if *op == BinaryOp::Eq && (is_default || key.ty.is_text()) {
            let bound = Bound::Included(text);
            filter.0.push(KeyFilter { key: index, ranges: KeyRanges::Text(vec![(bound.clone(), bound)]) });
            continue;
        }
        if *op == BinaryOp::Eq
            && key.ty.is_integer()
            && let Ok(bound) = text.parse().map(Bound::Included)
        {
            filter.0.push(KeyFilter { key: index, ranges: KeyRanges::Number(vec![(bound, bound)]) });
        }
        conditions.push(comparison(column, key, *op, value, (!is_default).then_some(text))?);
    }
    let mut partitions = cx.warehouse.partitions(table, &filter)?;
    for condition in &conditions {
        let values: Vec<_> = partitions.iter().map(|partition| partition.values.clone()).collect();
        let mut passes = passing(cx, table, &values, condition)?.into_iter();
        partitions.retain(|_| passes.next().unwrap_or(false));
    }
    Ok(partitions)
}

/// `text` is None for the default partition, which stands for NULL.
fn comparison(
    column: &Ident,
    key: &Field,
    op: BinaryOp,
    value: &PartitionValue,
    text: Option<String>,
) -> Result<ast::Expr> {
    let span = column.span.to(value.expr.span);
    let node = |kind| Box::new(ast::Expr { kind, span });
    let left = node(ExprKind::Column(column.clone()));
    let kind = match (op, text) {
        (BinaryOp::NotEq, None) => ExprKind::Is { operand: left, test: ast::IsTest::Null, negated: true },
        (_, None) => return Err(Error::invalid("the default partition can be compared only with = and !=").at(span)),
        (BinaryOp::Like, _) => ExprKind::Binary { op, left, right: Box::new(value.expr.clone()) },
        (_, Some(text)) => {
            let operand = node(ExprKind::Literal(ast::Literal::String(text)));
            ExprKind::Binary { op, left, right: node(ExprKind::Cast { operand, ty: key.ty.clone(), format: None }) }
        }
    };
    Ok(*node(kind))
}

/// Whether `condition` holds for each partition, given by its values.
pub(crate) fn passing(
    cx: &StatementContext,
    table: &Table,
    values: &[Vec<String>],
    condition: &ast::Expr,
) -> Result<Vec<bool>> {
    let predicate = cx.resolve(|resolver| resolver.resolve_predicate(condition, &key_columns(table)))?;
    Ok(evaluate(cx, table, values, &predicate)?.as_boolean().iter().map(|passes| passes == Some(true)).collect())
}

/// The value of `expr` for each partition.
pub(crate) fn compute(
    cx: &StatementContext,
    table: &Table,
    values: &[Vec<String>],
    expr: &ast::Expr,
) -> Result<ArrayRef> {
    let TypedExpr { expr, .. } = cx.resolve(|resolver| resolver.resolve_expression(expr, &key_columns(table)))?;
    evaluate(cx, table, values, &expr)
}

pub(super) fn evaluate(cx: &StatementContext, table: &Table, values: &[Vec<String>], expr: &Expr) -> Result<ArrayRef> {
    let columns = key_columns(table);
    let null = cx.warehouse.default_partition_name();
    let array = |(index, key): (usize, &Column)| {
        let cells = values.iter().map(|values| values.get(index).filter(|value| *value != null).map(String::as_str));
        parse_array(cells, &key.ty, cx.time_zone)
    };
    let arrays = columns.iter().enumerate().map(array).collect::<hive_serde::Result<_>>()?;
    let batch = RecordBatch::try_new(schema_of(&columns), arrays)?;
    let physical =
        create_physical_expr(expr, &DFSchema::try_from(batch.schema())?, &ExecutionProps::new(), &Default::default())?;
    Ok(physical.evaluate(&batch)?.into_array(values.len())?)
}

fn key_columns(table: &Table) -> Vec<Column> {
    table.partition_keys.iter().map(Field::column).collect()
}

pub(crate) fn require_partitioned(table: &Table) -> Result<()> {
    if table.is_partitioned() {
        Ok(())
    } else {
        Err(Error::invalid(format!("{} is not a partitioned table", table.name)))
    }
}

pub(crate) fn key_index(table: &Table, column: &Ident) -> Result<usize> {
    require_partitioned(table).map_err(|error| error.at(column.span))?;
    let names = || table.partition_keys.iter().map(|key| &key.name);
    let index = names().position(|name| *name == column.name);
    Ok(index.ok_or_else(|| hive_dialect::Error::unknown("partition key", &column.name, names(), column.span))?)
}

fn text_of(cx: &StatementContext, value: &PartitionValue, key: &Field) -> Result<String> {
    cx.resolve(|resolver| resolver.resolve_partition_value(value, &key.column()))
}
