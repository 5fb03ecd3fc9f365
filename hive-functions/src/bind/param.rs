//! Parameters: how a function takes its arguments when it is bound, and reads them when it runs.

use std::marker::PhantomData;
use std::slice::Iter;

use arrow::array::{Array, ArrowPrimitiveType, AsArray, BinaryArray, BooleanArray, PrimitiveArray, StringViewArray};
use arrow::datatypes::{Date32Type, Decimal128Type, Float64Type, Int32Type, Int64Type};
use hive_serde::{HiveType, Result};

use super::{Call, Input};
use crate::TypedExpr;

pub(crate) const TEXT: Text = Text;
pub(crate) const BYTES: Bytes = Bytes;
pub(crate) const BOOLEAN: Boolean = Boolean;
pub(crate) const INT: Primitive<Int32Type> = Primitive::of(HiveType::Int);
pub(crate) const BIGINT: Primitive<Int64Type> = Primitive::of(HiveType::BigInt);
pub(crate) const DOUBLE: Primitive<Float64Type> = Primitive::of(HiveType::Double);
pub(crate) const DATE: Primitive<Date32Type> = Primitive::of(HiveType::Date);
pub(crate) const TIMESTAMP: Primitive<Decimal128Type> = Primitive::of(HiveType::Timestamp);

/// One parameter, or a tuple of them.
pub(crate) trait Param: Send + Sync + 'static {
    /// Lives for one batch.
    type Reader;
    type Value<'a>;
    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()>;
    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader;
    /// `None` makes the row's result NULL.
    fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<Self::Value<'a>>>;
}

/// Hands a call's arguments to its parameters, from the left.
pub(crate) struct Arguments<'a> {
    call: &'a Call<'a>,
    taken: Vec<TypedExpr>,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(call: &'a Call<'a>) -> Self {
        Self { call, taken: Vec::new() }
    }

    pub fn peek(&self) -> Option<&'a TypedExpr> {
        self.call.args.get(self.taken.len())
    }

    /// Takes the next argument, converted to `ty`.
    pub fn take(&mut self, ty: &HiveType) -> Result<&TypedExpr> {
        let index = self.taken.len();
        self.taken.push(self.call.converted(index, ty)?);
        Ok(&self.taken[index])
    }

    pub(super) fn finish(self) -> Result<Vec<TypedExpr>> {
        if self.peek().is_some() { Err(self.call.wrong_count()) } else { Ok(self.taken) }
    }
}

/// An input as its own kind of array.
pub(crate) struct Typed<A> {
    pub array: A,
    /// Zero for a constant, which maps every row to its one element.
    mask: usize,
}

impl<A: Array + Clone> Typed<A> {
    pub fn next(inputs: &mut Iter<'_, Input>, downcast: impl Fn(&dyn Array) -> &A) -> Self {
        let input = inputs.next().expect("a parameter reads the input that it bound");
        Self { array: downcast(&input.array).clone(), mask: if input.is_constant { 0 } else { usize::MAX } }
    }

    /// Where the value of `row` is in `array`, unless it is NULL.
    #[inline]
    pub fn index(&self, row: usize) -> Option<usize> {
        Some(row & self.mask).filter(|&index| self.array.is_valid(index))
    }
}

pub(crate) struct Primitive<T>(HiveType, PhantomData<fn() -> T>);

impl<T> Primitive<T> {
    pub const fn of(ty: HiveType) -> Self {
        Self(ty, PhantomData)
    }
}

impl<T: ArrowPrimitiveType> Param for Primitive<T> {
    type Reader = Typed<PrimitiveArray<T>>;
    type Value<'a> = T::Native;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.take(&self.0).map(drop)
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        Typed::next(inputs, |array| array.as_primitive())
    }

    #[inline]
    fn read(&self, reader: &mut Self::Reader, row: usize) -> Result<Option<T::Native>> {
        Ok(reader.index(row).map(|index| reader.array.value(index)))
    }
}

