//! A call that is being bound, and the adapters that turn the logic for one row into an expression.

use std::fmt::Display;
use std::ops::RangeBounds;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryBuilder, StringViewBuilder};
use arrow::datatypes::DataType;
use datafusion::logical_expr::Expr;
use hive_serde::{Error, HiveType, Result};

use super::kernel::{Identity, Inputs, Kernel};
use super::output::{Outcome, Output, Value, retyped};
use super::param::{Arguments, Param};
use super::recipe::Origin;
use super::{Modifiers, Over};
use crate::{CallContext, Function, TypedExpr};

static NO_MODIFIERS: Modifiers = Modifiers { distinct: false, ignore_nulls: false, within_group: Vec::new() };

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub function: &'static Function,
    pub args: &'a [TypedExpr],
    pub context: &'a Arc<CallContext>,
    pub modifiers: &'a Modifiers,
    pub over: Option<&'a Over>,
    /// The function whose binder was called, and with what.
    written: (&'static Function, &'a [TypedExpr]),
    /// Unless it is the written call.
    origin: Option<Origin>,
    step: Option<String>,
    returns: Option<HiveType>,
    volatile: bool,
}

impl<'a> Call<'a> {
    pub fn new(function: &'static Function, args: &'a [TypedExpr], context: &'a Arc<CallContext>) -> Self {
        let modifiers = &NO_MODIFIERS;
        let (over, origin, step, returns) = Default::default();
        Self {
            function,
            args,
            context,
            modifiers,
            over,
            written: (function, args),
            origin,
            step,
            returns,
            volatile: false,
        }
    }

    pub fn with_modifiers(self, modifiers: &'a Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    pub fn with_window(self, over: &'a Over) -> Self {
        Self { over: Some(over), ..self }
    }

    /// The same function with other arguments. What an adapter's closure does may depend only on the types and the
    /// constants among these, on the result type, the step and the context: calls equal in all that are merged.
    pub fn with_args(&self, args: &'a [TypedExpr]) -> Self {
        Self { args, ..self.clone() }
    }

    /// Names one of several kernels that a function makes.
    pub fn step(&self, step: impl Display) -> Self {
        Self { step: Some(step.to_string()), ..self.clone() }
    }

    /// Sets the result type where the closure's does not tell it: DATE for an `i32`, VARCHAR(n) for text.
    pub fn returning(&self, ty: HiveType) -> Self {
        Self { returns: Some(ty), ..self.clone() }
    }

    /// Marks a function that gives another answer each time. It is never folded or merged.
    pub fn volatile(&self) -> Self {
        Self { volatile: true, ..self.clone() }
    }

    /// Marks a function that needs something of this machine, and so never runs on a cluster's executors.
    pub fn only_here(&self) -> Self {
        self.made_by(Origin::Here)
    }

    pub(super) fn made_by(&self, origin: Origin) -> Self {
        Self { origin: Some(origin), ..self.clone() }
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::invalid(format!("{}: {message}", self.function.name))
    }

