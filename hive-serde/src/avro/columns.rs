//! The schema that Hive makes from a table's columns. Every value in it may be NULL.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::format::FileSpec;
use crate::{Column, Error, HiveType, Result};

pub(super) fn schema_for(spec: &FileSpec) -> Result<String> {
    let name = spec.property("avro.schema.name").unwrap_or("baseRecord");
    let mut schema = json!({"type": "record", "name": name, "fields": Maker::default().fields(&spec.columns)?});
    for (key, property) in [("namespace", "avro.schema.namespace"), ("doc", "avro.schema.doc")] {
        if let Some(value) = spec.property(property) {
            schema[key] = value.into();
        }
    }
    Ok(schema.to_string())
}

#[derive(Default)]
struct Maker {
    records: usize,
}

impl Maker {
    fn fields(&mut self, columns: &[Column]) -> Result<Vec<Json>> {
        columns
            .iter()
            .map(|column| Ok(json!({"name": column.name, "type": self.nullable(&column.ty)?, "default": null})))
            .collect()
    }

    fn nullable(&mut self, ty: &HiveType) -> Result<Json> {
        let alternatives = match ty {
            HiveType::Void => return Ok(json!("null")),
            HiveType::Union(alternatives) => alternatives.iter().map(|ty| self.plain(ty)).collect::<Result<_>>()?,
            _ => vec![self.plain(ty)?],
        };
        let mut kinds = alternatives.iter().map(|branch| branch.get("name").or(branch.get("type")).unwrap_or(branch));
        if !kinds.all_unique() {
            return Err(Error::invalid(format!("Avro cannot tell the alternatives of {ty} apart")));
        }
        Ok(std::iter::once(json!("null")).chain(alternatives).collect())
    }

    fn plain(&mut self, ty: &HiveType) -> Result<Json> {
        Ok(match ty {
            HiveType::Boolean => json!("boolean"),
            HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => json!("int"),
            HiveType::BigInt => json!("long"),
            HiveType::Float => json!("float"),
            HiveType::Double => json!("double"),
            HiveType::Decimal(precision, scale) => {
                json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
            }
            HiveType::String => json!("string"),
            HiveType::Varchar(length) => json!({"type": "string", "logicalType": "varchar", "maxLength": length}),
            HiveType::Char(length) => json!({"type": "string", "logicalType": "char", "maxLength": length}),
            HiveType::Binary => json!("bytes"),
            HiveType::Date => json!({"type": "int", "logicalType": "date"}),
            HiveType::Timestamp => json!({"type": "long", "logicalType": "timestamp-millis"}),
            HiveType::Array(element) => json!({"type": "array", "items": self.nullable(element)?}),
            HiveType::Map(key, value) if **key == HiveType::String => {
                json!({"type": "map", "values": self.nullable(value)?})
            }
            HiveType::Map(..) => {
                return Err(Error::invalid(format!("Avro cannot store the type {ty}: a key must be a string")));
            }
            HiveType::Struct(columns) => {
                let fields = self.fields(columns)?;
                self.records += 1;
                json!({"type": "record", "name": format!("record_{}", self.records - 1), "fields": fields})
            }
            _ => return Err(Error::invalid(format!("Avro cannot store the type {ty}"))),
        })
    }
}
