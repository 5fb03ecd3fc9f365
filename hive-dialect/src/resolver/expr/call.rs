//! Function calls.

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, Operator, binary_expr, lit};
use hive_functions::{Function, Kind, Modifiers, TypedExpr};
use hive_serde::HiveType;
use indexmap::IndexMap;

use super::column::outer_reference;
use super::{Binder, Clause, Inside, foreign};
use crate::ast::{self, ExprKind};
use crate::resolver::scope::{Env, Named, Scope};
use crate::resolver::{Macro, Resolver, UserFunction, plan, within};
use crate::{Error, Result};

pub(super) enum Callee {
    BuiltIn(&'static Function),
    User(UserFunction),
}

impl Callee {
    fn kind(&self) -> Kind {
        match self {
            Self::BuiltIn(function) => function.kind(),
            Self::User(UserFunction::Aggregate(_)) => Kind::Aggregate,
            Self::User(UserFunction::Window(_)) => Kind::Window,
            Self::User(UserFunction::External(function)) => function.kind(),
            Self::User(_) => Kind::Scalar,
        }
    }
}

impl Resolver<'_> {
    fn callee(&self, name: &ast::ObjectName) -> Result<Callee> {
        let found = self.catalog.function(name.database.as_deref(), &name.name);
        let built_in = match found.map_err(|error| error.or_at(name.span))? {
            Some(UserFunction::Alias(target)) => hive_functions::lookup(&target),
            Some(function) => return Ok(Callee::User(function)),
            None => hive_functions::lookup(&name.name).filter(|_| name.database.is_none()),
        };
        built_in.map(Callee::BuiltIn).ok_or_else(|| {
            let known = hive_functions::functions().flat_map(Function::names).map(str::to_owned);
            Error::unknown("function", &name.to_string(), known.chain(self.catalog.function_names()), name.span)
        })
    }

