//! Bloom filters, with the sizes and hashes that ORC's readers expect.

use std::f64::consts::LN_2;

use orc_rust::proto;

/// Far more than any useful stride and rate ask for.
const MAX_WORDS: usize = 1 << 21;
const MAX_HASHES: u32 = 1 << 10;

pub(super) struct BloomFilter {
    words: Vec<u64>,
    hashes: u32,
}

impl BloomFilter {
    pub fn new(entries: usize, false_positive_rate: f64) -> Self {
        let bits = -(entries as f64) * false_positive_rate.ln() / (LN_2 * LN_2);
        let words = (bits as usize / 64 + 1).min(MAX_WORDS);
        Self { words: vec![0; words], hashes: ((words * 64) as f64 / entries as f64 * LN_2).round().max(1.0) as u32 }
    }

    pub fn add_integer(&mut self, key: i64) {
        self.add_hash(hash_integer(key));
    }

    pub fn add_float(&mut self, number: f64) {
        self.add_integer(if number.is_nan() { f64::NAN } else { number }.to_bits() as i64);
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.add_hash(hash_bytes(bytes));
    }

    fn add_hash(&mut self, hash: u64) {
        bits_of(hash, self.hashes, self.words.len() * 64).for_each(|bit| self.words[bit / 64] |= 1 << (bit % 64));
    }

    /// Leaves the filter empty, for the next row group.
    pub fn take(&mut self) -> proto::BloomFilter {
        let bits = self.words.iter_mut().flat_map(|word| std::mem::take(word).to_le_bytes()).collect();
        proto::BloomFilter { num_hash_functions: Some(self.hashes), bitset: Vec::new(), utf8bitset: Some(bits) }
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

/// False only if no value with this hash was added to a stored filter.
pub(super) fn may_hold(filter: &proto::BloomFilter, hash: u64) -> bool {
    let (bytes, hashes) = (filter.utf8bitset(), filter.num_hash_functions().min(MAX_HASHES));
    bytes.is_empty() || bits_of(hash, hashes, bytes.len() * 8).all(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1)
}

fn bits_of(hash: u64, hashes: u32, size: usize) -> impl Iterator<Item = usize> {
    (1..=hashes as i32).map(move |round| {
        let combined = (hash as i32).wrapping_add(round.wrapping_mul((hash >> 32) as i32));
        combined.max(!combined) as usize % size
    })
}

/// Thomas Wang's hash, with Java's signed shifts.
pub(super) fn hash_integer(mut key: i64) -> u64 {
    key = (!key).wrapping_add(key << 21);
    key = (key ^ key >> 24).wrapping_mul(265);
    key = (key ^ key >> 14).wrapping_mul(21);
    key ^= key >> 28;
    key.wrapping_add(key << 31) as u64
}

/// The 64-bit variant of Murmur3 that only ORC and Hive have.
pub(super) fn hash_bytes(bytes: &[u8]) -> u64 {
    let mix = |word: u64| word.wrapping_mul(0x87c3_7b91_1142_53d5).rotate_left(31).wrapping_mul(0x4cf5_ad43_2745_937f);
    let (words, rest) = bytes.as_chunks();
    let mut hash = words.iter().fold(104_729, |hash: u64, word| {
        (hash ^ mix(u64::from_le_bytes(*word))).rotate_left(27).wrapping_mul(5).wrapping_add(0x52dc_e729)
    });
    hash ^= mix(rest.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte))) ^ bytes.len() as u64;
    hash = (hash ^ hash >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    hash = (hash ^ hash >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    hash ^ hash >> 33
}
