//! WITH, set operations, VALUES, ordering and LIMIT.

use recursive::recursive;

use super::Parser;
use crate::ast::{
    Cte, Expr, FromClause, Ident, Limit, OrderItem, Query, QueryBody, SetOperand, SetOperator, Span, Values,
};
use crate::{Error, Result};

const SET_OPERATORS: [(&str, SetOperator); 4] = [
    ("UNION", SetOperator::Union),
    ("INTERSECT", SetOperator::Intersect),
    ("EXCEPT", SetOperator::Except),
    ("MINUS", SetOperator::Except),
];

impl Parser<'_> {
    #[recursive]
    pub fn query(&mut self) -> Result<Query> {
        self.nested_query(|p| {
            let start = p.here();
            let with = p.with_clause()?;
            let first = p.set_operand()?;
            p.finish_query(with, first, start)
        })
    }

    /// A query in parentheses.
    pub fn subquery(&mut self) -> Result<Query> {
        self.in_parens(Self::query)
    }

    pub fn with_clause(&mut self) -> Result<Vec<Cte>> {
        self.list_clause("WITH", |p| {
            if p.at("RECURSIVE") && !p.ahead(1).is_any(&["AS", "("]) {
                return Err(Error::new("Hive has no WITH RECURSIVE", p.here()));
            }
            p.list(|p| {
                let (name, columns) = (p.ident()?, p.optional_idents()?);
                p.expect("AS")?;
                Ok(Cte { name, columns, query: p.subquery()? })
            })
        })
    }

    /// Reads all that follows the first operand of a query.
    pub fn finish_query(&mut self, with: Vec<Cte>, first: QueryBody, start: Span) -> Result<Query> {
        let mut rest = Vec::new();
        loop {
            let place = self.here();
            let Some(op) = self.choose(&SET_OPERATORS) else { break };
            let all = self.choose(&[("ALL", true), ("DISTINCT", false)]).unwrap_or(false);
            rest.push(SetOperand { op, all, span: self.since(place), body: self.set_operand()? });
        }
        let body = if rest.is_empty() { first } else { QueryBody::SetOperation { first: Box::new(first), rest } };
        let mut query = self.ordered(body, start)?;
        if SET_OPERATORS.iter().any(|(word, _)| self.at(word)) {
            let message = "ORDER BY, SORT BY and LIMIT apply to a whole set operation; put this operand in parentheses";
            return Err(Error::new(message, self.here()));
        }
        query = match query.body {
            QueryBody::Nested(inner) if !is_ordered(&query) && (with.is_empty() || inner.with.is_empty()) => *inner,
            _ => query,
        };
        query.with.splice(0..0, with);
        Ok(query)
    }

    fn set_operand(&mut self) -> Result<QueryBody> {
        let start = self.here();
        if self.at("(") {
            Ok(QueryBody::Nested(Box::new(self.subquery()?)))
        } else if self.at("VALUES") {
            Ok(QueryBody::Values(self.values()?))
        } else if self.eat("FROM") {
            let from = self.joined_relations()?;
            self.operand_after_from(from, start)
        } else {
            Ok(QueryBody::Select(Box::new(self.select(None)?)))
        }
    }

    /// The rest of `FROM t SELECT ...`, whose ordering is its own even inside a set operation.
    pub fn operand_after_from(&mut self, from: FromClause, start: Span) -> Result<QueryBody> {
        let select = self.select(Some(from))?;
        let query = self.ordered(QueryBody::Select(Box::new(select)), start)?;
        Ok(if is_ordered(&query) { QueryBody::Nested(Box::new(query)) } else { query.body })
    }

    /// `body`, with the ordering clauses and the LIMIT that follow.
    pub fn ordered(&mut self, body: QueryBody, start: Span) -> Result<Query> {
        Ok(Query {
            with: Vec::new(),
            body,
            order_by: self.order_by()?,
            cluster_by: self.list_clause("CLUSTER BY", |p| p.enclosable_list(Self::expr))?,
            distribute_by: self.list_clause("DISTRIBUTE BY", |p| p.enclosable_list(Self::expr))?,
            sort_by: self.list_clause("SORT BY", |p| p.enclosable_list(Self::order_item))?,
            limit: self.limit()?,
            span: self.since(start),
        })
    }

    pub fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        self.list_clause("ORDER BY", |p| p.list(Self::order_item))
    }

    pub fn order_item(&mut self) -> Result<OrderItem> {
        let expr = self.expr()?;
        let (descending, nulls_first) = self.direction();
        Ok(OrderItem { expr, descending, nulls_first })
    }

    /// Whether the order is descending, and whether NULLs come first if that is said.
    pub fn direction(&mut self) -> (bool, Option<bool>) {
        let descending = self.choose(&[("ASC", false), ("DESC", true)]).unwrap_or(false);
        (descending, self.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]))
    }

    pub fn limit(&mut self) -> Result<Option<Limit>> {
        self.clause("LIMIT", |p| {
            let first = p.unsigned()?;
            Ok(match p.clause(",", Self::unsigned)? {
                Some(count) => Limit { offset: first, count },
                None => Limit { offset: p.clause("OFFSET", Self::unsigned)?.unwrap_or(0), count: first },
            })
        })
    }

    pub fn values(&mut self) -> Result<Values> {
        let start = self.here();
        self.expect("VALUES")?;
        let (first, aliases): (Vec<Expr>, Vec<_>) =
            self.paren_list(|p| Ok((p.expr()?, p.alias()?)))?.into_iter().unzip();
        let mut names = Vec::new();
        if aliases.iter().any(Option::is_some) {
            let unnamed = |index: usize| Ident::new(&format!("col{}", index + 1), first[index].span);
            names.extend(aliases.into_iter().enumerate().map(|(index, alias)| alias.unwrap_or_else(|| unnamed(index))));
        }
        let mut rows = vec![first];
        while self.eat(",") {
            rows.push(self.paren_list(Self::expr)?);
        }
        Ok(Values { rows, names, span: self.since(start) })
    }
}

fn is_ordered(query: &Query) -> bool {
    let keys = query.order_by.len() + query.cluster_by.len() + query.distribute_by.len() + query.sort_by.len();
    keys > 0 || query.limit.is_some()
}
