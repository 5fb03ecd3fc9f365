//! S3 and its likes, configured by the `fs.s3a.*` settings and the `AWS_*` variables.

use std::collections::HashMap;

use hive_serde::Properties;
use object_store::ClientConfigKey;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, resolve_bucket_region};
use url::{Host, Url};

use super::Bucket;
use super::configuration::{self, checked_name, client_options, from_environment, given, quick_retries, unusable};
use super::failure::explain;
use crate::options::{duration_setting, number_setting, size_setting};
use crate::storage::network::{Patience, block_on};
use crate::{Error, Location, Result};

const ENDPOINT: &str = "fs.s3a.endpoint";
const PROVIDER: &str = "fs.s3a.aws.credentials.provider";
const TIMEOUT: &str = "fs.s3a.connection.timeout";
const CREDENTIALS: [Key; 3] = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token];
const LARGEST_COPY: u64 = 5 << 30;
const LEAST_PART: u64 = 5 << 20;
const LARGEST_PART: u64 = 512 << 20;

type Options = HashMap<Key, String>;

pub(super) fn connect(root: &Location, settings: &Properties, environment: &Properties) -> Result<Bucket> {
    let name = checked_name(root, root.authority())?;
    let settings = &for_bucket(settings, name);
    let mut options = options(name, settings, environment)?;
    let secrets = configuration::secrets(&options, &CREDENTIALS)?;
    if !options.contains_key(&Key::Region) && !options.contains_key(&Key::Endpoint) {
        options.insert(Key::Region, find_region(root, name)?);
    }
    let address = match (options.get(&Key::Endpoint), options.get(&Key::Region)) {
        (Some(endpoint), _) => endpoint.clone(),
        (None, region) => format!("https://s3.{}.amazonaws.com", region.cloned().unwrap_or_default()),
    };
    let builder = AmazonS3Builder::new().with_client_options(client_options()).with_retry(quick_retries());
    let builder = options.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value));
    let store = builder.with_bucket_name(name).build().map_err(unusable(root, &secrets))?;

    let mut bucket = Bucket::new(store, name, address);
    (bucket.secrets, bucket.largest_copy) = (secrets, LARGEST_COPY);
    let part_bytes = size_setting(settings, "fs.s3a.multipart.size")?;
    bucket.part_bytes = part_bytes.unwrap_or(bucket.part_bytes).clamp(LEAST_PART, LARGEST_PART);
    let patience = &mut bucket.patience;
    patience.retries = number_setting(settings, "fs.s3a.retry.limit", patience.retries.into())? as u32;
    let timeout = match given(settings, TIMEOUT).and_then(|text| text.parse().ok()) {
        Some(millis) => std::time::Duration::from_millis(millis),
        None => duration_setting(settings, TIMEOUT, patience.timeout)?,
    };
    patience.timeout = if timeout.is_zero() { patience.timeout } else { timeout };
    Ok(bucket)
}

/// Puts each `fs.s3a.bucket.NAME.key` in the place of `fs.s3a.key`.
fn for_bucket(settings: &Properties, name: &str) -> Properties {
    let prefix = format!("fs.s3a.bucket.{name}.");
    let own = settings
        .iter()
        .filter_map(|(key, value)| Some((format!("fs.s3a.{}", key.strip_prefix(&prefix)?), value.clone())));
    settings.clone().into_iter().chain(own).collect()
}

fn is(settings: &Properties, key: &str, word: &str) -> bool {
    given(settings, key).is_some_and(|value| value.eq_ignore_ascii_case(word))
}

fn options(bucket: &str, settings: &Properties, environment: &Properties) -> Result<Options> {
    let mut options = from_environment(environment);
    set_credentials(&mut options, settings, environment)?;
    set_address(&mut options, bucket, settings)?;
    set_encryption(&mut options, settings)?;
    if is(settings, "fs.s3a.requester.pays.enabled", "true") {
        options.insert(Key::RequestPayer, "true".to_owned());
    }
    if let Some(host) = given(settings, "fs.s3a.proxy.host") {
        let port = given(settings, "fs.s3a.proxy.port").unwrap_or("80");
        let mut proxy = configuration::endpoint("fs.s3a.proxy.host", &format!("{host}:{port}"), false)?;
        // Neither can fail for an address that has a host.
        let _ = proxy.set_username(given(settings, "fs.s3a.proxy.username").unwrap_or_default());
        let _ = proxy.set_password(given(settings, "fs.s3a.proxy.password"));
        options.insert(Key::Client(ClientConfigKey::ProxyUrl), proxy.into());
    }
    Ok(options)
}

