//! The most frequent sequences of words.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, ListArray, ListBuilder, StringViewBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::Accumulator;
use hive_serde::types::{list_item, struct_fields};
use hive_serde::{Column, HiveType, Result};
use itertools::Itertools;

use super::engine::{Engine, aggregate};
use crate::bind::Call;
use crate::{Function, TypedExpr};

const LONGEST: usize = 1000;
const LEAST_KEPT: usize = 1000;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("ngrams", "GenericUDAFnGrams", ngrams)
        .doc(
            "ngrams(words, n, k[, precision])",
            "The k most frequent runs of n words, in arrays of words or of sentences. A higher precision keeps more candidates.",
        )
        .example("ngrams(array('x', nvl(s, 'c')), 2, 1)", "[{\"ngram\":[\"x\",\"a\"],\"estfrequency\":2.0}]"),
    Function::aggregate("context_ngrams", "GenericUDAFContextNGrams", context_ngrams)
        .doc("context_ngrams(words, context, k[, precision])", "The k most frequent ways to fill the NULLs of the context.")
        .example("context_ngrams(array('x', nvl(s, 'c')), array('x', NULL), 1)", "[{\"ngram\":[\"a\"],\"estfrequency\":2.0}]"),
];

type Words = Vec<Option<String>>;

fn ngrams(call: Call) -> Result<TypedExpr> {
    match positive(&call, 1)? {
        length @ ..=LONGEST => bind(&call, vec![None; length]),
        _ => Err(call.error(format_args!("n must be at most {LONGEST}"))),
    }
}

fn context_ngrams(call: Call) -> Result<TypedExpr> {
    let context = call.constant(1, &HiveType::array(HiveType::String))?.as_constant_array();
    match context.map(|lists| owned_words(&lists.as_list::<i32>().value(0))) {
        Some(context) if context.contains(&None) => bind(&call, context),
        _ => Err(call.error("the context must hold at least one NULL")),
    }
}

fn positive(call: &Call, index: usize) -> Result<usize> {
    let number = call.constant(index, &HiveType::Int)?.as_integer().filter(|number| *number >= 1);
    number
        .map(|number| number as usize)
        .ok_or_else(|| call.error(format_args!("argument {} must be at least 1", index + 1)))
}

fn bind(call: &Call, context: Words) -> Result<TypedExpr> {
    call.arity(3..=4)?;
    super::refuse_distinct(call)?;
    let wanted = positive(call, 2)?;
    let kept = LEAST_KEPT.max(wanted * if call.args.len() == 4 { positive(call, 3)? } else { 1 });
    let words = HiveType::array(HiveType::String);
    let input = call.converted(0, &HiveType::array(words.clone())).or_else(|_| call.converted(0, &words))?;
    let engine = Counter { context, wanted, kept, counts: HashMap::new() };
    Ok(aggregate(call, vec![input], HiveType::array(entry_type()), engine))
}

fn entry_columns() -> [Column; 2] {
    [Column::new("ngram", HiveType::array(HiveType::String)), Column::new("estfrequency", HiveType::Double)]
}

fn entry_type() -> HiveType {
    HiveType::Struct(entry_columns().into())
}

fn owned_words(words: &ArrayRef) -> Words {
    words.as_string_view().iter().map(|word| word.map(str::to_owned)).collect()
}

#[derive(Debug, Clone)]
struct Counter {
    /// The words that a run must have. Its other words are counted.
    context: Words,
    wanted: usize,
    /// The candidates that stay when there are twice as many.
    kept: usize,
    counts: HashMap<Words, f64>,
}

impl Counter {
    /// Takes words, or lists of them to any depth.
    fn read(&mut self, values: &ArrayRef) {
        if let Some(lists) = values.as_list_opt::<i32>() {
            return lists.iter().flatten().for_each(|list| self.read(&list));
        }
        for run in owned_words(values).windows(self.context.len()) {
            if run.iter().zip(&self.context).all(|(word, fixed)| fixed.is_none() || word == fixed) {
                let free = run.iter().zip(&self.context).filter(|(_, fixed)| fixed.is_none());
                self.count(free.map(|(word, _)| word.clone()).collect(), 1.0);
            }
        }
    }

    fn count(&mut self, ngram: Words, times: f64) {
        *self.counts.entry(ngram).or_default() += times;
        if self.counts.len() > self.kept.saturating_mul(2) {
            self.counts = self.top(self.kept).into_iter().map(|(ngram, count)| (ngram.clone(), *count)).collect();
        }
    }

    fn top(&self, count: usize) -> Vec<(&Words, &f64)> {
        self.counts.iter().sorted_by(|a, b| b.1.total_cmp(a.1).then_with(|| a.0.cmp(b.0))).take(count).collect()
    }

    fn value(&self, count: usize) -> ScalarValue {
        let top = self.top(count);
        let mut ngrams = ListBuilder::new(StringViewBuilder::new());
        top.iter().for_each(|(ngram, _)| ngrams.append_value(ngram.iter().map(Option::as_deref)));
        let counts = Float64Array::from_iter_values(top.iter().map(|(_, count)| **count));
        let entries =
            StructArray::new(struct_fields(&entry_columns()), vec![Arc::new(ngrams.finish()), Arc::new(counts)], None);
        let (offsets, nulls) = (OffsetBuffer::from_lengths([top.len()]), vec![!top.is_empty()].into());
        ScalarValue::List(Arc::new(ListArray::new(list_item(&entry_type()), offsets, Arc::new(entries), Some(nulls))))
    }
}

impl Engine for Counter {
    fn state_types(&self) -> Vec<DataType> {
        vec![HiveType::array(entry_type()).arrow()]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.clone())
    }
}

impl Accumulator for Counter {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> DataFusionResult<()> {
        self.read(&inputs[0]);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> DataFusionResult<()> {
        for entries in states[0].as_list::<i32>().iter().flatten() {
            let (ngrams, counts) = (entries.as_struct().column(0).as_list::<i32>(), entries.as_struct().column(1));
            for entry in 0..entries.len() {
                self.count(owned_words(&ngrams.value(entry)), counts.as_primitive::<Float64Type>().value(entry));
            }
        }
        Ok(())
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        Ok(self.value(self.wanted))
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        Ok(vec![self.value(usize::MAX)])
    }

    fn size(&self) -> usize {
        size_of::<Self>()
            + self.counts.capacity() * (size_of::<(Words, f64)>() + 2 * self.context.len() * size_of::<String>())
    }
}
