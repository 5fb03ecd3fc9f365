//! The rules for a table's columns.

use std::collections::HashSet;

use hive_catalog::{Field, Table};
use hive_dialect::ast::{ColumnDef, Ident};
use hive_serde::HiveType;

use crate::{Error, Result};

const VIRTUAL_COLUMNS: [&str; 5] =
    ["block__offset__inside__file", "grouping__id", "input__file__name", "row__id", "row__is__deleted"];

pub(super) fn field(column: &ColumnDef) -> Result<Field> {
    let name = &column.name.name;
    let problem = if name.contains(['.', ':']) {
        "a column's name cannot hold '.' or ':'".to_owned()
    } else if VIRTUAL_COLUMNS.contains(&name.as_str()) {
        format!("{name} is the name of a virtual column")
    } else {
        return Ok(Field { name: name.clone(), ty: column.ty.clone(), comment: column.comment.clone() });
    };
    Err(Error::invalid(problem).at(column.name.span))
}

pub(super) fn fields(columns: &[ColumnDef]) -> Result<Vec<Field>> {
    refuse_repeats(columns.iter().map(|column| &column.name), "column")?;
    columns.iter().map(field).collect()
}

pub(super) fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a Ident>, noun: &str) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(&name.name)) {
        Some(name) => Err(Error::invalid(format!("{noun} '{name}' is named twice")).at(name.span)),
        None => Ok(()),
    }
}

pub(super) fn position<'a>(fields: impl IntoIterator<Item = &'a Field>, name: &Ident) -> Result<usize> {
    let names: Vec<_> = fields.into_iter().map(|field| &field.name).collect();
    let position = names.iter().position(|known| **known == name.name);
    Ok(position.ok_or_else(|| hive_dialect::Error::unknown("column", &name.name, names, name.span))?)
}

/// `names`, each of which must be one of `fields`, once.
pub(super) fn known<'a>(fields: &[Field], names: impl IntoIterator<Item = &'a Ident> + Clone) -> Result<Vec<String>> {
    refuse_repeats(names.clone(), "column")?;
    names.into_iter().map(|name| position(fields, name).map(|_| name.name.clone())).collect()
}

/// What must hold for any table or view, however it came by its columns.
pub(super) fn check(table: &Table) -> Result<()> {
    if table.storage.columns.is_empty() {
        return Err(Error::invalid(format!("{} needs at least one column that is not a partition key", table.name)));
    }
    let mut seen = HashSet::new();
    if let Some(field) = table.fields().find(|field| !seen.insert(&field.name)) {
        let is_key = table.partition_keys.iter().any(|key| key.name == field.name);
        let advice = if is_key { "; a partition key is not listed among the other columns" } else { "" };
        return Err(Error::invalid(format!("{} would have two columns named '{}'{advice}", table.name, field.name)));
    }
    if let Some(key) = table.partition_keys.iter().find(|key| !key.ty.is_primitive()) {
        return Err(Error::invalid(format!("partition key '{}' must have a primitive type, not {}", key.name, key.ty)));
    }
    // Other engines read a type from its name, in which nothing is quoted.
    match table.fields().find(|field| field.ty.to_string().parse::<HiveType>().ok().as_ref() != Some(&field.ty)) {
        Some(field) => {
            Err(Error::invalid(format!("a field's name in column '{}' cannot be stored: {}", field.name, field.ty)))
        }
        None => Ok(()),
    }
}
