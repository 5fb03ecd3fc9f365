//! The PARTITION clause of an INSERT.

use hive_functions::TypedExpr;
use hive_serde::{Column, HiveType};

use crate::ast;
use crate::resolver::expr::evaluate;
use crate::resolver::query::refuse_repeats;
use crate::resolver::{Resolver, Table};
use crate::{Error, Result};

/// A value that the statement fixes.
pub(super) struct Fixed {
    pub value: TypedExpr,
    pub text: String,
}

impl Resolver<'_> {
    /// The text that names the partition: `01` is `1` in an INT key, and stays `01` in a STRING key.
    pub fn resolve_partition_value(&self, value: &ast::PartitionValue, key: &Column) -> Result<String> {
        Ok(self.fixed(value, key)?.text)
    }

    fn fixed(&self, written: &ast::PartitionValue, key: &Column) -> Result<Fixed> {
        let span = written.expr.span;
        let default_name =
            self.context.setting("hive.exec.default.partition.name").unwrap_or("__HIVE_DEFAULT_PARTITION__");
        let given = match &written.text {
            Some(text) if key.ty.is_text() => TypedExpr::string(text),
            _ => self.resolve_expression(&written.expr, &[])?,
        };
        if given.is_null() || given.as_str() == Some(default_name) {
            return Ok(Fixed { value: TypedExpr::null_of(key.ty.clone()), text: default_name.to_owned() });
        }
        let value = self.cast(given, &key.ty).map_err(|error| error.or_at(span))?;
        let value = TypedExpr::constant(evaluate(&value)?, value.ty);
        let text = match (&key.ty, self.cast(value.clone(), &HiveType::String)?.as_str()) {
            (HiveType::Boolean, Some(text)) => text.to_lowercase(),
            (HiveType::Char(length), Some(text)) => format!("{text:width$}", width = *length as usize),
            (_, Some(text)) if !text.is_empty() => text.to_owned(),
            (ty, _) => {
                return Err(Error::new(
                    format!("this is no value for partition key '{}' of type {ty}", key.name),
                    span,
                ));
            }
        };
        Ok(Fixed { value, text })
    }

    /// One entry for each partition key, which is None if the key is dynamic.
    pub(super) fn static_partition(&self, table: &Table, target: &ast::TableTarget) -> Result<Vec<Option<Fixed>>> {
        let keys = &table.partition_keys;
        let mut values: Vec<Option<Fixed>> = keys.iter().map(|_| None).collect();
        let span = target.partition.as_ref().map_or(target.table.span, |spec| spec.span);
        if let Some(spec) = &target.partition {
            if keys.is_empty() {
                return Err(Error::new(format!("{} is not a partitioned table", table.full_name()), span));
            }
            refuse_repeats(spec.keys.iter().map(|key| &key.column), "partition key")?;
            for ast::PartitionKey { column, value } in &spec.keys {
                let position = keys.iter().position(|key| key.name == column.name).ok_or_else(|| {
                    Error::unknown("partition key", &column.name, keys.iter().map(|key| &key.name), column.span)
                })?;
                values[position] = value.as_ref().map(|value| self.fixed(value, &keys[position])).transpose()?;
            }
        }
        let Some(dynamic) = values.iter().position(Option::is_none) else { return Ok(values) };
        let name = &keys[dynamic].name;
        let refusal = if values[dynamic..].iter().any(Option::is_some) {
            format!("dynamic partition key '{name}' comes before a static one; the static keys must be the first")
        } else if target.if_not_exists {
            format!("IF NOT EXISTS needs a value for partition key '{name}'")
        } else if dynamic == 0 && self.setting_is("hive.exec.dynamic.partition.mode", "strict") {
            "strict mode needs at least one static partition key; to allow this, \
             set hive.exec.dynamic.partition.mode=nonstrict"
                .to_owned()
        } else if !self.context.flag("hive.exec.dynamic.partition", true) {
            format!("partition key '{name}' needs a value, since hive.exec.dynamic.partition is false")
        } else {
            return Ok(values);
        };
        Err(Error::new(refusal, span))
    }
}
