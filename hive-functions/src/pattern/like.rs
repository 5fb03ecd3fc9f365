//! LIKE. With a constant pattern it is DataFusion's own operator, which scans can prune by.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::compute::kernels::comparison;
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use crate::bind::{Call, Input};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("like", "UDFLike", |call| {
        call.arity(2..=2)?;
        like(&call, 1)
    })
    .doc("text LIKE pattern", "Whether the whole text matches, where _ is any character and % is any number of them.")
    .example("'harbour' LIKE 'h_r%'", "true"),
    Function::scalar("likeany", "GenericUDFLikeAny", |call| like_many(call, "or"))
        .doc("text LIKE ANY (pattern, ...)", "Whether the text matches one of the patterns. NULL if any pattern is.")
        .example("'harbour' LIKE ANY ('p%', 'h%')", "true"),
    Function::scalar("likeall", "GenericUDFLikeAll", |call| like_many(call, "and"))
        .doc("text LIKE ALL (pattern, ...)", "Whether the text matches all of the patterns. NULL if any pattern is.")
        .example("'harbour' LIKE ALL ('h%', '%s')", "false"),
];

/// Matches the first argument against the one at `index`.
fn like(call: &Call<'_>, index: usize) -> Result<TypedExpr> {
    let args = [call.converted(0, &HiveType::String)?, call.converted(index, &HiveType::String)?];
    if let (None, Some(pattern)) = (args[0].as_constant(), args[1].as_str()) {
        let pattern = TypedExpr::string(with_arrow_escapes(pattern));
        return Ok(TypedExpr::new(args[0].expr.clone().like(pattern.expr), HiveType::Boolean));
    }
    call.with_args(&args).kernel(args.to_vec(), HiveType::Boolean, |inputs| {
        let Input { array, is_constant } = inputs.get(1);
        let patterns: StringViewArray =
            array.as_string_view().iter().map(|pattern| pattern.map(with_arrow_escapes)).collect();
        let patterns = Input { array: Arc::new(patterns), is_constant: *is_constant };
        Ok(Arc::new(comparison::like(inputs.get(0), &patterns)?) as ArrayRef)
    })
}

/// In Hive a backslash escapes only `_` and `%`. Before anything else it stands for itself.
fn with_arrow_escapes(pattern: &str) -> String {
    let mut parts = pattern.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |escaped, part| escaped + if part.starts_with(['_', '%']) { "\\" } else { "\\\\" } + part)
}

fn like_many(call: Call<'_>, connective: &str) -> Result<TypedExpr> {
    call.arity(2..)?;
    let matches: Vec<_> = (1..call.args.len()).map(|index| like(&call, index)).try_collect()?;
    let combined = if let [only] = &matches[..] { only.clone() } else { call.bind(connective, &matches)? };
    let mut arms = Vec::new();
    for pattern in call.args[1..].iter().filter(|pattern| pattern.as_str().is_none()) {
        arms.extend([call.bind("isnull", std::slice::from_ref(pattern))?, TypedExpr::null_of(HiveType::Boolean)]);
    }
    if arms.is_empty() {
        return Ok(combined);
    }
    arms.push(combined);
    call.bind("when", &arms)
}
