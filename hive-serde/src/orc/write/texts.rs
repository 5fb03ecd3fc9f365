//! Encodes texts, with a dictionary if the first rows of a stripe repeat themselves enough.
//!
//! Words are numbered as they come, which readers allow and which lets keys be encoded at once.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use orc_rust::proto::stream::Kind;

use super::column::Observer;
use super::options::Encoding;
use super::stream::{ByteStream, Finished, IntegerStream};

/// The most values to see before choosing an encoding, where no row group ends first.
const SAMPLE: usize = 10_000;

pub(super) struct Texts {
    /// `None` once the values are written in full.
    dictionary: Option<Dictionary>,
    /// The keys so far, until the encoding is chosen.
    sample: Option<Vec<u32>>,
    threshold: f64,
    group: u32,
    keys: IntegerStream,
    data: ByteStream,
    lengths: IntegerStream,
}

impl Texts {
    pub fn new(encoding: Encoding, threshold: f64) -> Self {
        // Format 0.11 has only dictionaries.
        let threshold = if encoding.is_version_2 { threshold } else { 1.0 };
        Self {
            dictionary: (threshold > 0.0).then(Dictionary::default),
            sample: (threshold > 0.0).then(Vec::new),
            threshold,
            group: 0,
            keys: IntegerStream::new(encoding, false),
            data: ByteStream::new(encoding),
            lengths: IntegerStream::new(encoding, false),
        }
    }

    pub fn write<'a>(&mut self, texts: impl Iterator<Item = &'a str> + Clone, observer: &mut Observer) {
        observer.statistics.add_to_sum(Some(texts.clone().map(str::len).sum::<usize>() as i128));
        let Some(dictionary) = &mut self.dictionary else {
            return self.write_in_full(texts.inspect(|text| observer.see_text(text)));
        };
        let keys = texts.map(|text| {
            let key = dictionary.key(text);
            if std::mem::replace(&mut dictionary.last_groups[key], self.group) != self.group {
                observer.see_text(text);
            }
            key
        });
        match &mut self.sample {
            Some(sample) => sample.extend(keys.map(|key| key as u32)),
            None => self.keys.extend(keys.map(|key| key as i64)),
        }
        if self.sample.as_ref().is_some_and(|sample| sample.len() >= SAMPLE) {
            self.choose_encoding();
        }
    }

    fn write_in_full<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        self.data.append(|out| {
            self.lengths.extend(texts.map(|text| {
                out.extend_from_slice(text.as_bytes());
                text.len() as i64
            }));
        });
    }

    fn choose_encoding(&mut self) {
        let Some(sample) = self.sample.take() else { return };
        match self.dictionary.take_if(|words| words.ends.len() as f64 > self.threshold * sample.len() as f64) {
            Some(words) => self.write_in_full(sample.iter().map(|key| words.word(*key as usize))),
            None => self.keys.extend(sample.into_iter().map(i64::from)),
        }
    }

    /// Row groups that hold only NULLs say nothing of the encoding, and their positions are the same in both.
    pub fn mark(&mut self) {
        if self.sample.as_ref().is_some_and(|sample| !sample.is_empty()) {
            self.choose_encoding();
        }
        self.group += 1;
        self.keys.mark();
        self.data.mark(&[]);
        self.lengths.mark();
    }

    pub fn size(&self) -> usize {
        let held = self.dictionary.as_ref().map_or(0, Dictionary::size) + self.sample.as_deref().map_or(0, size_of_val);
        held + self.keys.size() + self.data.size() + self.lengths.size()
    }

    /// The streams, and the size of the dictionary if there is one.
    pub fn finish(mut self) -> (Vec<(Kind, Finished)>, Option<u32>) {
        self.choose_encoding();
        let Some(words) = self.dictionary.take() else {
            return (vec![(Kind::Data, self.data.finish()), (Kind::Length, self.lengths.finish())], None);
        };
        self.write_in_full((0..words.ends.len()).map(|key| words.word(key)));
        // A dictionary is read whole, so the index does not point into it.
        let unindexed = |stream: Finished| Finished { positions: Vec::new(), ..stream };
        let streams = vec![
            (Kind::Data, self.keys.finish()),
            (Kind::Length, unindexed(self.lengths.finish())),
            (Kind::DictionaryData, unindexed(self.data.finish())),
        ];
        (streams, Some(words.ends.len() as u32))
    }
}

#[derive(Default)]
struct Dictionary {
    /// All words, end to end.
    text: String,
    ends: Vec<usize>,
    /// The last row group that had each word, so that statistics see it once a group.
    last_groups: Vec<u32>,
    keys: HashTable<(u64, usize)>,
    hasher: RandomState,
}

impl Dictionary {
    fn word(&self, key: usize) -> &str {
        &self.text[key.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[key]]
    }

    #[inline]
    fn key(&mut self, word: &str) -> usize {
        let hash = self.hasher.hash_one(word.as_bytes());
        if let Some((_, key)) = self.keys.find(hash, |(other, key)| *other == hash && self.word(*key) == word) {
            return *key;
        }
        let key = self.ends.len();
        self.text.push_str(word);
        self.ends.push(self.text.len());
        self.last_groups.push(u32::MAX);
        self.keys.insert_unique(hash, (hash, key), |(hash, _)| *hash);
        key
    }

    fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..]) + size_of_val(&self.last_groups[..]) + self.keys.allocation_size()
    }
}
