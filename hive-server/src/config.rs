//! The operator's settings, read once at start. What would make the server less safe than asked is refused.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use datafusion_hive::{Access, Error, Result, Settings};
use hive_catalog::Location;

use crate::passwords::Passwords;
use crate::service::Limits;
use crate::transport::tls;

const PASSWORD_FILE: &str = "hive.server2.password.file";
const CERTIFICATE_FILE: &str = "hive.server2.tls.certificate.file";
const KEY_FILE: &str = "hive.server2.tls.key.file";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Binary,
    Http,
}

pub struct Config {
    pub endpoints: Vec<(Mode, SocketAddr)>,
    pub http_path: String,
    pub passwords: Option<Passwords>,
    pub tls: Option<Arc<rustls::ServerConfig>>,
    pub access: Access,
    pub limits: Limits,
    pub max_connections: usize,
    pub max_message_bytes: usize,
    pub login_timeout: Option<Duration>,
}

impl Config {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        refuse_what_is_not_built(settings)?;
        let config = Self {
            endpoints: endpoints(settings)?,
            http_path: given(settings, "hive.server2.thrift.http.path")
                .unwrap_or("cliservice")
                .trim_matches('/')
                .to_owned(),
            passwords: given(settings, PASSWORD_FILE).map(Passwords::read).transpose()?,
            tls: tls_config(settings)?,
            access: access(settings)?,
            limits: Limits {
                sessions: parsed(settings, "hive.server2.limit.sessions", 500)?,
                idle_session: duration(settings, "hive.server2.idle.session.timeout", "4h", "ms")?,
                idle_operation: duration(settings, "hive.server2.idle.operation.timeout", "2h", "ms")?,
            },
            max_connections: parsed(settings, "hive.server2.thrift.max.worker.threads", 500)?,
            max_message_bytes: parsed(settings, "hive.server2.thrift.max.message.size", 100 << 20)?,
            login_timeout: duration(settings, "hive.server2.thrift.login.timeout", "20s", "s")?,
        };
        refuse_reachable_secrets(settings, &config.access)?;
        match config.exposed_address() {
            Some(address) if config.passwords.is_none() => Err(Error::invalid(format!(
                "other machines can reach {}, so the server needs passwords: set {PASSWORD_FILE}",
                address.ip()
            ))),
            _ => Ok(config),
        }
    }

    pub fn exposed_address(&self) -> Option<SocketAddr> {
        self.endpoints.iter().map(|(_, address)| *address).find(|address| !address.ip().is_loopback())
    }
}

pub fn given<'a>(settings: &'a Settings, key: &str) -> Option<&'a str> {
    settings.get(key).map(str::trim).filter(|value| !value.is_empty())
}

pub fn bad_value(key: &str, value: &str) -> Error {
    Error::invalid(format!("{key} cannot be '{value}'"))
}

pub fn parsed<T: FromStr>(settings: &Settings, key: &str, default: T) -> Result<T> {
    given(settings, key)
        .map_or(Ok(default), |value| value.to_ascii_lowercase().parse().map_err(|_| bad_value(key, value)))
}

