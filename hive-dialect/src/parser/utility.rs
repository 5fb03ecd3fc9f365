//! LOAD, EXPORT, IMPORT, MSCK, ANALYZE and ABORT.

use super::Parser;
use super::statement::transaction;
use crate::ast::{
    Analyze, AnalyzeScope, Export, Expr, ExprKind, Import, Load, Msck, PartitionSelector, Statement,
    TransactionStatement,
};
use crate::lexer::Kind;
use crate::{Error, Result};

impl Parser<'_> {
    pub fn load(&mut self) -> Result<Load> {
        self.expect("DATA")?;
        let local = self.eat("LOCAL");
        self.expect("INPATH")?;
        let (path, overwrite) = (self.text()?, self.eat("OVERWRITE"));
        self.expect("INTO TABLE")?;
        let target = self.table_partition()?;
        let read_as = self.clause("INPUTFORMAT", |p| {
            let input = p.text()?;
            p.expect("SERDE")?;
            Ok((input, p.text()?))
        })?;
        Ok(Load { local, path, overwrite, target, read_as })
    }

    pub fn export(&mut self) -> Result<Export> {
        self.expect("TABLE")?;
        let source = self.table_partition()?;
        self.expect("TO")?;
        let path = self.text()?;
        if self.at("FOR") {
            return Err(Error::unsupported("EXPORT ... FOR REPLICATION", self.here()));
        }
        Ok(Export { source, path })
    }

    pub fn import(&mut self) -> Result<Import> {
        let external = self.eat("EXTERNAL");
        let target = self.clause("TABLE", Self::table_partition)?;
        self.expect("FROM")?;
        Ok(Import { external, target, path: self.text()?, location: self.clause("LOCATION", Self::text)? })
    }

    pub fn msck(&mut self) -> Result<Msck> {
        let repair = self.eat("REPAIR");
        self.expect("TABLE")?;
        let table = self.object_name()?;
        let modes =
            [("ADD PARTITIONS", (true, false)), ("DROP PARTITIONS", (false, true)), ("SYNC PARTITIONS", (true, true))];
        let (add, drop) = self.choose(&modes).unwrap_or((true, false));
        let filtered = self.eat("PARTITION") || self.at("(");
        let filter = filtered.then(|| self.partition_selector()).transpose()?.map(condition);
        Ok(Msck { repair, table, add, drop, filter })
    }

    pub fn analyze(&mut self) -> Result<Analyze> {
        self.expect("TABLE")?;
        let target = self.table_partition()?;
        if self.at("CACHE METADATA") {
            return Err(Error::unsupported("ANALYZE TABLE ... CACHE METADATA", self.here()));
        }
        self.expect("COMPUTE STATISTICS")?;
        let scope = if self.eat("FOR COLUMNS") {
            AnalyzeScope::Columns(if self.at_end() { Vec::new() } else { self.list(Self::ident)? })
        } else if self.eat("NOSCAN") {
            AnalyzeScope::NoScan
        } else {
            AnalyzeScope::Table
        };
        Ok(Analyze { target, scope })
    }

    pub fn abort(&mut self) -> Result<Statement> {
        let transactions = self.expect_choice(&[("TRANSACTIONS", true), ("COMPACTIONS", false)])?;
        let mut ids = vec![self.unsigned()?];
        while self.peek().kind == Kind::Number {
            ids.push(self.unsigned()?);
        }
        Ok(transaction(match transactions {
            true => TransactionStatement::AbortTransactions(ids),
            false => TransactionStatement::AbortCompactions(ids),
        }))
    }
}

fn condition(selector: PartitionSelector) -> Expr {
    let mut comparisons: Vec<Expr> = Vec::new();
    for (column, op, value) in selector.comparisons {
        let span = column.span.to(value.expr.span);
        let left = Box::new(Expr { span: column.span, kind: ExprKind::Column(column) });
        comparisons.push(Expr { kind: ExprKind::Binary { op, left, right: Box::new(value.expr) }, span });
    }
    if comparisons.len() == 1 {
        comparisons.remove(0)
    } else {
        Expr { kind: ExprKind::And(comparisons), span: selector.span }
    }
}
