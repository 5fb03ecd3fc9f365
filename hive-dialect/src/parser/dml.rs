//! Queries and the statements that change rows. They share their openings: WITH, and FROM.

use super::Parser;
use crate::ast::{
    Assignment, Cte, Delete, DirectoryTarget, FromClause, Insert, InsertTarget, MatchedAction, Merge, MultiInsert,
    QueryBody, Span, Statement, TableTarget, Update, WhenMatched, WhenNotMatched,
};
use crate::{Error, Result};

impl Parser<'_> {
    /// A query, an INSERT or a MERGE.
    pub fn query_or_write(&mut self) -> Result<Statement> {
        let start = self.here();
        let with = self.with_clause()?;
        if self.eat("MERGE") {
            return Ok(Statement::Merge(Box::new(self.merge(with)?)));
        }
        if self.eat("FROM") {
            let from = self.joined_relations()?;
            return self.after_leading_from(with, from, start);
        }
        let target = self.clause("INSERT", Self::insert_target)?;
        let mut query = self.query()?;
        query.with.splice(0..0, with);
        Ok(match target {
            Some(target) => Statement::Insert(Box::new(Insert { target, query })),
            None => Statement::Query(Box::new(crate::ast::Query { span: self.since(start), ..query })),
        })
    }

    fn after_leading_from(&mut self, with: Vec<Cte>, from: FromClause, start: Span) -> Result<Statement> {
        if !self.at("INSERT") {
            let first = self.operand_after_from(from, start)?;
            let query = self.finish_query(with, first, start)?;
            self.refuse_mixed_branches()?;
            return Ok(Statement::Query(Box::new(query)));
        }
        let mut inserts = Vec::new();
        while self.eat("INSERT") {
            let target = self.insert_target()?;
            let start = self.here();
            let select = self.select(None)?;
            if select.from.is_some() {
                return Err(Error::new("this SELECT cannot have a FROM: the statement opens with one", select.span));
            }
            inserts.push(Insert { target, query: self.ordered(QueryBody::Select(Box::new(select)), start)? });
        }
        self.refuse_mixed_branches()?;
        if let [Insert { query, .. }] = &mut inserts[..]
            && let QueryBody::Select(select) = &mut query.body
        {
            select.from = Some(from);
            query.with = with;
            return Ok(Statement::Insert(Box::new(inserts.remove(0))));
        }
        Ok(Statement::MultiInsert(Box::new(MultiInsert { with, from, inserts })))
    }

    fn refuse_mixed_branches(&self) -> Result<()> {
        match self.at("SELECT") || self.at("INSERT") {
            true => Err(Error::unsupported("a branch without INSERT beside other branches of one FROM", self.here())),
            false => Ok(()),
        }
    }

    fn insert_target(&mut self) -> Result<InsertTarget> {
        let overwrite = self.expect_choice(&[("INTO", false), ("OVERWRITE", true)])?;
        let local = overwrite && self.at("LOCAL DIRECTORY");
        if local || (overwrite && self.at("DIRECTORY") && self.ahead(1).kind == crate::lexer::Kind::String) {
            self.eat("LOCAL");
            self.expect("DIRECTORY")?;
            return Ok(InsertTarget::Directory(DirectoryTarget {
                local,
                path: self.text()?,
                storage: self.storage()?,
            }));
        }
        self.eat("TABLE");
        let (table, partition) = (self.object_name()?, self.optional_partition()?);
        let if_not_exists = overwrite && self.eat("IF NOT EXISTS");
        Ok(InsertTarget::Table(TableTarget {
            table,
            overwrite,
            partition,
            if_not_exists,
            columns: self.optional_idents()?,
        }))
    }

    pub fn update(&mut self) -> Result<Update> {
        let (table, alias) = (self.object_name()?, self.alias()?);
        Ok(Update { table, alias, assignments: self.assignments()?, filter: self.clause("WHERE", Self::expr)? })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("SET")?;
        self.list(|p| {
            let column = p.ident_for("a column name")?;
            if p.at(".") {
                return Err(Error::new("SET takes a bare column name, without a table or a field", column.span));
            }
            p.equals()?;
            Ok(Assignment { column, value: p.expr()? })
        })
    }

    pub fn delete(&mut self) -> Result<Delete> {
        self.expect("FROM")?;
        Ok(Delete { table: self.object_name()?, alias: self.alias()?, filter: self.clause("WHERE", Self::expr)? })
    }

    fn merge(&mut self, with: Vec<Cte>) -> Result<Merge> {
        self.expect("INTO")?;
        let (table, alias) = (self.object_name()?, self.alias()?);
        self.expect("USING")?;
        let source = self.relation()?;
        self.expect("ON")?;
        let mut merge = Merge { with, table, alias, source, on: self.expr()?, matched: Vec::new(), not_matched: None };
        loop {
            if self.at("WHEN NOT") && merge.not_matched.is_none() {
                merge.not_matched = Some(self.when_not_matched()?);
            } else {
                let clause = self.when_matched()?;
                check_order(&merge.matched, &clause)?;
                merge.matched.push(clause);
            }
            if !self.at("WHEN") {
                return Ok(merge);
            }
        }
    }

    fn when_matched(&mut self) -> Result<WhenMatched> {
        let start = self.here();
        self.expect("WHEN MATCHED")?;
        let condition = self.clause("AND", Self::expr)?;
        self.expect("THEN")?;
        let action = match self.expect_choice(&[("UPDATE", true), ("DELETE", false)])? {
            true => MatchedAction::Update(self.assignments()?),
            false => MatchedAction::Delete,
        };
        Ok(WhenMatched { condition, action, span: self.since(start) })
    }

    fn when_not_matched(&mut self) -> Result<WhenNotMatched> {
        let start = self.here();
        self.expect("WHEN NOT MATCHED")?;
        let condition = self.clause("AND", Self::expr)?;
        self.expect("THEN INSERT")?;
        let columns = self.optional_idents()?;
        self.expect("VALUES")?;
        Ok(WhenNotMatched { condition, columns, values: self.paren_list(Self::expr)?, span: self.since(start) })
    }
}

fn check_order(earlier: &[WhenMatched], clause: &WhenMatched) -> Result<()> {
    let deletes = |clause: &WhenMatched| matches!(clause.action, MatchedAction::Delete);
    if earlier.iter().any(|other| deletes(other) == deletes(clause)) {
        return Err(Error::new("MERGE takes at most one UPDATE and one DELETE", clause.span));
    }
    match earlier.first() {
        Some(first) if first.condition.is_none() => {
            Err(Error::new("the first of two WHEN MATCHED clauses needs an AND condition", first.span))
        }
        _ => Ok(()),
    }
}
