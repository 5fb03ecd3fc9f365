//! Variance, covariance and linear regression. The formulas round in the same order as Hive's.

use arrow::datatypes::Float64Type;
use hive_serde::{HiveType, Result};

use super::basic::count_of;
use super::fold::{Fold, fold};
use super::refuse_distinct;
use super::sums::{agree, average, is_measure};
use crate::bind::Call;
use crate::operator::canonical;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("var_pop", "GenericUDAFVariance", |call| spread(call, |n, squares| Some(squares / n)))
        .also(&["variance"])
        .doc("var_pop(x)", "The variance of a whole population.")
        .example("var_pop(x)", "3.5"),
    Function::aggregate("var_samp", "GenericUDAFVarianceSample", |call| spread(call, of_sample))
        .doc("var_samp(x)", "The variance of a sample. NULL for one value.")
        .example("var_samp(y)", "12.0"),
    Function::aggregate("stddev_pop", "GenericUDAFStd", |call| spread(call, |n, squares| Some((squares / n).sqrt())))
        .also(&["std", "stddev"])
        .doc("stddev_pop(x)", "The standard deviation of a whole population.")
        .example("stddev_pop(y)", "3.0"),
    Function::aggregate("stddev_samp", "GenericUDAFStdSample", |call| {
        spread(call, |n, squares| of_sample(n, squares).map(f64::sqrt))
    })
    .doc("stddev_samp(x)", "The standard deviation of a sample. NULL for one value.")
    .example("stddev_samp(y)", "3.4641016151377544"),
    Function::aggregate("covar_pop", "GenericUDAFCovariance", |call| joint(call, [0, 1], |s| Some(s.xy / s.n)))
        .doc("covar_pop(x, y)", "The covariance of a whole population.")
        .example("covar_pop(x, y)", "5.5"),
    Function::aggregate("covar_samp", "GenericUDAFCovarianceSample", |call| {
        joint(call, [0, 1], |s| of_sample(s.n, s.xy))
    })
    .doc("covar_samp(x, y)", "The covariance of a sample. NULL for one pair.")
    .example("covar_samp(x, y)", "7.333333333333333"),
    Function::aggregate("corr", "GenericUDAFCorrelation", |call| {
        joint(call, [1, 0], |s| (s.xx != 0.0 && s.yy != 0.0).then(|| s.xy / s.yy.sqrt() / s.xx.sqrt()))
    })
    .doc("corr(y, x)", "Pearson's coefficient of correlation. NULL if either side does not vary.")
    .example("round(corr(y, x), 3)", "0.98"),
    Function::aggregate("regr_slope", "GenericUDAFBinarySetFunctions$RegrSlope", |call| {
        joint(call, [1, 0], Sums::slope)
    })
    .doc("regr_slope(y, x)", "The slope of the least-squares line. Every regr function skips pairs with a NULL.")
    .example("round(regr_slope(y, x), 3)", "1.571"),
    Function::aggregate("regr_intercept", "GenericUDAFBinarySetFunctions$RegrIntercept", |call| {
        joint(call, [1, 0], |s| Some(s.mean_y - s.slope()? * s.mean_x))
    })
    .doc("regr_intercept(y, x)", "Where the least-squares line meets the y axis.")
    .example("round(regr_intercept(y, x), 3)", "0.286"),
    Function::aggregate("regr_r2", "GenericUDAFBinarySetFunctions$RegrR2", |call| {
        joint(call, [1, 0], |s| s.slope().map(|_| if s.yy == 0.0 { 1.0 } else { s.xy * s.xy / s.xx / s.yy }))
    })
    .doc("regr_r2(y, x)", "The share of y's variance that the line explains.")
    .example("round(regr_r2(y, x), 3)", "0.96"),
    Function::aggregate("regr_count", "GenericUDAFBinarySetFunctions$RegrCount", |call| {
        Ok(count_of(&call, paired(&call, 0)?, false))
    })
    .doc("regr_count(y, x)", "The number of pairs without a NULL.")
    .example("regr_count(y, x)", "4"),
    Function::aggregate("regr_avgx", "GenericUDAFBinarySetFunctions$RegrAvgX", |call| {
        average(&call.with_args(&[paired(&call, 1)?]))
    })
    .doc("regr_avgx(y, x)", "The mean of x.")
    .example("regr_avgx(y, x)", "3.0"),
    Function::aggregate("regr_avgy", "GenericUDAFBinarySetFunctions$RegrAvgY", |call| {
        average(&call.with_args(&[paired(&call, 0)?]))
    })
    .doc("regr_avgy(y, x)", "The mean of y.")
    .example("regr_avgy(y, x)", "5.0"),
    Function::aggregate("regr_sxx", "GenericUDAFBinarySetFunctions$RegrSXX", |call| squares(call, 1))
        .doc("regr_sxx(y, x)", "The sum of the squared distances of x from its mean.")
        .example("regr_sxx(y, x)", "14.0"),
    Function::aggregate("regr_syy", "GenericUDAFBinarySetFunctions$RegrSYY", |call| squares(call, 0))
        .doc("regr_syy(y, x)", "The sum of the squared distances of y from its mean.")
        .example("regr_syy(y, x)", "36.0"),
    Function::aggregate("regr_sxy", "GenericUDAFBinarySetFunctions$RegrSXY", |call| {
        joint(call, [1, 0], |s| Some(s.xy))
    })
    .doc("regr_sxy(y, x)", "The sum of the products of both distances from the means.")
    .example("regr_sxy(y, x)", "22.0"),
];

