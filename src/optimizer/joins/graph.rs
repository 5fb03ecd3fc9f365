//! A stretch of joins as relations and the conditions between them.
//!
//! The columns of all the relations are numbered through, and every expression here is in those numbers.

use std::sync::Arc;

use datafusion::common::{JoinType, NullEquality, internal_datafusion_err};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{HashJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use itertools::Itertools;

use crate::optimizer::lineage::{Join, KeyPair, as_column, side_index, source_of, substitute};
use crate::optimizer::{Plan, PlanResult};

/// A bit for each relation.
pub(super) type Set = u64;

/// Joins below so many others are ordered among themselves.
const MOST_JOINS: usize = 40;

pub(super) struct Relation {
    pub plan: Plan,
    pub first_column: usize,
    /// For the right side of a semi or anti join.
    pub test: Option<Test>,
}

/// Keeps or drops the rows of other relations. It can be applied anywhere above those that it `needs`.
pub(super) struct Test {
    pub kind: JoinType,
    pub on: Vec<KeyPair>,
    pub filter: Option<PhysicalExprRef>,
    pub needs: Set,
}

#[derive(Clone)]
pub(super) struct Term {
    pub expr: PhysicalExprRef,
    pub uses: Set,
}

#[derive(Default)]
pub(super) struct Graph {
    pub relations: Vec<Relation>,
    /// The relation of each column.
    pub owners: Vec<usize>,
    /// Terms that must be equal. Where there are more than two, each is of a single relation of its own.
    pub classes: Vec<Vec<Term>>,
    pub conditions: Vec<Term>,
    pub output: Vec<usize>,
    equalities: Vec<[Term; 2]>,
    joins: usize,
}

impl Graph {
    /// `None` unless `plan` joins at least three relations in a way that can be reordered.
    pub fn of(plan: &Plan) -> PlanResult<Option<Self>> {
        if !is_movable(plan) {
            return Ok(None);
        }
        let mut graph = Self::default();
        graph.output = graph.add(plan)?;
        graph.form_classes();
        Ok((graph.relations.len() > 2).then_some(graph))
    }

    pub fn column(&self, number: usize) -> PhysicalExprRef {
        let relation = &self.relations[self.owners[number]];
        Arc::new(Column::new(relation.plan.schema().field(number - relation.first_column).name(), number))
    }

    /// Returns the numbers of the plan's columns.
    #[recursive::recursive]
    fn add(&mut self, plan: &Plan) -> PlanResult<Vec<usize>> {
        if self.joins >= MOST_JOINS || !is_movable(plan) {
            return Ok(self.add_relation(plan));
        }
        if let Some(join) = Join::of(plan) {
            return self.add_join(&join);
        }
        let input = self.add(plan.children()[0])?;
        if let Some(filter) = plan.downcast_ref::<FilterExec>() {
            self.add_conditions(&self.renumber(filter.predicate(), &input)?);
        }
        let fields = 0..plan.schema().fields().len();
        Ok(fields.filter_map(|field| as_column(&source_of(plan, field)?)).map(|index| input[index]).collect())
    }

    fn add_relation(&mut self, plan: &Plan) -> Vec<usize> {
        let first_column = self.owners.len();
        self.owners.resize(first_column + plan.schema().fields().len(), self.relations.len());
        self.relations.push(Relation { plan: Arc::clone(plan), first_column, test: None });
        (first_column..self.owners.len()).collect()
    }

    fn add_join(&mut self, join: &Join) -> PlanResult<Vec<usize>> {
        self.joins += 1;
        let first = self.relations.len();
        let is_inner = join.kind == JoinType::Inner;
        let left = self.add(join.sides[0])?;
        let sides = [left, if is_inner { self.add(join.sides[1])? } else { self.add_relation(join.sides[1]) }];
        let on =
            join.on.iter().map(|(left, right)| Ok((self.renumber(left, &sides[0])?, self.renumber(right, &sides[1])?)));
        let on: Vec<KeyPair> = on.collect::<PlanResult<_>>()?;
        let filter = join.filter.map(|filter| {
            let columns = filter.column_indices().iter().filter_map(|it| Some(sides[side_index(it.side)?][it.index]));
            self.renumber(filter.expression(), &columns.collect::<Vec<_>>())
        });
        let filter = filter.transpose()?;
        if is_inner {
            let pairs: Vec<_> = on.iter().map(|(left, right)| [self.term(left), self.term(right)]).collect();
            self.equalities.extend(pairs);
            filter.inspect(|filter| self.add_conditions(filter));
        } else {
            let tested = self.relations.len() - 1;
            let uses = on.iter().map(|(left, _)| left).chain(&filter).fold(0, |uses, expr| uses | self.term(expr).uses);
            let needs = Some(uses & !(1 << tested)).filter(|&needs| needs != 0).unwrap_or(1 << first);
            self.relations[tested].test = Some(Test { kind: join.kind, on, filter, needs });
        }
        Ok(join.output.iter().flatten().map(|&(side, index)| sides[side][index]).collect())
    }

    fn add_conditions(&mut self, predicate: &PhysicalExprRef) {
        let terms: Vec<Term> = split_conjunction(predicate).into_iter().map(|condition| self.term(condition)).collect();
        self.conditions.extend(terms);
    }

    fn renumber(&self, expr: &PhysicalExprRef, numbers: &[usize]) -> PlanResult<PhysicalExprRef> {
        let renumbered = substitute(expr, |index| Some(self.column(*numbers.get(index)?)))?;
        renumbered.ok_or_else(|| internal_datafusion_err!("{expr} uses a column that its input lacks"))
    }

    /// A constant counts as a term of the first relation.
    fn term(&self, expr: &PhysicalExprRef) -> Term {
        let uses = collect_columns(expr).iter().fold(0, |uses, column| uses | 1 << self.owners[column.index()]);
        Term { expr: Arc::clone(expr), uses: uses.max(1) }
    }

    /// From `a = b` and `b = c` follows `a = c`, which lets `a` and `c` be joined first.
    fn form_classes(&mut self) {
        let mut groups: Vec<Vec<[Term; 2]>> = Vec::new();
        for pair in std::mem::take(&mut self.equalities) {
            let touches = |group: &mut Vec<[Term; 2]>| {
                group.iter().flatten().any(|term| pair.iter().any(|own| own.expr == Arc::clone(&term.expr)))
            };
            let mut merged: Vec<_> = groups.extract_if(.., touches).flatten().collect();
            merged.push(pair);
            groups.push(merged);
        }
        for group in groups {
            let terms: Vec<Term> = group.iter().flatten().unique_by(|term| &term.expr).cloned().collect();
            if terms.iter().all(|term| term.uses.is_power_of_two()) && terms.iter().map(|term| term.uses).all_unique() {
                self.classes.push(terms);
                continue;
            }
            for [left, right] in group {
                match left.uses.is_power_of_two() && left.uses == right.uses {
                    true => self.conditions.push(equality(&left, &right)),
                    false => self.classes.push(vec![left, right]),
                }
            }
        }
    }
}

pub(super) fn equality(left: &Term, right: &Term) -> Term {
    let expr = BinaryExpr::new(Arc::clone(&left.expr), Operator::Eq, Arc::clone(&right.expr));
    Term { expr: Arc::new(expr), uses: left.uses | right.uses }
}

pub(super) fn covers(set: Set, part: Set) -> bool {
    part & !set == 0
}

/// Whether the node is a join that may trade places with others, or only selects from the rows and columns of one.
#[recursive::recursive]
fn is_movable(plan: &Plan) -> bool {
    if plan.fetch().is_some() || plan.boundedness().is_unbounded() {
        return false;
    }
    if let Some(join) = Join::of(plan) {
        let is_test = matches!(join.kind, JoinType::LeftSemi | JoinType::LeftAnti) && !join.on.is_empty();
        let matches_nulls = plan
            .downcast_ref::<HashJoinExec>()
            .is_some_and(|join| join.null_equality() == NullEquality::NullEqualsNull);
        let mut exprs =
            join.on.iter().flat_map(|(left, right)| [left, right]).chain(join.filter.map(|filter| filter.expression()));
        return (join.kind == JoinType::Inner || is_test)
            && !(matches_nulls || join.is_null_aware || plan.is::<SortMergeJoinExec>() || exprs.any(is_volatile));
    }
    let selects = match (plan.downcast_ref::<ProjectionExec>(), plan.downcast_ref::<FilterExec>()) {
        (Some(projection), _) => projection.expr().iter().all(|item| item.expr.is::<Column>()),
        (_, Some(filter)) => !is_volatile(filter.predicate()),
        _ => false,
    };
    selects && is_movable(plan.children()[0])
}
