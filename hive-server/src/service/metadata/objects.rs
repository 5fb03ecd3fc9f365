//! Databases, tables, columns and functions.

use datafusion_hive::Result;
use hive_catalog::{ConstraintKind, Field, Table, TableKind, TableName};
use hive_functions::Kind;
use itertools::Itertools;

use super::{Cursor, Row, Session, name_pattern, result, types};
use crate::thrift::messages::{ColumnsRequest, ObjectsRequest};

pub fn catalogs(_: &Session, _: &ObjectsRequest) -> Result<Cursor> {
    result("TABLE_CAT", Vec::new())
}

pub fn schemas(session: &Session, request: &ObjectsRequest) -> Result<Cursor> {
    let pattern = name_pattern(request.schema.as_deref())?;
    let names = session.hive.snapshot()?.database_names()?.into_iter().filter(|name| pattern.is_match(name));
    result(
        "TABLE_SCHEM TABLE_CATALOG",
        names.map(|name| Row::default().with("TABLE_SCHEM", name).with("TABLE_CATALOG", "")).collect(),
    )
}

/// Only the tables whose names match are loaded.
pub(super) fn matching_tables(session: &Session, schema: Option<&str>, table: Option<&str>) -> Result<Vec<Table>> {
    let (catalog, schemas, names) = (session.hive.snapshot()?, name_pattern(schema)?, name_pattern(table)?);
    let mut tables = Vec::new();
    for database in catalog.database_names()?.iter().filter(|name| schemas.is_match(name)) {
        for name in catalog.table_names(database)?.iter().filter(|name| names.is_match(name)) {
            tables.extend(catalog.find_table(&TableName::new(database, name))?);
        }
    }
    Ok(tables)
}

pub(super) fn row_of(table: &Table) -> Row {
    Row::default().with("TABLE_SCHEM", &table.name.database).with("TABLE_NAME", &table.name.name)
}

/// JDBC's name for a kind of table, and the metastore's.
fn kind_names(kind: TableKind) -> [&'static str; 2] {
    match kind {
        TableKind::Managed => ["TABLE", "MANAGED_TABLE"],
        TableKind::External => ["TABLE", "EXTERNAL_TABLE"],
        TableKind::View => ["VIEW", "VIRTUAL_VIEW"],
        TableKind::MaterializedView => ["MATERIALIZED_VIEW"; 2],
    }
}

pub fn table_types(_: &Session, _: &ObjectsRequest) -> Result<Cursor> {
    let kinds = [TableKind::Managed, TableKind::View, TableKind::MaterializedView];
    result("TABLE_TYPE", kinds.map(|kind| Row::default().with("TABLE_TYPE", kind_names(kind)[0])).into())
}

pub fn tables(session: &Session, request: &ObjectsRequest) -> Result<Cursor> {
    let is_wanted = |table: &&Table| {
        request.types.is_empty()
            || request.types.iter().any(|wanted| kind_names(table.kind).contains(&wanted.to_uppercase().as_str()))
    };
    let row = |table: &Table| {
        row_of(table)
            .with("TABLE_CAT", "")
            .with("TABLE_TYPE", kind_names(table.kind)[0])
            .with_any("REMARKS", table.properties.get("comment"))
    };
    let tables = matching_tables(session, request.schema.as_deref(), request.name.as_deref())?;
    result(
        "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME SELF_REFERENCING_COL_NAME \
         REF_GENERATION",
        tables.iter().filter(is_wanted).map(row).collect(),
    )
}

pub fn columns(session: &Session, request: &ColumnsRequest) -> Result<Cursor> {
    let (pattern, mut rows) = (name_pattern(request.column.as_deref())?, Vec::new());
    for table in matching_tables(session, request.schema.as_deref(), request.table.as_deref())? {
        let fields = table.fields().zip(1..).filter(|(field, _)| pattern.is_match(&field.name));
        rows.extend(fields.map(|(field, position)| column_row(&table, field).with("ORDINAL_POSITION", position)));
    }
    result(
        "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int BUFFER_LENGTH:tinyint \
         DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF SQL_DATA_TYPE:int SQL_DATETIME_SUB:int \
         CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE \
         SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT",
        rows,
    )
}

fn column_row(table: &Table, field: &Field) -> Row {
    let mut constraints = table.constraints.iter().filter(|constraint| constraint.columns.contains(&field.name));
    let is_nullable = !constraints.any(|constraint| constraint.kind == ConstraintKind::PrimaryKey);
    types::with_column_type(row_of(table), &field.ty)
        .with("COLUMN_NAME", &field.name)
        .with("NULLABLE", i32::from(is_nullable))
        .with("IS_NULLABLE", if is_nullable { "YES" } else { "NO" })
        .with_any("REMARKS", field.comment.as_ref())
        .with("IS_AUTO_INCREMENT", "NO")
}

pub fn functions(session: &Session, request: &ObjectsRequest) -> Result<Cursor> {
    // JDBC's codes for what a function returns.
    let (unknown, no_table, table) = (0, 1, 2);
    let mut found = Vec::new();
    for function in hive_functions::functions() {
        let returns = if function.kind() == Kind::Table { table } else { no_table };
        found.extend(
            function.names().map(|name| (name.to_owned(), function.description, returns, function.java_class())),
        );
    }
    found.extend(
        hive_java::BuiltIn::ALL.iter().map(|it| (it.name.to_owned(), it.summary, no_table, it.class.to_owned())),
    );
    let catalog = session.hive.snapshot()?;
    for database in catalog.database_names()? {
        let stored = catalog.functions(&database)?.into_iter();
        found
            .extend(stored.map(|function| (format!("{database}.{}", function.name), "", unknown, function.class_name)));
    }
    let pattern = name_pattern(request.name.as_deref())?;
    let rows = found.into_iter().filter(|(name, ..)| pattern.is_match(name)).sorted().map(
        |(name, remarks, returns, class)| {
            Row::default()
                .with("FUNCTION_NAME", name)
                .with("REMARKS", remarks)
                .with("FUNCTION_TYPE", returns)
                .with("SPECIFIC_NAME", class)
        },
    );
    result("FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME", rows.collect())
}