fn set_credentials(options: &mut Options, settings: &Properties, environment: &Properties) -> Result<()> {
    let setting = |current: &str, old: &str| {
        let keys = [format!("fs.s3a.{current}"), format!("fs.s3.{old}"), format!("fs.s3n.{old}")];
        keys.iter().find_map(|key| given(settings, key))
    };
    let provider = given(settings, PROVIDER).unwrap_or_default();
    if provider.contains("AssumedRole") {
        return Err(Error::Unsupported(format!("{PROVIDER}={provider}")));
    }
    match (setting("access.key", "awsAccessKeyId"), setting("secret.key", "awsSecretAccessKey")) {
        _ if provider.split(',').next().is_some_and(|first| first.contains("Anonymous")) => {
            options.insert(Key::SkipSignature, "true".to_owned());
        }
        (Some(id), Some(secret)) => {
            options.remove(&Key::Token);
            options.extend([(Key::AccessKeyId, id.to_owned()), (Key::SecretAccessKey, secret.to_owned())]);
            options.extend(given(settings, "fs.s3a.session.token").map(|token| (Key::Token, token.to_owned())));
        }
        (None, None) => {}
        _ => return Err(Error::invalid("fs.s3a.access.key and fs.s3a.secret.key must be given together")),
    }
    let sources = [
        Key::AccessKeyId,
        Key::SkipSignature,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
    ];
    if is(environment, "AWS_EC2_METADATA_DISABLED", "true") && !sources.iter().any(|key| options.contains_key(key)) {
        return Err(Error::invalid(
            "S3 needs credentials: set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and \
             AWS_SECRET_ACCESS_KEY",
        ));
    }
    Ok(())
}

fn set_address(options: &mut Options, bucket: &str, settings: &Properties) -> Result<()> {
    let is_secure = !is(settings, "fs.s3a.connection.ssl.enabled", "false");
    let of_environment = options.remove(&Key::S3Endpoint).or(options.remove(&Key::Endpoint));
    let set = given(settings, ENDPOINT).filter(|endpoint| !endpoint.ends_with("s3.amazonaws.com"));
    let endpoint = match (set, &of_environment) {
        (Some(text), _) => Some(configuration::endpoint(ENDPOINT, text, is_secure)?),
        (None, Some(text)) => Some(configuration::endpoint("AWS_ENDPOINT_URL", text, is_secure)?),
        (None, None) => None,
    };
    let region = given(settings, "fs.s3a.endpoint.region").or(endpoint.as_ref().and_then(region_in)).map(str::to_owned);
    let region = region.or(options.remove(&Key::Region)).or(options.remove(&Key::DefaultRegion));
    if region.as_ref().is_some_and(|region| !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))) {
        return Err(Error::invalid("the region for S3 must be a name such as eu-west-1"));
    }
    options.extend(region.map(|region| (Key::Region, region)));

    // As in Hadoop, the bucket is part of the host's name wherever it can be.
    let has_domain = |url: &Url| matches!(url.host(), Some(Host::Domain(domain)) if domain.contains('.'));
    let is_in_host = !is(settings, "fs.s3a.path.style.access", "true")
        && bucket.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && endpoint.as_ref().is_none_or(|url| set.is_some() && has_domain(url));
    options.insert(Key::VirtualHostedStyleRequest, is_in_host.to_string());
    let text = endpoint.map(|url| url.as_str().trim_end_matches('/').to_owned());
    let text = text.map(|text| if is_in_host { text.replacen("://", &format!("://{bucket}."), 1) } else { text });
    options.extend(text.map(|text| (Key::Endpoint, text)));
    Ok(())
}

/// As in `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` and `….s3.eu-west-1.vpce.amazonaws.com`.
fn region_in(endpoint: &Url) -> Option<&str> {
    let name = endpoint.host_str()?.split_once(".amazonaws.com")?.0.trim_end_matches(".vpce").rsplit('.').next()?;
    Some(name.trim_start_matches("s3-")).filter(|name| name.matches('-').count() >= 2)
}