    pub fn window(&self) -> Result<&'a Over> {
        self.over.ok_or_else(|| self.error("it needs an OVER clause"))
    }

    pub fn wrong_count(&self) -> Error {
        let (name, signature) = (self.function.name, self.function.signature);
        Error::invalid(format!("wrong number of arguments for {name}: {} given, for {signature}", self.args.len()))
    }

    pub fn wrong_type(&self, index: usize, wanted: &str) -> Error {
        let (name, ty) = (self.function.name, &self.args[index].ty);
        Error::invalid(format!("argument {} of {name} must be {wanted}, not {ty}", index + 1))
    }

    pub fn arity(&self, allowed: impl RangeBounds<usize>) -> Result<()> {
        if allowed.contains(&self.args.len()) { Ok(()) } else { Err(self.wrong_count()) }
    }

    pub fn exactly<const N: usize>(&self) -> Result<&'a [TypedExpr; N]> {
        self.args.try_into().map_err(|_| self.wrong_count())
    }

    pub fn arg(&self, index: usize) -> Result<&'a TypedExpr> {
        self.args.get(index).ok_or_else(|| self.wrong_count())
    }

    /// Checks the type of an argument, if it was given. A bare NULL always passes.
    pub fn expect(&self, index: usize, accepts: fn(&HiveType) -> bool, wanted: &str) -> Result<()> {
        match self.args.get(index) {
            Some(arg) if arg.ty != HiveType::Void && !accepts(&arg.ty) => Err(self.wrong_type(index, wanted)),
            _ => Ok(()),
        }
    }

    /// An argument, converted as Hive converts the arguments of its functions.
    pub fn converted(&self, index: usize, ty: &HiveType) -> Result<TypedExpr> {
        crate::cast::convert(self.arg(index)?.clone(), ty, self.context)
            .map_err(|_| self.wrong_type(index, &ty.to_string()))
    }

    /// An argument that must be a constant, converted.
    pub fn constant(&self, index: usize, ty: &HiveType) -> Result<TypedExpr> {
        let arg = self.converted(index, ty)?;
        match arg.as_constant() {
            Some(_) => Ok(arg),
            None => Err(Error::invalid(format!("argument {} of {} must be a constant", index + 1, self.function.name))),
        }
    }

    /// Binds another scalar function, as a part of this one.
    pub fn bind(&self, name: &str, args: &[TypedExpr]) -> Result<TypedExpr> {
        crate::call(name, args, self.context)
    }

    pub fn identity(&self, inputs: &[TypedExpr], returns: DataType) -> Identity {
        let name = self.function.name;
        let label = self.step.as_ref().map_or(name.to_owned(), |step| format!("{name}_{step}"));
        let written = || Origin::of(self.written.0, self.written.1, self.modifiers, self.over.is_some());
        Identity::new(self.origin.clone().unwrap_or_else(written), label, self.args, inputs, returns, self.context)
    }

    /// A function of whole arrays. `body` returns as many rows as it is given, of exactly the type `ty.arrow()`.
    pub fn kernel(
        &self,
        inputs: Vec<TypedExpr>,
        ty: HiveType,
        body: impl Fn(&Inputs) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        let kernel = Kernel::new(self.identity(&inputs, ty.arrow()), self.volatile, Box::new(body));
        Ok(TypedExpr::new(kernel.apply(inputs), ty))
    }

    /// A kernel whose result has an Arrow type that carries no Hive type.
    pub fn arrow_kernel(
        &self,
        input: TypedExpr,
        data_type: DataType,
        body: impl Fn(&Inputs) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Expr {
        let inputs = vec![input];
        Kernel::new(self.identity(&inputs, data_type), false, Box::new(body)).apply(inputs)
    }

    /// A function that returns one value for each row.
    pub fn map<P: Param, R: Output>(
        &self,
        params: P,
        logic: impl Fn(P::Value<'_>) -> R + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        let ty = self.returns.clone().unwrap_or_else(R::Value::hive_type);
        let (params, inputs) = self.arguments(params)?;
        let data_type = ty.arrow();
        self.kernel(inputs, ty, move |inputs| {
            let mut reader = params.reader(&mut inputs.iter());
            let mut builder = R::Value::builder(inputs.rows());
            for row in 0..inputs.rows() {
                let value = match params.read(&mut reader, row)? {
                    Some(values) => logic(values).into_value()?,
                    None => None,
                };
                R::Value::append(&mut builder, value);
            }
            retyped(R::Value::finish(builder), &data_type)
        })
    }

    /// A function that writes each row's text into an empty buffer.
    pub fn map_text<P: Param, R: Outcome>(
        &self,
        params: P,
        logic: impl Fn(P::Value<'_>, &mut String) -> R + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        let (params, inputs) = self.arguments(params)?;
        self.kernel(inputs, self.returns.clone().unwrap_or(HiveType::String), move |inputs| {
            let mut reader = params.reader(&mut inputs.iter());
            let (mut builder, mut buffer) = (StringViewBuilder::with_capacity(inputs.rows()), String::new());
            for row in 0..inputs.rows() {
                buffer.clear();
                match params.read(&mut reader, row)?.map(|values| logic(values, &mut buffer).written()) {
                    Some(Ok(true)) => builder.try_append_value(&buffer)?,
                    Some(Ok(false)) | None => builder.append_null(),
                    Some(Err(error)) => return Err(error),
                }
            }
            Ok(Arc::new(builder.finish()))
        })
    }

    /// A function that writes each row's bytes into an empty buffer.
    pub fn map_bytes<P: Param, R: Outcome>(
        &self,
        params: P,
        logic: impl Fn(P::Value<'_>, &mut Vec<u8>) -> R + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        let (params, inputs) = self.arguments(params)?;
        self.kernel(inputs, HiveType::Binary, move |inputs| {
            let mut reader = params.reader(&mut inputs.iter());
            let (mut builder, mut buffer) = (BinaryBuilder::new(), Vec::new());
            for row in 0..inputs.rows() {
                buffer.clear();
                match params.read(&mut reader, row)?.map(|values| logic(values, &mut buffer).written()) {
                    Some(Ok(true)) => append_bytes(&mut builder, &buffer)?,
                    Some(Ok(false)) | None => builder.append_null(),
                    Some(Err(error)) => return Err(error),
                }
            }
            Ok(Arc::new(builder.finish()))
        })
    }

    /// Binds parameters, for a [`kernel`](Self::kernel) that reads them itself. Gives them and its inputs.
    pub fn arguments<P: Param>(&self, mut params: P) -> Result<(P, Vec<TypedExpr>)> {
        let mut arguments = Arguments::new(self);
        params.bind(&mut arguments)?;
        Ok((params, arguments.finish()?))
    }
}

fn append_bytes(builder: &mut BinaryBuilder, bytes: &[u8]) -> Result<()> {
    if builder.values_slice().len() + bytes.len() > i32::MAX as usize {
        return Err(Error::invalid("the binary values of one batch of rows exceed 2 GiB"));
    }
    builder.append_value(bytes);
    Ok(())
}
