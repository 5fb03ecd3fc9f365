//! Java's `Formatter` in the US locale.

mod conversion;
mod template;

use std::slice::Iter;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use hive_serde::{HiveType, Result};

use self::conversion::Operand;
use self::template::Template;
use crate::TypedExpr;
use crate::bind::{Arguments, Call, Input, Param, Prepared};
use crate::collection::java_text::spaced_hex;

pub(super) fn bind(call: Call<'_>) -> Result<TypedExpr> {
    call.map_text((Prepared::by(Template::parse), Operands::default()), |(template, operands), out| {
        template.write(&operands, out)
    })
}

/// The arguments after the format, with the types that they had.
#[derive(Default)]
struct Operands(Vec<HiveType>);

impl Param for Operands {
    type Reader = Vec<Input>;
    type Value<'a> = Vec<Operand<'a>>;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        while let Some(TypedExpr { ty, .. }) = arguments.peek() {
            arguments.take(match ty {
                HiveType::Decimal(..) => &HiveType::Double,
                _ if ty.is_numeric() || matches!(ty, HiveType::Boolean | HiveType::Binary) => ty,
                _ => &HiveType::String,
            })?;
            self.0.push(ty.clone());
        }
        Ok(())
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Vec<Input> {
        inputs.cloned().collect()
    }

    fn read<'a>(&'a self, inputs: &'a mut Vec<Input>, row: usize) -> Result<Option<Vec<Operand<'a>>>> {
        Ok(Some(inputs.iter().zip(&self.0).map(|(input, ty)| operand(&input.array, input.index(row), ty)).collect()))
    }
}

fn operand<'a>(array: &'a ArrayRef, index: usize, ty: &HiveType) -> Operand<'a> {
    match (array.data_type(), ty) {
        _ if array.is_null(index) => Operand::Null,
        (DataType::Boolean, _) => Operand::Boolean(array.as_boolean().value(index)),
        (DataType::Int8, _) => Operand::Integer(array.as_primitive::<Int8Type>().value(index).into(), 8),
        (DataType::Int16, _) => Operand::Integer(array.as_primitive::<Int16Type>().value(index).into(), 16),
        (DataType::Int32, _) => Operand::Integer(array.as_primitive::<Int32Type>().value(index).into(), 32),
        (DataType::Int64, _) => Operand::Integer(array.as_primitive::<Int64Type>().value(index), 64),
        (DataType::Float32, _) => Operand::Float(array.as_primitive::<Float32Type>().value(index)),
        (DataType::Float64, _) => Operand::Double(array.as_primitive::<Float64Type>().value(index)),
        (DataType::Binary, _) => Operand::Text(spaced_hex(array.as_binary::<i32>().value(index)).into()),
        (_, HiveType::Char(length)) => {
            Operand::Text(format!("{:1$}", array.as_string_view().value(index), *length as usize).into())
        }
        _ => Operand::Text(array.as_string_view().value(index).into()),
    }
}
