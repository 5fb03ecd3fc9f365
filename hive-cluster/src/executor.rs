//! Ballista's executor, kept running for as long as its process is.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_executor::executor_server::TERMINATING;
use ballista_executor::metrics::ExecutorMetricCollectionPolicy;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::SessionConfig;
use datafusion_hive::cluster::Worker;
use datafusion_hive::{Error, HiveOptions, Result, Settings};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::Log;
use crate::address::Address;
use crate::graph::StageCodec;
use crate::protocol::MOST_MESSAGE_BYTES;
use crate::task::Tasks;

const CORES: &str = "hive.ballista.executor.cores";
const CONTROL_PORT: &str = "hive.ballista.executor.control.port";
const USUAL_PORT: u16 = 50051;
const PAUSE: Duration = Duration::from_millis(200);
/// How long Ballista has to tell the scheduler that the executor leaves. Its tasks are not waited for.
const FAREWELL: Duration = Duration::from_secs(1);

/// Runs tasks for the scheduler that `hive.ballista.scheduler` names. A process can have only one.
pub struct Executor {
    worker: Arc<Worker>,
    scheduler: Address,
    cores: usize,
    /// For rows, and for the scheduler's orders. 0 is any free one.
    ports: [u16; 2],
    log: Log,
    logs_tasks: bool,
}

impl Executor {
    /// `options` give its memory limit, its credentials for storage, and any SerDe of your own.
    pub fn new(options: HiveOptions, port: Option<u16>, log: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let worker = Arc::new(Worker::new(options)?);
        let settings = worker.settings();
        let control = u16::try_from(positive(settings, CONTROL_PORT)?.unwrap_or(0));
        let control = control.map_err(|_| Error::invalid(format!("{CONTROL_PORT} must be at most {}", u16::MAX)))?;
        let cores = positive(settings, CORES)?.unwrap_or(std::thread::available_parallelism()?.get());
        let (scheduler, ports) = (Address::of(settings)?, [port.unwrap_or(USUAL_PORT), control]);
        Ok(Self { worker, scheduler, cores, ports, log: Arc::new(log), logs_tasks: false })
    }

    /// Logs a line for each task.
    pub fn logging_tasks(self) -> Self {
        Self { logs_tasks: true, ..self }
    }

    /// Serves until `stop`. It waits for a scheduler that is not there yet, or no longer.
    pub async fn serve(self, stop: impl Future<Output = ()>) -> Result<()> {
        let tasks = Tasks::new(Arc::clone(&self.worker), self.cores, self.logs_tasks.then(|| Arc::clone(&self.log)))?;
        let (tasks, mut stop, mut has_served) = (Arc::new(tasks), pin!(stop), false);
        loop {
            let host = tokio::select! {
                host = self.own_address() => host?,
                () = &mut stop => return Ok(()),
            };
            let mut session = pin!(self.session(host, &tasks));
            let outcome = tokio::select! {
                biased;
                () = &mut stop => return timeout(FAREWELL, session).await.unwrap_or(Ok(())),
                outcome = &mut session => outcome,
            };
            match outcome {
                Err(error) if !has_served => return Err(error),
                Err(error) => (self.log)(error.message()),
                Ok(()) => (self.log)(&format!("Lost the scheduler at {}", self.scheduler)),
            }
            has_served = true;
            sleep(PAUSE).await;
        }
    }

    /// The address from which this machine reaches the scheduler, once it does. So loopback stays loopback.
    async fn own_address(&self) -> Result<IpAddr> {
        for attempt in 0u64.. {
            match TcpStream::connect(self.scheduler.to_string()).await {
                Ok(connection) => return Ok(connection.local_addr()?.ip()),
                Err(error) if attempt == 0 => {
                    (self.log)(&format!("Waiting for the scheduler at {}: {error}", self.scheduler))
                }
                Err(_) => sleep(PAUSE).await,
            }
        }
        std::future::pending().await
    }

    /// Lasts until Ballista's executor gives up on the scheduler, or the scheduler on it.
    async fn session(&self, ip: IpAddr, tasks: &Arc<Tasks>) -> Result<()> {
        let claim = |port| {
            let address = SocketAddr::new(ip, port);
            TcpListener::bind(address).map_err(|error| Error::execution(format!("cannot listen at {address}: {error}")))
        };
        // Ballista binds them again, and cannot say which it got.
        let claimed = [claim(self.ports[0])?, claim(self.ports[1])?];
        let (address, grpc_port) = (claimed[0].local_addr()?, claimed[1].local_addr()?.port());
        drop(claimed);
        let host = if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() };
        let directory = tempfile::Builder::new().prefix("hive-executor-").tempdir()?;
        let runtime = Arc::new(RuntimeEnv::default());
        let (scalar_functions, aggregate_functions, window_functions, higher_order_functions) = Default::default();
        let no_functions = BallistaFunctionRegistry {
            scalar_functions,
            aggregate_functions,
            window_functions,
            higher_order_functions,
        };
        let config = Arc::new(ExecutorProcessConfig {
            bind_host: host.clone(),
            external_host: Some(host),
            port: address.port(),
            grpc_port,
            scheduler_host: self.scheduler.host.clone(),
            scheduler_port: self.scheduler.port,
            vcores: self.cores,
            task_scheduling_policy: TaskSchedulingPolicy::PushStaged,
            work_dir: Some(directory.path().to_string_lossy().into_owned()),
            job_data_clean_up_interval_seconds: 3600,
            grpc_max_decoding_message_size: MOST_MESSAGE_BYTES as u32,
            grpc_max_encoding_message_size: MOST_MESSAGE_BYTES as u32,
            executor_heartbeat_interval_seconds: 1,
            metric_collection_policy: ExecutorMetricCollectionPolicy::Off,
            // A task brings its own settings and functions, and takes its memory from the worker.
            memory_pool_size: Some(0),
            override_runtime_producer: Some(Arc::new(move |_| Ok(Arc::clone(&runtime)))),
            override_config_producer: Some(Arc::new(SessionConfig::new)),
            override_function_registry: Some(Arc::new(no_functions)),
            override_execution_engine: Some(Arc::clone(tasks) as _),
            override_physical_codec: Some(Arc::new(StageCodec::default())),
            ..ExecutorProcessConfig::default()
        });
        TERMINATING.store(false, Ordering::Release);
        let watch = async {
            while !config.health.is_ready() {
                sleep(PAUSE / 20).await;
            }
            (self.log)(&format!(
                "Listening at {address}, with {} core(s) for the scheduler at {}",
                self.cores, self.scheduler
            ));
            while !TERMINATING.load(Ordering::Acquire) {
                sleep(PAUSE).await;
            }
            sleep(FAREWELL).await;
        };
        tokio::select! {
            ended = start_executor_process(Arc::clone(&config)) => {
                ended.map_err(|error| Error::execution(format!("cannot work for the scheduler at {}: {error}", self.scheduler)))
            }
            () = watch => Ok(()),
        }
    }
}

pub(crate) fn positive(settings: &Settings, key: &str) -> Result<Option<usize>> {
    let refusal = |text| Error::invalid(format!("{key} must be a positive whole number, not '{text}'"));
    settings
        .get(key)
        .map(|text| text.trim().parse().ok().filter(|number| *number > 0).ok_or_else(|| refusal(text)))
        .transpose()
}
