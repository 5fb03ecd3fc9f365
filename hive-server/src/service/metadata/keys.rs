//! Primary and foreign keys. These calls take names, not patterns.

use datafusion_hive::Result;
use hive_catalog::{Constraint, ConstraintKind, Table, TableName};

use super::objects::{matching_tables, row_of};
use super::{Cursor, Row, Session, result};
use crate::thrift::messages::{ObjectsRequest, ReferencesRequest};

/// A name that is left out fits any table.
fn is_named(table: &TableName, schema: Option<&str>, name: Option<&str>) -> bool {
    let fits = |wanted: Option<&str>, name: &str| {
        wanted.is_none_or(|wanted| wanted.is_empty() || wanted.eq_ignore_ascii_case(name))
    };
    fits(schema, &table.database) && fits(name, &table.name)
}

fn named_tables(session: &Session, schema: Option<&str>, name: Option<&str>) -> Result<Vec<Table>> {
    let mut tables = matching_tables(session, schema, name)?;
    tables.retain(|table| is_named(&table.name, schema, name));
    Ok(tables)
}

fn primary_key(table: &Table) -> Option<&Constraint> {
    table.constraints.iter().find(|constraint| constraint.kind == ConstraintKind::PrimaryKey)
}

pub fn primary_keys(session: &Session, request: &ObjectsRequest) -> Result<Cursor> {
    let mut rows = Vec::new();
    for table in named_tables(session, request.schema.as_deref(), request.name.as_deref())? {
        let Some(key) = primary_key(&table) else { continue };
        let row = |(column, place)| {
            row_of(&table).with("COLUMN_NAME", column).with("KEY_SEQ", place).with("PK_NAME", &key.name)
        };
        rows.extend(key.columns.iter().zip(1..).map(row));
    }
    result("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEY_SEQ:int PK_NAME", rows)
}

pub fn references(session: &Session, request: &ReferencesRequest) -> Result<Cursor> {
    let mut rows = Vec::new();
    for table in named_tables(session, request.schema.as_deref(), request.table.as_deref())? {
        for key in &table.constraints {
            if let ConstraintKind::ForeignKey { parent, parent_columns } = &key.kind
                && is_named(parent, request.parent_schema.as_deref(), request.parent_table.as_deref())
            {
                let parent_table = session.hive.snapshot()?.find_table(parent)?;
                let parent_key = parent_table.as_ref().and_then(primary_key).map(|key| &key.name);
                rows.extend(key.columns.iter().zip(parent_columns).zip(1..).map(|((column, parent_column), place)| {
                    reference_row(parent, &table.name)
                        .with("PKCOLUMN_NAME", parent_column)
                        .with("FKCOLUMN_NAME", column)
                        .with("KEY_SEQ", place)
                        .with("FK_NAME", &key.name)
                        .with_any("PK_NAME", parent_key)
                }));
            }
        }
    }
    result(
        "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME FKCOLUMN_NAME \
         KEY_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int",
        rows,
    )
}

fn reference_row(parent: &TableName, child: &TableName) -> Row {
    let row = Row::default()
        .with("PKTABLE_SCHEM", &parent.database)
        .with("PKTABLE_NAME", &parent.name)
        .with("FKTABLE_SCHEM", &child.database)
        .with("FKTABLE_NAME", &child.name);
    ["UPDATE_RULE", "DELETE_RULE", "DEFERRABILITY"].into_iter().fold(row, |row, column| row.with(column, 0))
}
