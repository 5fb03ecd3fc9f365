//! Chooses a statement's rule by its first words.

use super::Parser;
use crate::ast::{Ddl, Explain, ExplainOption, ObjectKind, Statement, TransactionStatement};
use crate::{Error, Result};

const QUERY_STARTS: [&str; 9] = ["SELECT", "WITH", "FROM", "INSERT", "MERGE", "VALUES", "MAP", "REDUCE", "("];

const OTHER_STARTS: [&str; 20] = [
    "ABORT", "ALTER", "ANALYZE", "CREATE", "DELETE", "DESCRIBE", "DROP", "EXPLAIN", "EXPORT", "IMPORT", "LOAD", "MSCK",
    "RELOAD", "RESET", "SET", "SHOW", "SOURCE", "TRUNCATE", "UPDATE", "USE",
];

const EXPLAIN_OPTIONS: [(&str, ExplainOption); 14] = [
    ("ANALYZE", ExplainOption::Analyze),
    ("AST", ExplainOption::Ast),
    ("AUTHORIZATION", ExplainOption::Authorization),
    ("CBO", ExplainOption::Cbo),
    ("DDL", ExplainOption::Ddl),
    ("DEBUG", ExplainOption::Debug),
    ("DEPENDENCY", ExplainOption::Dependency),
    ("EXTENDED", ExplainOption::Extended),
    ("FORMATTED", ExplainOption::Formatted),
    ("LOCKS", ExplainOption::Locks),
    ("LOGICAL", ExplainOption::Logical),
    ("REOPTIMIZATION", ExplainOption::Reoptimization),
    ("REWRITE", ExplainOption::Rewrite),
    ("VECTORIZATION", ExplainOption::Vectorization),
];

pub(super) const OBJECT_KINDS: [(&str, ObjectKind); 3] =
    [("TABLE", ObjectKind::Table), ("VIEW", ObjectKind::View), ("MATERIALIZED VIEW", ObjectKind::MaterializedView)];

pub(super) const DATABASE: [&str; 2] = ["DATABASE", "SCHEMA"];

pub(super) fn ddl(ddl: Ddl) -> Statement {
    Statement::Ddl(Box::new(ddl))
}

pub(super) fn transaction(statement: TransactionStatement) -> Statement {
    Statement::Transaction(Box::new(statement))
}

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<Statement> {
        if !self.eat("EXPLAIN") {
            return self.plain_statement();
        }
        let options = self.explain_options();
        Ok(Statement::Explain(Box::new(Explain { options, statement: self.plain_statement()? })))
    }

    fn explain_options(&mut self) -> Vec<ExplainOption> {
        let mut options = Vec::new();
        while !self.at("ANALYZE TABLE")
            && let Some(option) = self.choose(&EXPLAIN_OPTIONS)
        {
            let details: &[&str] = match option {
                ExplainOption::Cbo => &["COST", "JOINCOST"],
                ExplainOption::Vectorization => &["ONLY", "SUMMARY", "OPERATOR", "EXPRESSION", "DETAIL"],
                _ => &[],
            };
            while self.eat_any(details) {}
            options.push(option);
        }
        options
    }

    fn plain_statement(&mut self) -> Result<Statement> {
        if self.peek().is_any(&QUERY_STARTS) {
            return self.query_or_write();
        }
        self.refuse_unbuilt()?;
        if self.peek().kind != crate::lexer::Kind::Word {
            return Err(self.expected("a statement"));
        }
        let word = self.advance();
        Ok(match word.text.to_ascii_uppercase().as_str() {
            "ABORT" => self.abort()?,
            "ALTER" => self.alter()?,
            "ANALYZE" => Statement::Analyze(Box::new(self.analyze()?)),
            "CREATE" => self.create()?,
            "DELETE" => Statement::Delete(Box::new(self.delete()?)),
            "DESC" | "DESCRIBE" => Statement::Describe(Box::new(self.describe()?)),
            "DROP" => ddl(self.drop()?),
            "EXPORT" => Statement::Export(Box::new(self.export()?)),
            "IMPORT" => Statement::Import(Box::new(self.import()?)),
            "LOAD" => Statement::Load(Box::new(self.load()?)),
            "MSCK" => Statement::Msck(Box::new(self.msck()?)),
            "RELOAD" => {
                self.eat_any(&["FUNCTIONS", "FUNCTION"]);
                ddl(Ddl::ReloadFunctions)
            }
            "SHOW" => self.show()?,
            "TRUNCATE" => ddl(self.truncate()?),
            "UPDATE" => Statement::Update(Box::new(self.update()?)),
            "USE" => Statement::Use(self.ident_for("a database name")?),
            _ => {
                return Err(Error::unknown(
                    "statement",
                    word.text,
                    QUERY_STARTS.iter().chain(&OTHER_STARTS),
                    word.span(),
                ));
            }
        })
    }

    fn drop(&mut self) -> Result<Ddl> {
        if let Some(kind) = self.choose(&OBJECT_KINDS) {
            let if_exists = self.eat("IF EXISTS");
            return Ok(Ddl::DropTable { kind, name: self.object_name()?, if_exists, purge: self.eat("PURGE") });
        }
        if self.eat_any(&DATABASE) {
            let if_exists = self.eat("IF EXISTS");
            return Ok(Ddl::DropDatabase {
                name: self.ident_for("a database name")?,
                if_exists,
                cascade: self.cascade(),
            });
        }
        let temporary = self.eat("TEMPORARY");
        if self.eat("FUNCTION") {
            let if_exists = self.eat("IF EXISTS");
            Ok(Ddl::DropFunction { name: self.object_name()?, temporary, if_exists })
        } else if temporary {
            self.expect("MACRO")?;
            let if_exists = self.eat("IF EXISTS");
            Ok(Ddl::DropMacro { name: self.ident()?, if_exists })
        } else {
            Err(self.expected("TABLE, VIEW, MATERIALIZED VIEW, DATABASE, FUNCTION or TEMPORARY"))
        }
    }

    /// `[CASCADE | RESTRICT]`
    pub fn cascade(&mut self) -> bool {
        self.choose(&[("CASCADE", true), ("RESTRICT", false)]).unwrap_or(false)
    }

    fn truncate(&mut self) -> Result<Ddl> {
        self.eat("TABLE");
        let target = self.table_partition()?;
        if self.at("COLUMNS") {
            return Err(Error::unsupported("TRUNCATE ... COLUMNS", self.here()));
        }
        Ok(Ddl::Truncate { target, force: self.eat("FORCE") })
    }
}
