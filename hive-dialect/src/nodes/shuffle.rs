//! DISTRIBUTE BY, SORT BY and CLUSTER BY.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr, UserDefinedLogicalNodeCore};
use itertools::Itertools;

/// Sends rows to reducers, and sorts the rows of each. Each reducer is one output partition.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Hash)]
pub struct Shuffle {
    pub input: Arc<LogicalPlan>,
    /// An INT: Hive's hash of the keys. A row goes to reducer `(hash & i32::MAX) % reducers`.
    /// None without DISTRIBUTE BY, when a row may go to any.
    pub hash: Option<Expr>,
    pub order: Vec<SortExpr>,
    /// From `mapreduce.job.reduces`. None leaves the number to the engine.
    pub reducers: Option<usize>,
}

impl UserDefinedLogicalNodeCore for Shuffle {
    fn name(&self) -> &str {
        "Shuffle"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        self.order.iter().map(|key| &key.expr).chain(&self.hash).cloned().collect()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Shuffle: by=[{}], sort=[{}]", self.hash.iter().format(""), self.order.iter().format(", "))?;
        self.reducers.iter().try_for_each(|reducers| write!(f, ", reducers={reducers}"))
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let mut exprs = exprs.into_iter();
        let order = self.order.iter().zip(&mut exprs).map(|(key, expr)| key.with_expr(expr)).collect();
        Ok(Self { input: super::only_input(inputs)?, hash: exprs.next(), order, reducers: self.reducers })
    }
}
