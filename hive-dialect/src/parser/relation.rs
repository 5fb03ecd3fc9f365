//! The FROM clause.

use recursive::recursive;

use super::Parser;
use super::call::{call_of, function};
use crate::ast::{
    Expr, FromClause, Ident, Join, JoinCondition, JoinKind, LateralView, Query, QueryBody, Relation, SampleKind,
    Source, Span, TableRef, TableSample, Values,
};
use crate::lexer::Kind;
use crate::{Error, Result};

const JOINS: [(&str, JoinKind); 10] = [
    ("INNER", JoinKind::Inner),
    ("CROSS", JoinKind::Inner),
    ("LEFT OUTER", JoinKind::Left),
    ("LEFT SEMI", JoinKind::LeftSemi),
    ("LEFT ANTI", JoinKind::LeftAnti),
    ("LEFT", JoinKind::Left),
    ("RIGHT OUTER", JoinKind::Right),
    ("RIGHT", JoinKind::Right),
    ("FULL OUTER", JoinKind::Full),
    ("FULL", JoinKind::Full),
];

impl Parser<'_> {
    #[recursive]
    pub fn joined_relations(&mut self) -> Result<FromClause> {
        if self.at("UNIQUEJOIN") {
            return Err(Error::unsupported("UNIQUEJOIN", self.here()));
        }
        let first = self.relation()?;
        let mut joins = Vec::new();
        loop {
            let start = self.here();
            let Some(kind) = self.join_kind()? else { return Ok(FromClause { first, joins }) };
            let right = self.relation()?;
            let condition = if self.eat("ON") {
                JoinCondition::On(self.expr()?)
            } else if self.eat("USING") {
                JoinCondition::Using(self.idents()?)
            } else {
                JoinCondition::None
            };
            joins.push(Join { kind, right, condition, span: self.since(start) });
        }
    }

    fn join_kind(&mut self) -> Result<Option<JoinKind>> {
        if self.eat_any(&[",", "JOIN"]) {
            return Ok(Some(JoinKind::Inner));
        }
        let kind = self.choose(&JOINS);
        if kind.is_some() {
            self.expect("JOIN")?;
        }
        Ok(kind)
    }

    pub fn relation(&mut self) -> Result<Relation> {
        let start = self.here();
        let mut source = if self.at_subquery() {
            Source::Subquery(Box::new(self.subquery()?))
        } else if self.at("(") {
            Source::Joined(Box::new(self.nested_query(|p| p.in_parens(Self::joined_relations))?))
        } else if self.at("TABLE (") {
            self.advance();
            let values = QueryBody::Values(self.in_parens(Self::values)?);
            Source::Subquery(Box::new(Query::of(values, self.since(start))))
        } else {
            Source::Table(Box::new(self.table_ref()?))
        };
        if self.at("NATURAL JOIN") {
            // Hive takes NATURAL for an alias, and silently makes a cross join.
            return Err(Error::new("Hive has no NATURAL JOIN; name the columns with USING", self.here()));
        }
        let alias = if matches!(source, Source::Joined(_)) { None } else { self.alias()? };
        let column_aliases = match &mut source {
            Source::Subquery(_) if alias.is_some() => self.optional_idents()?,
            Source::Table(table) if table.sample.is_none() => {
                table.sample = self.table_sample()?;
                Vec::new()
            }
            _ => Vec::new(),
        };
        let span = self.since(start);
        Ok(Relation { source, alias, column_aliases, lateral_views: self.lateral_views()?, span })
    }

    fn table_ref(&mut self) -> Result<TableRef> {
        let name = self.object_name()?;
        if self.at("( ON") {
            return Err(Error::unsupported(format!("the partitioned table function '{name}'"), name.span));
        }
        if self.at("(") && self.ahead(1).kind != Kind::String {
            let message = format!("a function cannot stand in FROM; write LATERAL VIEW {name}(...) after a table");
            return Err(Error::new(message, name.span));
        }
        let properties = if self.at("(") { self.properties()? } else { Vec::new() };
        let sample = self.table_sample()?;
        if self.at("FOR SYSTEM_TIME") || self.at("FOR SYSTEM_VERSION") {
            return Err(Error::unsupported("time travel (FOR SYSTEM_TIME, FOR SYSTEM_VERSION)", self.here()));
        }
        Ok(TableRef { name, properties, sample })
    }

    fn table_sample(&mut self) -> Result<Option<TableSample>> {
        let start = self.here();
        let kind = self.clause("TABLESAMPLE", |p| p.in_parens(Self::sample_kind))?;
        Ok(kind.map(|kind| TableSample { kind, span: self.since(start) }))
    }

    fn sample_kind(&mut self) -> Result<SampleKind> {
        let token = self.peek();
        if self.eat("BUCKET") {
            let bucket = self.unsigned()?;
            self.expect("OUT OF")?;
            let buckets = self.unsigned()?;
            if !(1..=buckets).contains(&bucket) {
                return Err(Error::new(format!("the bucket must be from 1 to {buckets}"), self.since(token.span())));
            }
            Ok(SampleKind::Bucket { bucket, buckets, on: self.list_clause("ON", Self::exprs)? })
        } else if token.kind == Kind::Number && self.ahead(1).is("PERCENT") {
            let percent = self.advance().text.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
            self.advance();
            percent
                .map(SampleKind::Percent)
                .ok_or_else(|| Error::new("a percentage must be from 0 to 100", token.span()))
        } else if token.kind == Kind::Number {
            let rows = self.unsigned()?;
            self.expect("ROWS")?;
            Ok(SampleKind::Rows(rows))
        } else {
            let bytes = byte_length(token.text);
            let bytes = bytes.ok_or_else(|| self.expected("BUCKET, n PERCENT, n ROWS or a size such as 100M"))?;
            self.advance();
            Ok(SampleKind::Bytes(bytes))
        }
    }

    pub fn lateral_views(&mut self) -> Result<Vec<LateralView>> {
        let mut views = Vec::new();
        loop {
            let start = self.here();
            if !self.eat_any(&["LATERAL", ", LATERAL"]) {
                return Ok(views);
            }
            views.push(if self.eat("TABLE") { self.lateral_table(start)? } else { self.lateral_view(start)? });
        }
    }

    fn lateral_view(&mut self, start: Span) -> Result<LateralView> {
        self.expect("VIEW")?;
        let outer = self.eat("OUTER");
        let call = self.call()?;
        if self.at("AS") {
            return Err(self.expected("an alias for the lateral view"));
        }
        let alias = self.ident_for("an alias for the lateral view")?;
        let columns = self.list_clause("AS", Self::lateral_columns)?;
        Ok(LateralView { outer, call, alias, columns, span: self.since(start) })
    }

    /// A comma also joins, so the list ends before `, LATERAL` and `, (subquery)`.
    fn lateral_columns(&mut self) -> Result<Vec<Ident>> {
        let mut columns = vec![self.ident()?];
        while self.at(",") && super::name::is_name(self.ahead(1)) {
            self.advance();
            columns.push(self.ident()?);
        }
        Ok(columns)
    }

    /// `LATERAL TABLE(VALUES ...) alias (columns)`
    fn lateral_table(&mut self, start: Span) -> Result<LateralView> {
        let Values { rows, names, span } = self.in_parens(Self::values)?;
        let call = |name, args| Expr { kind: function(name, span, args), span };
        let rows = call("array", rows.into_iter().map(|row| call("struct", row)).collect());
        self.eat("AS");
        let alias = self.ident_for("an alias for the lateral table")?;
        let columns = Some(self.optional_idents()?).filter(|columns| !columns.is_empty()).unwrap_or(names);
        Ok(LateralView {
            outer: false,
            call: call_of("inline", span, vec![rows]),
            alias,
            columns,
            span: self.since(start),
        })
    }
}

/// `100M` and the like.
fn byte_length(text: &str) -> Option<u64> {
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let power = ["b", "k", "m", "g"].iter().position(|letter| letter.eq_ignore_ascii_case(unit))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}
