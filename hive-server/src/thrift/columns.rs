//! Rows on the wire: for each column a list of values, and a bitmap of its NULLs with the lowest bit first.

use std::io;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray};
use arrow::datatypes::{Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use hive_serde::HiveType;
use hive_serde::text::{Printer, write_double, write_float, written};
use hive_serde::time::Zone;
use hive_thrift::structs;
use hive_thrift::wire::{LIST, STRING, write_length};

use super::{Bytes, Reader, Wire};

structs! {
    /// Old protocol versions put their values in `rows`, which must be present.
    RowSet { 1 first_row: i64, 2 rows: Vec<Column>, 3 columns: Vec<Column> }
    Column {
        1 booleans: Option<Booleans>, 2 tiny_ints: Option<TinyInts>, 3 small_ints: Option<SmallInts>,
        4 ints: Option<Ints>, 5 big_ints: Option<BigInts>, 6 doubles: Option<Doubles>, 7 strings: Option<Strings>,
        8 binaries: Option<Strings>,
    }
    Booleans { 1 values: Vec<bool>, 2 nulls: Bytes }
    TinyInts { 1 values: Vec<i8>, 2 nulls: Bytes }
    SmallInts { 1 values: Vec<i16>, 2 nulls: Bytes }
    Ints { 1 values: Vec<i32>, 2 nulls: Bytes }
    BigInts { 1 values: Vec<i64>, 2 nulls: Bytes }
    Doubles { 1 values: Vec<f64>, 2 nulls: Bytes }
    Strings { 1 values: StringList, 2 nulls: Bytes }
}

/// A list of strings in one buffer.
#[derive(Clone, Default)]
pub struct StringList {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl StringList {
    fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(start, end)| &self.bytes[*start..*end])
    }
}

impl Wire for StringList {
    const KIND: u8 = LIST;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        let mut list = Self::default();
        for _ in 0..input.collection([STRING])? {
            input.string_into(&mut list.bytes)?;
            list.ends.push(list.bytes.len());
        }
        Ok(list)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(STRING);
        write_length(self.ends.len(), out);
        for string in self.iter() {
            write_length(string.len(), out);
            out.extend_from_slice(string);
        }
    }
}

impl Column {
    /// Values that Thrift has no type for go as the text that Hive prints.
    pub fn of(array: &ArrayRef, ty: &HiveType, zone: Zone) -> hive_serde::Result<Self> {
        fn numbers<T: ArrowPrimitiveType>(array: &ArrayRef) -> Vec<T::Native> {
            array.as_primitive::<T>().values().to_vec()
        }
        let mut nulls = Bytes(vec![0; array.len().div_ceil(8)]);
        let validity = array.logical_nulls();
        let is_null = |row| validity.as_ref().is_some_and(|validity| validity.is_null(row));
        (0..array.len()).filter(|row| is_null(*row)).for_each(|row| nulls.0[row / 8] |= 1 << (row % 8));
        let strings = |write: &dyn Fn(usize, &mut Vec<u8>)| {
            let mut values = StringList::default();
            (0..array.len()).for_each(|row| {
                values.push_with(|out| {
                    if !is_null(row) {
                        write(row, out)
                    }
                })
            });
            values
        };
        let mut column = Self::default();
        match ty {
            HiveType::Boolean => {
                column.booleans = Some(Booleans { values: array.as_boolean().values().iter().collect(), nulls })
            }
            HiveType::TinyInt => column.tiny_ints = Some(TinyInts { values: numbers::<Int8Type>(array), nulls }),
            HiveType::SmallInt => column.small_ints = Some(SmallInts { values: numbers::<Int16Type>(array), nulls }),
            HiveType::Int => column.ints = Some(Ints { values: numbers::<Int32Type>(array), nulls }),
            HiveType::BigInt => column.big_ints = Some(BigInts { values: numbers::<Int64Type>(array), nulls }),
            HiveType::Double => column.doubles = Some(Doubles { values: numbers::<Float64Type>(array), nulls }),
            HiveType::Float => {
                let values = numbers::<Float32Type>(array).into_iter().map(with_same_digits).collect();
                column.doubles = Some(Doubles { values, nulls });
            }
            HiveType::Binary => {
                let values = strings(&|row, out| out.extend_from_slice(array.as_binary::<i32>().value(row)));
                column.binaries = Some(Strings { values, nulls });
            }
            _ => {
                let printer = Printer::new(array, ty, zone)?;
                column.strings = Some(Strings { values: strings(&|row, out| printer.write(row, out)), nulls });
            }
        }
        Ok(column)
    }

    pub fn of_lines(lines: &[String]) -> Self {
        let mut values = StringList::default();
        lines.iter().for_each(|line| values.push_with(|out| out.extend_from_slice(line.as_bytes())));
        Self { strings: Some(Strings { values, nulls: Bytes::default() }), ..Self::default() }
    }

    /// The size of its strings or binary values, which alone has no bound.
    pub fn text_bytes(&self) -> usize {
        self.strings.iter().chain(&self.binaries).map(|column| column.values.bytes.len()).sum()
    }

    /// The text of each value, or the bytes of a binary one.
    pub fn cells(&self) -> Vec<Option<Vec<u8>>> {
        fn texts<'a, T: ToString>(values: &[T], nulls: &'a Bytes) -> (Vec<Vec<u8>>, &'a Bytes) {
            (values.iter().map(|value| value.to_string().into_bytes()).collect(), nulls)
        }
        let (values, nulls) = match self {
            Self { booleans: Some(column), .. } => texts(&column.values, &column.nulls),
            Self { tiny_ints: Some(column), .. } => texts(&column.values, &column.nulls),
            Self { small_ints: Some(column), .. } => texts(&column.values, &column.nulls),
            Self { ints: Some(column), .. } => texts(&column.values, &column.nulls),
            Self { big_ints: Some(column), .. } => texts(&column.values, &column.nulls),
            Self { doubles: Some(Doubles { values, nulls }), .. } => {
                (values.iter().map(|value| written(|out| write_double(out, *value)).into_bytes()).collect(), nulls)
            }
            Self { strings: Some(column), .. } | Self { binaries: Some(column), .. } => {
                (column.values.iter().map(<[u8]>::to_vec).collect(), &column.nulls)
            }
            _ => return Vec::new(),
        };
        let is_null = |row: usize| nulls.0.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 1);
        values.into_iter().enumerate().map(|(row, value)| (!is_null(row)).then_some(value)).collect()
    }
}

/// So that a client shows 0.1, and not 0.10000000149011612.
fn with_same_digits(number: f32) -> f64 {
    written(|out| write_float(out, number)).parse().unwrap_or(number.into())
}