fn find_region(root: &Location, bucket: &str) -> Result<String> {
    let (bucket, patience) = (bucket.to_owned(), Patience::new("https://s3.amazonaws.com".to_owned()));
    let found = block_on(async move {
        let ask = || async {
            let found = resolve_bucket_region(&bucket, &client_options()).await;
            found.map_err(|error| explain(&error, &patience.address, &[]))
        };
        patience.repeating(0, ask).await
    });
    found.map_err(Error::io("find the region of", &format_args!("{root} (fs.s3a.endpoint.region would give it)")))
}

fn set_encryption(options: &mut Options, settings: &Properties) -> Result<()> {
    let either = |new, old| given(settings, new).or(given(settings, old));
    let algorithm = either("fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm");
    let Some(algorithm) = algorithm else { return Ok(()) };
    let (name, key_option) = match algorithm.to_ascii_uppercase().as_str() {
        "AES256" => ("AES256", "sse_kms_key_id"),
        "SSE-KMS" => ("aws:kms", "sse_kms_key_id"),
        "DSSE-KMS" => ("aws:kms:dsse", "sse_kms_key_id"),
        "SSE-C" => ("sse-c", "sse_customer_key_base64"),
        _ => return Err(Error::Unsupported(format!("the encryption {algorithm} of S3"))),
    };
    let key = either("fs.s3a.encryption.key", "fs.s3a.server-side-encryption.key").map(|key| (key_option, key));
    // The client has no public constants for these options.
    for (option, value) in key.into_iter().chain([("server_side_encryption", name)]) {
        options.insert(option.parse().map_err(|_| Error::Unsupported(option.to_owned()))?, value.to_owned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::configuration::properties;
    use super::*;

    fn chosen(settings: &[(&str, &str)], environment: &[(&str, &str)], key: Key) -> Option<String> {
        options("b", &for_bucket(&properties(settings), "b"), &properties(environment)).unwrap().remove(&key)
    }

    #[test]
    fn a_buckets_own_settings_go_before_the_general_ones_and_those_before_the_environment() {
        let environment = [("AWS_ACCESS_KEY_ID", "e"), ("AWS_SECRET_ACCESS_KEY", "e"), ("AWS_SESSION_TOKEN", "e")];
        let general = [("fs.s3a.access.key", "g"), ("fs.s3a.secret.key", "g"), ("fs.s3a.bucket.bb.access.key", "x")];
        let own = [&general[..], &[("fs.s3a.bucket.b.access.key", "own")]].concat();
        let id = |settings| chosen(settings, &environment, Key::AccessKeyId).unwrap();
        assert_eq!([id(&[]), id(&general), id(&own)], ["e", "g", "own"]);
        assert_eq!(chosen(&general, &environment, Key::Token), None);
    }

    #[test]
    fn endpoints_are_read_as_hadoop_reads_them() {
        let endpoint = |settings: &[(&str, &str)]| chosen(settings, &[], Key::Endpoint);
        assert_eq!(endpoint(&[(ENDPOINT, "s3.amazonaws.com")]), None);
        assert_eq!(endpoint(&[(ENDPOINT, "store.example")]).unwrap(), "https://b.store.example");
        let by_path = [(ENDPOINT, "store.example:9/"), ("fs.s3a.path.style.access", "true")];
        assert_eq!(endpoint(&by_path).unwrap(), "https://store.example:9");
        let plain = [(ENDPOINT, "127.0.0.1:9"), ("fs.s3a.connection.ssl.enabled", "false")];
        assert_eq!(endpoint(&plain).unwrap(), "http://127.0.0.1:9");
        let region = chosen(&[(ENDPOINT, "s3.eu-west-1.amazonaws.com")], &[("AWS_REGION", "us-east-2")], Key::Region);
        assert_eq!(region.unwrap(), "eu-west-1");
    }

    #[test]
    fn encryption_is_applied_or_refused() {
        let kms = [("fs.s3a.server-side-encryption-algorithm", "SSE-KMS"), ("fs.s3a.encryption.key", "arn")];
        assert_eq!(chosen(&kms, &[], "sse_kms_key_id".parse().unwrap()).unwrap(), "arn");
        assert!(options("b", &properties(&[("fs.s3a.encryption.algorithm", "CSE-KMS")]), &Properties::new()).is_err());
    }
}
