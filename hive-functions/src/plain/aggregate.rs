//! An aggregate is bound when its accumulator is made, which then converts what goes in and what comes out.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::common::{DFSchema, ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, Expr, GroupsAccumulator, Signature,
};
use datafusion::physical_expr::expressions::Literal;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use hive_serde::HiveType;
use hive_serde::interop::Export;

use super::Plain;
use crate::bind::to_datafusion;
use crate::{Modifiers, TypedExpr};

/// These bind to DataFusion's aggregates of the same name, or to an expression over several.
pub(super) const COMPOSITE: [&str; 8] = ["count", "min", "max", "sum", "avg", "regr_count", "regr_avgx", "regr_avgy"];

impl Plain {
    fn bind(&self, args: &[TypedExpr], distinct: bool) -> Result<(Arc<AggregateUDF>, Vec<Expr>, HiveType)> {
        let modifiers = Modifiers { distinct, ..Modifiers::default() };
        match self.function.bind_aggregate(args, &modifiers, &self.context).map_err(to_datafusion)? {
            TypedExpr { expr: Expr::AggregateFunction(call), ty } => Ok((call.func, call.params.args, ty)),
            _ => internal_err!("{} is not one aggregate", self.name),
        }
    }

    /// Binds before the constants are known. No type depends on them, so any valid ones do.
    fn bind_types(&self, types: &[DataType], distinct: bool) -> Result<(Arc<AggregateUDF>, HiveType)> {
        let args = types.iter().enumerate().map(|(index, data_type)| self.stand_in(index, data_type, None));
        let mut args = args.collect::<hive_serde::Result<Vec<_>>>().map_err(to_datafusion)?;
        for (index, arg) in args.iter_mut().enumerate().skip(1) {
            let array_of = |element| crate::call("array", &[element], &self.context).map_err(to_datafusion);
            let is_array = matches!(arg.ty, HiveType::Array(_));
            *arg = match (self.function.name, index) {
                ("context_ngrams", 1) => array_of(TypedExpr::null_of(HiveType::String))?,
                (name, 1) if name.starts_with("percentile") && is_array => array_of(TypedExpr::int(1))?,
                (name, 1) if name.starts_with("percentile") => TypedExpr::int(1),
                ("percentile_approx" | "histogram_numeric" | "ngrams" | "context_ngrams", _) => TypedExpr::int(2),
                _ => continue,
            };
        }
        self.bind(&args, distinct).map(|(function, _, ty)| (function, ty))
    }

    fn adapt<A>(
        &self,
        call: AccumulatorArgs,
        make: fn(&AggregateUDF, AccumulatorArgs) -> Result<A>,
    ) -> Result<Adapted<A>> {
        let (mut fields, mut args) = (Vec::new(), Vec::new());
        for (index, (expr, field)) in call.exprs.iter().zip(call.expr_fields).enumerate() {
            let value = expr.downcast_ref::<Literal>().map(Literal::value);
            args.push(self.stand_in(index, field.data_type(), value).map_err(to_datafusion)?);
            fields.push(Field::new(index.to_string(), field.data_type().clone(), true));
        }
        let (function, inputs, ty) = self.bind(&args, call.is_distinct)?;
        let schema = DFSchema::try_from(Schema::new(fields))?;
        let physical = |input| create_physical_expr(input, &schema, &ExecutionProps::new(), &Default::default());
        let inputs = inputs.iter().map(physical).collect::<Result<_>>()?;
        Ok(Adapted {
            inner: make(&function, call)?,
            schema: Arc::clone(schema.inner()),
            inputs,
            ty,
            export: self.export,
        })
    }
}

impl AggregateUDFImpl for Plain {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arg_types: &[DataType]) -> Result<DataType> {
        Ok(self.export.data_type(&self.bind_types(arg_types, false)?.1))
    }

    fn state_fields(&self, call: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let types: Vec<_> = call.input_fields.iter().map(|field| field.data_type().clone()).collect();
        self.bind_types(&types, call.is_distinct)?.0.state_fields(call)
    }

    fn accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(self.adapt(call, AggregateUDF::accumulator)?))
    }

    fn create_sliding_accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(self.adapt(call, AggregateUDF::create_sliding_accumulator)?))
    }

    fn groups_accumulator_supported(&self, call: AccumulatorArgs) -> bool {
        self.adapt(call, AggregateUDF::create_groups_accumulator).is_ok()
    }

    fn create_groups_accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(self.adapt(call, AggregateUDF::create_groups_accumulator)?))
    }
}

#[derive(Debug)]
struct Adapted<A> {
    inner: A,
    /// Of the call's arguments, from which `inputs` computes those of `inner`.
    schema: SchemaRef,
    inputs: Vec<Arc<dyn PhysicalExpr>>,
    ty: HiveType,
    export: Export,
}

impl<A> Adapted<A> {
    fn inputs(&self, args: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), args.to_vec())?;
        self.inputs.iter().map(|input| input.evaluate(&batch)?.into_array(batch.num_rows())).collect()
    }

    fn output(&self, results: &ArrayRef) -> Result<ArrayRef> {
        self.export.array(results, &self.ty).map_err(to_datafusion)
    }
}

impl Accumulator for Adapted<Box<dyn Accumulator>> {
    fn update_batch(&mut self, args: &[ArrayRef]) -> Result<()> {
        self.inner.update_batch(&self.inputs(args)?)
    }

    fn retract_batch(&mut self, args: &[ArrayRef]) -> Result<()> {
        self.inner.retract_batch(&self.inputs(args)?)
    }

    fn supports_retract_batch(&self) -> bool {
        self.inner.supports_retract_batch()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.inner.merge_batch(states)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let result = self.inner.evaluate()?.to_array()?;
        ScalarValue::try_from_array(&self.output(&result)?, 0)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}

impl GroupsAccumulator for Adapted<Box<dyn GroupsAccumulator>> {
    fn update_batch(
        &mut self,
        args: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.inner.update_batch(&self.inputs(args)?, groups, filter, count)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.inner.merge_batch(states, groups, count)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let results = self.inner.evaluate(emit_to)?;
        self.output(&results)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        self.inner.state(emit_to)
    }

    fn convert_to_state(&self, args: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        self.inner.convert_to_state(&self.inputs(args)?, filter)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}
