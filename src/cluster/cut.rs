//! Cuts a plan into stages, from the leaves up, and keeps on the coordinator what cannot leave it.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::{
    ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties, replace_children_if_necessary,
};
use hive_catalog::write::WriteNode;
use indexmap::IndexSet;
use itertools::Itertools;

use super::encode::obstacle;
use super::stage::{Output, Reading, ReceiveExec, Remark, RemarkExec, Stage};
use super::tickets::address;
use super::{Coordinator, Plan, PlanResult, exchange, writes};
use crate::optimizer::{SharedExec, as_column};
use crate::physical::SpoolExec;

pub(super) struct Cutter<'a> {
    coordinator: &'a Arc<Coordinator>,
    /// Why parts of the plan run on the coordinator.
    reasons: IndexSet<String>,
    /// What stands for each shared source, by its address.
    shared: HashMap<usize, Piece>,
}

#[derive(Clone)]
enum Piece {
    /// The top of a stage, which may still grow.
    Cluster(Plan),
    Local(Plan),
}

impl<'a> Cutter<'a> {
    pub fn new(coordinator: &'a Arc<Coordinator>) -> Self {
        Self { coordinator, reasons: IndexSet::new(), shared: HashMap::new() }
    }

    /// The plan for the coordinator to run. Its top node `stays` there, if there is a reason.
    pub fn whole(mut self, plan: &Plan, stays: Option<&str>) -> PlanResult<Plan> {
        self.reasons.extend(stays.map(str::to_owned));
        let piece = match WriteNode::of(plan.as_ref()) {
            Some(write) => match self.cut(plan.children()[0])? {
                Piece::Cluster(rows) if stays.is_none() => return writes::place(self.coordinator, plan, write, rows),
                rows => Piece::Local(replace_children_if_necessary(Arc::clone(plan), vec![self.received(rows)])?),
            },
            None => self.cut(plan)?,
        };
        Ok(match piece {
            Piece::Cluster(top) => self.result(top),
            Piece::Local(top) => self.explained(top),
        })
    }

    /// A [`ReceiveExec`] of kept rows, unless the source must run on the coordinator.
    pub fn shared(mut self, source: &Plan) -> PlanResult<Plan> {
        Ok(match self.cut(source)? {
            Piece::Cluster(top) => self.kept(top),
            Piece::Local(top) => self.explained(top),
        })
    }

    #[recursive::recursive]
    fn cut(&mut self, plan: &Plan) -> PlanResult<Piece> {
        if let Some(shared) = plan.downcast_ref::<SharedExec>() {
            return self.cut_shared(shared);
        } else if let Some(reader) = plan.downcast_ref::<SpoolExec>() {
            return Ok(reading(&reader.spool.source, reader).unwrap_or_else(|| {
                self.reasons.insert("the shared source does".to_owned());
                Piece::Local(Arc::clone(plan))
            }));
        } else if plan.is::<ScalarSubqueryExec>() {
            return self.cut_subqueries(plan);
        }
        let inputs: Vec<_> = plan.children().into_iter().map(|input| self.cut(input)).try_collect()?;
        if inputs.iter().all(|input| matches!(input, Piece::Cluster(_))) {
            let Some(reason) = obstacle(plan, self.coordinator)? else {
                let inputs = inputs.into_iter().map(|(Piece::Cluster(plan) | Piece::Local(plan))| plan).collect();
                return exchange::over(self.coordinator, plan, inputs).map(Piece::Cluster);
            };
            self.reasons.insert(reason);
        }
        let inputs = inputs.into_iter().map(|input| self.received(input)).collect();
        replace_children_if_necessary(Arc::clone(plan), inputs).map(Piece::Local)
    }

    fn cut_shared(&mut self, shared: &SharedExec) -> PlanResult<Piece> {
        let address = address(shared.source());
        if let Some(piece) = self.shared.get(&address) {
            return Ok(piece.clone());
        }
        let source = match self.cut(shared.source())? {
            Piece::Cluster(top) => self.kept(top),
            Piece::Local(top) => top,
        };
        let piece = reading(&source, shared)
            .unwrap_or_else(|| Piece::Local(SharedExec::plan(&shared.name, source, &shared.schema())));
        self.shared.insert(address, piece.clone());
        Ok(piece)
    }

    /// Each subquery is a job of its own. Its value then travels as a constant.
    fn cut_subqueries(&mut self, plan: &Plan) -> PlanResult<Piece> {
        let mut inputs = Vec::new();
        for subquery in &plan.children()[1..] {
            inputs.push(match self.cut(subquery)? {
                Piece::Cluster(top) => self.result(top),
                Piece::Local(top) => self.explained(top),
            });
        }
        let with_main = |main| replace_children_if_necessary(Arc::clone(plan), [vec![main], inputs].concat());
        Ok(match self.cut(plan.children()[0])? {
            Piece::Local(main) => Piece::Local(with_main(main)?),
            Piece::Cluster(input) => {
                let remark = Remark::After(with_main(Arc::new(EmptyExec::new(input.schema())))?);
                Piece::Cluster(Arc::new(RemarkExec { input, remark }))
            }
        })
    }

    /// An input for a node on the coordinator, with the same partitions.
    fn received(&self, piece: Piece) -> Plan {
        match piece {
            Piece::Cluster(top) if !is_received(&top) => self.kept(top),
            Piece::Cluster(plan) | Piece::Local(plan) => plan,
        }
    }

    /// The rows of all partitions, one after another.
    fn result(&self, top: Plan) -> Plan {
        if is_received(&top) { top } else { exchange::gathered(self.coordinator, top) }
    }

    fn kept(&self, top: Plan) -> Plan {
        let properties = Arc::clone(top.properties());
        let stage = Stage::new(self.coordinator, top, Output::Rows);
        Arc::new(ReceiveExec { stage, reading: Reading::Kept, merge: None, properties })
    }

    fn explained(&self, input: Plan) -> Plan {
        Arc::new(RemarkExec { input, remark: Remark::Local(self.reasons.iter().cloned().collect()) })
    }
}

/// Whether a plan only gathers rows, and picks some. That is not worth a stage on the way to the coordinator.
fn is_received(plan: &Plan) -> bool {
    if let Some(input) = plan.downcast_ref::<ReceiveExec>() {
        return input.reading == Reading::All;
    }
    let picks_columns = |projection: &ProjectionExec| projection.expr().iter().all(|it| as_column(&it.expr).is_some());
    let only_picks = plan.is::<GlobalLimitExec>()
        || plan.is::<LocalLimitExec>()
        || plan.downcast_ref::<ProjectionExec>().is_some_and(picks_columns);
    only_picks && is_received(plan.children()[0])
}

/// The rows of `source` under the names that `reader` has, if they are kept on the cluster.
fn reading(source: &Plan, reader: &dyn ExecutionPlan) -> Option<Piece> {
    let kept = source.downcast_ref::<ReceiveExec>()?;
    let properties = PlanProperties::new(
        EquivalenceProperties::new(reader.schema()),
        Partitioning::UnknownPartitioning(source.output_partitioning().partition_count()),
        EmissionType::Incremental,
        Boundedness::Bounded,
    );
    Some(Piece::Cluster(Arc::new(ReceiveExec { properties: Arc::new(properties), ..kept.clone() })))
}
