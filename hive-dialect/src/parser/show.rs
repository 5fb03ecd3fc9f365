//! SHOW and DESCRIBE.

use super::Parser;
use super::name::{is_name, qualified, unqualified};
use super::statement::{DATABASE, transaction};
use crate::ast::{
    Describe, Detail, Ident, Listing, ObjectName, Scope, Show, ShowCompactions, ShowPartitions, Statement,
    TablePartition, TransactionStatement,
};
use crate::lexer::Kind;
use crate::{Error, Result};

const SUBJECTS: &str = "DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, FUNCTIONS, CREATE TABLE, TBLPROPERTIES, \
                        TABLE EXTENDED, CONF, LOCKS, COMPACTIONS or TRANSACTIONS";

impl Parser<'_> {
    pub fn show(&mut self) -> Result<Statement> {
        Ok(if self.eat("TRANSACTIONS") {
            transaction(TransactionStatement::ShowTransactions)
        } else if self.eat("COMPACTIONS") {
            transaction(TransactionStatement::ShowCompactions(self.show_compactions()?))
        } else if self.eat("LOCKS") {
            let scope = if self.at("EXTENDED") { Scope::Warehouse } else { self.scope()? };
            transaction(TransactionStatement::ShowLocks { scope, extended: self.eat("EXTENDED") })
        } else {
            Statement::Show(Box::new(self.show_metadata()?))
        })
    }

    fn show_metadata(&mut self) -> Result<Show> {
        Ok(if self.eat_any(&["DATABASES", "SCHEMAS"]) {
            Show::Databases { pattern: self.pattern()? }
        } else if let Some(extended) = self.choose(&[("TABLES", false), ("EXTENDED TABLES", true)]) {
            let listing = self.listing()?;
            let table_type = self.clause("WHERE", |p| {
                (if p.eat("`TABLE_TYPE`") { p.equals() } else { p.expect("TABLE_TYPE =") }).and_then(|()| p.text())
            })?;
            Show::Tables { listing, extended, table_type }
        } else if self.eat("VIEWS") {
            Show::Views(self.listing()?)
        } else if self.eat("MATERIALIZED VIEWS") {
            Show::MaterializedViews(self.listing()?)
        } else if self.eat("TABLE EXTENDED") {
            Show::TableStatus { listing: self.listing()?, partition: self.optional_partition()? }
        } else if let Some(sorted) = self.choose(&[("COLUMNS", false), ("SORTED COLUMNS", true)]) {
            self.show_columns(sorted)?
        } else if self.eat("PARTITIONS") {
            let (target, filter) = (self.table_partition()?, self.clause("WHERE", Self::expr)?);
            Show::Partitions(Box::new(ShowPartitions {
                target,
                filter,
                order_by: self.order_by()?,
                limit: self.limit()?,
            }))
        } else if self.eat("FUNCTIONS") {
            Show::Functions { pattern: self.pattern()? }
        } else if self.eat_any(&["CREATE DATABASE", "CREATE SCHEMA"]) {
            Show::CreateDatabase(self.ident_for("a database name")?)
        } else if self.eat_any(&["CREATE TABLE", "CREATE VIEW"]) {
            Show::CreateTable(self.object_name()?)
        } else if self.eat("TBLPROPERTIES") {
            let table = self.object_name()?;
            Show::Properties { table, key: self.at("(").then(|| self.in_parens(Self::string)).transpose()? }
        } else if self.eat("CONF") {
            Show::Conf(self.text()?)
        } else {
            return Err(self.expected(SUBJECTS));
        })
    }

    fn listing(&mut self) -> Result<Listing> {
        let database = self.eat_any(&["IN", "FROM"]).then(|| self.ident_for("a database name")).transpose()?;
        Ok(Listing { database, pattern: self.pattern()? })
    }

    /// `[LIKE] 'pattern'`, or a bare name in place of the string.
    fn pattern(&mut self) -> Result<Option<String>> {
        let required = self.eat("LIKE");
        if is_name(self.peek()) {
            self.object_name().map(|name| Some(name.to_string()))
        } else {
            (required || self.peek().kind == Kind::String).then(|| self.string()).transpose()
        }
    }

    fn show_columns(&mut self, sorted: bool) -> Result<Show> {
        self.expect_choice(&[("IN", ()), ("FROM", ())])?;
        let mut table = self.object_name()?;
        let Listing { database, pattern } = self.listing()?;
        if let Some(database) = database
            && table.database.replace(database.name).is_some()
        {
            return Err(Error::new("the database is named twice", database.span));
        }
        Ok(Show::Columns { table, pattern, sorted })
    }

    fn scope(&mut self) -> Result<Scope> {
        Ok(if self.eat_any(&DATABASE) {
            Scope::Database(self.ident_for("a database name")?)
        } else if is_name(self.peek()) && !matches!(self.ahead(1).kind, Kind::String | Kind::Number) {
            Scope::Table(self.table_partition()?)
        } else {
            Scope::Warehouse
        })
    }

    fn show_compactions(&mut self) -> Result<ShowCompactions> {
        Ok(ShowCompactions {
            id: self.clause("COMPACTIONID =", Self::unsigned)?,
            scope: self.scope()?,
            pool: self.clause("POOL", Self::string)?,
            kind: self.clause("TYPE", Self::string)?,
            status: self.clause("STATUS", Self::string)?,
            order_by: self.order_by()?,
            limit: self.limit()?,
        })
    }

    pub fn describe(&mut self) -> Result<Describe> {
        // Alone, any of the words below is a table's name.
        let has_keyword = !self.ahead(1).is_any(&["", ";", "."]);
        if has_keyword && self.eat_any(&DATABASE) {
            return Ok(Describe::Database { extended: self.eat("EXTENDED"), name: self.ident_for("a database name")? });
        }
        if has_keyword && self.eat("FUNCTION") {
            return Ok(Describe::Function { extended: self.eat("EXTENDED"), name: self.function_name()? });
        }
        let details = [("EXTENDED", Detail::Extended), ("FORMATTED", Detail::Formatted)];
        let detail = has_keyword.then(|| self.choose(&details)).flatten().unwrap_or(Detail::Plain);
        let TablePartition { table, partition } = self.table_partition()?;
        let mut column = Vec::new();
        while if column.is_empty() { is_name(self.peek()) } else { self.eat(".") } {
            column.push(self.any_word()?);
        }
        // Hive before 2.0 had the partition after the column.
        let partition = if partition.is_some() { partition } else { self.optional_partition()? };
        Ok(Describe::Table { target: TablePartition { table, partition }, column, detail })
    }

    /// A name, a keyword, an operator or a string.
    fn function_name(&mut self) -> Result<ObjectName> {
        let token = self.peek();
        match token.kind {
            Kind::Symbol if !self.at_end() => Ok(unqualified(self.advance().text, token.span())),
            Kind::String => Ok(qualified(Ident::new(&self.string()?, token.span()), None)),
            _ => {
                let first = self.any_word()?;
                Ok(qualified(first, self.clause(".", Self::any_word)?))
            }
        }
    }
}
