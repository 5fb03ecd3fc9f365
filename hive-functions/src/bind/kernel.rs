//! A closure over arrays, as a DataFusion function.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Datum, RecordBatch, RecordBatchOptions, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::DataType;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::physical_expr::create_physical_expr;
use foldhash::quality::FixedState;
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use super::recipe::Origin;
use super::to_datafusion;
use crate::{CallContext, TypedExpr};

/// One argument of a kernel. A constant is an array of one element, which stands for every row.
#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub array: ArrayRef,
    pub is_constant: bool,
}

impl Input {
    /// Where the value of `row` is in `array`.
    pub fn index(&self, row: usize) -> usize {
        if self.is_constant { 0 } else { row }
    }
}

impl Datum for Input {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.is_constant)
    }
}

pub(crate) struct Inputs {
    inputs: Vec<Input>,
    rows: usize,
}

impl Inputs {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Input> {
        self.inputs.iter()
    }

    pub fn get(&self, index: usize) -> &Input {
        &self.inputs[index]
    }

    /// An argument with a value for each row, even if it is a constant.
    pub fn array(&self, index: usize) -> Result<ArrayRef> {
        let input = self.get(index);
        match input.array.len() == self.rows {
            true => Ok(Arc::clone(&input.array)),
            false => Ok(take(&input.array, &UInt32Array::from_value(0, self.rows), None)?),
        }
    }

    pub fn arrays(&self) -> Result<Vec<ArrayRef>> {
        (0..self.inputs.len()).map(|index| self.array(index)).collect()
    }
}

/// All that a bound function's behaviour depends on. DataFusion merges equal functions, and tells columns apart by
/// their names, so the name spells out whatever the function's inputs do not show.
#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub name: String,
    pub returns: DataType,
    pub(super) arguments: Vec<(HiveType, Option<ScalarValue>)>,
    pub(super) context: Arc<CallContext>,
    /// No part of the identity: different calls can make equal functions.
    pub(super) origin: Origin,
}

impl Identity {
    pub(super) fn new(
        origin: Origin,
        label: String,
        args: &[TypedExpr],
        inputs: &[TypedExpr],
        returns: DataType,
        context: &Arc<CallContext>,
    ) -> Self {
        let hidden = |(index, arg): (usize, &TypedExpr)| {
            let input = inputs.get(index).filter(|_| inputs.len() == args.len());
            match arg.as_constant() {
                Some(value) if input.is_none_or(|input| input.as_constant() != Some(value)) => {
                    Some(format!("{}:{value:?}", index + 1))
                }
                _ if input.is_some_and(|input| input.ty == arg.ty) && arrow_shows(&arg.ty) => None,
                _ => Some(format!("{}:{}", index + 1, arg.ty)),
            }
        };
        let hidden = args.iter().enumerate().filter_map(hidden).join(",");
        Self {
            name: if hidden.is_empty() { label } else { format!("{label}[{hidden}]") },
            returns,
            arguments: args.iter().map(|arg| (arg.ty.clone(), arg.as_constant().cloned())).collect(),
            context: Arc::clone(context),
            origin,
        }
    }
}

fn arrow_shows(ty: &HiveType) -> bool {
    HiveType::for_arrow(&ty.arrow()).as_ref() == Some(ty)
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.returns, &self.arguments, &self.context)
            == (&other.name, &other.returns, &other.arguments, &other.context)
    }
}

impl Eq for Identity {}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

type Body = Box<dyn Fn(&Inputs) -> Result<ArrayRef> + Send + Sync>;

pub(crate) struct Kernel {
    pub(super) identity: Identity,
    signature: Signature,
    body: Body,
    pub(super) input_types: Vec<HiveType>,
    /// Stands for large inputs in the call's name. DataFusion spells that name out at every level of an expression
    /// whenever it wants a type, which for a sum of 300 columns would take minutes.
    fingerprint: Option<u64>,
}

impl Kernel {
    pub fn new(identity: Identity, volatile: bool, body: Body) -> Self {
        let volatility = if volatile { Volatility::Volatile } else { Volatility::Immutable };
        Self {
            identity,
            signature: Signature::new(TypeSignature::UserDefined, volatility),
            body,
            input_types: Vec::new(),
            fingerprint: None,
        }
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.signature.volatility == Volatility::Volatile
    }

