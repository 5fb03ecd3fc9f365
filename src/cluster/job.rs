//! Runs a stage and those that feed it as one job, and runs it again where a single task cannot be.
//!
//! The cluster repeats the tasks whose output was lost. That is safe if they give the same rows again, or if one task
//! reads them all. Otherwise a reader of the first run and a reader of the second could both get a row, as after
//! `DISTRIBUTE BY rand()`. The files of a failed run are in no manifest, so a whole job can always be repeated.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::execution::TaskContext;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use futures::future::{BoxFuture, try_join_all};
use hive_catalog::DataFile;
use hive_catalog::scan::ScanNode;

use super::encode::encode;
use super::exchange::partitions;
use super::program::{Measures, Report, malformed};
use super::stage::{Output, Reading, ReceiveExec, Remark, RemarkExec, Route, Stage, Subqueries};
use super::tickets::{scans_of, tickets};
use super::{Failure, Finished, Input, Job, Plan, PlanResult, StageOrder};
use crate::optimizer::{FirstRowExec, PerBucketExec};
use crate::physical::TransformExec;

const MOST_RUNS: usize = 5;

/// A stage in its job.
struct Member {
    stage: Arc<Stage>,
    /// The nodes that read other stages of the job, and how they do.
    inputs: Vec<(Plan, Input)>,
    /// Whether a task gives the same rows each time, even if its inputs were made again.
    is_repeatable: bool,
    readers: usize,
}

#[derive(Default)]
struct Members {
    stages: Vec<Member>,
    /// What must have run before the job is encoded.
    subqueries: Vec<Arc<Subqueries>>,
    kept: Vec<Arc<Stage>>,
}

pub(super) fn run<'a>(last: &'a Arc<Stage>, context: &'a Arc<TaskContext>) -> BoxFuture<'a, PlanResult<Finished>> {
    Box::pin(async move {
        let mut members = Members::default();
        members.add(last, 1);
        try_join_all(members.subqueries.iter().map(|subqueries| subqueries.run(context))).await?;
        try_join_all(members.kept.iter().map(|stage| stage.finished(context))).await?;
        let (coordinator, mut moved, mut runs) = (&last.coordinator, Vec::new(), 0);
        loop {
            let (job, addresses) = members.job(&moved)?;
            runs += 1;
            match coordinator.cluster.run(coordinator.scheduler(), job).await {
                Ok(finished) => return members.take_reports(&finished, &addresses).map(|()| finished),
                Err(Failure::Repeated) if runs < MOST_RUNS => {}
                Err(failure @ Failure::MovedFile(_)) if runs < MOST_RUNS => {
                    let known = std::mem::replace(&mut moved, members.moved_files()?);
                    if moved == known && runs > 1 {
                        return Err(failure.into());
                    }
                }
                Err(failure) => return Err(failure.into()),
            }
        }
    })
}

impl Members {
    /// Adds a stage after all that feed it, and returns its index.
    #[recursive::recursive]
    fn add(&mut self, stage: &Arc<Stage>, readers: usize) -> usize {
        let (mut inputs, mut nodes) = (Vec::new(), vec![(&stage.plan, 0)]);
        while let Some((node, mut first_task)) = nodes.pop() {
            match node.downcast_ref::<ReceiveExec>() {
                Some(input) if input.is_kept => self.kept.push(Arc::clone(&input.stage)),
                Some(input) => {
                    let first_reader = (input.reading == Reading::Share).then_some(first_task);
                    inputs
                        .push((Arc::clone(node), Input { stage: self.add(&input.stage, stage.tasks()), first_reader }));
                }
                None => {}
            }
            if let Some(RemarkExec { remark: Remark::After(subqueries), .. }) = node.downcast_ref() {
                self.subqueries.push(Arc::clone(subqueries));
            }
            for child in node.children() {
                nodes.push((child, first_task));
                first_task += if node.is::<UnionExec>() { partitions(child) } else { 0 };
            }
        }
        let routes_alike = match &stage.output {
            Output::Routed(Route::InTurn, _) => false,
            Output::Routed(Route::Hash(keys), _) => !keys.iter().any(is_volatile),
            Output::Routed(Route::Numbered(number), _) => !is_volatile(number),
            _ => true,
        };
        let has_same_inputs = inputs.iter().all(|(_, input)| self.stages[input.stage].is_repeatable);
        let is_repeatable = routes_alike && has_same_inputs && is_repeatable(&stage.plan);
        self.stages.push(Member { stage: Arc::clone(stage), inputs, is_repeatable, readers });
        self.stages.len() - 1
    }

