//! Finding a cluster's NameNodes, and wording what they refuse.

use std::io::{self, ErrorKind};

use futures::TryFutureExt;
use futures::future::join_all;
use hdfs_native::{Client, ClientBuilder, HdfsError};
use hive_serde::Properties;
use itertools::Itertools;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::background::{runtime, wait_for};
use crate::storage::network::{CONNECT_TIMEOUT, Failure, Outlook, Patience};
use crate::{Error, Location, Result};

const DEFAULT_PORT: &str = ":8020";
const NAMENODES: &str = "dfs.ha.namenodes.";
const ADDRESS: &str = "dfs.namenode.rpc-address.";
const AUTHENTICATION: &str = "hadoop.security.authentication";
/// The exceptions with which a NameNode asks for another try.
const PASSING: [&str; 4] = ["StandbyException", "RetriableException", "RetryOnActiveException", "NotReplicatedYet"];

fn with_port(host: &str) -> String {
    format!("{}{}", host.trim().to_ascii_lowercase(), if host.contains(':') { "" } else { DEFAULT_PORT })
}

/// The addresses of a nameservice; none if it is not one.
fn namenodes(service: &str, settings: &Properties) -> Vec<String> {
    let ids = settings.get(&format!("{NAMENODES}{service}")).into_iter().flat_map(|ids| ids.split(','));
    let keys = ids.map(|id| format!("{ADDRESS}{service}.{}", id.trim())).chain([format!("{ADDRESS}{service}")]);
    keys.filter_map(|key| settings.get(&key)).map(|address| with_port(address)).collect()
}

/// Every authority that means the same cluster: its nameservice first, then its NameNodes with and without a port.
pub(in crate::storage) fn names_of(authority: &str, settings: &Properties) -> Vec<String> {
    let address = with_port(authority);
    let listed = settings.get("dfs.nameservices").into_iter().flat_map(|names| names.split(',')).map(str::trim);
    let mut services = listed.chain(settings.keys().filter_map(|key| key.strip_prefix(NAMENODES)));
    let service = services.find(|service| *service == authority || namenodes(service, settings).contains(&address));
    let addresses = service.map_or(vec![address], |service| namenodes(service, settings));
    let bare = addresses.iter().filter_map(|address| address.strip_suffix(DEFAULT_PORT));
    service.into_iter().chain(addresses.iter().map(String::as_str)).chain(bare).map(str::to_owned).collect()
}

pub(super) struct Cluster {
    pub client: Client,
    pub patience: Patience,
}

impl Cluster {
    pub fn connect(root: &Location, settings: &Properties) -> Result<Self> {
        if let Some(method) = settings.get(AUTHENTICATION).filter(|method| !method.eq_ignore_ascii_case("simple")) {
            return Err(Error::Unsupported(format!("HDFS with Kerberos ({root} has {AUTHENTICATION}={method})")));
        }
        let name = root.authority();
        if name.is_empty() {
            return Err(Error::invalid("an hdfs: location needs a NameNode or a nameservice, here or in fs.defaultFS"));
        }
        let listed = namenodes(name, settings);
        let addresses = reachable_first(root, if listed.is_empty() { vec![with_port(name)] } else { listed })?;
        // The client is given one nameservice, with the NameNodes in our order.
        let service = "cluster";
        let mut config = settings.clone();
        config.remove(AUTHENTICATION);
        let own = settings.iter().filter(|(key, _)| key.starts_with("dfs.client.failover.") && !key.contains("random"));
        config.extend(
            own.filter_map(|(key, value)| Some((format!("{}{service}", key.strip_suffix(name)?), value.clone()))),
        );
        config.insert(format!("{NAMENODES}{service}"), (0..addresses.len()).join(","));
        config.extend(addresses.iter().enumerate().map(|(id, at)| (format!("{ADDRESS}{service}.{id}"), at.clone())));
        // It would otherwise read the site files a second time, and its own way.
        let builder = ClientBuilder::new().with_config_dir("/dev/null").with_config(config);
        let client = builder.with_url(format!("hdfs://{service}")).with_io_runtime(runtime()?.handle().clone()).build();
        let client =
            client.map_err(|error| Error::invalid(format!("the settings for {root} cannot be used: {error}")))?;
        Ok(Self { client, patience: Patience::new(format!("HDFS at {}", addresses.join(" and "))) })
    }

    pub fn explain(&self, error: HdfsError) -> Failure {
        let address = &self.patience.address;
        let (kind, outlook, message) = match error {
            HdfsError::FileNotFound(_) => (ErrorKind::NotFound, Outlook::Lasting, "No such file or directory".into()),
            HdfsError::AlreadyExists(_) => (ErrorKind::AlreadyExists, Outlook::Lasting, "File exists".into()),
            HdfsError::RPCError(class, text) | HdfsError::FatalRPCError(class, text) => {
                let (class, text) =
                    (class.rsplit('.').next().unwrap_or_default(), text.lines().next().unwrap_or_default());
                let kind = match class {
                    "FileNotFoundException" | "ParentNotDirectoryException" => ErrorKind::NotFound,
                    "AccessControlException" if text.contains("is not a directory") => ErrorKind::NotFound,
                    "PathIsNotEmptyDirectoryException" => ErrorKind::DirectoryNotEmpty,
                    _ => ErrorKind::Other,
                };
                let is_passing = PASSING.iter().any(|name| class.contains(name));
                let message = match text.contains("SIMPLE authentication is not enabled") {
                    true => format!("{address} requires Kerberos, which is not supported"),
                    false => format!("{address} answered {class}: {text}"),
                };
                (kind, if is_passing { Outlook::Passing } else { Outlook::Lasting }, message)
            }
            HdfsError::IOError(cause) => (ErrorKind::Other, Outlook::Unanswered, format!("{address}: {cause}")),
            HdfsError::DataTransferError(cause) => (ErrorKind::Other, Outlook::Passing, format!("{address}: {cause}")),
            other => (ErrorKind::Other, Outlook::Lasting, format!("{address}: {other}")),
        };
        Failure { error: io::Error::new(kind, message), outlook }
    }

    /// For a request that does no harm if it is served twice.
    pub async fn repeating<T, F>(&self, bytes: u64, send: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = hdfs_native::Result<T>>,
    {
        self.patience.repeating(bytes, || send().map_err(|error| self.explain(error))).await
    }

    pub async fn once<T>(&self, bytes: u64, request: impl Future<Output = hdfs_native::Result<T>>) -> io::Result<T> {
        let explained = request.map_err(|error| self.explain(error));
        self.patience.once(bytes, explained).await.map_err(|failure| failure.error)
    }
}

/// The client would wait minutes for a machine that is off, before it tried the next.
fn reachable_first(root: &Location, addresses: Vec<String>) -> Result<Vec<String>> {
    let probe = |address: String| async move {
        let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(&address)).await;
        (connected.unwrap_or_else(|elapsed| Err(elapsed.into())).err(), address)
    };
    let probed = wait_for(join_all(addresses.into_iter().map(probe)))?;
    if probed.iter().all(|(failure, _)| failure.is_some()) {
        let causes = probed.iter().filter_map(|(failure, address)| Some(format!("{address}: {}", failure.as_ref()?)));
        return Err(Error::io("reach a NameNode of", root)(io::Error::other(causes.format("; ").to_string())));
    }
    Ok(probed.into_iter().sorted_by_key(|(failure, _)| failure.is_some()).map(|(_, address)| address).collect())
}
