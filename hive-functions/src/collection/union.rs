//! Unions, which are carried as a struct of a tag and a field for each alternative.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int8Array, MapArray, StructArray};
use arrow::compute::nullif;
use arrow::datatypes::Int32Type;
use hive_serde::types::{map_entries, struct_fields, union_fields};
use hive_serde::{Column, Error, HiveType, Result};
use itertools::Itertools;

use super::construct::entries_of;
use super::lists::list_of;
use crate::bind::Call;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("create_union", "GenericUDFUnion", create)
        .doc(
            "create_union(tag, a, b, ...)",
            "A union of the values' types that holds the one at the tag, counting from 0.",
        )
        .example("create_union(1, 10, 'ten')", r#"{1:"ten"}"#),
    Function::scalar("extract_union", "GenericUDFExtractUnion", extract)
        .doc(
            "extract_union(value[, tag])",
            "One alternative of a union or, without a tag, the value with each union in it turned into a struct.",
        )
        .example("extract_union(create_union(1, 10, 'ten'))", r#"{"tag_0":null,"tag_1":"ten"}"#),
];

fn create(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..=i8::MAX as usize)?;
    call.expect(0, HiveType::is_integer, "an integer")?;
    let alternatives = call.args[1..].iter().map(|arg| arg.ty.clone()).collect_vec();
    let (fields, count) = (union_fields(&alternatives), alternatives.len() as i32);
    let inputs = [&[call.converted(0, &HiveType::Int)?], &call.args[1..]].concat();
    call.kernel(inputs, HiveType::Union(alternatives.into()), move |inputs| {
        let mut columns = inputs.arrays()?;
        let tags = columns[0].as_primitive::<Int32Type>().clone();
        if let Some(tag) = tags.iter().flatten().find(|tag| !(0..count).contains(tag)) {
            return Err(Error::invalid(format!("create_union: the tag {tag} is not between 0 and {}", count - 1)));
        }
        for (tag, column) in (0..).zip(&mut columns[1..]) {
            *column = nullif(column, &tags.iter().map(|held| Some(held != Some(tag))).collect::<BooleanArray>())?;
        }
        let narrow_tags: Int8Array = tags.unary(|tag| tag as i8);
        columns[0] = Arc::new(narrow_tags);
        Ok(Arc::new(StructArray::try_new(fields.clone(), columns, tags.nulls().cloned())?))
    })
}

fn extract(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(1..=2)?;
    let value = call.args[0].clone();
    if call.args.len() == 1 {
        let (from, to) = (value.ty.clone(), without_unions(&value.ty));
        if from == to {
            return Err(call.wrong_type(0, "of a type with a union in it"));
        }
        return call.kernel(vec![value], to.clone(), move |inputs| as_structs(&inputs.array(0)?, &from, &to));
    }
    let HiveType::Union(alternatives) = &call.args[0].ty else { return Err(call.wrong_type(0, "a union")) };
    let tag = call.constant(1, &HiveType::Int)?.as_integer().and_then(|tag| usize::try_from(tag).ok());
    let Some(tag) = tag.filter(|tag| *tag < alternatives.len()) else {
        return Err(call.error(format_args!("the tag must be between 0 and {}", alternatives.len() - 1)));
    };
    call.kernel(vec![value], alternatives[tag].clone(), move |inputs| {
        Ok(inputs.array(0)?.as_struct().flatten().1.swap_remove(tag + 1))
    })
}

fn without_unions(ty: &HiveType) -> HiveType {
    match ty {
        HiveType::Array(element) => HiveType::array(without_unions(element)),
        HiveType::Map(key, value) => HiveType::map(key.as_ref().clone(), without_unions(value)),
        HiveType::Struct(fields) => {
            HiveType::Struct(fields.iter().map(|field| Column::new(&field.name, without_unions(&field.ty))).collect())
        }
        HiveType::Union(alternatives) => HiveType::Struct(
            alternatives
                .iter()
                .enumerate()
                .map(|(tag, ty)| Column::new(format!("tag_{tag}"), without_unions(ty)))
                .collect(),
        ),
        primitive => primitive.clone(),
    }
}

/// `to` is `from` [`without_unions`].
fn as_structs(array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    let (types, fields, skipped) = match (from, to) {
        (HiveType::Array(from), HiveType::Array(to)) => {
            let lists = array.as_list();
            return list_of(lists.offsets().clone(), as_structs(lists.values(), from, to)?, nulls);
        }
        (HiveType::Map(key, from), HiveType::Map(_, to)) => {
            let (maps, field) = (array.as_map(), map_entries(key, to));
            let entries = entries_of(&field, Arc::clone(maps.keys()), as_structs(maps.values(), from, to)?)?;
            return Ok(Arc::new(MapArray::try_new(field, maps.offsets().clone(), entries, nulls, false)?));
        }
        (HiveType::Struct(from), HiveType::Struct(to)) => (from.iter().map(|field| &field.ty).collect_vec(), to, 0),
        (HiveType::Union(from), HiveType::Struct(to)) => (from.iter().collect_vec(), to, 1),
        _ => return Ok(Arc::clone(array)),
    };
    let columns = itertools::izip!(&array.as_struct().columns()[skipped..], types, fields.iter());
    let columns = columns.map(|(column, from, to)| as_structs(column, from, &to.ty)).try_collect()?;
    Ok(Arc::new(StructArray::try_new_with_length(struct_fields(fields), columns, nulls, array.len())?))
}
