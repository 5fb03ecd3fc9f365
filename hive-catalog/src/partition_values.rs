//! Partition values as the metastore spells them, and as a query sees them.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::Decimal128Type;
use hive_serde::HiveType;
use hive_serde::text::{self, Printer};

use crate::{FileContext, Result};

/// Whether the default partition of such a key shows its name, as in Hive, and not NULL.
pub(crate) fn shows_default_name(ty: &HiveType) -> bool {
    matches!(ty, HiveType::String | HiveType::Varchar(_))
}

/// The values of one key. Text that does not fit its type is NULL.
pub(crate) fn parse<'a>(
    context: &FileContext,
    ty: &HiveType,
    texts: impl Iterator<Item = &'a str>,
) -> Result<ArrayRef> {
    let default = context.default_partition_name();
    // A VARCHAR must not cut the default name short: written back, it would name another partition.
    let ty = if shows_default_name(ty) { &HiveType::String } else { ty };
    let texts = texts.map(|text| (text != default || shows_default_name(ty)).then_some(text));
    Ok(text::parse_array(texts, ty, context.time_zone)?)
}

/// One value of a key as Hive spells it, or `None` for the default partition.
pub(crate) fn spell(context: &FileContext, ty: &HiveType, values: &ArrayRef, row: usize) -> Result<Option<String>> {
    if values.logical_nulls().is_some_and(|nulls| nulls.is_null(row)) {
        return Ok(None);
    }
    let text = match ty {
        HiveType::Decimal(_, scale) => {
            let value = values.as_primitive::<Decimal128Type>().value(row);
            text::written(|out| text::write_decimal_trimmed(out, value, *scale))
        }
        _ => Printer::new(values.as_ref(), ty, context.time_zone)?.text(row),
    };
    Ok(Some(text).filter(|text| !text.is_empty() && text != context.default_partition_name()))
}
