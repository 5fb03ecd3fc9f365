//! Random numbers.

use std::sync::Arc;

use arrow::array::Float64Array;
use hive_serde::{HiveType, Result};
use parking_lot::Mutex;
use rand::Rng;

use crate::bind::{BIGINT, Call, Nullable};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[Function::scalar("rand", "UDFRand", rand)
    .doc("rand([seed])", "A random number from 0 up to 1. A seed gives the same sequence as in Hive.")
    .example("rand(7)", "0.7306990420600421")];

fn rand(call: Call) -> Result<TypedExpr> {
    if call.args.is_empty() {
        return call.volatile().kernel(Vec::new(), HiveType::Double, |inputs| {
            Ok(Arc::new(Float64Array::from_iter_values(rand::rng().random_iter().take(inputs.rows()))))
        });
    }
    call.expect(0, HiveType::is_integer, "an integer")?;
    let sequence = Mutex::new(None);
    call.volatile().map(Nullable(BIGINT), move |seed| {
        sequence.lock().get_or_insert_with(|| JavaRandom::new(seed.unwrap_or(0))).next_double()
    })
}

/// The linear congruential generator that `java.util.Random` specifies.
#[derive(Debug, Clone)]
pub(crate) struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    pub fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next_bits(26) << 27) + self.next_bits(27)) as f64 / (1u64 << 53) as f64
    }

    fn next_bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - count)
    }
}
