//! Avro's schemas, and the Hive type of each.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::types::{MAX_CHAR_LENGTH, MAX_VARCHAR_LENGTH};
use crate::{Column, Error, HiveType, Result};

const MAX_DEPTH: usize = 100;
/// Names let a short schema stand for a huge type.
const MAX_PARTS: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Schema {
    pub kind: Kind,
    pub logical: Logical,
    /// Of a record, an enum or a fixed, without its namespace.
    pub name: Option<String>,
    pub ty: HiveType,
    depth: usize,
    parts: usize,
}

#[derive(Debug)]
pub(super) enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Enum(Vec<String>),
    Array(Arc<Schema>),
    Map(Arc<Schema>),
    Record(Vec<Field>),
    Union(Vec<Arc<Schema>>),
}

/// What numbers or bytes stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Logical {
    Plain,
    Decimal(u8, u8),
    Date,
    Timestamp { unit_nanos: i128, is_local: bool },
}

#[derive(Debug)]
pub(super) struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub doc: Option<String>,
    pub default: Option<Json>,
    pub schema: Arc<Schema>,
}

impl Field {
    pub fn column(&self) -> Column {
        Column::new(self.name.to_lowercase(), self.schema.ty.clone())
    }
}

impl Schema {
    pub fn parse(text: &str) -> Result<Arc<Self>> {
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(invalid)?;
        Parser::default().schema(&json, "")
    }

    pub fn of_table(text: &str) -> Result<Arc<Self>> {
        Some(Self::parse(text)?)
            .filter(|schema| matches!(schema.kind, Kind::Record(_)))
            .ok_or_else(|| invalid("a table's must be a record"))
    }

    pub fn fields(&self) -> &[Field] {
        match &self.kind {
            Kind::Record(fields) => fields,
            _ => &[],
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }
}

/// A union's branches without `null`, which Hive takes to mean only that the value may be NULL.
pub(super) fn alternatives(branches: &[Arc<Schema>]) -> impl Iterator<Item = (usize, &Arc<Schema>)> + Clone {
    branches.iter().enumerate().filter(|(_, branch)| !branch.is_null())
}

/// The other branch of a union of `null` and one more.
pub(super) fn optional(branches: &[Arc<Schema>]) -> Option<(usize, &Arc<Schema>)> {
    match branches {
        [first, second] if first.is_null() => Some((1, second)),
        [first, second] if second.is_null() => Some((0, first)),
        _ => None,
    }
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the Avro schema is not valid: {reason}"))
}

#[derive(Default)]
struct Parser {
    /// By full name. A record is `None` while its fields are read.
    named: HashMap<String, Option<Arc<Schema>>>,
}

impl Parser {
    fn schema(&mut self, json: &Json, namespace: &str) -> Result<Arc<Schema>> {
        if let Json::Array(branches) = json {
            let branches = branches.iter().map(|branch| self.schema(branch, namespace)).collect::<Result<Vec<_>>>()?;
            if branches.len() > i8::MAX as usize || branches.iter().any(|branch| matches!(branch.kind, Kind::Union(_)))
            {
                return Err(invalid("a union holds another, or has over 127 branches"));
            }
            return build(Kind::Union(branches), json, None);
        }
        let name = json.as_str().or(json["type"].as_str()).ok_or_else(|| invalid(format!("{json} names no type")))?;
        let kind = match name {
            "null" => Kind::Null,
            "boolean" => Kind::Boolean,
            "int" => Kind::Int,
            "long" => Kind::Long,
            "float" => Kind::Float,
            "double" => Kind::Double,
            "bytes" => Kind::Bytes,
            "string" => Kind::String,
            "array" => Kind::Array(self.schema(&json["items"], namespace)?),
            "map" => Kind::Map(self.schema(&json["values"], namespace)?),
            "record" | "error" | "enum" | "fixed" => return self.definition(name, json, namespace),
            _ => return self.reference(name, namespace),
        };
        build(kind, json, None)
    }

    fn definition(&mut self, keyword: &str, json: &Json, namespace: &str) -> Result<Arc<Schema>> {
        let name = json["name"].as_str().ok_or_else(|| invalid(format!("a {keyword} has no name")))?;
        let (namespace, name) =
            name.rsplit_once('.').unwrap_or((json["namespace"].as_str().unwrap_or(namespace), name));
        let lacks = |part| invalid(format!("the {keyword} {name} has no {part}"));
        let full_name = format!("{namespace}.{name}");
        self.named.insert(full_name.clone(), None);
        let kind = match keyword {
            "enum" => Kind::Enum(texts(json["symbols"].as_array().ok_or_else(|| lacks("symbols"))?)),
            "fixed" => Kind::Fixed(number(&json["size"]).ok_or_else(|| lacks("size"))? as usize),
            _ => {
                let fields = json["fields"].as_array().ok_or_else(|| lacks("fields"))?;
                Kind::Record(fields.iter().map(|field| self.field(field, namespace)).collect::<Result<_>>()?)
            }
        };
        let schema = build(kind, json, Some(name))?;
        self.named.insert(full_name, Some(schema.clone()));
        Ok(schema)
    }

