//! How many files a query's rows make.

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use hive_catalog::write::FileCount;
use hive_dialect::nodes::Shuffle;
use hive_dialect::resolver::ResolvedQuery;

use crate::physical::MAX_REDUCERS;
use crate::{Result, Settings};

/// What Hive's last stage would be, which is what writes the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LastStage {
    Map,
    /// Grouping or windows.
    Reduce,
    /// DISTRIBUTE BY or SORT BY, whose reducers are the plan's partitions.
    Shuffle,
    TotalOrder,
}

impl LastStage {
    pub fn of(query: &ResolvedQuery) -> Self {
        if query.ordered { Self::TotalOrder } else { Self::of_plan(&query.plan) }
    }

    fn of_plan(plan: &LogicalPlan) -> Self {
        use LogicalPlan as P;
        match plan {
            P::Extension(extension) if extension.node.as_any().is::<Shuffle>() => Self::Shuffle,
            P::Aggregate(aggregate) if !aggregate.group_expr.is_empty() => Self::Reduce,
            P::Distinct(_) | P::Window(_) => Self::Reduce,
            P::Projection(_) | P::Filter(_) | P::SubqueryAlias(_) | P::Extension(_) => {
                plan.inputs().first().map_or(Self::Map, |input| Self::of_plan(input))
            }
            _ => Self::Map,
        }
    }

    /// An explicit number of reducers is the number of files, unless merging is asked for.
    pub fn files(
        self,
        rows: Arc<dyn ExecutionPlan>,
        settings: &Settings,
    ) -> Result<(Arc<dyn ExecutionPlan>, FileCount)> {
        let merges = settings.flag("hive.merge.tezfiles") || settings.flag("hive.merge.mapredfiles");
        let reducers = settings.integer("mapreduce.job.reduces").filter(|count| *count > 0);
        Ok(match (self, reducers) {
            (Self::TotalOrder, _) => (rows, FileCount::OnePerInput),
            _ if merges => (rows, FileCount::Sized),
            (Self::Shuffle, _) => (rows, FileCount::OnePerInput),
            (Self::Reduce, Some(count)) => (spread(rows, MAX_REDUCERS.min(count as usize))?, FileCount::OnePerInput),
            (Self::Reduce | Self::Map, _) => (rows, FileCount::Sized),
        })
    }
}

fn spread(rows: Arc<dyn ExecutionPlan>, reducers: usize) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = rows.schema();
    let keys = schema.fields().iter().enumerate().map(|(index, field)| Arc::new(Column::new(field.name(), index)) as _);
    Ok(Arc::new(RepartitionExec::try_new(rows, Partitioning::Hash(keys.collect(), reducers))?))
}
