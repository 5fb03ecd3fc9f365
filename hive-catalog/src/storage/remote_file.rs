//! Reads a remote file in few requests, several at a time, and ahead of a reader that goes straight on.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, RemoteHandle, Shared, try_join_all};
use hive_serde::format::FileBytes;
use parking_lot::Mutex;

use super::network::{block_on, start};
use crate::Location;

/// A file up to this size is fetched whole.
pub(crate) const SMALL_FILE: u64 = 1 << 20;
/// Fewer bytes would take as long.
const LEAST_REQUEST: u64 = 256 << 10;
const LEAST_REQUEST_AHEAD: u64 = 1 << 20;
const LARGEST_REQUEST: u64 = 4 << 20;
const FURTHEST_AHEAD: u64 = 16 << 20;
/// Also the most that is fetched at once.
const KEPT_BYTES: u64 = 64 << 20;
/// ORC goes straight on in each of its streams.
const RUNS_TRACKED: usize = 256;

pub(super) type Fetch = dyn Fn(Range<u64>) -> BoxFuture<'static, io::Result<Bytes>> + Send + Sync;

pub(super) struct RemoteFile {
    location: Location,
    size: u64,
    fetch: Box<Fetch>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// Oldest first.
    spans: VecDeque<Span>,
    /// Stretches that have been read from their start to their end.
    runs: VecDeque<Range<u64>>,
}

#[derive(Clone)]
struct Span {
    range: Range<u64>,
    bytes: Shared<RemoteHandle<Result<Bytes, Arc<io::Error>>>>,
}

impl RemoteFile {
    /// A small file starts to arrive at once.
    pub fn open(location: &Location, size: u64, fetch: Box<Fetch>) -> io::Result<Arc<dyn FileBytes>> {
        let file = Self { location: location.clone(), size, fetch, cache: Mutex::default() };
        if size <= SMALL_FILE {
            file.cover(&mut file.cache.lock(), 0..size, size)?;
        }
        Ok(Arc::new(file))
    }

    /// The spans that hold `range`. Those that are missing are asked for, with at least `least` bytes each.
    fn cover(&self, cache: &mut Cache, range: Range<u64>, least: u64) -> io::Result<Vec<Span>> {
        let (mut spans, mut position) = (Vec::new(), range.start);
        while position < range.end {
            let span = match cache.spans.iter().find(|span| span.range.contains(&position)) {
                Some(span) => span.clone(),
                None => {
                    let end = self.size.min(position + (range.end - position).clamp(least, LARGEST_REQUEST));
                    // A footer is read backwards.
                    let range = position.min(self.size.saturating_sub(LEAST_REQUEST))..end;
                    let bytes = start((self.fetch)(range.clone()).map(|fetched| fetched.map_err(Arc::new)))?.shared();
                    cache.spans.push_back(Span { range, bytes });
                    continue;
                }
            };
            position = span.range.end;
            spans.push(span);
        }
        Ok(spans)
    }

    fn plan(&self, range: Range<u64>) -> io::Result<Vec<Span>> {
        let cache = &mut *self.cache.lock();
        let spans = self.cover(cache, range.clone(), LEAST_REQUEST)?;
        let joined = cache.runs.iter().position(|run| (run.start..=run.end).contains(&range.start));
        let run_start = joined.and_then(|index| cache.runs.remove(index)).map_or(range.start, |run| run.start);
        cache.runs.push_front(run_start..range.end);
        cache.runs.truncate(RUNS_TRACKED);
        let behind = range.start - run_start;
        if behind >= LEAST_REQUEST {
            self.cover(cache, range.end..self.size.min(range.end + behind.min(FURTHEST_AHEAD)), LEAST_REQUEST_AHEAD)?;
        }
        cache.spans.retain(|span| !(run_start < span.range.end && span.range.end <= range.start));
        while cache.spans.iter().map(|span| span.range.end - span.range.start).sum::<u64>() > KEPT_BYTES {
            cache.spans.pop_front();
        }
        Ok(spans)
    }

    fn pieces(&self, range: Range<u64>) -> io::Result<Vec<Bytes>> {
        let spans = self.plan(range.clone())?;
        let all = || try_join_all(spans.iter().map(|span| span.bytes.clone()));
        let arrived = match all().now_or_never() {
            Some(arrived) => arrived,
            None => block_on(all().map(Ok))?,
        };
        let arrived = arrived.map_err(|error| io::Error::new(error.kind(), error))?;
        let mut position = range.start;
        let cut = |(span, bytes): (&Span, Bytes)| {
            let start = std::mem::replace(&mut position, span.range.end.min(range.end));
            let is_whole = bytes.len() as u64 == span.range.end - span.range.start;
            let piece = || bytes.slice((start - span.range.start) as usize..(position - span.range.start) as usize);
            is_whole.then(piece).ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))
        };
        spans.iter().zip(arrived).map(cut).collect()
    }
}

impl FileBytes for RemoteFile {
    fn path(&self) -> &str {
        self.location.as_str()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> hive_serde::Result<Bytes> {
        super::check_range(self, &range)?;
        let mut pieces = Vec::new();
        for start in range.clone().step_by(KEPT_BYTES as usize) {
            pieces.extend(self.pieces(start..range.end.min(start + KEPT_BYTES)).map_err(|error| {
                self.cache.lock().spans.clear();
                io::Error::new(error.kind(), format!("cannot read {}: {error}", self.location))
            })?);
        }
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Log = Arc<Mutex<Vec<Range<u64>>>>;

    /// A file whose bytes count up, and the ranges that it has been asked for.
    fn counting(size: u64) -> (Arc<dyn FileBytes>, Bytes, Log) {
        let whole = Bytes::from(Vec::from_iter(0..251u8).repeat(size as usize / 251 + 1));
        let (asked, stored) = (Arc::new(Mutex::new(Vec::new())), whole.clone());
        let log = asked.clone();
        let fetch = move |range: Range<u64>| {
            log.lock().push(range.clone());
            std::future::ready(Ok(stored.slice(range.start as usize..range.end as usize))).boxed()
        };
        (RemoteFile::open(&Location::parse("s3a://b/f").unwrap(), size, Box::new(fetch)).unwrap(), whole, asked)
    }

    #[test]
    fn any_range_gives_its_bytes() {
        for size in [0, 1, SMALL_FILE, SMALL_FILE + 1, 20 << 20] {
            let (file, whole, _) = counting(size);
            for _ in 0..100 {
                let start = rand::random_range(0..=size);
                let end = size.min(start + (rand::random_range(0..10u64 << 20) >> rand::random_range(0..16u32)));
                assert!(file.read(start..end).unwrap() == whole[start as usize..end as usize], "{start}..{end}");
            }
            assert!(file.read(0..size + 1).is_err());
        }
    }

    #[test]
    fn a_footer_takes_one_request_and_a_scan_is_fetched_ahead_and_once() {
        let size = 40 << 20;
        let (file, _, asked) = counting(size);
        for length in [8, 100_000] {
            file.read(size - length..size).unwrap();
        }
        assert_eq!(asked.lock().drain(..).count(), 1);
        for window in 0..20u64 {
            file.read((window << 20).saturating_sub(1000)..(window + 1) << 20).unwrap();
        }
        let asked = asked.lock();
        assert!(asked.windows(2).all(|pair| pair[0].end == pair[1].start), "{asked:?}");
        assert!(asked.last().unwrap().end >= 30 << 20, "{asked:?}");
    }
}
