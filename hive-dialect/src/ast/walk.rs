//! Finds what a tree names, so that it can be loaded before the tree is resolved.

use recursive::recursive;

use super::{
    Call, Cte, Expr, ExprKind, FromClause, Grouping, Insert, InsertTarget, JoinCondition, LateralView, MatchedAction,
    Merge, ObjectName, Projection, Query, QueryBody, Relation, SampleKind, Select, Source, Statement, TableRef,
    WindowSpec,
};

impl Expr {
    /// The expressions directly inside this one, those of its window included and those of a subquery not.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_)
            | ExprKind::Column(_)
            | ExprKind::Star(_)
            | ExprKind::Exists(_)
            | ExprKind::Subquery(_) => Vec::new(),
            ExprKind::Field { base: operand, .. }
            | ExprKind::Unary { operand, .. }
            | ExprKind::Is { operand, .. }
            | ExprKind::InSubquery { operand, .. }
            | ExprKind::Quantified { operand, .. }
            | ExprKind::Cast { operand, .. }
            | ExprKind::Interval { value: operand, .. } => vec![operand],
            ExprKind::Index { base: left, index: right } | ExprKind::Binary { left, right, .. } => vec![left, right],
            ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().collect(),
            ExprKind::Between { operand, low, high, .. } => vec![operand, low, high],
            ExprKind::InList { operand, list, .. } | ExprKind::LikeQuantified { operand, patterns: list, .. } => {
                [&**operand].into_iter().chain(list).collect()
            }
            ExprKind::Case { operand, arms, otherwise } => {
                let arms = arms.iter().flat_map(|arm| [&arm.when, &arm.then]);
                operand.as_deref().into_iter().chain(arms).chain(otherwise.as_deref()).collect()
            }
            ExprKind::Call(call) => call.children().collect(),
        }
    }

    /// The query directly inside this expression.
    pub fn subquery(&self) -> Option<&Query> {
        match &self.kind {
            ExprKind::Exists(query)
            | ExprKind::Subquery(query)
            | ExprKind::InSubquery { query, .. }
            | ExprKind::Quantified { query, .. } => Some(query),
            _ => None,
        }
    }

    pub fn references(&self) -> References<'_> {
        References::of(|found| found.expr(self))
    }
}

impl Call {
    fn children(&self) -> impl Iterator<Item = &Expr> {
        let ordering = self.within_group.iter().map(|item| &item.expr);
        self.args.iter().chain(ordering).chain(self.over.iter().flat_map(WindowSpec::keys))
    }
}

impl WindowSpec {
    fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.partition_by.iter().chain(self.order_by.iter().map(|item| &item.expr))
    }
}

impl Query {
    pub fn references(&self) -> References<'_> {
        References::of(|found| found.query(self))
    }
}

impl Statement {
    /// What the queries and writes in this statement name. Statements on metadata look up their own objects.
    pub fn references(&self) -> References<'_> {
        References::of(|found| found.statement(self))
    }
}

/// Each list is in the order of the tree, with repeats.
#[derive(Debug, Default)]
pub struct References<'a> {
    /// Tables and views in FROM clauses, without CTEs.
    pub read: Vec<&'a TableRef>,
    /// The targets of INSERT, UPDATE, DELETE and MERGE.
    pub written: Vec<&'a ObjectName>,
    pub functions: Vec<&'a ObjectName>,
    /// How many CTEs of each name are in scope.
    ctes: std::collections::HashMap<&'a str, usize>,
}

impl<'a> References<'a> {
    /// Every table and view, read or written.
    pub fn tables(&self) -> impl Iterator<Item = &'a ObjectName> + '_ {
        self.read.iter().map(|table| &table.name).chain(self.written.iter().copied())
    }