macro_rules! plain_params {
    ($($param:ident: $hive_type:ident, $array:ty, $downcast:ident => $value:ty;)*) => {$(
        pub(crate) struct $param;

        impl Param for $param {
            type Reader = Typed<$array>;
            type Value<'a> = $value;

            fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
                arguments.take(&HiveType::$hive_type).map(drop)
            }

            fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
                Typed::next(inputs, |array| array.$downcast())
            }

            #[inline]
            fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<$value>> {
                Ok(reader.index(row).map(|index| reader.array.value(index)))
            }
        }
    )*};
}

plain_params! {
    Text: String, StringViewArray, as_string_view => &'a str;
    Bytes: Binary, BinaryArray, as_binary => &'a [u8];
    Boolean: Boolean, BooleanArray, as_boolean => bool;
}

/// Reads NULL as `None`.
pub(crate) struct Nullable<P>(pub P);

impl<P: Param> Param for Nullable<P> {
    type Reader = P::Reader;
    type Value<'a> = Option<P::Value<'a>>;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        self.0.bind(arguments)
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        self.0.reader(inputs)
    }

    fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<Self::Value<'a>>> {
        self.0.read(reader, row).map(Some)
    }
}

/// Reads an argument that was left out as `None`.
pub(crate) struct Optional<P>(pub P);

impl<P: Param> Param for Optional<P> {
    type Reader = Option<P::Reader>;
    type Value<'a> = Option<P::Value<'a>>;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        arguments.peek().map_or(Ok(()), |_| self.0.bind(arguments))
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        (inputs.len() > 0).then(|| self.0.reader(inputs))
    }

    fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<Self::Value<'a>>> {
        match reader {
            Some(reader) => Ok(self.0.read(reader, row)?.map(Some)),
            None => Ok(Some(None)),
        }
    }
}

/// Text that is costly to prepare, such as a pattern. A constant is prepared once, and a column whenever it changes.
pub(crate) struct Prepared<T> {
    prepare: Box<Prepare<T>>,
    constant: Option<T>,
}

type Prepare<T> = dyn Fn(&str) -> Result<T> + Send + Sync;

impl<T> Prepared<T> {
    pub fn by(prepare: impl Fn(&str) -> Result<T> + Send + Sync + 'static) -> Self {
        Self { prepare: Box::new(prepare), constant: None }
    }
}

impl<T: Send + Sync + 'static> Param for Prepared<T> {
    /// The input, and the last value that was prepared with its index.
    type Reader = (Typed<StringViewArray>, Option<(usize, T)>);
    type Value<'a> = &'a T;

    fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
        self.constant = arguments.take(&HiveType::String)?.as_str().map(&self.prepare).transpose()?;
        Ok(())
    }

    fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
        (TEXT.reader(inputs), None)
    }

    fn read<'a>(&'a self, (texts, last): &'a mut Self::Reader, row: usize) -> Result<Option<&'a T>> {
        let (None, Some(index)) = (&self.constant, texts.index(row)) else {
            return Ok(self.constant.as_ref());
        };
        let text = texts.array.value(index);
        if last.as_ref().is_none_or(|(prepared, _)| texts.array.value(*prepared) != text) {
            *last = Some((index, (self.prepare)(text)?));
        }
        Ok(last.as_ref().map(|(_, value)| value))
    }
}

macro_rules! tuple_params {
    ($(($($param:ident $index:tt),*))*) => {$(
        impl<$($param: Param),*> Param for ($($param,)*) {
            type Reader = ($($param::Reader,)*);
            type Value<'a> = ($($param::Value<'a>,)*);

            fn bind(&mut self, arguments: &mut Arguments<'_>) -> Result<()> {
                $(self.$index.bind(arguments)?;)*
                Ok(())
            }

            fn reader(&self, inputs: &mut Iter<'_, Input>) -> Self::Reader {
                ($(self.$index.reader(inputs),)*)
            }

            #[inline]
            fn read<'a>(&'a self, reader: &'a mut Self::Reader, row: usize) -> Result<Option<Self::Value<'a>>> {
                Ok(Some(($(
                    match self.$index.read(&mut reader.$index, row)? {
                        Some(value) => value,
                        None => return Ok(None),
                    },
                )*)))
            }
        }
    )*};
}

tuple_params! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }
