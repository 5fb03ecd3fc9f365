//! TRANSFORM, MAP and REDUCE.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use hive_serde::{Column, Properties};
use serde::{Deserialize, Serialize};

/// Streams each partition of its input, in order, through one run of a script.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Transform {
    /// Its fields are the columns of `script.input`.
    pub input: Arc<LogicalPlan>,
    pub script: Arc<Script>,
    /// Its fields are the columns of `script.output`.
    pub schema: DFSchemaRef,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize)]
pub struct Script {
    pub command: String,
    /// Tells the script which TRANSFORM of its statement runs it.
    pub operator_id: String,
    pub input: ScriptFormat,
    pub output: ScriptFormat,
}

/// The rows that a script reads, or those that it writes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize)]
pub struct ScriptFormat {
    pub columns: Vec<Column>,
    /// The SerDe's Java class.
    pub serde: String,
    /// The SerDe's properties, with Hive's defaults for scripts filled in.
    pub properties: Properties,
    /// The Java class after RECORDWRITER or RECORDREADER.
    pub record_class: Option<String>,
}

impl PartialOrd for Transform {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let order = (&self.input, &self.script).partial_cmp(&(&other.input, &other.script));
        order.filter(|order| order.is_ne() || self == other)
    }
}

impl UserDefinedLogicalNodeCore for Transform {
    fn name(&self) -> &str {
        "Transform"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Transform: {}", self.script.command)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self { input: super::only_input(inputs)?, ..self.clone() })
    }
}
