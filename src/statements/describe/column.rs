//! DESCRIBE of one column, or of a part of it.

use hive_catalog::Field;
use hive_dialect::ast::{Detail, Ident};
use hive_serde::text::{write_double, written};
use hive_serde::{Column, HiveType};

use super::{ACCURATE, COLUMNS, FROM_SERDE, Subject, add_field, table_properties};
use crate::session::StatementContext;
use crate::statements::quoting::escape;
use crate::statements::report::Report;
use crate::statements::{json, partitions};
use crate::{Output, Result};

pub(super) fn run(cx: &StatementContext, subject: &Subject, path: &[Ident], detail: Detail) -> Result<Output> {
    let fields = subject.storage().columns.iter().chain(&subject.table.partition_keys);
    let row = HiveType::Struct(fields.map(|field| field.column()).collect());
    let column = path.iter().try_fold(Column::new("", row), |outer, step| part(&outer.ty, step))?;
    if detail == Detail::Formatted {
        return statistics(cx, subject, &column, path.len() == 1);
    }
    let shown = match &column.ty {
        HiveType::Struct(fields) => &fields[..],
        _ => std::slice::from_ref(&column),
    };
    let field = |Column { name, ty }: &Column| Field {
        comment: Some(FROM_SERDE.to_owned()),
        ..Field::new(name.to_lowercase(), ty.clone())
    };
    let fields: Vec<_> = shown.iter().map(field).collect();
    if json::is_wanted(cx) {
        return Ok(json::output(COLUMNS[0], serde_json::json!({ "columns": json::fields(&fields) })));
    }
    let mut report = Report::new(cx, COLUMNS);
    fields.iter().for_each(|field| add_field(&mut report, field, None));
    if let Some(accuracy) = accuracy(subject) {
        report.row(&[ACCURATE, &accuracy]);
    }
    Ok(report.finish())
}

/// Which of the table's statistics are accurate, if any are.
fn accuracy(Subject { table, .. }: &Subject) -> Option<String> {
    let accurate = table_properties(table).remove(ACCURATE)?;
    Some(escape(&accurate, char::is_control, &['"']))
}

fn part(ty: &HiveType, step: &Ident) -> Result<Column> {
    let parts = match ty {
        HiveType::Struct(fields) => fields.to_vec(),
        HiveType::Array(element) => vec![Column::new("$elem$", HiveType::clone(element))],
        HiveType::Map(key, value) => {
            vec![Column::new("$key$", HiveType::clone(key)), Column::new("$value$", HiveType::clone(value))]
        }
        _ => Vec::new(),
    };
    let found = parts.iter().find(|part| part.name.to_lowercase() == step.name).cloned();
    Ok(found.ok_or_else(|| {
        hive_dialect::Error::unknown("column", &step.name, parts.iter().map(|part| &part.name), step.span)
    })?)
}

fn statistics(cx: &StatementContext, subject: &Subject, column: &Column, is_whole: bool) -> Result<Output> {
    let table = &subject.table;
    let found = match &subject.partition {
        _ if !is_whole => None,
        Some(partition) => {
            let mut found = cx.warehouse.with_column_statistics(table, vec![partition.clone()])?;
            found.pop().and_then(|mut partition| partition.column_statistics.remove(&column.name))
        }
        None if table.is_partitioned() => {
            let partitions = cx.warehouse.with_column_statistics(table, partitions::matching(cx, table, None)?)?;
            let each = partitions.iter().filter_map(|partition| partition.column_statistics.get(&column.name).cloned());
            each.reduce(|a, b| a.merged(b, &column.ty)).or_else(|| table.column_statistics.get(&column.name).cloned())
        }
        None => table.column_statistics.get(&column.name).cloned(),
    };
    let found = found.unwrap_or_default();
    let count = |count: Option<u64>| count.map(|count| count.to_string());
    let mut report = Report::new(cx, &["column_property", "value"]);
    for (label, value) in [
        ("col_name", Some(column.name.clone())),
        ("data_type", Some(column.ty.to_string())),
        ("min", found.min.filter(|_| !column.ty.is_text())),
        ("max", found.max.filter(|_| !column.ty.is_text())),
        ("num_nulls", count(found.nulls)),
        ("distinct_count", count(found.distinct)),
        ("avg_col_len", found.average_length.map(|length| written(|out| write_double(out, length)))),
        ("max_col_len", count(found.max_length)),
        ("num_trues", count(found.trues)),
        ("num_falses", count(found.falses)),
        ("bit_vector", None),
        ("comment", Some(FROM_SERDE.to_owned())),
    ] {
        report.row(&[label, &value.unwrap_or_default()]);
    }
    if subject.partition.is_none() {
        report.row(&[ACCURATE, accuracy(subject).as_deref().unwrap_or("{}")]);
    }
    Ok(report.finish())
}
