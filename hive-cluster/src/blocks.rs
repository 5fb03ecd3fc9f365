//! Reads what tasks have written, through Ballista's shuffle service.
//!
//! Ballista's own reader takes blocks in a random order, and holds each remote one in memory whole.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::ipc::reader::StreamReader;
use ballista_core::JobId;
use ballista_core::client::BallistaClient;
use ballista_core::error::BallistaError;
use ballista_core::execution_plans::create_shuffle_path;
use ballista_core::execution_plans::sort_shuffle::{get_index_path, stream_sort_shuffle_partition};
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf;
use ballista_core::serde::scheduler::{PartitionId, PartitionLocation, ShuffleLayout};
use datafusion::common::{DataFusionError, Result, exec_err};
use datafusion_hive::cluster::{Block, Blocks, Failure, pack, unpack};
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::protocol::{MOST_MESSAGE_BYTES, with_timeouts};

/// How much of a block may be on its way before it is read.
const WINDOW_BYTES: u32 = 4 << 20;
const MOST_IDLE_CONNECTIONS: usize = 16;

/// What a [`Block`] says.
#[derive(Clone, Serialize, Deserialize)]
struct Place {
    executor: String,
    peer: Peer,
    job: String,
    stage: usize,
    partition: usize,
    file: Option<u64>,
    is_share: bool,
    rows: u64,
}

type Rows = BoxStream<'static, Result<RecordBatch>>;
type Peer = (String, u16);

pub(crate) fn rows_at(location: &PartitionLocation) -> u64 {
    Into::<protobuf::PartitionStats>::into(location.partition_stats).num_rows as u64
}

pub(crate) fn block_at(location: &PartitionLocation) -> Result<Block> {
    let (executor, id) = (&location.executor_meta, &location.partition_id);
    pack(&Place {
        executor: executor.id.clone(),
        peer: (executor.host.clone(), executor.port),
        job: id.job_id.to_string(),
        stage: id.stage_id,
        partition: id.partition_id,
        file: location.file_id,
        is_share: location.is_sort_shuffle,
        rows: rows_at(location),
    })
}

/// The idle connections to executors. Each carries one block at a time, so that one which waits stalls no other.
#[derive(Default)]
pub(crate) struct Connections(Mutex<HashMap<Peer, Vec<BallistaClient>>>);

#[derive(Debug, Clone)]
pub(crate) struct Fetcher {
    connections: Arc<Connections>,
    /// The job that the reader is a task of, and where its executor keeps blocks.
    task: Option<(JobId, String)>,
    /// The first block of that job that could not be read. Ballista makes it again if the task fails with this.
    missing: Arc<Mutex<Option<BallistaError>>>,
}

impl Fetcher {
    pub fn of_results(connections: Arc<Connections>) -> Self {
        Self { connections, task: None, missing: Arc::default() }
    }

    pub fn of_task(connections: Arc<Connections>, job: JobId, directory: String) -> Self {
        Self { task: Some((job, directory)), ..Self::of_results(connections) }
    }

    pub fn take_missing(&self) -> Option<BallistaError> {
        self.missing.lock().take()
    }

    async fn open(&self, place: &Place) -> Result<Rows, BallistaError> {
        let Place { job, stage, partition, file, is_share, .. } = place;
        let path = |(_, directory): &(JobId, String)| {
            create_shuffle_path(directory, &job.as_str().into(), *stage, *partition, *file, *is_share)
        };
        match self.task.as_ref().map(path).transpose()?.filter(|path| path.exists()) {
            Some(path) if *is_share => {
                Ok(stream_sort_shuffle_partition(&path, &get_index_path(&path), *partition)?.boxed())
            }
            Some(path) => Ok(stream::iter(StreamReader::try_new_buffered(File::open(path)?, None)?).err_into().boxed()),
            None => self.fetch(place).await,
        }
    }

    async fn fetch(&self, place: &Place) -> Result<Rows, BallistaError> {
        let idle = self.connections.0.lock().get_mut(&place.peer).and_then(Vec::pop);
        let (host, port) = &place.peer;
        let mut client = match idle {
            Some(client) => client,
            None => {
                let timed = Some(Arc::new(BallistaConfigGrpcEndpoint::new(Arc::new(|peer| Ok(with_timeouts(peer))))));
                let (uses_tls, tries, pause_millis, window) = (false, 2, 100, WINDOW_BYTES);
                BallistaClient::try_new(
                    host,
                    *port,
                    MOST_MESSAGE_BYTES,
                    uses_tls,
                    timed,
                    tries,
                    pause_millis,
                    window,
                    window,
                )
                .await?
            }
        };
        let id = PartitionId::new(&place.job.as_str().into(), place.stage, place.partition);
        let layout = if place.is_share { ShuffleLayout::Sort } else { ShuffleLayout::Passthrough };
        let rows = client.fetch_partition(&place.executor, &id, place.file, layout, false).await?;
        let (connections, peer) = (Arc::clone(&self.connections), place.peer.clone());
        let give_back = async move {
            let mut all = connections.0.lock();
            let idle = all.entry(peer).or_default();
            idle.extend((idle.len() < MOST_IDLE_CONNECTIONS).then_some(client));
            stream::empty()
        };
        Ok(rows.chain(stream::once(give_back).flatten()).boxed())
    }

    fn lost(&self, place: &Place, cause: &dyn std::fmt::Display) -> DataFusionError {
        if self.task.as_ref().is_some_and(|(job, _)| job.as_str() == place.job) {
            let error =
                BallistaError::FetchFailed(place.executor.clone(), place.stage, place.partition, cause.to_string());
            self.missing.lock().get_or_insert(error);
        }
        Failure::lost_rows(format_args!("{}:{}", place.peer.0, place.peer.1)).into()
    }
}

impl Blocks for Fetcher {
    fn read(&self, block: &Block) -> BoxFuture<'static, Result<Rows>> {
        let (fetcher, place) = (self.clone(), unpack::<Place>(block));
        Box::pin(async move {
            let place = place?;
            let rows = fetcher.open(&place).await.map_err(|error| fetcher.lost(&place, &error))?;
            Ok(counted(rows, place.rows).map_err(move |error| fetcher.lost(&place, &error)).boxed())
        })
    }
}

/// A block that ends early would pass for a whole one.
fn counted(rows: Rows, expected: u64) -> impl Stream<Item = Result<RecordBatch>> {
    stream::try_unfold((rows, 0), move |(mut rows, seen)| async move {
        match rows.try_next().await? {
            Some(batch) => Ok(Some((batch.clone(), (rows, seen + batch.num_rows() as u64)))),
            None if seen == expected => Ok(None),
            None => exec_err!("it has {seen} rows in place of {expected}"),
        }
    })
}

impl std::fmt::Debug for Connections {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Connections")
    }
}
