//! Answers the resolver's questions about tables and functions.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::TableReference;
use datafusion::datasource::provider_as_source;
use datafusion::execution::FunctionRegistry;
use hive_catalog::scan::{Sample, TableScan};
use hive_catalog::{ConstraintKind, Field, Table, TableName};
use hive_dialect::ast::{ObjectName, Span, Statement};
use hive_dialect::resolver::{self, Catalog, Constraints, FileSample, Relation, ScanOptions, UserFunction, View};
use hive_java::BuiltIn;
use hive_serde::{Column, HiveType};

use super::{Definition, StatementContext};
use crate::statements::ddl::storage::permitted;
use crate::{Error, ErrorKind, Result};

/// The tables that the host's owner registered, under the names by which a statement asks for them.
#[derive(Default)]
pub(super) struct HostTables(pub HashMap<TableName, Arc<dyn TableProvider>>);

impl HostTables {
    /// A Hive table hides a registered one of the same name.
    pub async fn load(cx: &StatementContext, statement: &Statement) -> Result<Self> {
        let host = &cx.session.host;
        let mut tables = HashMap::new();
        for name in statement.references().tables() {
            let reference = match &name.database {
                Some(schema) => TableReference::partial(schema.as_str(), name.name.as_str()),
                None => TableReference::bare(name.name.as_str()),
            };
            let full_name = cx.table_name(name);
            if host.table_exist(reference.clone()).unwrap_or(false) && cx.warehouse.find_table(&full_name)?.is_none() {
                tables.insert(full_name, host.table_provider(reference).await?);
            }
        }
        Ok(Self(tables))
    }
}

pub(super) struct Names<'a> {
    cx: &'a StatementContext,
    /// The resolver's errors have no kind, so that of a failed look-up waits here.
    failure: Cell<Option<ErrorKind>>,
}

impl<'a> Names<'a> {
    pub fn new(cx: &'a StatementContext) -> Self {
        Self { cx, failure: Cell::new(None) }
    }

    pub fn classify(&self, error: hive_dialect::Error) -> Error {
        Error::from(error).with_kind(self.failure.get().unwrap_or(ErrorKind::Invalid))
    }

    fn find(&self, name: &ObjectName, options: &ScanOptions) -> Result<Relation> {
        let full_name = self.cx.table_name(name);
        if let Some(provider) = self.cx.host_tables.0.get(&full_name) {
            return host_relation(full_name, provider, options);
        }
        let table = self.cx.table(name)?;
        match &table.view {
            Some(text) if table.location.is_none() => Ok(Relation::View(Arc::new(View {
                text: text.expanded.clone(),
                default_database: text.database.clone(),
                columns: table.fields().map(Field::column).collect(),
            }))),
            _ => self.stored_relation(table, options),
        }
    }

    /// There is none for a function in the table of built-in ones.
    fn definition(&self, database: Option<&str>, name: &str) -> Result<Option<Definition>> {
        if database.is_none() {
            let temporary = self.cx.session.choices().functions.get(name).cloned();
            let found = temporary.or_else(|| BuiltIn::named(name).map(Definition::of_built_in));
            if found.is_some() || hive_functions::lookup(name).is_some() {
                return Ok(found);
            }
        }
        if let Some(stored) = self.cx.warehouse.find_function(database.unwrap_or(&self.cx.database), name)? {
            return Ok(Some(Definition::of(stored)));
        }
        let host = &self.cx.session.host;
        let scalar = host.udf(name).map(UserFunction::Scalar);
        let aggregate = |_| host.udaf(name).map(UserFunction::Aggregate);
        let registered = scalar.or_else(aggregate).or_else(|_| host.udwf(name).map(UserFunction::Window));
        Ok(registered.ok().filter(|_| database.is_none()).map(Definition::Native))
    }

