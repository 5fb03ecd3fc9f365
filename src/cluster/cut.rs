//! Cuts a plan into stages, from the leaves up, and keeps on the coordinator what cannot leave it.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};
use hive_catalog::scan::ScanNode;
use hive_catalog::write::{FileChoice, WriteNode};
use indexmap::IndexSet;
use itertools::Itertools;

use super::encode::obstacle;
use super::sieve::Offer;
use super::stage::{Reading, ReceiveExec, Remark, RemarkExec, Subqueries};
use super::tickets::address;
use super::{Coordinator, Plan, PlanResult, exchange, writes};
use crate::optimizer::{Estimator, SharedExec, as_column};
use crate::physical::SpoolExec;

/// Summed over all the tasks that find them.
const FEW_GROUPS: f64 = 50_000.0;
const FINISHES: &str = "it only finishes the result";

pub(super) struct Cutter<'a> {
    coordinator: &'a Arc<Coordinator>,
    /// Why parts of the plan run on the coordinator.
    reasons: IndexSet<String>,
    /// What stands for each shared source, by its address.
    shared: HashMap<usize, Piece>,
    /// From the joins above the node at hand.
    offers: Vec<Offer>,
    /// How many exchanges lie above it.
    depth: usize,
    estimator: Estimator,
}

#[derive(Clone)]
enum Piece {
    /// The top of a stage, which may still grow.
    Cluster(Plan),
    Local(Plan),
}

impl<'a> Cutter<'a> {
    pub fn new(coordinator: &'a Arc<Coordinator>) -> Self {
        let (reasons, shared, offers, estimator) = Default::default();
        Self { coordinator, reasons, shared, offers, depth: 0, estimator }
    }

    /// The plan for the coordinator to run. Its top node `stays` there, if there is a reason.
    pub fn whole(mut self, plan: &Plan, stays: Option<&str>) -> PlanResult<Plan> {
        self.reasons.extend(stays.map(str::to_owned));
        let piece = match WriteNode::of(plan.as_ref()) {
            Some(write) => match self.cut(plan.children()[0], write.file_choice() == FileChoice::Input)? {
                Piece::Cluster(rows) if stays.is_none() => return writes::place(self.coordinator, plan, write, rows),
                rows => Piece::Local(replace_children_if_necessary(Arc::clone(plan), vec![self.received(rows)])?),
            },
            None => self.cut(plan, false)?,
        };
        Ok(match piece {
            Piece::Cluster(top) => self.result(top),
            Piece::Local(top) => self.explained(top),
        })
    }

    /// A [`ReceiveExec`] of kept rows, unless the source must run on the coordinator.
    pub fn shared(mut self, source: &Plan) -> PlanResult<Plan> {
        Ok(match self.cut(source, false)? {
            Piece::Cluster(top) => exchange::kept(self.coordinator, top),
            Piece::Local(top) => self.explained(top),
        })
    }

    /// `is_paired` says that a node above relies on which partition a row is in, as a join of two exchanges does.
    #[recursive::recursive]
    fn cut(&mut self, plan: &Plan, is_paired: bool) -> PlanResult<Piece> {
        if let Some(shared) = plan.downcast_ref::<SharedExec>() {
            return self.cut_shared(shared);
        } else if let Some(reader) = plan.downcast_ref::<SpoolExec>() {
            return Ok(reading(&reader.spool.source, reader).unwrap_or_else(|| {
                self.reasons.insert("the shared source does".to_owned());
                Piece::Local(Arc::clone(plan))
            }));
        } else if plan.is::<ScalarSubqueryExec>() {
            return self.cut_subqueries(plan, is_paired);
        } else if plan.is::<HashJoinExec>() {
            return self.cut_join(plan, is_paired);
        }
        let inputs = (0..plan.children().len()).map(|input| self.cut_input(plan, input, is_paired)).try_collect()?;
        match self.over(plan, inputs, is_paired)? {
            Piece::Cluster(mut rows) if ScanNode::of(plan.as_ref()).is_some() => {
                for offer in self.offers.iter_mut().rev().filter(|offer| offer.depth < self.depth) {
                    rows = offer.sift(self.coordinator, &self.estimator, plan, rows)?;
                }
                Ok(Piece::Cluster(rows))
            }
            piece => Ok(piece),
        }
    }

    fn cut_input(&mut self, node: &Plan, input: usize, is_paired: bool) -> PlanResult<Piece> {
        let moves = usize::from(exchange::moves_rows(node, input));
        self.depth += moves;
        let piece = self.cut(node.children()[input], exchange::pairs_inputs(node, is_paired));
        self.depth -= moves;
        piece
    }

    fn cut_join(&mut self, join: &Plan, is_paired: bool) -> PlanResult<Piece> {
        let (left, pairs) = (join.children()[0], exchange::pairs_inputs(join, is_paired));
        let (exchange, held) = match exchange::is_exchange(left) {
            true => (Some(left), self.cut_input(left, 0, pairs)?),
            false => (None, self.cut_input(join, 0, is_paired)?),
        };
        let (earlier, original) = (self.offers.len(), exchange.map_or(left, |exchange| exchange.children()[0]));
        if let Piece::Cluster(rows) = &held {
            self.offers.push(Offer::new(join, original, Arc::clone(rows), self.depth));
        }
        let right = self.cut_input(join, 1, is_paired)?;
        let held = self.offers.drain(earlier..).next().map_or(held, |offer| Piece::Cluster(offer.rows));
        let left = exchange.into_iter().try_fold(held, |held, exchange| self.over(exchange, vec![held], pairs))?;
        self.over(join, vec![left, right], is_paired)
    }

