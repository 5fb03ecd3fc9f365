//! Azure's Blob and Data Lake Storage, configured by the `fs.azure.*` settings and the `AZURE_*` variables.

use std::collections::HashMap;

use hive_serde::Properties;
use object_store::azure::{AzureConfigKey as Key, MicrosoftAzureBuilder};

use super::configuration::{self, checked_name, client_options, from_environment, given, quick_retries, unusable};
use super::{Bucket, Markers};
use crate::{Error, Location, Result};

const SECRETS: [Key; 4] = [Key::AccessKey, Key::SasKey, Key::Token, Key::ClientSecret];

type Options = HashMap<Key, String>;

pub(super) fn connect(root: &Location, settings: &Properties, environment: &Properties) -> Result<Bucket> {
    let options = options(root, settings, environment)?;
    let (secrets, address) = (configuration::secrets(&options, &SECRETS)?, options[&Key::Endpoint].clone());
    let name = format!("{}@{}", options[&Key::ContainerName], options[&Key::AccountName]);
    let builder = MicrosoftAzureBuilder::new().with_client_options(client_options()).with_retry(quick_retries());
    let builder = options.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value));
    let mut bucket = Bucket::new(builder.build().map_err(unusable(root, &secrets))?, &name, address);
    (bucket.secrets, bucket.markers) = (secrets, Markers::Attribute);
    Ok(bucket)
}

fn options(root: &Location, settings: &Properties, environment: &Properties) -> Result<Options> {
    let malformed = || Error::invalid(format!("{root} is not like {}://CONTAINER@ACCOUNT.DOMAIN/", root.scheme()));
    let (container, host) = root.authority().split_once('@').ok_or_else(malformed)?;
    let (account, _) = checked_name(root, host)?.split_once('.').ok_or_else(malformed)?;
    let mut options: Options = from_environment(environment);
    // Credentials that the environment has for a named account are not for others.
    if options.get(&Key::AccountName).is_some_and(|named| named != account) {
        options.retain(|key, _| !matches!(key, Key::AccessKey | Key::SasKey | Key::Endpoint));
    }
    let credentials = credentials(container, host, settings)?;
    if !credentials.is_empty() {
        options.retain(|key, _| !SECRETS.contains(key) && *key != Key::FederatedTokenFile);
        options.extend(credentials);
    }
    // Both kinds of account serve the Blob protocol.
    let address = options.remove(&Key::Endpoint).unwrap_or_else(|| host.replacen(".dfs.", ".blob.", 1));
    let address = configuration::endpoint("AZURE_STORAGE_ENDPOINT", &address, true)?;
    options.insert(Key::Endpoint, address.as_str().trim_end_matches('/').to_owned());
    options.insert(Key::AccountName, account.to_owned());
    options.insert(Key::ContainerName, checked_name(root, container)?.to_owned());
    Ok(options)
}

fn credentials(container: &str, host: &str, settings: &Properties) -> Result<Options> {
    let hosts = [host.to_owned(), host.replacen(".dfs.", ".blob.", 1), host.replacen(".blob.", ".dfs.", 1)];
    // A key that ends with the account's host goes before the bare one.
    let setting = |key: &str| {
        let keys = hosts.iter().map(|host| format!("fs.azure.{key}.{host}")).chain([format!("fs.azure.{key}")]);
        keys.into_iter().find_map(|key| given(settings, &key))
    };
    let signature = setting(&format!("sas.{container}")).or(setting("sas.fixed.token"));
    let chosen = match setting("account.auth.type").map(str::to_ascii_lowercase).as_deref() {
        None | Some("sharedkey") => vec![(Key::AccessKey, setting("account.key")), (Key::SasKey, signature)],
        Some("sas") => vec![(Key::SasKey, signature)],
        Some("oauth") => {
            // As in https://login.microsoftonline.com/TENANT/oauth2/token.
            let login = setting("account.oauth2.client.endpoint").and_then(|url| url.split("/oauth2").next());
            let (authority, tenant) = login.and_then(|login| login.rsplit_once('/')).unzip();
            vec![
                (Key::ClientId, setting("account.oauth2.client.id")),
                (Key::ClientSecret, setting("account.oauth2.client.secret")),
                (Key::AuthorityHost, authority),
                (Key::AuthorityId, tenant.or(setting("account.oauth2.msi.tenant"))),
                (Key::FederatedTokenFile, setting("account.oauth2.token.file")),
            ]
        }
        Some(other) => return Err(Error::Unsupported(format!("fs.azure.account.auth.type={other}"))),
    };
    Ok(chosen.into_iter().filter_map(|(key, value)| Some((key, value?.to_owned()))).collect())
}

#[cfg(test)]
mod tests {
    use super::configuration::properties;
    use super::*;

    fn chosen(settings: &[(&str, &str)], environment: &[(&str, &str)]) -> Options {
        let root = Location::parse("abfss://c@a.dfs.core.windows.net/").unwrap();
        options(&root, &properties(settings), &properties(environment)).unwrap()
    }

    #[test]
    fn an_account_gets_its_own_key_and_no_other() {
        let keys = [("fs.azure.account.key", "any"), ("fs.azure.account.key.a.blob.core.windows.net", "own")];
        let options = chosen(&keys, &[("AZURE_STORAGE_TOKEN", "t")]);
        assert_eq!([&options[&Key::AccessKey], &options[&Key::Endpoint]], ["own", "https://a.blob.core.windows.net"]);
        assert!(!options.contains_key(&Key::Token));
        let of_another = [("AZURE_STORAGE_ACCOUNT_NAME", "z"), ("AZURE_STORAGE_ACCOUNT_KEY", "k")];
        assert!(!chosen(&[], &of_another).contains_key(&Key::AccessKey));
    }

    #[test]
    fn the_tenant_is_read_from_the_login_address() {
        let login = ("fs.azure.account.oauth2.client.endpoint", "https://login.example/ten/oauth2/v2.0/token");
        let options = chosen(&[("fs.azure.account.auth.type", "OAuth"), login], &[]);
        assert_eq!([&options[&Key::AuthorityHost], &options[&Key::AuthorityId]], ["https://login.example", "ten"]);
    }
}
