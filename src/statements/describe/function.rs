//! DESCRIBE FUNCTION, from the table of functions or from a Java class.

use hive_catalog::Resource;
use hive_dialect::ast::ObjectName;
use hive_dialect::resolver::UserFunction;
use hive_functions::{Function, Kind, SAMPLE_TABLE, lookup};
use hive_java::BuiltIn;
use itertools::Itertools;

use crate::session::{Definition, StatementContext};
use crate::{Output, Result};

/// What is said of a function, and what EXTENDED adds.
#[derive(Default)]
struct Text {
    summary: Option<String>,
    details: Vec<String>,
}

pub(super) fn run(cx: &StatementContext, name: &ObjectName, extended: bool) -> Result<Output> {
    let Some((definition, origin)) = find(cx, name)? else {
        return Ok(Output::lines("tab_name", [format!("Function '{name}' does not exist.")]));
    };
    let (text, resources) = match &definition {
        Definition::Native(UserFunction::Alias(target)) => {
            (lookup(target).map(|function| built_in(function, &name.name)).unwrap_or_default(), [].as_slice())
        }
        Definition::Native(_) => (Text::default(), [].as_slice()),
        Definition::Java(function) => (java(cx, function, &name.to_string())?, function.resources.as_slice()),
    };
    let mut lines = vec![text.summary.unwrap_or_else(|| format!("There is no documentation for function '{name}'"))];
    if extended {
        lines.extend(text.details);
        lines.push(format!("Function type:{origin}"));
        let uris = resources.iter().map(|(Resource::Jar(uri) | Resource::File(uri) | Resource::Archive(uri))| uri);
        lines.extend(uris.map(|uri| format!("Resource:{uri}")));
    }
    Ok(Output::lines("tab_name", lines.iter().flat_map(|text| text.split_terminator('\n')).map(str::to_owned)))
}

/// What the name stands for, and Hive's word for where it comes from.
fn find(cx: &StatementContext, name: &ObjectName) -> Result<Option<(Definition, &'static str)>> {
    if name.database.is_none() {
        if let Some(definition) = cx.session.choices().functions.get(&name.name) {
            return Ok(Some((definition.clone(), "TEMPORARY")));
        }
        let native = lookup(&name.name).map(|_| Definition::Native(UserFunction::Alias(name.name.clone())));
        if let Some(definition) = native.or_else(|| BuiltIn::named(&name.name).map(Definition::of_built_in)) {
            return Ok(Some((definition, "BUILTIN")));
        }
    }
    let name = cx.table_name(name);
    let stored = cx.warehouse.find_function(&name.database, &name.name)?;
    Ok(stored.map(|function| (Definition::of(function), "PERSISTENT")))
}

fn built_in(function: &Function, asked: &str) -> Text {
    let synonyms = function.names().filter(|name| *name != asked).join(", ");
    let mut details = Vec::from_iter((!synonyms.is_empty()).then(|| format!("Synonyms: {synonyms}")));
    let reads_rows = matches!(function.kind(), Kind::Aggregate | Kind::Window);
    let from = if reads_rows { format!(" FROM {SAMPLE_TABLE}") } else { String::new() };
    details.extend(["Example:".to_owned(), format!("  > SELECT {}{from};", function.example)]);
    details.extend(function.result.lines().map(|row| format!("  {row}")));
    details.push(format!("Function class:{}", function.java_class()));
    Text { summary: Some(format!("{} - {}", function.signature, function.description)), details }
}

fn java(cx: &StatementContext, function: &hive_catalog::Function, asked: &str) -> Result<Text> {
    let mut text = Text::default();
    if let Some(built_in) = BuiltIn::named(asked).filter(|built_in| built_in.class == function.class_name) {
        text.summary = Some(built_in.summary.to_owned());
    } else if let Some(description) = cx.load_java(function)?.and_then(|loaded| loaded.description.clone()) {
        text.summary = Some(description.summary.replace("_FUNC_", asked));
        text.details.push(description.details.replace("_FUNC_", asked));
    }
    text.details.push(format!("Function class:{}", function.class_name));
    Ok(text)
}
