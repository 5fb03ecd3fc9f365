//! Ballista's scheduler, with the call by which coordinators use it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::JobId;
use ballista_core::config::{BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, TaskSchedulingPolicy};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::job_status::Status as JobState;
use ballista_core::serde::protobuf::operator_metric::Metric;
use ballista_core::serde::protobuf::scheduler_grpc_server::{SchedulerGrpc, SchedulerGrpcServer};
use ballista_core::serde::protobuf::{GetJobMetricsParams, JobStatus, SuccessfulJob};
use ballista_core::serde::scheduler::PartitionLocation;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::create_scheduler;
use ballista_scheduler::scheduler_server::{JobIdGenerator, SchedulerServer};
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_hive::cluster::{Failure, Job, pack, unpack};
use datafusion_hive::{Error, HiveOptions, Result};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures::channel::oneshot;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;

use crate::Log;
use crate::address::Address;
use crate::blocks::block_at;
use crate::graph::{self, StageCodec};
use crate::ledger::{Ledger, Receipt, last_runs, tally};
use crate::protocol::{Codec, MOST_MESSAGE_BYTES, PATH, PING, Reply, Request, check_version, failure_in};
use crate::watch;

const EXECUTOR_TIMEOUT: &str = "hive.ballista.executor.timeout";
const USUAL_TIMEOUT_SECONDS: u64 = 10;
/// How long a statement waits for the first executor of a cluster that is starting.
const FIRST_EXECUTOR: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(50);

pub(crate) type Server = SchedulerServer<LogicalPlanNode, PhysicalPlanNode>;

/// Deals the tasks of all coordinators out to executors. It keeps nothing on disk, and reads no table.
pub struct Scheduler {
    listener: TcpListener,
    address: SocketAddr,
    jobs: Arc<Jobs>,
    cluster: BallistaCluster,
}

struct Jobs {
    ballista: Server,
    session: Arc<SessionContext>,
    log: Log,
}