fn of_sample(count: f64, squares: f64) -> Option<f64> {
    (count > 1.0).then(|| squares / (count - 1.0))
}

fn measure(call: &Call, index: usize) -> Result<TypedExpr> {
    call.expect(index, is_measure, "a number")?;
    call.converted(index, &HiveType::Double)
}

fn spread(call: Call, result: fn(f64, f64) -> Option<f64>) -> Result<TypedExpr> {
    call.arity(1..=1)?;
    fold(&call, vec![measure(&call, 0)?], HiveType::Double, Spread { result, from_plain_sums: call.over.is_none() })
}

fn joint(call: Call, [x, y]: [usize; 2], result: fn(Sums) -> Option<f64>) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    refuse_distinct(&call)?;
    fold(&call, vec![measure(&call, x)?, measure(&call, y)?], HiveType::Double, Joint(result))
}

/// One of two arguments, or NULL where the other is.
fn paired(call: &Call, index: usize) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    refuse_distinct(call)?;
    let value = if call.args[index].ty.is_numeric() { call.args[index].clone() } else { measure(call, index)? };
    call.bind("when", &[call.bind("isnotnull", &[measure(call, 1 - index)?])?, value])
}

fn squares(call: Call, index: usize) -> Result<TypedExpr> {
    let input = measure(&call.with_args(&[paired(&call, index)?]), 0)?;
    fold(&call, vec![input], HiveType::Double, Spread { result: |_, squares| Some(squares), from_plain_sums: false })
}

/// The state is the count, the sum, the sum of squares, and the sum of squared distances from the mean.
#[derive(Debug, Clone)]
struct Spread {
    /// Of the count and the squared distances.
    result: fn(f64, f64) -> Option<f64>,
    /// Outside windows, Hive's planner subtracts two large sums. We print the same last digits unless that has lost
    /// real ones.
    from_plain_sums: bool,
}

impl Fold for Spread {
    type Type = Float64Type;
    type State = [f64; 4];
    const EMPTY: [f64; 4] = [0.0; 4];

    fn add([count, sum, squares, distances]: &mut [f64; 4], x: f64, _: f64) {
        (*count, *sum, *squares) = (*count + 1.0, *sum + x, *squares + x * x);
        if *count > 1.0 {
            let gap = *count * x - *sum;
            *distances += gap * gap / (*count * (*count - 1.0));
        }
    }

    fn merge(
        [count, sum, squares, distances]: &mut [f64; 4],
        &[m, later_sum, later_squares, later_distances]: &[f64; 4],
    ) {
        let gap = m / *count * *sum - later_sum;
        let between = if *count > 0.0 && m > 0.0 { *count / m / (*count + m) * gap * gap } else { 0.0 };
        *distances += later_distances + between;
        (*count, *sum, *squares) = (*count + m, *sum + later_sum, *squares + later_squares);
    }

    fn finish(&self, &[count, sum, squares, distances]: &[f64; 4]) -> Option<f64> {
        let plain = squares - sum * sum / count;
        let use_plain = self.from_plain_sums && (agree(plain, distances) || !sum.is_finite());
        (self.result)(count, if use_plain { plain } else { distances }).filter(|_| count > 0.0).map(canonical)
    }
}

/// Sums of products of distances from the means.
#[derive(Clone, Copy)]
struct Sums {
    n: f64,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Sums {
    fn slope(self) -> Option<f64> {
        (self.xx != 0.0).then(|| self.xy / self.xx)
    }
}

/// The state holds the fields of [`Sums`].
#[derive(Debug, Clone)]
struct Joint(fn(Sums) -> Option<f64>);

impl Fold for Joint {
    type Type = Float64Type;
    type State = [f64; 6];
    const EMPTY: [f64; 6] = [0.0; 6];

    fn add([n, mean_x, mean_y, xx, yy, xy]: &mut [f64; 6], x: f64, y: f64) {
        let (dx, dy) = (x - *mean_x, y - *mean_y);
        *n += 1.0;
        (*mean_x, *mean_y) = (*mean_x + dx / *n, *mean_y + dy / *n);
        if *n > 1.0 {
            (*xx, *yy, *xy) = (*xx + dx * (x - *mean_x), *yy + dy * (y - *mean_y), *xy + dx * (y - *mean_y));
        }
    }

    fn merge(state: &mut [f64; 6], later: &[f64; 6]) {
        let ([a, ax, ay, axx, ayy, axy], [b, bx, by, bxx, byy, bxy]) = (*state, *later);
        let (n, dx, dy) = (a + b, ax - bx, ay - by);
        if a == 0.0 {
            *state = *later;
        } else if b > 0.0 {
            let (xx, yy) = (axx + (bxx + dx * dx * a * b / n), ayy + (byy + dy * dy * a * b / n));
            *state = [n, (ax * a + bx * b) / n, (ay * a + by * b) / n, xx, yy, axy + (bxy + dx * dy * (a * b / n))];
        }
    }

    fn finish(&self, &[n, mean_x, mean_y, xx, yy, xy]: &[f64; 6]) -> Option<f64> {
        (self.0)(Sums { n, mean_x, mean_y, xx, yy, xy }).filter(|_| n > 0.0).map(canonical)
    }
}
