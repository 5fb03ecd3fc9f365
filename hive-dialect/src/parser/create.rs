//! CREATE statements.

use super::Parser;
use super::statement::{DATABASE, ddl};
use crate::ast::{
    CreateDatabase, CreateFunction, CreateMacro, CreateMaterializedView, CreateTable, CreateView, Ddl, Like,
    Partitioning, Query, ResourceKind, Statement, WithSource,
};
use crate::lexer::Kind;
use crate::{Error, Result};

impl Parser<'_> {
    pub fn create(&mut self) -> Result<Statement> {
        if self.eat_any(&DATABASE) {
            return Ok(ddl(Ddl::CreateDatabase(self.create_database()?)));
        }
        if self.eat("MATERIALIZED VIEW") {
            return Ok(Statement::CreateMaterializedView(Box::new(self.create_materialized_view()?)));
        }
        let or_replace = self.eat("OR REPLACE");
        if or_replace || self.at("VIEW") {
            return Ok(ddl(Ddl::CreateView(Box::new(self.create_view(or_replace)?))));
        }
        let temporary = self.eat("TEMPORARY");
        if self.eat("FUNCTION") {
            Ok(ddl(Ddl::CreateFunction(self.create_function(temporary)?)))
        } else if temporary && self.eat("MACRO") {
            Ok(ddl(Ddl::CreateMacro(Box::new(self.create_macro()?))))
        } else if self.peek().is_any(&["TABLE", "EXTERNAL", "TRANSACTIONAL", "MANAGED"]) {
            self.create_table(temporary)
        } else if temporary {
            Err(self.expected("TABLE, FUNCTION or MACRO"))
        } else {
            Err(self.expected("TABLE, EXTERNAL TABLE, VIEW, MATERIALIZED VIEW, DATABASE, FUNCTION or TEMPORARY"))
        }
    }

    fn create_database(&mut self) -> Result<CreateDatabase> {
        Ok(CreateDatabase {
            if_not_exists: self.eat("IF NOT EXISTS"),
            name: self.ident_for("a database name")?,
            comment: self.clause("COMMENT", Self::string)?,
            location: self.clause("LOCATION", Self::text)?,
            managed_location: self.clause("MANAGEDLOCATION", Self::text)?,
            properties: self.list_clause("WITH DBPROPERTIES", Self::properties)?,
        })
    }

    fn create_table(&mut self, temporary: bool) -> Result<Statement> {
        let transactional = self.eat("TRANSACTIONAL");
        let external = self.choose(&[("EXTERNAL", true), ("MANAGED", false)]).unwrap_or(false);
        self.expect("TABLE")?;
        let mut table = CreateTable { temporary, transactional, external, ..self.new_table()? };
        if self.eat("LIKE") {
            table.like = Some(self.like()?);
        } else if self.at("(") && !self.at_subquery() {
            table.columns = self.table_elements(&mut table.constraints)?;
        }
        table.comment = self.clause("COMMENT", Self::string)?;
        if self.eat("PARTITIONED BY") {
            table.partitioning = self.partitioning(&mut table)?;
        }
        table.buckets = self.clause("CLUSTERED BY", Self::buckets)?;
        table.skew = self.clause("SKEWED BY", Self::skew)?;
        self.table_storage(&mut table)?;
        if table.like.is_none() && self.eat("AS") {
            return Ok(Statement::CreateTableAs { table: Box::new(table), query: Box::new(self.query()?) });
        }
        Ok(ddl(Ddl::CreateTable(Box::new(table))))
    }

    /// `[IF NOT EXISTS] name`
    fn new_table(&mut self) -> Result<CreateTable> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        Ok(CreateTable { if_not_exists, ..CreateTable::named(self.object_name()?) })
    }

    fn like(&mut self) -> Result<Like> {
        if self.ahead(2).kind == Kind::String && !self.ahead(1).is("LOCATION") && self.eat("FILE") {
            return Ok(Like::File { format: self.ident()?, path: self.text()? });
        }
        self.object_name().map(Like::Table)
    }

    fn partitioning(&mut self, table: &mut CreateTable) -> Result<Partitioning> {
        if self.at("SPEC") {
            Err(Error::unsupported("PARTITIONED BY SPEC, which is for Iceberg tables,", self.here()))
        } else if self.ahead(2).is_any(&[",", ")"]) {
            self.idents().map(Partitioning::Names)
        } else {
            self.paren_list(|p| p.constrained_column(&mut table.constraints)).map(Partitioning::Columns)
        }
    }

    /// The last clauses of a table: its formats, location and properties.
    fn table_storage(&mut self, table: &mut CreateTable) -> Result<()> {
        table.storage = self.storage()?;
        table.location = self.clause("LOCATION", Self::text)?;
        table.properties = self.list_clause("TBLPROPERTIES", Self::properties)?;
        let order = ["COMMENT", "PARTITIONED BY", "CLUSTERED BY", "SKEWED BY", "ROW FORMAT", "STORED AS", "LOCATION"];
        match order.iter().find(|clause| self.at(clause)) {
            Some(clause) => Err(Error::new(
                format!("{clause} is out of place; the order is {}, TBLPROPERTIES", order.join(", ")),
                self.here(),
            )),
            None => Ok(()),
        }
    }

    fn create_view(&mut self, or_replace: bool) -> Result<CreateView> {
        self.expect("VIEW")?;
        let column = |p: &mut Self| Ok((p.ident_for("a column name")?, p.clause("COMMENT", Self::string)?));
        Ok(CreateView {
            or_replace,
            if_not_exists: self.eat("IF NOT EXISTS"),
            name: self.object_name()?,
            columns: if self.at("(") { self.paren_list(column)? } else { Vec::new() },
            comment: self.clause("COMMENT", Self::string)?,
            partitioned_on: self.list_clause("PARTITIONED ON", Self::idents)?,
            properties: self.list_clause("TBLPROPERTIES", Self::properties)?,
            query: self.defining_query()?,
        })
    }

    fn defining_query(&mut self) -> Result<WithSource<Query>> {
        self.expect("AS")?;
        self.with_source(Self::query)
    }

    fn create_materialized_view(&mut self) -> Result<CreateMaterializedView> {
        let mut table = self.new_table()?;
        let rewrite = self.choose(&[("DISABLE REWRITE", false), ("ENABLE REWRITE", true)]).unwrap_or(true);
        table.comment = self.clause("COMMENT", Self::string)?;
        if self.eat("PARTITIONED ON") {
            table.partitioning = Partitioning::Names(self.idents()?);
        }
        let (distributed_on, sorted_on) = match self.clause("CLUSTERED ON", Self::idents)? {
            Some(columns) => (columns.clone(), columns),
            None => (self.list_clause("DISTRIBUTED ON", Self::idents)?, self.list_clause("SORTED ON", Self::idents)?),
        };
        self.table_storage(&mut table)?;
        Ok(CreateMaterializedView { table, rewrite, distributed_on, sorted_on, query: self.defining_query()? })
    }

    fn create_macro(&mut self) -> Result<CreateMacro> {
        let name = self.ident()?;
        let parameters = if self.eat("( )") { Vec::new() } else { self.paren_list(Self::column)? };
        Ok(CreateMacro { name, parameters, body: self.with_source(Self::expr)? })
    }

    fn create_function(&mut self, temporary: bool) -> Result<CreateFunction> {
        let name = self.object_name()?;
        self.expect("AS")?;
        let class = self.text()?;
        let kinds = [("JAR", ResourceKind::Jar), ("FILE", ResourceKind::File), ("ARCHIVE", ResourceKind::Archive)];
        let resources = self.list_clause("USING", |p| p.list(|p| Ok((p.expect_choice(&kinds)?, p.text()?))))?;
        Ok(CreateFunction { name, temporary, class, resources })
    }
}
