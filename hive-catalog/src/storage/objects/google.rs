//! Google Cloud Storage, configured by the `fs.gs.*` settings and the `GOOGLE_*` variables.

use std::collections::HashMap;

use hive_serde::Properties;
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Key};

use super::Bucket;
use super::configuration::{self, checked_name, client_options, from_environment, given, quick_retries, unusable};
use crate::{Error, Location, Result};

const ROOT_URL: &str = "fs.gs.storage.root.url";

pub(super) fn connect(root: &Location, settings: &Properties, environment: &Properties) -> Result<Bucket> {
    let (name, options) = (checked_name(root, root.authority())?, options(settings, environment)?);
    let secrets = Vec::from_iter(options.get(&Key::ServiceAccountKey).cloned());
    let address = options.get(&Key::BaseUrl).map_or("https://storage.googleapis.com", String::as_str).to_owned();
    let builder = GoogleCloudStorageBuilder::new().with_client_options(client_options()).with_retry(quick_retries());
    let builder = options.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value));
    let store = builder.with_bucket_name(name).build().map_err(unusable(root, &secrets))?;
    let mut bucket = Bucket::new(store, name, address);
    bucket.secrets = secrets;
    Ok(bucket)
}

fn options(settings: &Properties, environment: &Properties) -> Result<HashMap<Key, String>> {
    let mut options = from_environment(environment);
    let auth = |key: &str| ["fs.gs", "google.cloud"].iter().find_map(|at| given(settings, &format!("{at}.auth.{key}")));
    let account = |key: &str| auth(&format!("service.account.{key}"));
    if let Some(file) = account("json.keyfile") {
        options.remove(&Key::ServiceAccountKey);
        options.insert(Key::ServiceAccount, file.to_owned());
    } else if let (Some(email), Some(key)) = (account("email"), account("private.key")) {
        let (id, key) = (account("private.key.id").unwrap_or_default(), key.replace("\\n", "\n"));
        let json = serde_json::json!({ "client_email": email, "private_key_id": id, "private_key": key });
        options.remove(&Key::ServiceAccount);
        options.insert(Key::ServiceAccountKey, json.to_string());
    }
    match auth("type").map(str::to_ascii_uppercase).as_deref() {
        Some("UNAUTHENTICATED") => drop(options.insert(Key::SkipSignature, "true".to_owned())),
        None | Some("SERVICE_ACCOUNT_JSON_KEYFILE" | "APPLICATION_DEFAULT" | "COMPUTE_ENGINE") => {}
        Some(other) => return Err(Error::Unsupported(format!("fs.gs.auth.type={other}"))),
    }
    let of_environment = options.remove(&Key::BaseUrl);
    if let Some(text) = given(settings, ROOT_URL).or(of_environment.as_deref()) {
        let url = configuration::endpoint(ROOT_URL, text, true)?;
        options.insert(Key::BaseUrl, url.as_str().trim_end_matches('/').to_owned());
    }
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::configuration::properties;
    use super::*;

    #[test]
    fn a_key_file_in_the_settings_replaces_a_key_in_the_environment() {
        let settings = properties(&[("google.cloud.auth.service.account.json.keyfile", "/k"), (ROOT_URL, "host:9/")]);
        let chosen = options(&settings, &properties(&[("GOOGLE_SERVICE_ACCOUNT_KEY", "{}")])).unwrap();
        assert_eq!(chosen, [(Key::ServiceAccount, "/k".into()), (Key::BaseUrl, "https://host:9".into())].into());
    }
}