    fn field(&mut self, json: &Json, namespace: &str) -> Result<Field> {
        Ok(Field {
            name: json["name"].as_str().ok_or_else(|| invalid("a field has no name"))?.to_owned(),
            aliases: json["aliases"].as_array().map(|aliases| texts(aliases)).unwrap_or_default(),
            doc: json["doc"].as_str().map(str::to_owned),
            default: json.get("default").cloned(),
            schema: self.schema(&json["type"], namespace)?,
        })
    }

    fn reference(&self, name: &str, namespace: &str) -> Result<Arc<Schema>> {
        let candidates = [name.to_owned(), format!("{namespace}.{name}"), format!(".{name}")];
        match candidates.iter().find_map(|name| self.named.get(name)) {
            Some(Some(schema)) => Ok(schema.clone()),
            Some(None) => Err(invalid(format!("{name} is recursive, which no Hive type can be"))),
            None => Err(invalid(format!("the type {name} is unknown"))),
        }
    }
}

fn texts(values: &[Json]) -> Vec<String> {
    values.iter().map(|value| value.as_str().unwrap_or_default().to_owned()).collect()
}

/// Hive also takes numbers in quotes.
fn number(json: &Json) -> Option<u32> {
    json.as_u64().and_then(|number| number.try_into().ok()).or_else(|| json.as_str()?.parse().ok())
}

fn build(kind: Kind, json: &Json, name: Option<&str>) -> Result<Arc<Schema>> {
    let children: Vec<&Arc<Schema>> = match &kind {
        Kind::Array(child) | Kind::Map(child) => vec![child],
        Kind::Record(fields) => fields.iter().map(|field| &field.schema).collect(),
        Kind::Union(branches) => branches.iter().collect(),
        _ => Vec::new(),
    };
    let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
    let parts = 1 + children.iter().map(|child| child.parts).sum::<usize>();
    if depth > MAX_DEPTH || parts > MAX_PARTS {
        return Err(invalid(format!("it is over {MAX_DEPTH} levels deep, or has over {MAX_PARTS} parts")));
    }
    let label = json["logicalType"].as_str().unwrap_or_default().to_ascii_lowercase();
    let logical = logical_type(&kind, &label, json)?;
    let ty = hive_type(&kind, &label, logical, json)?;
    Ok(Arc::new(Schema { kind, logical, name: name.map(str::to_owned), ty, depth, parts }))
}

fn logical_type(kind: &Kind, label: &str, json: &Json) -> Result<Logical> {
    let is_local = label.starts_with("local-");
    Ok(match (kind, label.trim_start_matches("local-")) {
        (Kind::Bytes | Kind::Fixed(_), "decimal") => {
            match (number(&json["precision"]), number(&json["scale"]).unwrap_or(0)) {
                (Some(precision @ 1..=38), scale) if scale <= precision => {
                    Logical::Decimal(precision as u8, scale as u8)
                }
                _ if matches!(kind, Kind::Fixed(_)) => Logical::Plain,
                _ => return Err(invalid("a decimal needs a precision from 1 to 38, and a scale no larger")),
            }
        }
        (Kind::Int, "date") => Logical::Date,
        (Kind::Long, "timestamp-millis") => Logical::Timestamp { unit_nanos: 1_000_000, is_local },
        (Kind::Long, "timestamp-micros") => Logical::Timestamp { unit_nanos: 1000, is_local },
        (Kind::Long, "timestamp-nanos") => Logical::Timestamp { unit_nanos: 1, is_local },
        _ => Logical::Plain,
    })
}

fn hive_type(kind: &Kind, label: &str, logical: Logical, json: &Json) -> Result<HiveType> {
    let length = |most: u32| {
        let length = number(&json["maxLength"]).filter(|length| (1..=most).contains(length));
        length.ok_or_else(|| invalid(format!("a {label} needs a maxLength from 1 to {most}")))
    };
    Ok(match (kind, logical) {
        (Kind::Null, _) => HiveType::Void,
        (Kind::Boolean, _) => HiveType::Boolean,
        (Kind::Int, Logical::Date) => HiveType::Date,
        (Kind::Int, _) => HiveType::Int,
        (Kind::Long, _) if label == "timestamp-millis" => HiveType::Timestamp,
        (Kind::Long, _) => HiveType::BigInt,
        (Kind::Float, _) => HiveType::Float,
        (Kind::Double, _) => HiveType::Double,
        (Kind::Bytes, Logical::Decimal(precision, scale)) => HiveType::Decimal(precision, scale),
        (Kind::Bytes | Kind::Fixed(_), _) => HiveType::Binary,
        (Kind::String, _) if label == "char" => HiveType::Char(length(MAX_CHAR_LENGTH)?),
        (Kind::String, _) if label == "varchar" => HiveType::Varchar(length(MAX_VARCHAR_LENGTH)?),
        (Kind::String | Kind::Enum(_), _) => HiveType::String,
        (Kind::Array(items), _) => HiveType::array(items.ty.clone()),
        (Kind::Map(values), _) => HiveType::map(HiveType::String, values.ty.clone()),
        (Kind::Record(fields), _) => HiveType::Struct(fields.iter().map(Field::column).collect()),
        (Kind::Union(branches), _) => match optional(branches) {
            Some((_, value)) => value.ty.clone(),
            None if branches.iter().all(|branch| branch.is_null()) => HiveType::Void,
            None => HiveType::Union(alternatives(branches).map(|(_, branch)| branch.ty.clone()).collect()),
        },
    })
}
