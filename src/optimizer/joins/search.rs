//! Finds the cheapest tree of joins: exactly for a few relations, after greedy steps have left only a few.

use std::rc::Rc;

use datafusion::common::JoinType;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::utils::collect_columns;
use itertools::Itertools;

use super::graph::{Graph, Relation, Set, Term, covers};
use crate::optimizer::estimate::Estimator;
use crate::optimizer::lineage::column;
use crate::optimizer::selectivity::{self, Values, joined_rows, matched_share};

/// The exact search takes 3^n steps.
const MOST_EXACT: usize = 9;
/// What it costs to put a row in a hash table and to look one up, where yielding one costs 1.
const BUILD: f64 = 2.0;
const PROBE: f64 = 0.5;

pub(super) struct Tree {
    pub set: Set,
    pub rows: f64,
    cost: f64,
    /// A single relation has none. The relation that a semi or anti join tests against is the second.
    pub sides: Option<[Rc<Tree>; 2]>,
}

struct Search<'a> {
    graph: &'a Graph,
    /// For each term of each class.
    classes: Vec<Vec<(Set, Values)>>,
    /// The relations that each condition uses, and the share of rows that pass it.
    conditions: Vec<(Set, f64)>,
    /// For each relation that is tested against: the share of rows that pass.
    tests: Vec<f64>,
}

pub(super) fn cheapest_tree(graph: &Graph, estimator: &Estimator) -> Option<Rc<Tree>> {
    let search = Search::new(graph, estimator);
    let leaf = |(index, relation): (usize, &Relation)| {
        let own = search.conditions.iter().filter(|(uses, _)| *uses == 1 << index);
        let rows = estimator.rows(&relation.plan) * own.map(|(_, share)| share).product::<f64>();
        Rc::new(Tree { set: 1 << index, rows: rows.max(1.0), cost: 0.0, sides: None })
    };
    let mut trees: Vec<Rc<Tree>> = graph.relations.iter().enumerate().map(leaf).collect();
    while trees.len() > MOST_EXACT {
        let joined = search.best_step(&trees, false).or_else(|| search.best_step(&trees, true))?;
        trees.retain(|tree| tree.set & joined.set == 0);
        trees.push(Rc::new(joined));
    }
    search.exact(&trees, false).or_else(|| search.exact(&trees, true))
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, estimator: &Estimator) -> Self {
        let values = |expr: &PhysicalExprRef| {
            let columns = collect_columns(expr).into_iter().map(|used| {
                let relation = &graph.relations[graph.owners[used.index()]];
                estimator.values(&relation.plan, &column(&relation.plan, used.index() - relation.first_column))
            });
            columns.reduce(Values::combined).unwrap_or(Values::unique(1.0))
        };
        let tests = graph.relations.iter().map(|relation| {
            let Some(test) = &relation.test else { return 1.0 };
            let keys: Vec<_> = test.on.iter().map(|(left, right)| [values(left), values(right)]).collect();
            let matched = matched_share(0, &keys) * test.filter.as_ref().map_or(1.0, selectivity::of_unknown_columns);
            if test.kind == JoinType::LeftSemi { matched } else { selectivity::unmatched(matched) }
        });
        let class = |terms: &Vec<Term>| terms.iter().map(|term| (term.uses, values(&term.expr))).collect();
        Self {
            graph,
            classes: graph.classes.iter().map(class).collect(),
            conditions: graph
                .conditions
                .iter()
                .map(|it| (it.uses, selectivity::of_unknown_columns(&it.expr)))
                .collect(),
            tests: tests.collect(),
        }
    }

    /// The join of two of `trees` that most shrinks its larger side, and of equally good ones the smallest.
    fn best_step(&self, trees: &[Rc<Tree>], allows_products: bool) -> Option<Tree> {
        let joins = trees.iter().array_combinations().filter_map(|[left, right]| {
            let joined = self.join(left, right, allows_products)?;
            Some(((joined.rows / left.rows.max(right.rows), joined.rows), joined))
        });
        joins.min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(_, joined)| joined)
    }

    /// Finds the best tree for each subset of `trees` from those of its own subsets.
    fn exact(&self, trees: &[Rc<Tree>], allows_products: bool) -> Option<Rc<Tree>> {
        let mut best: Vec<Option<Rc<Tree>>> = vec![None; 1 << trees.len()];
        for subset in 1..best.len() {
            if subset.is_power_of_two() {
                best[subset] = Some(Rc::clone(&trees[subset.trailing_zeros() as usize]));
                continue;
            }
            let parts = std::iter::successors(Some(subset), |part| Some((part - 1) & subset).filter(|&next| next != 0));
            let splits = parts.filter(|&part| part < subset ^ part);
            let joins = splits
                .filter_map(|part| self.join(best[part].as_ref()?, best[subset ^ part].as_ref()?, allows_products));
            best[subset] = joins.min_by(|a, b| a.cost.total_cmp(&b.cost)).map(Rc::new);
        }
        best.pop()?
    }

    fn join(&self, left: &Rc<Tree>, right: &Rc<Tree>, allows_products: bool) -> Option<Tree> {
        let test = |tree: &Tree| {
            let index = tree.set.trailing_zeros() as usize;
            Some((self.graph.relations[index].test.as_ref().filter(|_| tree.sides.is_none())?.needs, self.tests[index]))
        };
        let (small, large) = (left.rows.min(right.rows), left.rows.max(right.rows));
        let mut work = small * BUILD + large * PROBE;
        let rows = match (test(left), test(right)) {
            (Some(_), Some(_)) => return None,
            (Some(_), None) => return self.join(right, left, allows_products),
            (None, Some((needs, share))) => covers(left.set, needs).then_some(left.rows * share)?,
            (None, None) => {
                let keys: Vec<_> = self
                    .classes
                    .iter()
                    .filter_map(|class| Some([key_in(class, left)?, key_in(class, right)?]))
                    .collect();
                if keys.is_empty() {
                    work = allows_products.then_some(small * large)?;
                }
                let met = self.conditions.iter().filter(|(uses, _)| is_first_met(*uses, [left.set, right.set]));
                joined_rows([left.rows, right.rows], &keys) * met.map(|(_, share)| share).product::<f64>()
            }
        };
        let (rows, sides) = (rows.max(1.0), Some([Rc::clone(left), Rc::clone(right)]));
        Some(Tree { set: left.set | right.set, rows, cost: left.cost + right.cost + work + rows, sides })
    }
}

/// The values that the terms of a class have in common among the rows of `tree`.
fn key_in(class: &[(Set, Values)], tree: &Tree) -> Option<Values> {
    let present = class.iter().filter(|(uses, _)| covers(tree.set, *uses)).map(|&(_, values)| values);
    let larger_first =
        |a: Values, b: Values| if a.table_rows >= b.table_rows { a.matched_with(b) } else { b.matched_with(a) };
    Some(present.reduce(larger_first)?.within(tree.rows))
}

/// Whether the join of these two sides is the lowest that has all of `uses`.
pub(super) fn is_first_met(uses: Set, [left, right]: [Set; 2]) -> bool {
    covers(left | right, uses) && !covers(left, uses) && !covers(right, uses)
}
