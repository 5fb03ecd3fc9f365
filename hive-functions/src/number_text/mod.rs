//! Numbers as text, by Java's rules.

mod decimal_format;
mod digits;
mod printf;
mod radix;

use arrow::datatypes::Decimal128Type;
use hive_serde::{Error, HiveType, Result};

pub(crate) use digits::Digits;

use self::decimal_format::DecimalFormat;
use crate::bind::{BIGINT, Call, DOUBLE, INT, Param, Prepared, Primitive, TEXT};
use crate::{Function, TypedExpr};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("bin", "UDFBin", |call| call.map(BIGINT, |number| format!("{number:b}")))
        .doc("bin(n)", "An integer in base 2. A negative one has 64 digits.")
        .example("bin(13)", "1101"),
    Function::scalar("conv", "UDFConv", |call| {
        call.map_text((TEXT, INT, INT), |(digits, from, to), out| radix::convert(digits, from, to, out))
    })
    .doc(
        "conv(digits, from_base, to_base)",
        "A 64-bit number in another base from 2 to 36. It is unsigned unless the new base is negative.",
    )
    .example("conv('ff', 16, 10)", "255"),
    Function::scalar("format_number", "GenericUDFFormatNumber", format_number)
        .doc(
            "format_number(x, places or pattern)",
            "The number with commas between thousands, rounded half to even, or by a pattern of Java's DecimalFormat.",
        )
        .example("format_number(1234567.891, 2)", "1,234,567.89"),
    Function::scalar("printf", "GenericUDFPrintf", printf::bind)
        .doc("printf(format, a, b, ...)", "The values in a format of Java's Formatter.")
        .example("printf('%-5s|%05d|%.2f', 'ab', 42, 3.14159)", "ab   |00042|3.14"),
];

fn format_number(call: Call<'_>) -> Result<TypedExpr> {
    match call.arg(0)?.ty {
        HiveType::Decimal(precision, scale) => {
            let number = Primitive::<Decimal128Type>::of(HiveType::Decimal(precision, scale));
            format_with(call, number, move |unscaled, format, out| {
                format.write(Digits::of_decimal(unscaled, scale), out)
            })
        }
        ref ty if ty.is_integer() => {
            format_with(call, BIGINT, |number, format, out| format.write(Digits::of_decimal(number.into(), 0), out))
        }
        _ => format_with(call, DOUBLE, |number, format, out| format.write_double(number, out)),
    }
}

fn format_with<P: Param>(
    call: Call<'_>,
    number: P,
    write: impl Fn(P::Value<'_>, &DecimalFormat, &mut String) + Send + Sync + 'static,
) -> Result<TypedExpr> {
    if call.arg(1)?.ty.is_text() {
        return call
            .map_text((number, Prepared::by(DecimalFormat::parse)), move |(x, format), out| write(x, format, out));
    }
    call.map_text((number, INT), move |(x, places), out| -> Result<()> {
        let places = usize::try_from(places)
            .map_err(|_| Error::invalid(format!("format_number: the number of places, {places}, is negative")))?;
        crate::string::check_generated(places, 1)?;
        write(x, &DecimalFormat::grouped(places), out);
        Ok(())
    })
}
