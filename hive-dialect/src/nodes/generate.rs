//! The rows that a table function makes.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use datafusion::common::{Column, DFSchema, DFSchemaRef, NullHandling, Result, UnnestOptions, internal_err};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::unnest::{ListUnnest, UnnestExec};
use itertools::Itertools;

/// Repeats each row for each element of the list in one of its fields, and puts the element in the list's place.
///
/// DataFusion's own `Unnest` claims that a key of its input is still unique, and the optimizer then drops sort and
/// group keys that matter.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Generate {
    pub input: Arc<LogicalPlan>,
    pub list: Column,
    /// Whether a NULL or empty list gives one row with NULL, and not none.
    pub outer: bool,
    index: usize,
    schema: DFSchemaRef,
}

impl Generate {
    pub fn try_new(input: Arc<LogicalPlan>, list: Column, outer: bool) -> Result<Self> {
        let mut fields: Vec<_> = input.schema().iter().map(|(table, field)| (table.cloned(), field.clone())).collect();
        let index = input.schema().index_of_column(&list)?;
        let DataType::List(item) = fields[index].1.data_type() else { return internal_err!("{list} is not a list") };
        fields[index].1 = Arc::new(Field::new(&list.name, item.data_type().clone(), true));
        let schema = Arc::new(DFSchema::new_with_metadata(fields, Default::default())?);
        Ok(Self { input, list, outer, index, schema })
    }

    pub fn to_physical(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        let list = ListUnnest { index_in_input_schema: self.index, depth: 1 };
        let nulls = if self.outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let options = UnnestOptions::new().with_null_handling(nulls);
        Ok(Arc::new(UnnestExec::new(input, vec![list], Vec::new(), self.schema.inner().clone(), options)?))
    }
}

impl PartialOrd for Generate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (&self.input, &self.list, self.outer).partial_cmp(&(&other.input, &other.list, other.outer))
    }
}

impl UserDefinedLogicalNodeCore for Generate {
    fn name(&self) -> &str {
        "Generate"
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

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::from([self.list.name.clone()])
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.iter().copied().chain([self.index]).sorted().dedup().collect()])
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Generate: {}, outer={}", self.list, self.outer)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Self::try_new(super::only_input(inputs)?, self.list.clone(), self.outer)
    }
}
