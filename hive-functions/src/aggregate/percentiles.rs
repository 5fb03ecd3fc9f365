//! Percentiles and histograms.

use std::sync::Arc;

use arrow::array::{AsArray, ListArray};
use arrow::datatypes::Float64Type;
use datafusion::common::ScalarValue;
use hive_serde::{HiveType, Result};

use super::engine::aggregate;
use super::histogram::{Bin, Histogram, bins_type, bins_value};
use super::sums::is_measure;
use crate::bind::Call;
use crate::{Function, TypedExpr};

const DEFAULT_BINS: usize = 10_000;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("percentile", "UDAFPercentile", |call| exact(call, interpolated))
        .doc("percentile(x, p)", "The exact percentile, for p from 0 to 1. An array of p gives an array.")
        .example("percentile(x, array(0.5, 1))", "[2.5,6.0]"),
    Function::aggregate("percentile_cont", "GenericUDAFPercentileCont", |call| exact(call, interpolated))
        .doc("percentile_cont(p) WITHIN GROUP (ORDER BY x)", "The exact percentile, interpolated between two values.")
        .example("percentile_cont(0.5) WITHIN GROUP (ORDER BY x)", "2.5"),
    Function::aggregate("percentile_disc", "GenericUDAFPercentileDisc", |call| exact(call, |_, higher, _| higher))
        .doc(
            "percentile_disc(p) WITHIN GROUP (ORDER BY x)",
            "The exact percentile, or the next value if it is between two.",
        )
        .example("percentile_disc(0.5) WITHIN GROUP (ORDER BY x)", "3.0"),
    Function::aggregate("percentile_approx", "GenericUDAFPercentileApprox", approximate)
        .doc("percentile_approx(x, p[, bins])", "A percentile from a histogram of 10,000 bins, or of the number given.")
        .example("percentile_approx(x, 0.5)", "2.0"),
    Function::aggregate("histogram_numeric", "GenericUDAFHistogramNumeric", histogram)
        .doc("histogram_numeric(x, bins)", "The centres (x) and heights (y) of bins of uneven width.")
        .example("histogram_numeric(y, 2)", "[{\"x\":3.333333333333333,\"y\":3.0},{\"x\":10.0,\"y\":1.0}]"),
];

/// Chooses from the values on both sides of a position.
type Choose = fn(f64, f64, f64) -> f64;

fn interpolated(lower: f64, higher: f64, position: f64) -> f64 {
    if lower == higher { lower } else { (position.ceil() - position) * lower + (position - position.floor()) * higher }
}

fn exact(call: Call, choose: Choose) -> Result<TypedExpr> {
    let (args, ascending) = match (call.args, &call.modifiers.within_group[..]) {
        ([value, fractions], []) => ([value.clone(), fractions.clone()], true),
        ([fractions], [order]) => ([order.key.clone(), fractions.clone()], order.ascending),
        _ => return Err(call.wrong_count()),
    };
    let call = if ascending { call.with_args(&args) } else { call.with_args(&args).step("descending") };
    percentiles(&call, None, move |bins, fraction| {
        let position = (bins.iter().map(|bin| bin.count).sum::<f64>() - 1.0) * fraction;
        let value_at = |position: f64| {
            let mut passed = 0.0;
            let reaches = |bin: &&Bin| {
                passed += bin.count;
                passed > position
            };
            if ascending { bins.iter().find(reaches) } else { bins.iter().rev().find(reaches) }.map(|bin| bin.value)
        };
        Some(choose(value_at(position.floor())?, value_at(position.ceil())?, position))
    })
}

fn approximate(call: Call) -> Result<TypedExpr> {
    call.arity(2..=3)?;
    let limit = if call.args.len() == 3 { bin_count(&call, 2)? } else { DEFAULT_BINS };
    percentiles(&call, Some(limit), |bins, fraction| {
        let (total, mut passed) = (bins.iter().map(|bin| bin.count).sum::<f64>(), 0.0);
        let index = bins.iter().position(|bin| {
            passed += bin.count;
            passed / total >= fraction
        })?;
        let (before, bin) = (bins[index.saturating_sub(1)].value, bins[index]);
        let into_bin = fraction * total - (passed - bin.count);
        Some(if index == 0 { bin.value } else { before + into_bin * (bin.value - before) / bin.count })
    })
}

/// The second argument is one fraction or an array of them.
fn percentiles(
    call: &Call,
    limit: Option<usize>,
    percentile: impl Fn(&[Bin], f64) -> Option<f64> + Send + Sync + 'static,
) -> Result<TypedExpr> {
    let is_array = matches!(call.args[1].ty, HiveType::Array(_));
    let ty = if is_array { HiveType::array(HiveType::Double) } else { HiveType::Double };
    let given = call.constant(1, &ty)?.as_constant_array();
    let given = if is_array { given.and_then(|lists| lists.as_list::<i32>().iter().next()?) } else { given };
    let fractions = given.and_then(|given| given.as_primitive::<Float64Type>().iter().collect::<Option<Vec<_>>>());
    let Some(fractions) = fractions.filter(|fractions| fractions.iter().all(|p| (0.0..=1.0).contains(p))) else {
        return Err(call.error("a percentile must be from 0 to 1"));
    };
    over_bins(call, ty, limit, move |bins| {
        if !is_array {
            return percentile(bins, fractions[0]).into();
        }
        let results = (!bins.is_empty()).then(|| fractions.iter().map(|&fraction| percentile(bins, fraction)));
        ScalarValue::List(Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>([results])))
    })
}

fn histogram(call: Call) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    over_bins(&call, bins_type(), Some(bin_count(&call, 1)?), bins_value)
}

fn bin_count(call: &Call, index: usize) -> Result<usize> {
    let count = call.constant(index, &HiveType::Int)?.as_integer().filter(|count| *count >= 2);
    count.map(|count| count as usize).ok_or_else(|| call.error("there must be at least 2 bins"))
}

fn over_bins(
    call: &Call,
    ty: HiveType,
    limit: Option<usize>,
    finish: impl Fn(&[Bin]) -> ScalarValue + Send + Sync + 'static,
) -> Result<TypedExpr> {
    call.expect(0, is_measure, "a number")?;
    let inputs = vec![call.converted(0, &HiveType::Double)?];
    if !call.modifiers.distinct {
        return Ok(aggregate(call, inputs, ty, Histogram::new(limit, finish)));
    }
    if limit.is_some() || !call.modifiers.within_group.is_empty() {
        super::refuse_distinct(call)?;
    }
    let each_once = move |bins: &[Bin]| finish(&bins.iter().map(|bin| Bin { count: 1.0, ..*bin }).collect::<Vec<_>>());
    Ok(aggregate(&call.step("of_distinct"), inputs, ty, Histogram::new(None, each_once)))
}
