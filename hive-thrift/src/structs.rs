//! Structs: declared ones, and tuples.

use std::io;

use crate::wire::{STOP, STRUCT};
use crate::{Reader, Wire};

/// Declares structs by their fields' ids. A field that does not arrive keeps its default. A union is a struct of options.
///
/// A struct that ends with `; rest` keeps the fields that it does not declare, and writes them back.
#[macro_export]
macro_rules! structs {
    ($($(#[$attribute:meta])* $name:ident { $($id:literal $field:ident: $ty:ty),* $(,)? $(; $rest:ident)? })*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Default)]
        pub struct $name {
            $(pub $field: $ty,)*
            $(pub $rest: Vec<u8>,)?
        }

        impl $crate::Wire for $name {
            const KIND: u8 = $crate::wire::STRUCT;

            fn read(input: &mut $crate::Reader<'_>) -> std::io::Result<Self> {
                let mut value = Self::default();
                input.fields(|input, id, kind| match id {
                    $($id => input.field(kind, &mut value.$field),)*
                    _ => input.undeclared(id, kind, None$(.or(Some(&mut value.$rest)))?),
                })?;
                Ok(value)
            }

            fn write(&self, out: &mut Vec<u8>) {
                $($crate::Wire::write_field(&self.$field, $id, out);)*
                $(out.extend(&self.$rest);)?
                out.push($crate::wire::STOP);
            }
        }
    )*};
}

/// A struct with no fields, or the result of a method that has none.
impl Wire for () {
    const KIND: u8 = STRUCT;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        input.skip(STRUCT)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(STOP);
    }

    fn write_field(&self, _: i16, _: &mut Vec<u8>) {}
}

/// A tuple is a struct whose ids count from 1, as do those of a call's arguments. `()` leaves an id out.
macro_rules! tuples {
    ($(($($index:tt $item:ident),*))*) => {$(
        impl<$($item: Wire + Default),*> Wire for ($($item,)*) {
            const KIND: u8 = STRUCT;

            fn read(input: &mut Reader<'_>) -> io::Result<Self> {
                let mut value = Self::default();
                input.fields(|input, id, kind| match id.wrapping_sub(1) {
                    $($index => input.field(kind, &mut value.$index),)*
                    _ => input.skip(kind),
                })?;
                Ok(value)
            }

            fn write(&self, out: &mut Vec<u8>) {
                $(self.$index.write_field($index + 1, out);)*
                out.push(STOP);
            }
        }
    )*};
}

tuples! {
    (0 A)
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::metastore::{Parameters, Table};

    structs! {
        Older { 1 text: String; rest }
    }

    type Newer = (String, Vec<(i64, Parameters)>, (), f64);

    fn newer() -> Newer {
        ("SELECT 'æ'".into(), vec![(7, [("key".to_owned(), "value".to_owned())].into())], (), 0.5)
    }

    #[test]
    fn a_struct_round_trips_within_its_limit() {
        let bytes = newer().to_bytes();
        assert_eq!(Newer::from_bytes(&bytes).unwrap(), newer());
        assert!(Newer::read(&mut Reader::new(&mut &bytes[..], bytes.len() - 1)).is_err());
    }

    #[test]
    fn undeclared_fields_are_written_back() {
        let changed = Older { text: "new".into(), ..Older::from_bytes(&newer().to_bytes()).unwrap() };
        assert_eq!(Newer::from_bytes(&changed.to_bytes()).unwrap(), ("new".into(), newer().1, (), 0.5));
    }

    #[test]
    fn deep_nesting_is_refused() {
        let error = Table::from_bytes(&[STRUCT, 0, 99].repeat(100_000)).unwrap_err();
        assert!(error.to_string().contains("nested too deeply"));
    }

    #[test]
    fn damaged_messages_are_read_or_refused() {
        let mut random = StdRng::seed_from_u64(1);
        let damaged = |_| {
            let mut bytes = newer().to_bytes();
            let place = random.random_range(0..bytes.len());
            bytes[place] = random.random();
            Newer::from_bytes(&bytes).is_err() | Table::from_bytes(&bytes).is_err()
        };
        assert!((0..5000).map(damaged).filter(|refused| *refused).count() > 1000);
    }
}
