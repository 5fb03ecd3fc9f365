//! Hive's functions for plain DataFusion SQL, where values have Arrow's types and timestamps are Arrow's.

mod aggregate;
mod scalar;

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{AggregateUDF, Expr, ScalarUDF, Signature, TypeSignature, Volatility, cast};
use hive_serde::interop::{Export, to_hive};
use hive_serde::{Error, HiveType, Result};

use crate::bind::Call;
use crate::{CallContext, Function, Kind, TypedExpr};

static ARROW: Function = Function::label("arrow");

/// Converts `expr`, whose type is `from`, to the Arrow type that carries `to`.
pub fn import(expr: Expr, from: &DataType, to: &HiveType, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let ty = to.clone();
    match expr {
        _ if *from == to.arrow() => Ok(TypedExpr::new(expr, ty)),
        // The optimizer sees through a cast, so a filter on such a column still reaches its table.
        _ if (from.is_string() || from.is_numeric()) && expr.as_literal().is_none() => {
            Ok(TypedExpr::new(cast(expr, to.arrow()), ty))
        }
        _ => {
            let call = Call::new(&ARROW, &[], context).step(format_args!("to_{to}"));
            call.kernel(vec![TypedExpr::new(expr, to.clone())], to.clone(), move |inputs| {
                to_hive(&inputs.array(0)?, &ty)
            })
        }
    }
}

/// Converts a value to the Arrow type that other programs expect.
pub fn export(value: TypedExpr, how: Export, context: &Arc<CallContext>) -> Expr {
    let (ty, data_type) = (value.ty.clone(), how.data_type(&value.ty));
    if data_type == ty.arrow() {
        return value.expr;
    }
    let call = Call::new(&ARROW, &[], context).step(format_args!("from_{ty}_{:?}", how.timestamps));
    call.arrow_kernel(value, data_type, move |inputs| how.array(&inputs.array(0)?, &ty))
}

/// A function in one of the forms that a `SessionContext` registers.
#[derive(Debug, Clone)]
pub enum Udf {
    Scalar(ScalarUDF),
    Aggregate(AggregateUDF),
}

impl Function {
    /// The function under `name`, binding each call from the Arrow types of its arguments. There is none for window
    /// and table functions, nor for the aggregates that DataFusion has itself and we build from several.
    pub fn udf(&'static self, name: &str, context: &Arc<CallContext>, export: Export) -> Option<Udf> {
        // Until a call is replaced by what it binds to, it must not be folded or merged.
        let volatility = if self.kind() == Kind::Scalar { Volatility::Volatile } else { Volatility::Immutable };
        let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], volatility);
        let plain = Plain { name: name.to_owned(), function: self, context: Arc::clone(context), export, signature };
        match self.kind() {
            Kind::Scalar => Some(Udf::Scalar(plain.into())),
            Kind::Aggregate if !aggregate::COMPOSITE.contains(&self.name) => Some(Udf::Aggregate(plain.into())),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
struct Plain {
    name: String,
    function: &'static Function,
    context: Arc<CallContext>,
    export: Export,
    signature: Signature,
}

impl Plain {
    fn argument(&self, expr: Expr, data_type: &DataType) -> Result<TypedExpr> {
        let ty = HiveType::for_arrow(data_type)
            .ok_or_else(|| Error::invalid(format!("{} cannot take a value of type {data_type}", self.name)))?;
        // The optimizer makes literals of other expressions, and that must not change a call's type.
        let value = import(expr, data_type, &ty, &self.context)?;
        Ok(if ty.is_integer() { value.computed() } else { value })
    }

    /// Stands for an argument of which only the type is known, and perhaps the value.
    fn stand_in(&self, index: usize, data_type: &DataType, value: Option<&ScalarValue>) -> Result<TypedExpr> {
        let column = || Expr::Column(datafusion::common::Column::new_unqualified(index.to_string()));
        self.argument(value.map_or_else(column, |value| Expr::Literal(value.clone(), None)), data_type)
    }
}

impl PartialEq for Plain {
    fn eq(&self, other: &Self) -> bool {
        let key = |plain: &Self| (plain.function.name, plain.export);
        self.name == other.name && key(self) == key(other) && self.context == other.context
    }
}

impl Eq for Plain {}

impl std::hash::Hash for Plain {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
