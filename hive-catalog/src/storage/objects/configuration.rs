//! What the configurations of the three clouds share.

use std::collections::HashMap;
use std::hash::Hash;
use std::str::FromStr;
use std::time::Duration;

use hive_serde::Properties;
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use url::Url;

use crate::storage::network::CONNECT_TIMEOUT;
use crate::{Error, Location, Result};

pub(super) fn given<'a>(settings: &'a Properties, key: &str) -> Option<&'a str> {
    settings.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// The client's options that variables such as `AWS_REGION` give.
pub(super) fn from_environment<K: FromStr + Hash + Eq>(environment: &Properties) -> HashMap<K, String> {
    let named = environment.iter().filter(|(_, value)| !value.trim().is_empty());
    named.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value.trim().to_owned()))).collect()
}

/// Each request has a deadline of its own, by its size. An address is plain HTTP only if it says so.
pub(super) fn client_options() -> ClientOptions {
    ClientOptions::new().with_timeout_disabled().with_connect_timeout(CONNECT_TIMEOUT).with_allow_http(true)
}

/// The client's own quick retries, within each of our tries.
pub(super) fn quick_retries() -> RetryConfig {
    RetryConfig { backoff: BackoffConfig::default(), max_retries: 2, retry_timeout: Duration::from_secs(3) }
}

/// Refuses a bucket's name that would change the address of which it becomes a part.
pub(super) fn checked_name<'a>(root: &Location, name: &'a str) -> Result<&'a str> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-._$".contains(c));
    match is_plain && name.chars().any(|c| c.is_ascii_alphanumeric()) {
        true => Ok(name),
        false => Err(Error::invalid(format!("a {}:// location needs the name of a bucket", root.scheme()))),
    }
}

/// The address that a setting gives. The refusal does not quote it, since it may hold a password.
pub(super) fn endpoint(setting: &str, text: &str, is_secure: bool) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { ["http://", "https://"][usize::from(is_secure)] };
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && url.query().is_none();
    let url = Url::parse(&format!("{scheme}{text}")).ok().filter(is_plain);
    url.ok_or_else(|| Error::invalid(format!("{setting} must be an address such as https://host:port")))
}

/// The credentials among the options. The client panics on one that no HTTP header can hold.
pub(super) fn secrets<K: Hash + Eq>(options: &HashMap<K, String>, keys: &[K]) -> Result<Vec<String>> {
    let secrets: Vec<_> = keys.iter().filter_map(|key| options.get(key).cloned()).collect();
    match secrets.iter().any(|secret| secret.contains(char::is_control)) {
        true => Err(Error::invalid("a credential for storage has a line break or another control character")),
        false => Ok(secrets),
    }
}

pub(super) fn unusable<'a>(
    root: &'a Location,
    secrets: &'a [String],
) -> impl FnOnce(object_store::Error) -> Error + 'a {
    move |error| {
        let cause = secrets.iter().fold(error.to_string(), |cause, secret| cause.replace(secret, "***"));
        Error::invalid(format!("the settings for {root} cannot be used: {cause}"))
    }
}

#[cfg(test)]
pub(super) fn properties(pairs: &[(&str, &str)]) -> Properties {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}