/// A number and a unit, as in `30s`. As in Hive, zero or less is no limit.
pub fn duration(settings: &Settings, key: &str, default: &str, default_unit: &str) -> Result<Option<Duration>> {
    let value = given(settings, key).unwrap_or(default).to_ascii_lowercase();
    let (number, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let millis_each = match if unit.is_empty() { default_unit } else { unit } {
        "ms" | "msec" | "msecs" => 1,
        "s" | "sec" | "secs" | "second" | "seconds" => 1000,
        "m" | "min" | "mins" | "minute" | "minutes" => 60_000,
        "h" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => 86_400_000,
        _ => return Err(bad_value(key, &value)),
    };
    let count: i64 = number.trim().parse().map_err(|_| bad_value(key, &value))?;
    Ok((count > 0).then(|| Duration::from_millis(count.unsigned_abs().saturating_mul(millis_each))))
}

fn refuse_what_is_not_built(settings: &Settings) -> Result<()> {
    let method = given(settings, "hive.server2.authentication").unwrap_or("NONE");
    if !["NONE", "NOSASL"].contains(&method.to_ascii_uppercase().as_str()) {
        return Err(Error::invalid(format!(
            "hive.server2.authentication={method} is not supported; use {PASSWORD_FILE}"
        )));
    }
    for key in ["hive.security.authorization.enabled", "hive.server2.support.dynamic.service.discovery"] {
        if parsed(settings, key, false)? {
            return Err(Error::unsupported(format_args!("{key}=true")));
        }
    }
    Ok(())
}

/// A session could read or replace such a file.
fn refuse_reachable_secrets(settings: &Settings, access: &Access) -> Result<()> {
    let warehouse = given(settings, "hive.metastore.warehouse.dir").map(Location::parse).transpose()?;
    let roots = access.roots.iter().flatten().cloned().chain(warehouse.and_then(|root| root.local_path().ok()));
    let roots: Vec<_> = roots.filter_map(|root| root.canonicalize().ok()).collect();
    for file in [PASSWORD_FILE, KEY_FILE].into_iter().filter_map(|key| given(settings, key)) {
        let path = std::fs::canonicalize(file)?;
        if let Some(root) = roots.iter().find(|root| path.starts_with(root)) {
            return Err(Error::invalid(format!(
                "sessions may use {}, so {file} must be kept elsewhere",
                root.display()
            )));
        }
    }
    Ok(())
}

fn endpoints(settings: &Settings) -> Result<Vec<(Mode, SocketAddr)>> {
    const HOST: &str = "hive.server2.thrift.bind.host";
    const MODE: &str = "hive.server2.transport.mode";
    let host = given(settings, HOST).unwrap_or("127.0.0.1");
    let endpoint = |mode, key, default: u16| {
        let address = (host, parsed(settings, key, default)?).to_socket_addrs().ok().and_then(|mut found| found.next());
        Ok((mode, address.ok_or_else(|| bad_value(HOST, host))?))
    };
    let binary = endpoint(Mode::Binary, "hive.server2.thrift.port", 10_000);
    let http = endpoint(Mode::Http, "hive.server2.thrift.http.port", 10_001);
    match parsed(settings, MODE, "binary".to_owned())?.as_str() {
        "binary" => Ok(vec![binary?]),
        "http" => Ok(vec![http?]),
        "all" => [binary, http].into_iter().collect(),
        other => Err(bad_value(MODE, other)),
    }
}

fn tls_config(settings: &Settings) -> Result<Option<Arc<rustls::ServerConfig>>> {
    match (given(settings, CERTIFICATE_FILE), given(settings, KEY_FILE)) {
        (Some(certificate), Some(key)) => Ok(Some(tls::server_config(certificate, key)?)),
        (None, None) if !parsed(settings, "hive.server2.use.SSL", false)? => Ok(None),
        _ => Err(Error::invalid(format!(
            "TLS needs {CERTIFICATE_FILE} and {KEY_FILE}, in PEM format; Java key stores are not supported"
        ))),
    }
}

pub fn access(settings: &Settings) -> Result<Access> {
    const PATHS: &str = "hive.server2.allow.paths";
    let root = |path: &str| {
        let is_absolute = path.trim().starts_with('/') || path.contains(":/");
        let root = Location::parse(path.trim()).ok().filter(|_| is_absolute).ok_or_else(|| bad_value(PATHS, path))?;
        Ok::<_, Error>(root.local_path().unwrap_or_else(|_| PathBuf::from(root.as_str())))
    };
    Ok(Access {
        runs_code: parsed(settings, "hive.server2.allow.code", false)?,
        reads_environment: parsed(settings, "hive.server2.allow.environment", false)?,
        roots: Some(
            given(settings, PATHS).into_iter().flat_map(|paths| paths.split(',')).map(root).collect::<Result<_>>()?,
        ),
    })
}
