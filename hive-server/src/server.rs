//! Listening. Each connection has a thread, so whatever goes wrong on one ends only that one.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use datafusion_hive::{Error, HiveSession, Result};
use futures::future::join_all;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::config::{Config, Mode};
use crate::connection;
use crate::service::Service;

/// Statements are parsed on these threads too.
const CONNECTION_STACK_BYTES: usize = 64 << 20;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

type Log = Box<dyn Fn(&str) + Send + Sync>;

/// A HiveServer2 whose sessions are siblings of the one that it is given.
pub struct Server {
    listeners: Vec<(Mode, TcpListener)>,
    shared: Arc<Shared>,
}

struct Shared {
    config: Config,
    service: Service,
    connections: Arc<Semaphore>,
    log: Log,
}

impl Server {
    /// Reads the `hive.server2.*` settings of `root`, and opens the ports. `log` is told what the operator should know.
    pub async fn bind(root: HiveSession, log: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let config = Config::from_settings(&root.settings())?;
        let mut listeners = Vec::new();
        for &(mode, address) in &config.endpoints {
            let listener = TcpListener::bind(address).await;
            listeners.push((
                mode,
                listener.map_err(|cause| Error::execution(format!("cannot listen on {address}: {cause}")))?,
            ));
        }
        if config.exposed_address().is_some() && config.tls.is_none() {
            log("WARNING: TLS is off, so passwords and rows cross the network as plain text.");
        }
        let service = Service::new(root, config.access.clone(), config.limits, Handle::current());
        let connections = Arc::new(Semaphore::new(config.max_connections.min(Semaphore::MAX_PERMITS)));
        Ok(Self { listeners, shared: Arc::new(Shared { config, service, connections, log: Box::new(log) }) })
    }

    /// A JDBC URL for each port.
    pub fn urls(&self) -> Result<Vec<String>> {
        let Config { http_path, tls, .. } = &self.shared.config;
        let url = |(mode, listener): &(Mode, TcpListener)| {
            let http =
                if *mode == Mode::Http { format!(";transportMode=http;httpPath={http_path}") } else { String::new() };
            Ok(format!(
                "jdbc:hive2://{}/default{http}{}",
                listener.local_addr()?,
                if tls.is_some() { ";ssl=true" } else { "" }
            ))
        };
        self.listeners.iter().map(url).collect()
    }

    /// Serves until `stop`. Then it cancels what runs, lets commits finish, and closes every session.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let accepting = join_all(self.listeners.iter().map(|(mode, listener)| self.accept(*mode, listener)));
        tokio::select! {
            _ = accepting => {}
            () = self.shared.service.expire_idle() => {}
            () = stop => {}
        }
        drop(self.listeners);
        self.shared.service.shut_down().await;
    }

    async fn accept(&self, mode: Mode, listener: &TcpListener) {
        loop {
            let accepted = listener.accept().await;
            if let Err(cause) = accepted.and_then(|(socket, peer)| self.start(mode, socket.into_std()?, peer)) {
                (self.shared.log)(&format!("A connection was refused: {cause}"));
                tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            }
        }
    }

    fn start(&self, mode: Mode, socket: TcpStream, peer: SocketAddr) -> std::io::Result<()> {
        let shared = Arc::clone(&self.shared);
        let permit = Arc::clone(&shared.connections).try_acquire_owned().map_err(|_| {
            let limit = shared.config.max_connections;
            std::io::Error::other(format!(
                "{limit} are open, which is the limit (hive.server2.thrift.max.worker.threads)"
            ))
        })?;
        let serve = move || {
            if let Err(cause) = connection::serve(socket, mode, &shared.config, &shared.service) {
                (shared.log)(&format!("The connection from {peer} was closed: {cause}"));
            }
            drop(permit);
        };
        std::thread::Builder::new()
            .name("hive-connection".into())
            .stack_size(CONNECTION_STACK_BYTES)
            .spawn(serve)
            .map(drop)
    }
}
