//! ORC's list of types, in which every column and every part of one has a number.

use orc_rust::proto::{self, r#type::Kind};

use crate::reading::damaged;
use crate::types::{MAX_CHAR_LENGTH, MAX_DECIMAL_PRECISION, MAX_VARCHAR_LENGTH};
use crate::{Column, Error, HiveType, Result};

const MAX_DEPTH: usize = 100;

const PLAIN_KINDS: [(Kind, HiveType); 12] = [
    (Kind::Boolean, HiveType::Boolean),
    (Kind::Byte, HiveType::TinyInt),
    (Kind::Short, HiveType::SmallInt),
    (Kind::Int, HiveType::Int),
    (Kind::Long, HiveType::BigInt),
    (Kind::Float, HiveType::Float),
    (Kind::Double, HiveType::Double),
    (Kind::String, HiveType::String),
    (Kind::Binary, HiveType::Binary),
    (Kind::Date, HiveType::Date),
    (Kind::Timestamp, HiveType::Timestamp),
    (Kind::TimestampInstant, HiveType::TimestampLocalTz),
];

/// A column or a part of one. Numbers run in preorder from the row, which is 0.
#[derive(Debug, Clone)]
pub(super) struct Node {
    pub id: usize,
    pub ty: HiveType,
    pub children: Vec<Node>,
}

impl Node {
    /// Numbers the parts of `ty`, from `next` on.
    pub fn number(ty: &HiveType, next: &mut usize) -> Self {
        let id = *next;
        *next += 1;
        let parts: Vec<&HiveType> = match ty {
            HiveType::Array(element) => vec![element],
            HiveType::Map(key, value) => vec![key, value],
            HiveType::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            HiveType::Union(alternatives) => alternatives.iter().collect(),
            _ => Vec::new(),
        };
        Self { id, ty: ty.clone(), children: parts.into_iter().map(|part| Self::number(part, next)).collect() }
    }

    pub fn from_proto(types: &[proto::Type]) -> Result<Self> {
        Ok(Self::number(&read_type(types, &mut 0, 0)?, &mut 0))
    }

    /// Appends this type and its parts.
    pub fn to_proto(&self, types: &mut Vec<proto::Type>) -> Result<()> {
        let subtypes = self.children.iter().map(|child| child.id as u32).collect();
        let mut entry = proto::Type { subtypes, ..Default::default() };
        let kind = match &self.ty {
            &HiveType::Decimal(precision, scale) => {
                (entry.precision, entry.scale) = (Some(precision.into()), Some(scale.into()));
                Kind::Decimal
            }
            HiveType::Varchar(length) | HiveType::Char(length) => {
                entry.maximum_length = Some(*length);
                if matches!(self.ty, HiveType::Char(_)) { Kind::Char } else { Kind::Varchar }
            }
            HiveType::Array(_) => Kind::List,
            HiveType::Map(..) => Kind::Map,
            HiveType::Struct(fields) => {
                entry.field_names = fields.iter().map(|field| field.name.clone()).collect();
                Kind::Struct
            }
            HiveType::Union(_) => Kind::Union,
            plain => match PLAIN_KINDS.iter().find(|(_, ty)| ty == plain) {
                Some((kind, _)) => *kind,
                None => return Err(Error::invalid(format!("ORC cannot store the type {plain}"))),
            },
        };
        entry.set_kind(kind);
        types.push(entry);
        self.children.iter().try_for_each(|child| child.to_proto(types))
    }

    /// The fields of a struct.
    pub fn fields(&self) -> &[Column] {
        match &self.ty {
            HiveType::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// This struct with only the given children, each under its name.
    pub fn with_children(&self, children: impl IntoIterator<Item = (usize, Node)>) -> Self {
        let named = |(index, child): (usize, Node)| (Column::new(&self.fields()[index].name, child.ty.clone()), child);
        let (fields, children): (Vec<_>, _) = children.into_iter().map(named).unzip();
        Self { id: self.id, ty: HiveType::Struct(fields.into()), children }
    }

    /// This node and all below it, in the order of their numbers.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }
}

fn read_type(types: &[proto::Type], next: &mut usize, depth: usize) -> Result<HiveType> {
    let invalid = || damaged("its list of types is damaged");
    let entry = types.get(*next).filter(|_| depth < MAX_DEPTH).ok_or_else(invalid)?;
    *next += 1;
    let parts = entry.subtypes.iter().map(|&id| match id as usize == *next {
        true => read_type(types, next, depth + 1),
        false => Err(invalid()),
    });
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let kind = Kind::try_from(entry.kind.unwrap_or_default()).map_err(|_| damaged("it has a type that Hive lacks"))?;
    Ok(match (kind, &parts[..]) {
        (Kind::List, [element]) => HiveType::array(element.clone()),
        (Kind::Map, [key, value]) => HiveType::map(key.clone(), value.clone()),
        (Kind::Struct, _) if entry.field_names.len() == parts.len() => {
            HiveType::Struct(entry.field_names.iter().zip(parts).map(|(name, ty)| Column::new(name, ty)).collect())
        }
        (Kind::Union, _) if parts.len() <= i8::MAX as usize => HiveType::Union(parts.into()),
        (Kind::Decimal, []) => match (entry.precision(), entry.scale()) {
            // Hive 0.11 had no precision or scale.
            (0, _) => HiveType::Decimal(MAX_DECIMAL_PRECISION, 18),
            (precision @ ..=38, scale) if scale <= precision => HiveType::Decimal(precision as u8, scale as u8),
            _ => return Err(invalid()),
        },
        (Kind::Varchar, []) => HiveType::Varchar(entry.maximum_length.unwrap_or(MAX_VARCHAR_LENGTH)),
        (Kind::Char, []) => HiveType::Char(entry.maximum_length.unwrap_or(MAX_CHAR_LENGTH).min(MAX_CHAR_LENGTH)),
        (_, []) => PLAIN_KINDS.iter().find(|(plain, _)| *plain == kind).ok_or_else(invalid)?.1.clone(),
        _ => return Err(invalid()),
    })
}
