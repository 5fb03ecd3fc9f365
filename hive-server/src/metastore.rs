//! Listening for the clients of Hive's metastore. Each connection has a thread.

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use datafusion_hive::{Error, HiveSession, Result};
use hive_catalog::{Location, MetastoreService};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::config::{access, bad_value, duration, given, parsed};
use crate::thrift::malformed;

const HOST: &str = "hive.metastore.thrift.bind.host";
const MAX_CONNECTIONS: &str = "hive.metastore.server.max.threads";
/// The first byte of a message in Thrift's binary protocol.
const UNFRAMED: u8 = 0x80;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// Serves the catalog of a session's warehouse.
pub struct MetastoreServer {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    service: MetastoreService,
    connections: Arc<Semaphore>,
    max_message_bytes: usize,
    idle_timeout: Option<Duration>,
    log: Box<dyn Fn(&str) + Send + Sync>,
}

impl MetastoreServer {
    /// Reads the `hive.metastore.*` settings of `root`, and opens the port. `log` is told what the operator should know.
    pub async fn bind(root: HiveSession, log: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        let settings = root.settings();
        // What would make the service less safe than asked is refused.
        for key in ["hive.metastore.sasl.enabled", "hive.metastore.use.SSL"] {
            if parsed(&settings, key, false)? {
                return Err(Error::unsupported(format_args!("{key}=true")));
            }
        }
        if let Some(method) =
            given(&settings, "hive.metastore.authentication").filter(|it| !it.eq_ignore_ascii_case("NOSASL"))
        {
            return Err(Error::unsupported(format_args!("hive.metastore.authentication={method}")));
        }
        let (host, port) =
            (given(&settings, HOST).unwrap_or("127.0.0.1"), parsed(&settings, "hive.metastore.port", 9083)?);
        let address = (host, port).to_socket_addrs().ok().and_then(|mut found| found.next());
        let address = address.ok_or_else(|| bad_value(HOST, host))?;
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|cause| Error::execution(format!("cannot listen on {address}: {cause}")))?;
        if !address.ip().is_loopback() {
            log("WARNING: The service has no passwords. Whoever can reach it can change and drop every table.");
        }
        let (access, warehouse) = (access(&settings)?, root.snapshot()?.warehouse().clone());
        let check = move |location: &Location| {
            let refusal =
                |_| format!("{location} is not a place for tables in the warehouse, nor in hive.server2.allow.paths");
            root.check_location(location, &access).map_err(refusal)
        };
        let id = format!("{} at {}", warehouse.root(), listener.local_addr()?);
        let shared = Shared {
            service: MetastoreService::new(&warehouse, settings.values(), id, Box::new(check))?,
            connections: Arc::new(Semaphore::new(
                parsed(&settings, MAX_CONNECTIONS, 1000)?.min(Semaphore::MAX_PERMITS),
            )),
            max_message_bytes: parsed(&settings, "hive.metastore.server.max.message.size", 100 << 20)?,
            idle_timeout: duration(&settings, "hive.metastore.server.idle.timeout", "4h", "s")?,
            log: Box::new(log),
        };
        Ok(Self { listener, shared: Arc::new(shared) })
    }

    /// What clients set `hive.metastore.uris` to.
    pub fn uri(&self) -> Result<String> {
        Ok(format!("thrift://{}", self.listener.local_addr()?))
    }

    /// Serves until `stop`. A call that is cut short then is undone like any statement.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let accepting = async {
            loop {
                let accepted = self.listener.accept().await;
                if let Err(cause) = accepted.and_then(|(socket, peer)| self.start(socket.into_std()?, peer)) {
                    (self.shared.log)(&format!("A connection was refused: {cause}"));
                    tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                }
            }
        };
        tokio::select! {
            () = accepting => {}
            () = stop => {}
        }
    }

    fn start(&self, socket: TcpStream, peer: SocketAddr) -> io::Result<()> {
        let shared = Arc::clone(&self.shared);
        let permit = Arc::clone(&shared.connections).try_acquire_owned();
        let permit = permit.map_err(|_| io::Error::other(format!("as many are open as {MAX_CONNECTIONS} allows")))?;
        let serve = move || {
            let has_left =
                |cause: &io::Error| matches!(cause.kind(), ErrorKind::ConnectionReset | ErrorKind::WouldBlock);
            if let Some(cause) = shared.converse(&socket).err().filter(|cause| !has_left(cause)) {
                (shared.log)(&format!("The connection from {peer} was closed: {cause}"));
            }
            drop(permit);
        };
        std::thread::Builder::new().name("hive-metastore".into()).spawn(serve).map(drop)
    }
}

impl Shared {
    fn converse(&self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(self.idle_timeout)?;
        socket.set_write_timeout(self.idle_timeout)?;
        let mut input = BufReader::new(socket);
        if input.fill_buf()?.first().is_some_and(|byte| *byte != UNFRAMED) {
            return Err(malformed(
                "the client does not speak Thrift's plain binary protocol; SASL and TLS are not served",
            ));
        }
        self.service.serve(&mut input, &mut socket, self.max_message_bytes)
    }
}
