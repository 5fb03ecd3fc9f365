//! Sends an object while it is written: in one request if it is small, and else in parts.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use bytes::Bytes;
use futures::future::RemoteHandle;
use object_store::multipart::PartId;
use object_store::path::Path;
use tempfile::SpooledTempFile;
use tokio::sync::Semaphore;

use super::Bucket;
use crate::background::runtime;
use crate::storage::network::{block_on, start};
use crate::storage::new_file::Sink;

/// A statement may write a thousand files at once, so a part that grows past this waits on the local disk.
const BYTES_IN_MEMORY: usize = 256 << 10;
const PARTS_UNDER_WAY: usize = 4;
/// A store takes 10,000 parts, so they double in size after each this many.
const PARTS_OF_ONE_SIZE: usize = 1500;

/// Bounds the memory of all uploads together.
static SENDERS: Semaphore = Semaphore::const_new(16);

pub(super) struct Upload {
    bucket: Arc<Bucket>,
    key: Path,
    part: SpooledTempFile,
    part_length: u64,
    /// From the first full part until the end.
    id: Option<String>,
    under_way: VecDeque<RemoteHandle<io::Result<PartId>>>,
    sent: Vec<PartId>,
}

impl Upload {
    pub fn new(bucket: Arc<Bucket>, key: Path) -> Self {
        let part = SpooledTempFile::new(BYTES_IN_MEMORY);
        Self { bucket, key, part, part_length: 0, id: None, under_way: VecDeque::new(), sent: Vec::new() }
    }

    fn parts(&self) -> usize {
        self.sent.len() + self.under_way.len()
    }

    fn room(&self) -> u64 {
        (self.bucket.part_bytes << (self.parts() / PARTS_OF_ONE_SIZE).min(8)) - self.part_length
    }

    fn take_part(&mut self) -> io::Result<Bytes> {
        let mut bytes = vec![0; std::mem::take(&mut self.part_length) as usize];
        self.part.rewind()?;
        self.part.read_exact(&mut bytes)?;
        self.part.rewind()?;
        Ok(bytes.into())
    }

    fn await_parts(&mut self, left: usize) -> io::Result<()> {
        while self.under_way.len() > left
            && let Some(oldest) = self.under_way.pop_front()
        {
            self.sent.push(block_on(oldest)?);
        }
        Ok(())
    }

    fn begin(&self) -> io::Result<String> {
        let (bucket, key) = (self.bucket.clone(), self.key.clone());
        block_on(async move { bucket.request(0, || bucket.store.create_multipart(&key)).await })
    }

    fn send_part(&mut self) -> io::Result<()> {
        let id = self.id.clone().map_or_else(|| self.begin(), Ok)?;
        self.id = Some(id.clone());
        self.await_parts(PARTS_UNDER_WAY - 1)?;
        let permit = block_on(async { SENDERS.acquire().await.map_err(io::Error::other) })?;
        let (bucket, key, number, bytes) = (self.bucket.clone(), self.key.clone(), self.parts(), self.take_part()?);
        self.under_way.push_back(start(async move {
            let _permit = permit;
            bucket.request(bytes.len() as u64, || bucket.store.put_part(&key, &id, number, bytes.clone().into())).await
        })?);
        Ok(())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.room() == 0 && !bytes.is_empty() {
            self.send_part()?;
        }
        let length = bytes.len().min(self.room() as usize);
        self.part.write_all(&bytes[..length])?;
        self.part_length += length as u64;
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Upload {
    fn finish(&mut self) -> io::Result<()> {
        let (bucket, key) = (self.bucket.clone(), self.key.clone());
        let Some(id) = self.id.clone() else { return block_on(bucket.put(key, self.take_part()?)) };
        self.send_part()?;
        self.await_parts(0)?;
        let parts = std::mem::take(&mut self.sent);
        let bytes = parts.len() as u64 * bucket.part_bytes;
        block_on(
            async move { bucket.request(bytes, || bucket.store.complete_multipart(&key, &id, parts.clone())).await },
        )?;
        self.id = None;
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), runtime()) {
            let (bucket, key) = (self.bucket.clone(), self.key.clone());
            // No reader sees parts that stay.
            runtime.spawn(async move { bucket.request(0, || bucket.store.abort_multipart(&key, &id)).await });
        }
    }
}
