//! An engine as a DataFusion aggregate, and calls to aggregates.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{ScalarValue, internal_datafusion_err, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, GroupsAccumulator, Signature, Volatility,
};
use hive_serde::HiveType;

use crate::TypedExpr;
use crate::bind::{Call, Identity};

/// Makes the accumulators of one bound call.
pub(crate) trait Engine: Debug + Send + Sync + 'static {
    fn state_types(&self) -> Vec<DataType>;
    /// Its `evaluate` must leave its state as it is, since windows call it for every row.
    fn accumulator(&self) -> Box<dyn Accumulator>;

    fn groups(&self) -> Option<Box<dyn GroupsAccumulator>> {
        None
    }

    /// For frames whose start moves. Without one, each frame is aggregated afresh.
    fn sliding(&self) -> Option<Box<dyn Accumulator>> {
        None
    }
}

/// Runs `engine` over the group, or over the call's window.
pub(crate) fn aggregate(call: &Call, inputs: Vec<TypedExpr>, ty: HiveType, engine: impl Engine) -> TypedExpr {
    let identity = call.identity(&inputs, ty.arrow());
    let function =
        Bound { identity, signature: Signature::user_defined(Volatility::Immutable), engine: Arc::new(engine) };
    let args = inputs.into_iter().map(|input| input.expr).collect();
    TypedExpr::new(native(call, Arc::new(AggregateUDF::from(function)), args, false), ty)
}

pub(super) fn native(call: &Call, function: Arc<AggregateUDF>, args: Vec<Expr>, distinct: bool) -> Expr {
    match call.over {
        Some(over) => over.apply(function, args, |params| params.distinct = distinct),
        None => Expr::AggregateFunction(AggregateFunction::new_udf(function, args, distinct, None, Vec::new(), None)),
    }
}

#[derive(Debug)]
pub(crate) struct Bound {
    pub identity: Identity,
    signature: Signature,
    engine: Arc<dyn Engine>,
}

impl AggregateUDFImpl for Bound {
    fn name(&self) -> &str {
        &self.identity.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, arg_types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(arg_types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.identity.returns.clone())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let field = |(index, ty)| Arc::new(Field::new(format!("{}[{index}]", args.name), ty, true));
        Ok(self.engine.state_types().into_iter().enumerate().map(field).collect())
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(self.engine.accumulator())
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        self.engine.groups().is_some()
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        self.engine.groups().ok_or_else(|| internal_datafusion_err!("{} has no groups accumulator", self.name()))
    }

    fn create_sliding_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let afresh = || Box::new(Afresh { engine: Arc::clone(&self.engine), frame: VecDeque::new() }) as _;
        Ok(self.engine.sliding().unwrap_or_else(afresh))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn default_value(&self, _: &DataType) -> Result<ScalarValue> {
        self.engine.accumulator().evaluate()
    }
}

impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for Bound {}

impl Hash for Bound {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

/// Keeps a frame's values, of one input, for an engine that cannot take values back.
#[derive(Debug)]
struct Afresh {
    engine: Arc<dyn Engine>,
    frame: VecDeque<ArrayRef>,
}

impl Accumulator for Afresh {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.frame.push_back(Arc::clone(&values[0]));
        Ok(())
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let mut leaving = values[0].len();
        while leaving > 0
            && let Some(oldest) = self.frame.pop_front()
        {
            if oldest.len() > leaving {
                self.frame.push_front(oldest.slice(leaving, oldest.len() - leaving));
            }
            leaving = leaving.saturating_sub(oldest.len());
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut accumulator = self.engine.accumulator();
        self.frame.iter().try_for_each(|values| accumulator.update_batch(std::slice::from_ref(values)))?;
        accumulator.evaluate()
    }

    fn size(&self) -> usize {
        self.frame.capacity() * size_of::<ArrayRef>()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        internal_err!("a window has no partial state")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        internal_err!("a window has no partial state")
    }
}
