//! The coordinator's side.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion_hive::cluster::{Blocks, Cluster, Failure, Finished, Job, pack, unpack};
use datafusion_hive::{Error, Result};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tonic::Streaming;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};

use crate::address::Address;
use crate::blocks::{Connections, Fetcher};
use crate::protocol::{Codec, MOST_MESSAGE_BYTES, PATH, Reply, Request, VERSION, with_timeouts};

/// Sends statements to the scheduler that `hive.ballista.scheduler` names. Give it to `HiveOptions::cluster`.
#[derive(Debug, Default)]
pub struct Ballista {
    schedulers: Mutex<HashMap<Address, Channel>>,
    executors: Arc<Connections>,
}

impl Ballista {
    /// Connects to nothing until a statement needs it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The first reply, and the call, which lasts until it is dropped.
    async fn call(&self, address: &Address, request: &Request) -> Result<(Reply, Streaming<Vec<u8>>)> {
        let message = pack(request)?.into_vec();
        if message.len() > MOST_MESSAGE_BYTES {
            return Err(Error::invalid("the plan has more than 1 GiB; let the statement read fewer files"));
        }
        let mut client = Grpc::new(self.channel(address).await?).max_decoding_message_size(MOST_MESSAGE_BYTES);
        let exchange = async {
            client.ready().await.map_err(|error| tonic::Status::from_error(error.into()))?;
            let call = client.server_streaming(
                tonic::Request::new(message),
                PathAndQuery::from_static(PATH),
                Codec::default(),
            );
            let mut replies = call.await?.into_inner();
            let first = replies.message().await?.ok_or_else(|| tonic::Status::aborted("it ended the call"))?;
            Ok((first, replies))
        };
        let (first, replies) = exchange.await.map_err(|status: tonic::Status| {
            self.schedulers.lock().remove(address);
            Error::execution(format!("lost the scheduler at {address}, and changed nothing: {}", status.message()))
        })?;
        Ok((unpack(&first)?, replies))
    }

    async fn channel(&self, address: &Address) -> Result<Channel> {
        if let Some(channel) = self.schedulers.lock().get(address) {
            return Ok(channel.clone());
        }
        let connect = async { with_timeouts(Endpoint::from_shared(format!("http://{address}"))?).connect().await };
        let channel = connect.await.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
            Error::execution(format!(
                "cannot reach the scheduler at {address} ({}); start one with hive --service scheduler, or set \
                 hive.ballista.scheduler",
                causes.last().unwrap_or(&error)
            ))
        })?;
        self.schedulers.lock().insert(address.clone(), channel.clone());
        Ok(channel)
    }
}

impl Cluster for Ballista {
    fn cores<'a>(&'a self, scheduler: Option<&'a str>) -> BoxFuture<'a, Result<Vec<usize>>> {
        Box::pin(async move {
            let (address, request) = (Address::parse(scheduler)?, Request::Cores { version: VERSION.to_owned() });
            let was_connected = self.schedulers.lock().contains_key(&address);
            let (reply, _) = match self.call(&address, &request).await {
                // That connection may be to a scheduler that has since started again.
                Err(_) if was_connected => self.call(&address, &request).await?,
                outcome => outcome?,
            };
            match reply {
                Reply::Cores(cores) if !cores.is_empty() => Ok(cores),
                Reply::Failed(failure) => Err(datafusion::common::DataFusionError::from(failure).into()),
                _ => Err(Error::execution(format!(
                    "the scheduler at {address} has no executor; start one with hive --service executor"
                ))),
            }
        })
    }

    fn run<'a>(&'a self, scheduler: Option<&'a str>, job: Job) -> BoxFuture<'a, Result<Finished, Failure>> {
        Box::pin(async move {
            match self.call(&Address::parse(scheduler)?, &Request::Run(job)).await? {
                (Reply::Finished { blocks, reports }, call) => {
                    Ok(Finished { blocks, reports, lease: Box::new(Mutex::new(call)) })
                }
                (Reply::Failed(failure), _) => Err(failure),
                (Reply::Cores(_), _) => Err(Error::execution("the scheduler has answered another request").into()),
            }
        })
    }

    fn blocks(&self) -> Arc<dyn Blocks> {
        Arc::new(Fetcher::of_results(Arc::clone(&self.executors)))
    }
}