impl Scheduler {
    /// Listens where `hive.ballista.scheduler` says. Port 0 is any free one.
    pub async fn bind(options: &HiveOptions, log: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let settings = options.settings()?;
        let wanted = Address::of(&settings)?;
        let listener = TcpListener::bind(wanted.to_string()).await;
        let listener = listener.map_err(|error| Error::execution(format!("cannot listen at {wanted}: {error}")))?;
        let address = listener.local_addr()?;
        let seconds = crate::executor::positive(&settings, EXECUTOR_TIMEOUT)?
            .map_or(USUAL_TIMEOUT_SECONDS, |it| it.max(3) as u64);
        let config = Arc::new(configuration(Address { port: address.port(), ..wanted }, seconds));
        let cluster = BallistaCluster::new_from_config(&config).await.map_err(failed)?;
        let ballista = create_scheduler(cluster.clone(), config).await.map_err(failed)?;
        // A task runs one partition, and so shares nothing with another.
        let session = SessionConfig::new_with_ballista().set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1);
        let session = Arc::new(SessionStateBuilder::new().with_config(session).build().into());
        Ok(Self { listener, address, cluster, jobs: Arc::new(Jobs { ballista, session, log: Arc::new(log) }) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`. The statements that are running then fail.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { listener, jobs, cluster, .. } = self;
        let (watched, executors) = (jobs.ballista.clone(), cluster.cluster_state());
        let ballista = SchedulerGrpcServer::new(jobs.ballista.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES);
        let call = move |request: axum::extract::Request| async move {
            let answer = tower::service_fn(|request| std::future::ready(jobs.answer(request)));
            tonic::server::Grpc::new(Codec::default())
                .max_decoding_message_size(MOST_MESSAGE_BYTES)
                .server_streaming(answer, request)
                .await
        };
        let routes = Routes::new(ballista).into_axum_router().route(PATH, axum::routing::post(call));
        let mut server = tonic::transport::Server::builder()
            .http2_keepalive_interval(Some(PING.0))
            .http2_keepalive_timeout(Some(PING.1));
        tokio::select! {
            served = server.add_routes(routes.into()).serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))) => {
                served.map_err(failed)
            }
            () = watch::recount_cores(&watched, executors.as_ref()) => Ok(()),
            () = stop => Ok(()),
        }
    }
}

fn configuration(Address { host, port }: Address, executor_timeout_seconds: u64) -> SchedulerConfig {
    SchedulerConfig {
        external_host: host,
        bind_port: port,
        scheduling_policy: TaskSchedulingPolicy::PushStaged,
        task_distribution: TaskDistributionPolicy::RoundRobin,
        executor_timeout_seconds,
        expire_dead_executor_interval_seconds: 1,
        no_executors_grace_period_seconds: executor_timeout_seconds,
        // The result goes when its coordinator lets go of it.
        finished_job_data_clean_up_interval_seconds: 0,
        finished_job_state_clean_up_interval_seconds: 10,
        grpc_client_max_message_size: MOST_MESSAGE_BYTES as u32,
        job_id_generator: Some(Arc::new(RandomIds)),
        override_physical_codec: Some(Arc::new(StageCodec::default())),
        ..SchedulerConfig::default()
    }
}

/// Ballista's own ids need a thread that wakes every millisecond.
struct RandomIds;

#[async_trait::async_trait]
impl JobIdGenerator for RandomIds {
    async fn next_id(&self) -> String {
        uuid::Uuid::new_v4().simple().to_string()
    }
}

type Replies = BoxStream<'static, Result<Vec<u8>, tonic::Status>>;

impl Jobs {
    /// One reply, and then nothing until the coordinator hangs up.
    fn answer(self: &Arc<Self>, request: tonic::Request<Vec<u8>>) -> Result<tonic::Response<Replies>, tonic::Status> {
        let request = unpack(request.get_ref()).map_err(|error| tonic::Status::invalid_argument(error.to_string()))?;
        let ((reply, answer), (listening, hung_up)) = (oneshot::channel(), oneshot::channel::<()>());
        let jobs = Arc::clone(self);
        tokio::spawn(async move {
            match request {
                Request::Cores { version } => _ = reply.send(jobs.cores(&version).await),
                Request::Run(job) => jobs.run(job, reply, hung_up).await,
            }
        });
        let packed = async {
            let reply = answer.await.map_err(|_| tonic::Status::internal("the scheduler has dropped the job"))?;
            let packed = pack(&reply.unwrap_or_else(Reply::Failed));
            Ok(packed.map_err(|error| tonic::Status::internal(error.to_string()))?.into_vec())
        };
        let held = async move {
            let _until_dropped = listening;
            std::future::pending().await
        };
        Ok(tonic::Response::new(stream::once(packed).chain(stream::once(held)).boxed()))
    }

    async fn cores(&self, version: &str) -> Result<Reply, Failure> {
        check_version("the coordinator", version)?;
        let deadline = Instant::now() + FIRST_EXECUTOR;
        loop {
            let executors = self.ballista.state.executor_manager.get_executors_state().await.map_err(failed)?;
            let cores: Vec<_> = executors.iter().map(|(executor, ..)| executor.specification.vcores as usize).collect();
            if !cores.is_empty() || Instant::now() > deadline {
                return Ok(Reply::Cores(cores));
            }
            sleep(PAUSE).await;
        }
    }

    async fn run(&self, job: Job, reply: oneshot::Sender<Result<Reply, Failure>>, mut hung_up: oneshot::Receiver<()>) {
        let ledger = Ledger::of(&job);
        // Ballista drops the news for which there is no room.
        let (subscriber, mut news) = mpsc::channel(1 << 20);
        let submit = async {
            let (plan, session) = (graph::plan(job)?, Arc::clone(&self.session));
            self.ballista.submit_physical_plan("", session, plan, Some(subscriber)).await.map_err(failed)
        };
        let id = match submit.await {
            Ok(id) => id,
            Err(error) => return drop(reply.send(Err(error.into()))),
        };
        let outcome = tokio::select! {
            end = end_of(&mut news) => async { self.result(&id, end?, &ledger).await }.await,
            () = watch::until_stuck(&self.ballista, &id) => self.cancel(&id, "is stuck", &mut news).await,
            _ = &mut hung_up => self.cancel(&id, "was cancelled", &mut news).await,
        };
        if let Err(failure) = outcome.as_ref()
            && !reply.is_canceled()
        {
            (self.log)(&format!("Job {id} failed: {failure:?}"));
        }
        if reply.send(outcome).is_ok() {
            hung_up.await.ok();
        }
        self.ballista.state.executor_manager.clean_up_job_data(id);
    }

    async fn cancel(&self, id: &JobId, why: &str, news: &mut mpsc::Receiver<JobStatus>) -> Result<Reply, Failure> {
        (self.log)(&format!("Job {id} {why}"));
        // Ballista does not cancel a job that it is still planning.
        while self.ballista.cancel_job(id.clone()).await.is_ok() && timeout(PAUSE, end_of(news)).await.is_err() {}
        Err(Failure::Repeated)
    }

    async fn result(&self, id: &JobId, job: SuccessfulJob, ledger: &Ledger) -> Result<Reply, Failure> {
        let locations = job.partition_location.into_iter().map(TryInto::try_into);
        let locations: Vec<PartitionLocation> = locations.collect::<Result<_, _>>().map_err(failed)?;
        let request = tonic::Request::new(GetJobMetricsParams { job_id: id.to_string() });
        let stages = self.ballista.get_job_metrics(request).await.map_err(failed)?.into_inner().stages;
        let metrics = stages.into_iter().flat_map(|stage| stage.operators).flat_map(|operator| operator.metrics);
        let receipts = metrics.filter_map(|metric| match metric.metric? {
            Metric::Count(count) => Receipt::in_metric(&count.name),
            _ => None,
        });
        let result = last_runs(locations.iter().collect());
        let reports = ledger.balance(receipts.collect(), result.len(), tally(&result)).ok_or(Failure::Repeated)?;
        let blocks = result.into_iter().map(block_at).collect::<Result<_, _>>().map_err(Error::from)?;
        Ok(Reply::Finished { blocks, reports })
    }
}

async fn end_of(news: &mut mpsc::Receiver<JobStatus>) -> Result<SuccessfulJob, Failure> {
    loop {
        match news.recv().await.ok_or_else(|| failed("it has dropped the job"))?.status {
            Some(JobState::Successful(job)) => return Ok(job),
            Some(JobState::Failed(job)) => return Err(failure_in(&job.error)),
            _ => {}
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::execution(format!("the scheduler failed: {cause}"))
}
