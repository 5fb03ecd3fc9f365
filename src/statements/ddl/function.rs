//! Macros, and functions named by their Java class.

use std::sync::Arc;

use hive_catalog::{Function, Location, Resource};
use hive_dialect::ast::{CreateFunction, CreateMacro, Expr, ObjectName, ResourceKind, Span, Text, WithSource};
use hive_dialect::resolver::{Macro, UserFunction};
use hive_serde::Column;
use itertools::Itertools;

use super::{columns, may_be_absent, splice};
use crate::session::{Definition, StatementContext};
use crate::statements::quoting;
use crate::{Error, Result};

/// In the name of a copy that only a macro calls.
const HIDDEN_MARK: char = '#';

pub(crate) fn is_hidden(function: &str) -> bool {
    function.contains(HIDDEN_MARK)
}

pub(super) fn create_macro(cx: &StatementContext, create: &CreateMacro) -> Result<()> {
    columns::refuse_repeats(create.parameters.iter().map(|parameter| &parameter.name), "parameter")?;
    let parameters = create.parameters.iter().map(|parameter| Column::new(&parameter.name.name, parameter.ty.clone()));
    let mut definition = Macro { parameters: parameters.collect(), body: create.body.tree.clone() };
    cx.resolve(|resolver| resolver.resolve_macro(&definition))?;
    definition.body = pin_functions(cx, &create.body)?;
    let definition = Definition::Native(UserFunction::Macro(Arc::new(definition)));
    cx.session.choices().functions.insert(create.name.name.clone(), definition);
    Ok(())
}

/// Makes `body` call hidden copies of the session's functions, since in Hive a macro keeps its meaning when a macro
/// that it calls is dropped or defined again.
fn pin_functions(cx: &StatementContext, body: &WithSource<Expr>) -> Result<Expr> {
    let functions = &mut cx.session.choices().functions;
    let mut replacements = Vec::new();
    for name in body.tree.references().functions.into_iter().sorted_by_key(|name| name.span.start) {
        let is_written =
            cx.text.get(name.span.start..name.span.end).is_some_and(|text| text.to_lowercase().contains(&name.name));
        if let Some(function) = functions.get(&name.name).filter(|_| name.database.is_none() && is_written).cloned() {
            let copy = format!("{name}{HIDDEN_MARK}{}", functions.keys().filter(|name| is_hidden(name)).count());
            replacements.push((name.span, quoting::name(&copy)));
            functions.insert(copy, function);
        }
    }
    Ok(hive_dialect::parse_expression(&splice(&body.source, body.span.start, replacements))?)
}

pub(super) fn create(cx: &StatementContext, create: &CreateFunction) -> Result<()> {
    if create.temporary && create.name.database.is_some() {
        return Err(Error::invalid("a temporary function belongs to no database").at(create.name.span));
    }
    if !create.resources.is_empty() {
        cx.session.shared.access.check_code("load a jar")?;
    }
    let resource = |(kind, path): &(ResourceKind, Text)| {
        // A later session may have another working directory.
        let is_relative = !create.temporary && !path.value.starts_with('/') && !path.value.contains(":/");
        let path = if is_relative { Location::parse(&path.value)?.path().to_owned() } else { path.value.clone() };
        Ok(match kind {
            ResourceKind::Jar => Resource::Jar(path),
            ResourceKind::File => Resource::File(path),
            ResourceKind::Archive => Resource::Archive(path),
        })
    };
    let name = cx.table_name(&create.name);
    let function = Function {
        database: name.database,
        name: name.name,
        class_name: create.class.value.clone(),
        resources: create.resources.iter().map(resource).collect::<Result<_>>()?,
        ..Function::default()
    };
    let definition = Definition::of(function.clone());
    if let Definition::Java(function) = &definition {
        cx.load_java(function).map_err(|error| error.at(create.class.span))?;
    }
    if create.temporary {
        cx.session.choices().functions.insert(function.name, definition);
        return Ok(());
    }
    cx.warehouse.create_function(function).map_err(|error| Error::from(error).at(create.name.span))
}

pub(super) fn drop_temporary(cx: &StatementContext, name: &str, if_exists: bool, span: Span) -> Result<()> {
    let removed = cx.session.choices().functions.remove(name);
    if removed.is_some() { Ok(()) } else { nothing_to_drop(cx, name, if_exists, span) }
}

pub(super) fn drop(cx: &StatementContext, name: &ObjectName, if_exists: bool) -> Result<()> {
    let full_name = cx.table_name(name);
    match cx.warehouse.find_function(&full_name.database, &full_name.name)? {
        Some(function) => Ok(cx.warehouse.drop_function(&function.database, &function.name)?),
        None => nothing_to_drop(cx, &name.to_string(), if_exists, name.span),
    }
}

fn nothing_to_drop(cx: &StatementContext, name: &str, if_exists: bool, span: Span) -> Result<()> {
    if (hive_functions::lookup(name).is_some() || hive_java::BuiltIn::named(name).is_some()) && !if_exists {
        Err(Error::invalid(format!("{name} is a built-in function, and cannot be dropped")).at(span))
    } else if may_be_absent(cx, if_exists) {
        Ok(())
    } else {
        Err(Error::invalid(format!("function {name} does not exist")).at(span))
    }
}