    fn of(walk: impl FnOnce(&mut Self)) -> Self {
        let mut found = Self::default();
        walk(&mut found);
        found
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Query(query) | Statement::CreateTableAs { query, .. } => self.query(query),
            Statement::CreateMaterializedView(view) => self.query(&view.query.tree),
            Statement::Explain(explain) => self.statement(&explain.statement),
            Statement::Insert(insert) => self.insert(insert),
            Statement::MultiInsert(multi) => self.with(&multi.with, |found| {
                found.joins(&multi.from);
                multi.inserts.iter().for_each(|insert| found.insert(insert));
            }),
            Statement::Update(update) => {
                self.written.push(&update.table);
                self.exprs(update.assignments.iter().map(|assignment| &assignment.value).chain(&update.filter));
            }
            Statement::Delete(delete) => {
                self.written.push(&delete.table);
                self.exprs(&delete.filter);
            }
            Statement::Merge(merge) => self.with(&merge.with, |found| found.merge(merge)),
            _ => {}
        }
    }

    fn insert(&mut self, insert: &'a Insert) {
        if let InsertTarget::Table(target) = &insert.target {
            self.written.push(&target.table);
        }
        self.query(&insert.query);
    }

    fn merge(&mut self, merge: &'a Merge) {
        self.written.push(&merge.table);
        self.relation(&merge.source);
        self.expr(&merge.on);
        for clause in &merge.matched {
            self.exprs(&clause.condition);
            if let MatchedAction::Update(assignments) = &clause.action {
                self.exprs(assignments.iter().map(|assignment| &assignment.value));
            }
        }
        self.exprs(merge.not_matched.iter().flat_map(|clause| clause.condition.iter().chain(&clause.values)));
    }

    /// A CTE is in scope for the later ones and for the body.
    fn with(&mut self, ctes: &'a [Cte], body: impl FnOnce(&mut Self)) {
        for cte in ctes {
            self.query(&cte.query);
            *self.ctes.entry(&cte.name.name).or_default() += 1;
        }
        body(self);
        for cte in ctes {
            self.ctes.entry(&cte.name.name).and_modify(|count| *count -= 1);
        }
    }

    #[recursive]
    fn query(&mut self, query: &'a Query) {
        self.with(&query.with, |found| {
            found.body(&query.body);
            found.exprs(query.order_by.iter().chain(&query.sort_by).map(|item| &item.expr));
            found.exprs(query.cluster_by.iter().chain(&query.distribute_by));
        });
    }

    fn body(&mut self, body: &'a QueryBody) {
        match body {
            QueryBody::Select(select) => self.select(select),
            QueryBody::Values(values) => self.exprs(values.rows.iter().flatten()),
            QueryBody::Nested(query) => self.query(query),
            QueryBody::SetOperation { first, rest } => {
                self.body(first);
                rest.iter().for_each(|operand| self.body(&operand.body));
            }
        }
    }

    fn select(&mut self, select: &'a Select) {
        match &select.projection {
            Projection::Items(items) => self.exprs(items.iter().map(|item| &item.expr)),
            Projection::Transform(transform) => self.exprs(&transform.args),
        }
        select.from.iter().for_each(|from| self.joins(from));
        self.lateral_views(&select.lateral_views);
        if let Some(group_by) = &select.group_by {
            self.exprs(&group_by.keys);
            if let Grouping::Sets(sets) = &group_by.grouping {
                self.exprs(sets.iter().flatten());
            }
        }
        self.exprs(select.filter.iter().chain(&select.having).chain(&select.qualify));
        self.exprs(select.windows.iter().flat_map(|window| window.spec.keys()));
    }

    fn joins(&mut self, from: &'a FromClause) {
        self.relation(&from.first);
        for join in &from.joins {
            self.relation(&join.right);
            if let JoinCondition::On(condition) = &join.condition {
                self.expr(condition);
            }
        }
    }

    fn relation(&mut self, relation: &'a Relation) {
        match &relation.source {
            Source::Table(table) => self.table(table),
            Source::Subquery(query) => self.query(query),
            Source::Joined(from) => self.joins(from),
        }
        self.lateral_views(&relation.lateral_views);
    }

    fn table(&mut self, table: &'a TableRef) {
        let is_cte = table.name.database.is_none() && self.ctes.get(table.name.name.as_str()).is_some_and(|n| *n > 0);
        if !is_cte {
            self.read.push(table);
        }
        if let Some(SampleKind::Bucket { on, .. }) = table.sample.as_ref().map(|sample| &sample.kind) {
            self.exprs(on);
        }
    }

    fn lateral_views(&mut self, views: &'a [LateralView]) {
        for view in views {
            self.functions.push(&view.call.name);
            self.exprs(view.call.children());
        }
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    #[recursive]
    fn expr(&mut self, expr: &'a Expr) {
        if let ExprKind::Call(call) = &expr.kind {
            self.functions.push(&call.name);
        }
        self.exprs(expr.children());
        if let Some(query) = expr.subquery() {
            self.query(query);
        }
    }
}
