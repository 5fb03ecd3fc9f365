//! TRANSFORM, MAP and REDUCE.

use std::sync::Arc;

use datafusion::common::DFSchema;
use hive_functions::TypedExpr;
use hive_serde::types::schema_of;
use hive_serde::{Column, HiveType, Properties};
use itertools::Itertools;

use super::refuse_repeats;
use crate::ast::{self, RowFormat};
use crate::nodes::{Script, ScriptFormat, Transform, plan_of};
use crate::resolver::scope::{Named, Rows};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
/// Like LazySimpleSerDe, but writes nested values as JSON.
const DELIMITED_JSON: &str = "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe";

impl Resolver<'_> {
    pub(super) fn transform(&self, input: Rows, transform: &ast::Transform) -> Result<Rows> {
        refuse_repeats(transform.columns.iter().map(|column| &column.name), "column")?;
        let sent = input.columns.into_iter().map(|column| Column::new(column.name, column.value.ty)).collect();
        let received = match transform.columns.as_slice() {
            [] => ["key", "value"].map(|name| Column::new(name, HiveType::String)).to_vec(),
            columns => columns.iter().map(|column| Column::new(&column.name.name, column.ty.clone())).collect(),
        };
        let default_serde = self.context.setting("hive.script.serde").unwrap_or(LAZY_SIMPLE);
        let mut script = Script {
            command: transform.command.value.clone(),
            operator_id: format!("SCR_{}", self.next_id()),
            input: self.script_format(sent, &transform.input_format, DELIMITED_JSON, &transform.record_writer)?,
            output: self.script_format(
                received.clone(),
                &transform.output_format,
                default_serde,
                &transform.record_reader,
            )?,
        };
        if transform.columns.is_empty() && transform.output_format.is_none() {
            script.output.properties.insert("serialization.last.column.takes.rest".into(), "true".into());
        }

        let fields = received.iter().map(|column| Column::new(self.unique(&column.name), column.ty.clone()));
        let schema = Arc::new(DFSchema::try_from(schema_of(&fields.collect_vec()))?);
        let plan = plan_of(Transform { input: Arc::new(input.plan), script: Arc::new(script), schema });
        let named = |(column, field): (Column, _)| Named::new(column.name, TypedExpr::new(field, column.ty));
        Ok(Rows { columns: received.into_iter().zip(plan::fields(&plan)).map(named).collect(), plan, ordered: false })
    }

    fn script_format(
        &self,
        columns: Vec<Column>,
        format: &Option<RowFormat>,
        default_serde: &str,
        record_class: &Option<ast::Text>,
    ) -> Result<ScriptFormat> {
        let separated_by = |byte: &str| Properties::from([("serialization.format".to_owned(), byte.to_owned())]);
        let (serde, properties) = match format {
            None if self.context.flag("hive.transform.escape.input", false) => (default_serde, separated_by("1")),
            None => (default_serde, separated_by("9")),
            Some(RowFormat::SerDe { class, properties }) => {
                (class.value.as_str(), separated_by("9").into_iter().chain(properties.clone()).collect())
            }
            Some(RowFormat::Delimited(delimited)) => (LAZY_SIMPLE, delimiters(delimited)?),
        };
        let record_class = record_class.as_ref().map(|class| class.value.clone());
        Ok(ScriptFormat { columns, serde: serde.to_owned(), properties, record_class })
    }
}

fn delimiters(format: &ast::Delimited) -> Result<Properties> {
    if let Some(lines) = format.lines.as_ref().filter(|lines| lines.value != "\n" && lines.value != "10") {
        return Err(Error::new("LINES TERMINATED BY only takes '\\n'", lines.span));
    }
    let properties = [
        ("field.delim", &format.fields),
        ("escape.delim", &format.escape),
        ("collection.delim", &format.collection_items),
        ("mapkey.delim", &format.map_keys),
        ("serialization.null.format", &format.null),
    ];
    Ok(properties.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?))).collect())
}
