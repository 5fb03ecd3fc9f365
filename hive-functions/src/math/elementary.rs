//! Functions of doubles. `libm` descends from the library behind Java's StrictMath, so the last digits agree.

use std::f64::consts::{E, LN_2, LOG10_E, PI};

use hive_serde::Result;

use crate::bind::{Call, DOUBLE};
use crate::operator::{canonical, is_number};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("e", "UDFE", |call| call.arity(..=0).map(|()| TypedExpr::double(E)))
        .doc("e()", "The base of natural logarithms.")
        .example("e()", "2.718281828459045"),
    Function::scalar("pi", "UDFPI", |call| call.arity(..=0).map(|()| TypedExpr::double(PI)))
        .doc("pi()", "The ratio of a circle's circumference to its diameter.")
        .example("pi()", "3.141592653589793"),
    Function::scalar("sqrt", "UDFSqrt", |call| unless(call, |x| x < 0.0, f64::sqrt))
        .doc("sqrt(x)", "The square root. NULL if x is negative.")
        .example("sqrt(16)", "4.0"),
    Function::scalar("cbrt", "GenericUDFCbrt", |call| total(call, libm::cbrt))
        .doc("cbrt(x)", "The cube root.")
        .example("cbrt(27)", "3.0"),
    Function::scalar("power", "GenericUDFPower", |call| of_two(call, |x, y| Some(power(x, y))))
        .also(&["pow"])
        .doc("power(x, y)", "x to the power y.")
        .example("power(2, 10)", "1024.0"),
    Function::scalar("exp", "UDFExp", |call| total(call, libm::exp))
        .doc("exp(x)", "e to the power x.")
        .example("exp(0)", "1.0"),
    Function::scalar("ln", "UDFLn", |call| unless(call, |x| x <= 0.0, libm::log))
        .doc("ln(x)", "The natural logarithm. NULL unless x is positive.")
        .example("ln(1)", "0.0"),
    Function::scalar("log", "UDFLog", log)
        .doc("log([base, ]x)", "The logarithm, natural by default. NULL unless x is positive and the base is above 1.")
        .example("log(2, 8)", "3.0"),
    Function::scalar("log2", "UDFLog2", |call| unless(call, |x| x <= 0.0, |x| libm::log(x) / LN_2))
        .doc("log2(x)", "The logarithm to base 2. NULL unless x is positive.")
        .example("log2(8)", "3.0"),
    Function::scalar("log10", "UDFLog10", |call| unless(call, |x| x <= 0.0, log10))
        .doc("log10(x)", "The logarithm to base 10. NULL unless x is positive.")
        .example("log10(1000)", "3.0"),
    Function::scalar("sin", "UDFSin", |call| total(call, libm::sin))
        .doc("sin(x)", "The sine of x radians.")
        .example("sin(0)", "0.0"),
    Function::scalar("cos", "UDFCos", |call| total(call, libm::cos))
        .doc("cos(x)", "The cosine of x radians.")
        .example("cos(0)", "1.0"),
    Function::scalar("tan", "UDFTan", |call| total(call, libm::tan))
        .doc("tan(x)", "The tangent of x radians.")
        .example("tan(1)", "1.5574077246549023"),
    Function::scalar("asin", "UDFAsin", |call| unless(call, |x| x.abs() > 1.0, libm::asin))
        .doc("asin(x)", "The arc sine. NULL outside -1 to 1.")
        .example("asin(1)", "1.5707963267948966"),
    Function::scalar("acos", "UDFAcos", |call| unless(call, |x| x.abs() > 1.0, libm::acos))
        .doc("acos(x)", "The arc cosine. NULL outside -1 to 1.")
        .example("acos(1)", "0.0"),
    Function::scalar("atan", "UDFAtan", |call| total(call, libm::atan))
        .doc("atan(x)", "The arc tangent.")
        .example("atan(1)", "0.7853981633974483"),
    Function::scalar("sinh", "UDFSinh", |call| total(call, libm::sinh))
        .doc("sinh(x)", "The hyperbolic sine.")
        .example("sinh(1)", "1.1752011936438014"),
    Function::scalar("cosh", "UDFCosh", |call| total(call, libm::cosh))
        .doc("cosh(x)", "The hyperbolic cosine.")
        .example("cosh(0)", "1.0"),
    Function::scalar("tanh", "UDFTanh", |call| total(call, libm::tanh))
        .doc("tanh(x)", "The hyperbolic tangent.")
        .example("tanh(1)", "0.7615941559557649"),
    Function::scalar("degrees", "UDFDegrees", |call| total(call, |x| x * 180.0 / PI))
        .doc("degrees(x)", "Converts radians to degrees.")
        .example("degrees(pi())", "180.0"),
    Function::scalar("radians", "UDFRadians", |call| total(call, |x| x / 180.0 * PI))
        .doc("radians(x)", "Converts degrees to radians.")
        .example("radians(90)", "1.5707963267948966"),
];

fn total(call: Call, function: fn(f64) -> f64) -> Result<TypedExpr> {
    unless(call, |_| false, function)
}

fn unless(call: Call, is_undefined: fn(f64) -> bool, function: fn(f64) -> f64) -> Result<TypedExpr> {
    call.expect(0, is_number, "a number")?;
    call.map(DOUBLE, move |x| (!is_undefined(x)).then(|| canonical(function(x))))
}

fn of_two(call: Call, function: fn(f64, f64) -> Option<f64>) -> Result<TypedExpr> {
    (0..2).try_for_each(|index| call.expect(index, is_number, "a number"))?;
    call.map((DOUBLE, DOUBLE), move |(x, y)| function(x, y).map(canonical))
}

fn log(call: Call) -> Result<TypedExpr> {
    match call.args {
        [_] => call.bind("ln", call.args),
        _ => of_two(call, |base, x| if base <= 1.0 || x <= 0.0 { None } else { Some(libm::log(x) / libm::log(base)) }),
    }
}

/// C gives 1 where Java gives NaN.
fn power(x: f64, y: f64) -> f64 {
    if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { libm::pow(x, y) }
}

/// Java's formula, which rounds otherwise than `libm`'s: x = 2^n * m, with log10(2) in a high and a low part.
fn log10(x: f64) -> f64 {
    const LOG10_2: (f64, f64) = (3.010_299_956_636_117_7e-1, 3.694_239_077_158_931e-13);
    if !x.is_finite() {
        return x;
    }
    let exponent = libm::ilogb(x) + i32::from(x < 1.0);
    let (n, m) = (f64::from(exponent), libm::scalbn(x, -exponent));
    n * LOG10_2.1 + LOG10_E * libm::log(m) + n * LOG10_2.0
}
