//! What the logic for one row may return.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBuilder, ListBuilder, PrimitiveBuilder, StringViewBuilder, make_array};
use arrow::datatypes::{DataType, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use hive_serde::{HiveType, Result};

/// A Rust type whose values make an array.
pub(crate) trait Value: Sized {
    type Builder;
    fn hive_type() -> HiveType;
    fn builder(rows: usize) -> Self::Builder;
    fn append(builder: &mut Self::Builder, value: Option<Self>);
    fn finish(builder: Self::Builder) -> ArrayRef;
}

macro_rules! values {
    ($($value:ty => $builder:ty, $hive_type:ident;)*) => {$(
        impl Value for $value {
            type Builder = $builder;

            fn hive_type() -> HiveType {
                HiveType::$hive_type
            }

            fn builder(rows: usize) -> Self::Builder {
                <$builder>::with_capacity(rows)
            }

            #[inline]
            fn append(builder: &mut Self::Builder, value: Option<Self>) {
                builder.append_option(value);
            }

            fn finish(mut builder: Self::Builder) -> ArrayRef {
                Arc::new(builder.finish())
            }
        }
    )*};
}

values! {
    bool => BooleanBuilder, Boolean;
    i8 => PrimitiveBuilder<Int8Type>, TinyInt;
    i16 => PrimitiveBuilder<Int16Type>, SmallInt;
    i32 => PrimitiveBuilder<Int32Type>, Int;
    i64 => PrimitiveBuilder<Int64Type>, BigInt;
    i128 => PrimitiveBuilder<Decimal128Type>, Timestamp;
    f32 => PrimitiveBuilder<Float32Type>, Float;
    f64 => PrimitiveBuilder<Float64Type>, Double;
    String => StringViewBuilder, String;
}

impl Value for Vec<String> {
    type Builder = ListBuilder<StringViewBuilder>;

    fn hive_type() -> HiveType {
        HiveType::array(HiveType::String)
    }

    fn builder(rows: usize) -> Self::Builder {
        ListBuilder::with_capacity(StringViewBuilder::new(), rows)
    }

    fn append(builder: &mut Self::Builder, value: Option<Self>) {
        builder.append_option(value.map(|texts| texts.into_iter().map(Some)));
    }

    fn finish(mut builder: Self::Builder) -> ArrayRef {
        Arc::new(builder.finish())
    }
}

/// A value, an `Option` of one, or a `Result` of either.
pub(crate) trait Output {
    type Value: Value;
    fn into_value(self) -> Result<Option<Self::Value>>;
}

impl<V: Value> Output for V {
    type Value = V;

    fn into_value(self) -> Result<Option<V>> {
        Ok(Some(self))
    }
}

impl<V: Value> Output for Option<V> {
    type Value = V;

    fn into_value(self) -> Result<Option<V>> {
        Ok(self)
    }
}

impl<O: Output> Output for Result<O> {
    type Value = O::Value;

    fn into_value(self) -> Result<Option<O::Value>> {
        self?.into_value()
    }
}

/// What logic that writes to a buffer returns: `()`, an `Option<()>` (`None` is NULL), or a `Result` of either.
pub(crate) trait Outcome {
    fn written(self) -> Result<bool>;
}

impl Outcome for () {
    fn written(self) -> Result<bool> {
        Ok(true)
    }
}

impl Outcome for Option<()> {
    fn written(self) -> Result<bool> {
        Ok(self.is_some())
    }
}

impl<O: Outcome> Outcome for Result<O> {
    fn written(self) -> Result<bool> {
        self?.written()
    }
}

/// The same buffers under another type of the same layout.
pub(crate) fn retyped(array: ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if array.data_type() == data_type {
        return Ok(array);
    }
    Ok(make_array(array.to_data().into_builder().data_type(data_type.clone()).build()?))
}
