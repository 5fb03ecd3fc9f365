//! Where the scheduler is.

use std::fmt;

use datafusion_hive::{Error, Result, Settings};

const SETTING: &str = "hive.ballista.scheduler";
const LOOPBACK: &str = "127.0.0.1";
const USUAL_PORT: u16 = 50050;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    /// An IPv6 address is in brackets.
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn of(settings: &Settings) -> Result<Self> {
        Self::parse(settings.get(SETTING))
    }

    /// `HOST:PORT`, of which either may be left out.
    pub fn parse(text: Option<&str>) -> Result<Self> {
        let text = text.unwrap_or_default().trim();
        let (host, port) = match text.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()),
            None if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text.parse().ok()),
            None => (text, Some(USUAL_PORT)),
        };
        let is_name = host.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        match port.filter(|_| is_name || bracketed.is_some_and(|ip| ip.parse::<std::net::Ipv6Addr>().is_ok())) {
            Some(port) => Ok(Self { host: if host.is_empty() { LOOPBACK } else { host }.to_owned(), port }),
            None => Err(Error::invalid(format!("{SETTING} must be HOST:PORT, not '{text}'"))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_is_loopback_and_the_usual_port() {
        let parsed = |text| Address::parse(text).map(|address| address.to_string()).ok();
        assert_eq!(parsed(None).unwrap(), "127.0.0.1:50050");
        for (text, address) in [
            ("7000", "127.0.0.1:7000"),
            (":7000", "127.0.0.1:7000"),
            ("node-1.example", "node-1.example:50050"),
            (" 10.0.0.5:1 ", "10.0.0.5:1"),
            ("[::1]", "[::1]:50050"),
            ("[::1]:7000", "[::1]:7000"),
        ] {
            assert_eq!(parsed(Some(text)).unwrap(), address);
        }
        for text in ["http://host:1", "host:port", "host:70000", "::1", "user@host:1", "a b"] {
            assert_eq!(parsed(Some(text)), None, "{text}");
        }
    }
}
