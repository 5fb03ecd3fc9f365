//! How another process makes a bound function again.
//!
//! A bound function is a closure, which cannot travel. But all that it does follows from the call that made it: the
//! function, the types of the arguments, and those that are constants. So it keeps a note of that call. The other
//! process binds the same call to stand-ins, and picks from the result the function with the same identity. No
//! function has to know about this.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{AggregateUDF, Expr, ScalarUDF, WindowFrame, WindowFunctionDefinition, cast, ident};
use datafusion::physical_expr::PhysicalExprRef;
use hive_serde::time::Zone;
use hive_serde::{Error, HiveType, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::kernel::{Identity, Kernel, MOST_SMALL_PARTS};
use super::{Call, Modifiers, OrderKey, Over, from_datafusion, is_small};
use crate::aggregate::Bound;
use crate::{CallContext, Function, TypedExpr, lookup};

/// The constructs that make kernels but have no row in the table of functions.
static SYNTAX: [&Function; 6] = [
    &crate::cast::CAST,
    &crate::cast::CONVERSION,
    &crate::operator::FIELD,
    &crate::operator::INTERVAL,
    &crate::operator::IN_TUPLES,
    &crate::operator::SORTED_BY_KEY,
];

/// What made a bound function.
#[derive(Debug, Clone)]
pub(crate) enum Origin {
    Call(Arc<WrittenCall<ScalarValue>>),
    Fused(PhysicalExprRef, HiveType),
    /// It depends on the process that bound it.
    Here,
}

/// A bound function, as far as another process needs to know it.
pub enum Description<'a> {
    Call(Recipe<&'a ScalarValue>),
    /// An expression over inputs of these types, for [`fused`](crate::fused).
    Fused {
        expr: &'a PhysicalExprRef,
        inputs: &'a [HiveType],
        returns: HiveType,
        is_volatile: bool,
    },
}

/// `C` is a constant.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recipe<C> {
    call: WrittenCall<C>,
    /// Tell the function from the others that the call makes.
    name: String,
    arguments: Vec<(HiveType, Option<C>)>,
    machine_zone: Zone,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WrittenCall<C> {
    function: Maker,
    args: Vec<Operand<C>>,
    distinct: bool,
    ignore_nulls: bool,
    /// Each key, whether it ascends, and whether NULLs come first.
    within_group: Vec<(Operand<C>, bool, bool)>,
    has_window: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Maker {
    Listed(String),
    Syntax(usize),
}

#[derive(Debug, Serialize, Deserialize)]
struct Operand<C> {
    ty: HiveType,
    shape: Shape<C>,
}

/// All that a binder may ask about an argument besides its type.
#[derive(Debug, Serialize, Deserialize)]
enum Shape<C> {
    Literal(C),
    Computed(C),
    Column,
    Expression { is_small: bool, is_volatile: bool },
}

impl Origin {
    pub(super) fn of(function: &'static Function, args: &[TypedExpr], modifiers: &Modifiers, has_window: bool) -> Self {
        let function = match SYNTAX.iter().position(|syntax| std::ptr::eq(*syntax, function)) {
            Some(index) => Maker::Syntax(index),
            None if lookup(function.name).is_some() => Maker::Listed(function.name.to_owned()),
            None => return Self::Here,
        };
        let key = |key: &OrderKey| (Operand::of(&key.key), key.ascending, key.nulls_first);
        Self::Call(Arc::new(WrittenCall {
            function,
            args: args.iter().map(Operand::of).collect(),
            distinct: modifiers.distinct,
            ignore_nulls: modifiers.ignore_nulls,
            within_group: modifiers.within_group.iter().map(key).collect(),
            has_window,
        }))
    }
}

/// `None` unless the function is Hive's, was bound for the statement that has `context`, and can run elsewhere.
pub fn describe<'a>(function: &'a ScalarUDF, context: &CallContext) -> Option<Description<'a>> {
    let kernel = function.inner().downcast_ref::<Kernel>()?;
    match &kernel.identity.origin {
        Origin::Fused(expr, returns) => Some(Description::Fused {
            expr,
            inputs: &kernel.input_types,
            returns: returns.clone(),
            is_volatile: kernel.is_volatile(),
        }),
        _ => Recipe::of(&kernel.identity, context).map(Description::Call),
    }
}

/// As [`describe`].
pub fn describe_aggregate<'a>(function: &'a AggregateUDF, context: &CallContext) -> Option<Recipe<&'a ScalarValue>> {
    Recipe::of(&function.inner().downcast_ref::<Bound>()?.identity, context)
}

impl<'a> Recipe<&'a ScalarValue> {
    fn of(identity: &'a Identity, context: &CallContext) -> Option<Self> {
        let Origin::Call(call) = &identity.origin else { return None };
        let machine_zone = identity.context.machine_zone;
        (*identity.context == CallContext { machine_zone, ..context.clone() }).then_some(())?;
        Some(Self {
            call: call.map(&Ok::<_, ()>).ok()?,
            name: identity.name.clone(),
            arguments: identity.arguments.iter().map(|(ty, value)| (ty.clone(), value.as_ref())).collect(),
            machine_zone,
        })
    }
}

