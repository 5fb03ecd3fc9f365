//! A source that several plans of one statement read, and that runs once.

use std::cmp::Ordering;
use std::fmt;

use datafusion::common::{DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};

/// Already narrowed to the rows and columns that its readers need.
#[derive(Debug, Clone)]
pub struct SharedPlan {
    pub id: usize,
    pub plan: LogicalPlan,
}

/// Yields every row of the [`SharedPlan`] with this id. The optimizer may drop a scan whose rows are not needed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SharedScan {
    pub id: usize,
    pub schema: DFSchemaRef,
}

impl PartialOrd for SharedScan {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.id.partial_cmp(&other.id).filter(|order| order.is_ne() || self == other)
    }
}

impl UserDefinedLogicalNodeCore for SharedScan {
    fn name(&self) -> &str {
        "SharedScan"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        Vec::new()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "SharedScan: {}", self.id)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, _: Vec<LogicalPlan>) -> Result<Self> {
        Ok(self.clone())
    }
}