    pub(in crate::resolver) fn is_table_function(&self, call: &ast::Call) -> bool {
        let may_be =
            |callee: Callee| callee.kind() == Kind::Table || matches!(callee, Callee::User(UserFunction::Opaque));
        self.callee(&call.name).is_ok_and(may_be)
    }
}

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &ast::Call) -> Result<TypedExpr> {
        let callee = self.resolver.callee(&call.name)?;
        match (callee.kind(), &call.over) {
            (Kind::Window, None) if !call.within_group.is_empty() => self.aggregate_call(call, &callee),
            (Kind::Aggregate | Kind::Window, Some(_)) | (Kind::Window, None) => self.window_call(call, &callee),
            (Kind::Aggregate, None) => self.aggregate_call(call, &callee),
            (Kind::Scalar, _) => self.scalar_call(call, &callee),
            (Kind::Table, _) => Err(Error::unplaced(format!(
                "{} makes rows, so it must be the only select item or be in a LATERAL VIEW",
                call.name
            ))),
        }
    }

    /// An `array<struct<columns>>` with an element for each row.
    pub fn table_call(&mut self, call: &ast::Call) -> Result<TypedExpr> {
        let place = |error: Error| error.or_at(call.name.span);
        let callee = self.resolver.callee(&call.name)?;
        refuse_modifiers(call).map_err(place)?;
        let args = self.arguments(&call.args)?;
        let rows = match callee {
            Callee::BuiltIn(function) => function.bind_table(&args, &self.resolver.context),
            Callee::User(UserFunction::External(function)) if function.kind() == Kind::Table => {
                function.bind(&args, &Modifiers::default(), None)
            }
            Callee::User(_) => {
                return Err(Error::new(format!("{} is not a table function", call.name), call.name.span));
            }
        };
        rows.map_err(|error| place(error.into()))
    }

    fn scalar_call(&mut self, call: &ast::Call, callee: &Callee) -> Result<TypedExpr> {
        refuse_modifiers(call)?;
        let args = self.arguments(&call.args)?;
        match callee {
            Callee::BuiltIn(function) if function.name == "grouping" => self.grouping(&args),
            Callee::BuiltIn(function) => Ok(function.bind(&args, &self.resolver.context)?),
            Callee::User(UserFunction::Macro(definition)) => self.expand_macro(&call.name, definition, args),
            Callee::User(function) => {
                foreign::call(function, args, &Modifiers::default(), None, &self.resolver.context)
            }
        }
    }

    fn expand_macro(&self, name: &ast::ObjectName, definition: &Macro, args: Vec<TypedExpr>) -> Result<TypedExpr> {
        let (wanted, given) = (definition.parameters.len(), args.len());
        if wanted != given {
            return Err(Error::unplaced(format!("macro {name} takes {wanted} arguments, not {given}")));
        }
        self.resolver.count_expansions(1)?;
        let env = self.env.for_definition(self.env.database)?;
        let expand = |args: Vec<TypedExpr>| {
            let parameters = definition.parameters.iter().zip(args);
            let scope: Scope = parameters
                .map(|(parameter, arg)| Ok(Named::new(&parameter.name, self.resolver.assign(arg, &parameter.ty)?)))
                .collect::<Result<_>>()?;
            let body = Binder::new(self.resolver, env, &scope, Clause::Standalone("a macro")).expr(&definition.body);
            body.map_err(within(format!("macro {name}"), name.span))
        };
        match args.iter().any(|arg| arg.expr.is_volatile()) {
            true => hive_functions::fuse(args, &self.resolver.context, expand),
            false => expand(args),
        }
    }

    /// One bit for each argument, which is set where a grouping set leaves that key out.
    fn grouping(&self, args: &[TypedExpr]) -> Result<TypedExpr> {
        let id = self.visible_grouping_id().filter(|_| !args.is_empty());
        let id = id.ok_or_else(|| Error::unplaced("grouping takes keys of GROUP BY, outside any aggregate"))?;
        let mut bits = lit(0_i64);
        for arg in args {
            let position = self.group_keys.iter().rev().position(|key| key == arg);
            let position = position.ok_or_else(|| Error::unplaced("an argument of grouping is not in GROUP BY"))?;
            let shifted = binary_expr(id.clone(), Operator::BitwiseShiftRight, lit(position as i64));
            bits = bits * lit(2_i64) + binary_expr(shifted, Operator::BitwiseAnd, lit(1_i64));
        }
        Ok(TypedExpr::new(bits, HiveType::BigInt))
    }

    fn aggregate_call(&mut self, call: &ast::Call, callee: &Callee) -> Result<TypedExpr> {
        if matches!(self.clause, Clause::Row(_))
            && let Some(value) = self.outer_aggregate(call, callee)
        {
            return Ok(value);
        }
        let forbidden = match (self.clause, &self.inside) {
            (Clause::Standalone(place) | Clause::Row(place), _) => Some(place),
            (_, Inside::Aggregate) => Some("another aggregate"),
            _ => None,
        };
        if let Some(place) = forbidden {
            return Err(Error::unplaced(format!("the aggregate {} is not allowed in {place}", call.name)));
        }
        self.has_aggregate = true;
        let earlier = self.subqueries.len();
        let (args, modifiers) = self.bind_inside(Inside::Aggregate, |binder| binder.modified_arguments(call))?;
        self.subqueries_before_grouping.extend(self.subqueries.drain(earlier..));
        let value = match callee {
            Callee::BuiltIn(function) => function.bind_aggregate(&args, &modifiers, &self.resolver.context)?,
            Callee::User(function) => foreign::call(function, args, &modifiers, None, &self.resolver.context)?,
        };
        defer(self.resolver, value, &call.name.name, &mut self.aggregates)
    }

    /// Binds the call as an aggregate of the enclosing query, if it can be one.
    fn outer_aggregate(&self, call: &ast::Call, callee: &Callee) -> Option<TypedExpr> {
        let outer = self.env.outer?;
        let mut lent = outer.lent.as_ref()?.borrow_mut();
        let mut binder = Binder::new(self.resolver, Env { outer: None, ..self.env }, outer.scope, Clause::Select);
        binder.aggregates = lent.aggregates.clone();
        let value =
            binder.aggregate_call(call, callee).ok().filter(|_| binder.subqueries_before_grouping.is_empty())?;
        let id = self.resolver.new_column(&call.name.name);
        lent.aggregates = binder.aggregates;
        lent.definitions.push(plan::aliased(value.expr, &id));
        Some(outer_reference(id, value.ty))
    }

    pub(super) fn modified_arguments(&mut self, call: &ast::Call) -> Result<(Vec<TypedExpr>, Modifiers)> {
        let counts_rows = call.name.name == "count"
            && !call.distinct
            && matches!(call.args.as_slice(), [ast::Expr { kind: ExprKind::Star(None), .. }]);
        let mut args = if counts_rows { Vec::new() } else { self.arguments(&call.args)? };
        if call.distinct {
            args = args.into_iter().map(|arg| self.key(arg)).collect::<Result<_>>()?;
        }
        let within_group = self.order_keys(&call.within_group)?;
        let ignore_nulls = call.nulls == Some(ast::NullTreatment::Ignore);
        Ok((args, Modifiers { distinct: call.distinct, ignore_nulls, within_group }))
    }
}

/// Moves the aggregate or window functions of `value` into `deferred`, and leaves their columns.
pub(super) fn defer(
    resolver: &Resolver,
    value: TypedExpr,
    name: &str,
    deferred: &mut IndexMap<Expr, Column>,
) -> Result<TypedExpr> {
    let rest = value.expr.transform_down(|part| {
        Ok(match part {
            Expr::AggregateFunction(_) | Expr::WindowFunction(_) => Transformed::yes(Expr::Column(
                deferred.entry(part).or_insert_with(|| resolver.new_column(name)).clone(),
            )),
            other => Transformed::no(other),
        })
    })?;
    Ok(TypedExpr::new(rest.data, value.ty))
}

fn refuse_modifiers(call: &ast::Call) -> Result<()> {
    let modifiers = [
        (call.distinct, "DISTINCT"),
        (call.over.is_some(), "OVER"),
        (call.nulls.is_some(), "IGNORE NULLS or RESPECT NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
    ];
    match modifiers.iter().find(|(present, _)| *present) {
        Some((_, modifier)) => Err(Error::unplaced(format!("{} does not take {modifier}", call.name))),
        None => Ok(()),
    }
}