    /// The call, or its value if the inputs are constants. A call that fails is left for the rows that reach it.
    pub fn apply(mut self, inputs: Vec<TypedExpr>) -> Expr {
        self.input_types = inputs.iter().map(|input| input.ty.clone()).collect();
        let constants = inputs.iter().map(|input| input.as_constant().cloned().map(ColumnarValue::Scalar));
        if !self.is_volatile()
            && let Some(constants) = constants.collect::<Option<Vec<_>>>()
            && let Ok(ColumnarValue::Scalar(value)) = self.run(constants, 1)
        {
            return Expr::Literal(value, None);
        }
        if inputs.is_empty() {
            self.signature.type_signature = TypeSignature::Nullary;
        }
        let args = inputs.into_iter().map(|input| input.expr).collect_vec();
        self.fingerprint = (!is_small(&args)).then(|| FixedState::default().hash_one(&args));
        ScalarUDF::from(self).call(args)
    }

    fn run(&self, args: Vec<ColumnarValue>, rows: usize) -> DataFusionResult<ColumnarValue> {
        let is_constant = |arg: &ColumnarValue| matches!(arg, ColumnarValue::Scalar(_));
        let one_value = !self.is_volatile() && args.iter().all(is_constant);
        let input = |(arg, ty): (ColumnarValue, &HiveType)| {
            let (is_constant, array) = (is_constant(&arg), arg.into_array(1)?);
            // To learn whether a filter rejects NULLs, the optimizer runs it on columns of no type.
            let array = if array.data_type().is_null() { new_null_array(&ty.arrow(), array.len()) } else { array };
            Ok(Input { is_constant, array })
        };
        let inputs = args.into_iter().zip(&self.input_types).map(input).collect::<DataFusionResult<_>>()?;
        let result = (self.body)(&Inputs { inputs, rows: if one_value { 1 } else { rows } }).map_err(to_datafusion)?;
        debug_assert_eq!(result.data_type(), &self.identity.returns, "{}", self.identity.name);
        match one_value {
            true => ScalarValue::try_from_array(&result, 0).map(ColumnarValue::Scalar),
            false => Ok(ColumnarValue::Array(result)),
        }
    }
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.identity.name
    }

    fn schema_name(&self, args: &[Expr]) -> DataFusionResult<String> {
        Ok(match self.fingerprint {
            Some(fingerprint) => format!("{}({fingerprint:x})", self.name()),
            None => format!("{}({})", self.name(), args.iter().map(Expr::schema_name).format(",")),
        })
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, arg_types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(arg_types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.identity.returns.clone())
    }

    fn invoke_with_args(&self, args: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        self.run(args.args, args.number_rows)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.identity.name)
    }
}

pub(super) const MOST_SMALL_PARTS: usize = 16;

/// Whether expressions have few enough parts to be repeated or spelled out.
pub(crate) fn is_small<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> bool {
    let mut parts = 0;
    let mut is_too_many = |_: &Expr| {
        parts += 1;
        Ok(parts > MOST_SMALL_PARTS)
    };
    exprs.into_iter().all(|expr| matches!(expr.exists(&mut is_too_many), Ok(false)))
}

/// One of DataFusion's own expressions, or its value if its operands are constants.
pub(crate) fn folded(expr: Expr, ty: HiveType) -> TypedExpr {
    let stop_at_variable = |operand: &Expr| match operand {
        Expr::Literal(..) => Ok(TreeNodeRecursion::Continue),
        Expr::Cast(cast) if cast.expr.as_literal().is_some() => Ok(TreeNodeRecursion::Continue),
        _ => Ok(TreeNodeRecursion::Stop),
    };
    let constant = matches!(expr.apply_children(stop_at_variable), Ok(TreeNodeRecursion::Continue));
    match constant.then(|| evaluate(&expr)) {
        Some(Ok(value)) => TypedExpr::constant(value, ty),
        _ => TypedExpr::new(expr, ty),
    }
}

fn evaluate(expr: &Expr) -> DataFusionResult<ScalarValue> {
    let schema = DFSchema::empty();
    let physical = create_physical_expr(expr, &schema, &ExecutionProps::new(), &Default::default())?;
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    let row = RecordBatch::try_new_with_options(Arc::clone(schema.inner()), Vec::new(), &options)?;
    match physical.evaluate(&row)? {
        ColumnarValue::Scalar(value) => Ok(value),
        ColumnarValue::Array(array) => ScalarValue::try_from_array(&array, 0),
    }
}