    /// Also gives, for each stage, the address of each node of its program.
    fn job(&self, moved: &[(DataFile, DataFile)]) -> PlanResult<(Job, Vec<Vec<usize>>)> {
        let order = |Member { stage, inputs, is_repeatable, readers }: &Member| {
            let (program, addresses) = encode(stage, inputs.iter().map(|(node, _)| node), moved)?;
            let order = StageOrder {
                program,
                tickets: tickets(&stage.plan, &addresses)?,
                inputs: inputs.iter().map(|(_, input)| *input).collect(),
                shares: if let Output::Routed(_, shares) = stage.output { Some(shares) } else { None },
                may_repeat: *is_repeatable || *readers == 1,
            };
            Ok((order, addresses))
        };
        let (orders, addresses) = self.stages.iter().map(order).collect::<PlanResult<_>>()?;
        Ok((Job(orders), addresses))
    }

    fn moved_files(&self) -> PlanResult<Vec<(DataFile, DataFile)>> {
        let mut moved = Vec::new();
        for scan in self.stages.iter().flat_map(|member| scans_of(&member.stage.plan)) {
            moved.extend(ScanNode::of(scan.as_ref()).map(|scan| scan.moved_files()).transpose()?.into_iter().flatten());
        }
        Ok(moved)
    }

    fn take_reports(&self, finished: &Finished, addresses: &[Vec<usize>]) -> PlanResult<()> {
        for (Member { stage, .. }, reports, addresses) in itertools::izip!(&self.stages, &finished.reports, addresses) {
            let mut total = Measures::default();
            for report in reports {
                let Report { notices, measures } = serde_json::from_str(report).map_err(malformed)?;
                notices.into_iter().for_each(|notice| stage.coordinator.files.notices().merge(notice));
                total.add(measures, |node| addresses[node]);
            }
            *stage.measures.lock() = Some(total);
        }
        Ok(())
    }
}

/// Whether the same rows in another order always give the same rows.
pub(super) fn is_repeatable(plan: &Plan) -> bool {
    matches!(plan.exists(may_vary), Ok(false))
}

fn may_vary(node: &Plan) -> PlanResult<bool> {
    if let Some(buckets) = node.downcast_ref::<PerBucketExec>() {
        return Ok(!is_repeatable(buckets.whole()));
    }
    let picks_among_ties = node.fetch().is_some()
        || node.is::<GlobalLimitExec>()
        || node.is::<FirstRowExec>()
        || node.is::<BoundedWindowAggExec>()
        || node.is::<WindowAggExec>();
    // A list, or a sum of floating-point numbers. The groups of a first step meet again whatever their states are.
    let depends_on_order = |aggregate: &AggregateExec| {
        let mut types = aggregate.aggr_expr().iter().map(|function| function.field().data_type().clone());
        *aggregate.mode() != AggregateMode::Partial && types.any(|ty| ty.is_floating() || ty.is_nested())
    };
    let stop_at_volatile =
        &mut |expr: &_| Ok(if is_volatile(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
    Ok(picks_among_ties
        || node.is::<TransformExec>()
        || node.downcast_ref::<AggregateExec>().is_some_and(depends_on_order)
        || node.apply_expressions(stop_at_volatile)? == TreeNodeRecursion::Stop)
}