    fn over(&mut self, node: &Plan, inputs: Vec<Piece>, is_paired: bool) -> PlanResult<Piece> {
        if inputs.iter().all(|input| matches!(input, Piece::Cluster(_))) {
            let Some(reason) = obstacle(node, self.coordinator)? else {
                let mut inputs =
                    inputs.into_iter().map(|(Piece::Cluster(plan) | Piece::Local(plan))| plan).collect_vec();
                let is_spread_in_vain = !is_paired && exchange::only_spreads(node);
                return Ok(Piece::Cluster(
                    match is_spread_in_vain && self.has_few_groups(node.children()[0], &inputs[0]) {
                        true => exchange::gathered_few(self.coordinator, inputs.swap_remove(0)),
                        false => exchange::over(self.coordinator, node, inputs)?,
                    },
                ));
            };
            self.reasons.insert(reason);
        }
        let inputs = inputs.into_iter().map(|input| self.received(input)).collect();
        replace_children_if_necessary(Arc::clone(node), inputs).map(Piece::Local)
    }

    /// Whether one thread will soon be done with `rows`, which is what has become of `original`.
    fn has_few_groups(&self, original: &Plan, rows: &Plan) -> bool {
        let is_first_step = |aggregate: &AggregateExec| *aggregate.mode() == AggregateMode::Partial;
        let has_small_states =
            || original.schema().fields().iter().all(|it| !it.data_type().is_nested() && !it.data_type().is_binary());
        comes_from_few(rows)
            || (original.downcast_ref().is_some_and(is_first_step)
                && has_small_states()
                && self.estimator.rows(original) * exchange::partitions(rows) as f64 <= FEW_GROUPS)
    }

    fn cut_shared(&mut self, shared: &SharedExec) -> PlanResult<Piece> {
        let address = address(shared.source());
        if let Some(piece) = self.shared.get(&address) {
            return Ok(piece.clone());
        }
        let source = match self.cut(shared.source(), false)? {
            Piece::Cluster(top) => exchange::kept(self.coordinator, top),
            Piece::Local(top) => top,
        };
        let piece = reading(&source, shared)
            .unwrap_or_else(|| Piece::Local(SharedExec::plan(&shared.name, source, &shared.schema())));
        self.shared.insert(address, piece.clone());
        Ok(piece)
    }

    /// Each subquery is a job of its own. Its value then travels as a constant.
    fn cut_subqueries(&mut self, plan: &Plan, is_paired: bool) -> PlanResult<Piece> {
        let mut inputs = Vec::new();
        for subquery in &plan.children()[1..] {
            inputs.push(match self.cut(subquery, false)? {
                Piece::Cluster(top) => self.result(top),
                Piece::Local(top) => self.explained(top),
            });
        }
        let with_main = |main| replace_children_if_necessary(Arc::clone(plan), [vec![main], inputs].concat());
        Ok(match self.cut(plan.children()[0], is_paired)? {
            Piece::Local(main) => Piece::Local(with_main(main)?),
            Piece::Cluster(input) => {
                let remark = Remark::After(Subqueries::new(with_main(Arc::new(EmptyExec::new(input.schema())))?));
                Piece::Cluster(Arc::new(RemarkExec { input, remark }))
            }
        })
    }

    /// An input for a node on the coordinator, with the same partitions.
    fn received(&self, piece: Piece) -> Plan {
        match piece {
            Piece::Cluster(top) if !is_received(&top) => exchange::kept(self.coordinator, top),
            Piece::Cluster(plan) | Piece::Local(plan) => plan,
        }
    }

    /// The rows of all partitions, one after another.
    fn result(&self, top: Plan) -> Plan {
        match is_received(&top) {
            false => exchange::gathered(self.coordinator, top),
            true if top.is::<ReceiveExec>() => top,
            true => Arc::new(RemarkExec { input: top, remark: Remark::Local(vec![FINISHES.to_owned()]) }),
        }
    }

    fn explained(&self, input: Plan) -> Plan {
        Arc::new(RemarkExec { input, remark: Remark::Local(self.reasons.iter().cloned().collect()) })
    }
}

/// Whether a plan only gathers rows and picks some, or works on few. That is not worth a stage on the way to the
/// coordinator.
fn is_received(plan: &Plan) -> bool {
    if let Some(input) = plan.downcast_ref::<ReceiveExec>() {
        return input.reading == Reading::All;
    }
    let picks_columns = |projection: &ProjectionExec| projection.expr().iter().all(|it| as_column(&it.expr).is_some());
    let only_picks = is_limit_or_remark(plan) || plan.downcast_ref::<ProjectionExec>().is_some_and(picks_columns);
    (only_picks && is_received(plan.children()[0])) || comes_from_few(plan)
}

fn comes_from_few(plan: &Plan) -> bool {
    let makes_no_more = is_limit_or_remark(plan)
        || plan.is::<ProjectionExec>()
        || plan.is::<FilterExec>()
        || plan.is::<SortExec>()
        || plan.is::<AggregateExec>();
    plan.downcast_ref::<ReceiveExec>().map_or(makes_no_more && comes_from_few(plan.children()[0]), |input| input.is_few)
}

fn is_limit_or_remark(plan: &Plan) -> bool {
    plan.is::<GlobalLimitExec>() || plan.is::<LocalLimitExec>() || plan.is::<RemarkExec>()
}

/// The rows of `source` under the names that `reader` has, if they are kept on the cluster.
fn reading(source: &Plan, reader: &dyn ExecutionPlan) -> Option<Piece> {
    let kept = source.downcast_ref::<ReceiveExec>()?;
    let properties = exchange::unordered(reader.schema(), exchange::partitions(source));
    Some(Piece::Cluster(Arc::new(ReceiveExec { properties, ..kept.clone() })))
}