impl<C> Recipe<C> {
    /// The same recipe, with its constants in another form.
    pub fn map<'a, D, E>(&'a self, convert: impl Fn(&'a C) -> Result<D, E>) -> Result<Recipe<D>, E> {
        let argument =
            |(ty, value): &'a (HiveType, Option<C>)| Ok((ty.clone(), value.as_ref().map(&convert).transpose()?));
        Ok(Recipe {
            call: self.call.map(&convert)?,
            name: self.name.clone(),
            arguments: self.arguments.iter().map(argument).try_collect()?,
            machine_zone: self.machine_zone,
        })
    }
}

impl Recipe<ScalarValue> {
    pub fn scalar(&self, context: &CallContext) -> Result<Arc<ScalarUDF>> {
        self.find(context, |expr| {
            let Expr::ScalarFunction(call) = expr else { return None };
            self.fits(&call.func.inner().downcast_ref::<Kernel>()?.identity).then(|| Arc::clone(&call.func))
        })
    }

    pub fn aggregate(&self, context: &CallContext) -> Result<Arc<AggregateUDF>> {
        self.find(context, |expr| {
            let function = match expr {
                Expr::AggregateFunction(call) => &call.func,
                Expr::WindowFunction(call) => match &call.fun {
                    WindowFunctionDefinition::AggregateUDF(function) => function,
                    WindowFunctionDefinition::WindowUDF(_) => return None,
                },
                _ => return None,
            };
            self.fits(&function.inner().downcast_ref::<Bound>()?.identity).then(|| Arc::clone(function))
        })
    }

    fn fits(&self, identity: &Identity) -> bool {
        identity.name == self.name && identity.arguments == self.arguments
    }

    fn find<T>(&self, context: &CallContext, pick: impl Fn(&Expr) -> Option<T>) -> Result<T> {
        let context = Arc::new(CallContext { machine_zone: self.machine_zone, ..context.clone() });
        let mut found = None;
        let look = |expr: &Expr| {
            found = pick(expr);
            Ok(if found.is_some() { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
        };
        self.call.bind(&context)?.expr.apply(look).map_err(from_datafusion)?;
        found.ok_or_else(|| Error::invalid(format!("the function {} could not be bound again", self.name)))
    }
}

impl<C> WrittenCall<C> {
    fn map<'a, D, E>(&'a self, convert: &impl Fn(&'a C) -> Result<D, E>) -> Result<WrittenCall<D>, E> {
        let key = |(key, ascending, nulls_first): &'a (Operand<C>, bool, bool)| {
            Ok((key.map(convert)?, *ascending, *nulls_first))
        };
        Ok(WrittenCall {
            function: self.function.clone(),
            args: self.args.iter().map(|arg| arg.map(convert)).try_collect()?,
            distinct: self.distinct,
            ignore_nulls: self.ignore_nulls,
            within_group: self.within_group.iter().map(key).try_collect()?,
            has_window: self.has_window,
        })
    }
}

impl WrittenCall<ScalarValue> {
    fn bind(&self, context: &Arc<CallContext>) -> Result<TypedExpr> {
        let function = match &self.function {
            Maker::Listed(name) => lookup(name),
            Maker::Syntax(index) => SYNTAX.get(*index).copied(),
        };
        let function = function.ok_or_else(|| Error::invalid(format!("unknown function {:?}", self.function)))?;
        let args: Vec<_> = self.args.iter().enumerate().map(|(at, arg)| arg.stand_in(at, context)).try_collect()?;
        let mut within_group = Vec::new();
        for (at, &(ref key, ascending, nulls_first)) in (args.len()..).zip(&self.within_group) {
            within_group.push(OrderKey { key: key.stand_in(at, context)?, ascending, nulls_first });
        }
        let modifiers = Modifiers { distinct: self.distinct, ignore_nulls: self.ignore_nulls, within_group };
        let over = Over { partition_by: Vec::new(), order_by: Vec::new(), frame: WindowFrame::new(None) };
        let call = Call::new(function, &args, context).with_modifiers(&modifiers);
        (function.binder)(if self.has_window { call.with_window(&over) } else { call })
    }
}

impl<C> Operand<C> {
    fn map<'a, D, E>(&'a self, convert: &impl Fn(&'a C) -> Result<D, E>) -> Result<Operand<D>, E> {
        let shape = match self.shape {
            Shape::Literal(ref value) => Shape::Literal(convert(value)?),
            Shape::Computed(ref value) => Shape::Computed(convert(value)?),
            Shape::Column => Shape::Column,
            Shape::Expression { is_small, is_volatile } => Shape::Expression { is_small, is_volatile },
        };
        Ok(Operand { ty: self.ty.clone(), shape })
    }
}

impl Operand<ScalarValue> {
    fn of(arg: &TypedExpr) -> Self {
        let shape = match (&arg.expr, arg.as_constant()) {
            (Expr::Literal(value, _), _) => Shape::Literal(value.clone()),
            (_, Some(value)) => Shape::Computed(value.clone()),
            (Expr::Column(_) | Expr::OuterReferenceColumn(..), _) => Shape::Column,
            (expr, _) => Shape::Expression { is_small: is_small([expr]), is_volatile: expr.is_volatile() },
        };
        Self { ty: arg.ty.clone(), shape }
    }

