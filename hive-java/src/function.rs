//! A class that has been loaded, and the binding of its calls.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hive_functions::{Kind, Modifiers, Over, TypedExpr};
use hive_serde::time::Zone;
use hive_serde::{Error, Properties, Result};
use itertools::Itertools;

use crate::call::Call;
use crate::channel::Channel;
use crate::jvm::Jvm;
use crate::wire::{Request, garbled};
use crate::{Statement, aggregate, scalar, table, window};

/// One of Hive's own functions that only Java can run.
#[derive(Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    pub class: &'static str,
    /// Its signature, and what it does.
    pub summary: &'static str,
}

impl BuiltIn {
    pub const ALL: &[Self] = &[
        Self {
            name: "java_method",
            class: "org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect",
            summary: "java_method(class, method, argument, ...) - Another name for reflect.",
        },
        Self {
            name: "reflect",
            class: "org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect",
            summary: "reflect(class, method, argument, ...) - What a method of a Java class returns, as a string.",
        },
        Self {
            name: "reflect2",
            class: "org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect2",
            summary: "reflect2(value, method, argument, ...) - What a method of the value's Java object returns.",
        },
    ];

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|function| function.name == name)
    }
}

/// A function's class, and all that it is given besides arguments.
#[derive(Debug)]
pub struct Class {
    /// The function's name in HiveQL.
    pub function: String,
    pub name: String,
    /// Jars and folders of jars for the JVM's own class path.
    pub auxiliary: Vec<PathBuf>,
    /// The first that has a class supplies it.
    pub jars: Vec<PathBuf>,
    /// These appear in the working directory.
    pub files: Vec<PathBuf>,
    pub settings: Properties,
    pub time_zone: Zone,
}

/// From a class's `@Description`, in which `_FUNC_` stands for the function's name.
#[derive(Debug, Clone)]
pub struct Description {
    pub summary: String,
    pub details: String,
}

pub struct Function {
    pub kind: Kind,
    pub description: Option<Description>,
    pub(crate) class: Class,
    pub(crate) statement: Arc<Statement>,
    jvm: Arc<Jvm>,
    title: Arc<str>,
}

impl Function {
    /// Starts the JVM if need be.
    pub fn load(statement: &Arc<Statement>, class: Class) -> Result<Arc<Self>> {
        let jvm = statement.jvm(&class.auxiliary)?;
        let title = format!("the Java function {} ({})", class.function, class.name).into();
        let mut reply = Channel::new(statement, &jvm, &title).ask(&class.request())?;
        let kinds = [Kind::Scalar, Kind::Aggregate, Kind::Table];
        let kind = *kinds.get(usize::from(reply.byte()?)).ok_or_else(garbled)?;
        let description = match reply.flag()? {
            true => Some(Description { summary: reply.string()?, details: reply.string()? }),
            false => None,
        };
        Ok(Arc::new(Self { kind, description, class, statement: statement.clone(), jvm, title }))
    }

    /// As with Hive's own functions, a table function gives an `array<struct<columns>>` of its rows.
    pub fn bind(self: &Arc<Self>, args: &[TypedExpr], modifiers: &Modifiers, over: Option<Over>) -> Result<TypedExpr> {
        if modifiers.ignore_nulls || !modifiers.within_group.is_empty() {
            return Err(Error::invalid(format!("{} takes neither IGNORE NULLS nor WITHIN GROUP", self.class.function)));
        }
        let mut request = Request::default();
        let settings = self.class.settings.iter().flat_map(|(key, value)| [key, value]).collect_vec();
        request.flag(over.is_some()).flag(modifiers.distinct).blobs(&settings).blob(self.class.time_zone.to_string());
        request.number(args.len());
        for arg in args {
            let constant = arg.as_constant_array();
            request.hive_type(&arg.ty).flag(constant.is_some());
            constant.iter().try_for_each(|value| request.column(value))?;
        }
        let columns = args.iter().filter(|arg| arg.as_constant_array().is_none());
        let (inputs, types) = columns.map(|arg| (arg.expr.clone(), arg.ty.arrow())).unzip();
        let call = Call::new(self.clone(), request, types)?;
        Ok(match (self.kind, over) {
            (Kind::Scalar, _) => scalar::bind(call, inputs),
            (Kind::Table, _) => table::bind(call, inputs),
            (_, None) => aggregate::bind(call, inputs),
            (_, Some(over)) => window::bind(call, inputs, over),
        })
    }

    pub(crate) fn channel(&self) -> Channel {
        Channel::new(&self.statement, &self.jvm, &self.title)
    }
}

impl Class {
    /// What a channel's first request begins with.
    pub(crate) fn request(&self) -> Request {
        let mut request = Request::default();
        request.paths(&self.jars).paths(&self.files).blob(&self.name);
        request
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}