    fn stored_relation(&self, mut table: Table, options: &ScanOptions) -> Result<Relation> {
        table.properties.extend(permitted(self.cx, options.properties.iter().cloned())?);
        let table = Arc::new(self.cx.files().as_queried(&table)?);
        let scan = TableScan::new(self.cx.files(), table.clone()).with_virtual_columns();
        let scan = match options.sample {
            Some(FileSample::Percent(percent)) => scan.with_sample(Sample::Percent(percent)),
            Some(FileSample::Bytes(bytes)) => scan.with_sample(Sample::Bytes(bytes)),
            Some(FileSample::Bucket { bucket, buckets }) => scan.with_sample(Sample::Bucket { bucket, buckets }),
            None => scan,
        };
        Ok(Relation::Table(Arc::new(resolver::Table {
            database: table.name.database.clone(),
            name: table.name.name.clone(),
            columns: table.storage.columns.iter().map(Field::column).collect(),
            partition_keys: table.partition_keys.iter().map(Field::column).collect(),
            virtual_columns: TableScan::virtual_columns(&table),
            source: provider_as_source(Arc::new(scan)),
            bucketing: table.storage.bucketing.as_ref().map(|bucketing| resolver::Bucketing {
                columns: bucketing.columns.clone(),
                buckets: bucketing.count,
                version: if table.properties.get("bucketing_version").is_some_and(|version| version == "2") {
                    2
                } else {
                    1
                },
            }),
            constraints: enforced_constraints(&table),
        })))
    }
}

impl Catalog for Names<'_> {
    fn relation(
        &self,
        database: &str,
        name: &str,
        options: &ScanOptions,
        span: Span,
    ) -> hive_dialect::Result<Relation> {
        let database = (database != self.cx.database).then(|| database.to_owned());
        self.find(&ObjectName { database, name: name.to_owned(), span }, options).map_err(|error| {
            self.failure.set(Some(error.kind));
            hive_dialect::Error::new(error.message(), span)
        })
    }

    fn function(&self, database: Option<&str>, name: &str) -> hive_dialect::Result<Option<UserFunction>> {
        let found = self.definition(database, name).and_then(|found| found.map(|it| self.cx.callable(it)).transpose());
        found.map_err(|error| {
            self.failure.set(Some(error.kind));
            hive_dialect::Error::unplaced(error.message())
        })
    }

    fn function_names(&self) -> Vec<String> {
        let host = &self.cx.session.host;
        let temporary: Vec<_> = self.cx.session.choices().functions.keys().cloned().collect();
        let built_in = BuiltIn::ALL.iter().map(|function| function.name.to_owned());
        temporary.into_iter().chain(built_in).chain(host.udfs()).chain(host.udafs()).collect()
    }
}

fn host_relation(name: TableName, provider: &Arc<dyn TableProvider>, options: &ScanOptions) -> Result<Relation> {
    if *options != ScanOptions::default() {
        return Err(Error::unsupported(format!(
            "sampling files or setting properties of the registered table {}",
            name.name
        )));
    }
    let column = |field: &arrow::datatypes::FieldRef| match HiveType::for_arrow(field.data_type()) {
        Some(ty) => Ok(Column::new(field.name().to_lowercase(), ty)),
        None => Err(Error::invalid(format!("no Hive type holds column {} ({})", field.name(), field.data_type()))),
    };
    Ok(Relation::Table(Arc::new(resolver::Table {
        database: name.database,
        name: name.name,
        columns: provider.schema().fields().iter().map(column).collect::<Result<_>>()?,
        partition_keys: Vec::new(),
        virtual_columns: Vec::new(),
        source: provider_as_source(provider.clone()),
        bucketing: None,
        constraints: Constraints::default(),
    })))
}

fn enforced_constraints(table: &Table) -> Constraints {
    let mut enforced = Constraints::default();
    for constraint in table.constraints.iter().filter(|constraint| constraint.enabled) {
        let columns = constraint.columns.iter().cloned();
        match &constraint.kind {
            ConstraintKind::NotNull => enforced.not_null.extend(columns),
            ConstraintKind::Default(value) => enforced.defaults.extend(columns.map(|column| (column, value.clone()))),
            ConstraintKind::Check(condition) => enforced.checks.push((constraint.name.clone(), condition.clone())),
            ConstraintKind::PrimaryKey | ConstraintKind::Unique | ConstraintKind::ForeignKey { .. } => {}
        }
    }
    enforced
}