    fn stand_in(&self, position: usize, context: &Arc<CallContext>) -> Result<TypedExpr> {
        let column = ident(position.to_string());
        let expr = match self.shape {
            Shape::Literal(ref value) => Expr::Literal(value.clone(), None),
            Shape::Computed(ref value) => cast(Expr::Literal(value.clone(), None), value.data_type()),
            Shape::Column => column,
            Shape::Expression { is_small, is_volatile } => {
                let core = if is_volatile { crate::call("rand", &[], context)?.expr } else { column };
                (0..if is_small { 1 } else { MOST_SMALL_PARTS }).fold(core, |expr, _| -expr)
            }
        };
        Ok(TypedExpr::new(expr, self.ty.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, functions};

    fn samples(context: &Arc<CallContext>) -> Vec<TypedExpr> {
        let types = "int double decimal(9,2) string date timestamp boolean binary array<string> map<string,int>";
        let mut samples = types.split(' ').map(|ty| TypedExpr::new(ident("c"), ty.parse().unwrap())).collect_vec();
        let sum = crate::call("+", &[TypedExpr::int(1), TypedExpr::int(1)], context).unwrap();
        samples.extend([TypedExpr::int(2), sum, TypedExpr::double(0.5), TypedExpr::string("a")]);
        samples.push(crate::call("rand", &[], context).unwrap());
        samples
    }

    /// Returns how many functions the expression has that are ours.
    fn check_all_in(bound: &Expr, context: &CallContext) -> usize {
        let owned = |recipe: Recipe<&ScalarValue>| recipe.map(|value| Ok::<_, ()>((*value).clone())).unwrap();
        let mut checked = 0;
        let check_aggregate = |function: &Arc<AggregateUDF>| {
            function.inner().is::<Bound>().then(|| {
                assert_eq!(&owned(describe_aggregate(function, context).unwrap()).aggregate(context).unwrap(), function)
            })
        };
        let check = |expr: &Expr| {
            let was_ours = match expr {
                Expr::ScalarFunction(call) if call.func.inner().is::<Kernel>() => match describe(&call.func, context) {
                    Some(Description::Call(recipe)) => {
                        assert_eq!(owned(recipe).scalar(context).unwrap(), call.func);
                        Some(())
                    }
                    Some(Description::Fused { .. }) => None,
                    None => call.name().starts_with("in_file").then_some(()).or_else(|| panic!("{expr} stays")),
                },
                Expr::AggregateFunction(call) => check_aggregate(&call.func),
                Expr::WindowFunction(call) => match &call.fun {
                    WindowFunctionDefinition::AggregateUDF(function) => check_aggregate(function),
                    WindowFunctionDefinition::WindowUDF(_) => None,
                },
                _ => None,
            };
            checked += usize::from(was_ours.is_some());
            Ok(TreeNodeRecursion::Continue)
        };
        bound.apply(check).unwrap();
        checked
    }

    #[test]
    fn every_function_is_made_again_from_its_recipe() {
        let context = Arc::new(CallContext::default());
        let samples = samples(&context);
        let over = Over { partition_by: Vec::new(), order_by: Vec::new(), frame: WindowFrame::new(Some(true)) };
        let (plain, distinct) = (Modifiers::default(), Modifiers { distinct: true, ..Modifiers::default() });
        let lists =
            (1..=3).flat_map(|count| vec![samples.iter().cloned(); count].into_iter().multi_cartesian_product());
        // Every pair, and a seventh of the triples.
        let lists = lists.enumerate().filter(|(index, args)| args.len() < 3 || index % 7 == 0).collect_vec();
        let mut checked = 0;
        for (function, (_, args)) in functions().cartesian_product(&lists) {
            let bound = match function.kind() {
                Kind::Scalar => vec![function.bind(args, &context)],
                Kind::Table => vec![function.bind_table(args, &context)],
                Kind::Aggregate | Kind::Window => vec![
                    function.bind_aggregate(args, &plain, &context),
                    function.bind_aggregate(args, &distinct, &context),
                    function.bind_window(args, &plain, &over, &context),
                ],
            };
            checked += bound.iter().flatten().map(|bound| check_all_in(&bound.expr, &context)).sum::<usize>();
        }
        assert!(checked > 10_000, "only {checked} functions were checked");
    }
}
