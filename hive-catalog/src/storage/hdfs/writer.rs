//! Streams a new file to its DataNodes.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use hdfs_native::file::FileWriter;

use super::Cluster;
use crate::storage::network::block_on;
use crate::storage::new_file::Sink;

/// Closing waits for the packets that are under way, and for the NameNode to hear of the last block.
const CLOSING_BYTES: u64 = 8 << 20;

pub(super) struct Writer {
    cluster: Arc<Cluster>,
    /// Gone after a failure.
    file: Option<FileWriter>,
}

impl Writer {
    pub fn new(cluster: Arc<Cluster>, file: FileWriter) -> Self {
        Self { cluster, file: Some(file) }
    }

    fn take(&mut self) -> io::Result<(Arc<Cluster>, FileWriter)> {
        Ok((self.cluster.clone(), self.file.take().ok_or_else(|| io::Error::other("an earlier write failed"))?))
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let ((hdfs, mut file), owned) = (self.take()?, Bytes::copy_from_slice(bytes));
        let written =
            async move { hdfs.once(CLOSING_BYTES + owned.len() as u64, file.write(owned)).await.map(|_| file) };
        self.file = Some(block_on(written)?);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Writer {
    fn finish(&mut self) -> io::Result<()> {
        let (hdfs, mut file) = self.take()?;
        block_on(async move { hdfs.once(CLOSING_BYTES, file.close()).await })
    }
}
