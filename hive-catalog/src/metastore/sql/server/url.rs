//! The JDBC address of a database, and the login for it.

use std::collections::HashMap;
use std::fmt;

use hive_serde::Properties;
use itertools::Itertools;

use crate::backend::DATABASE_URL;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    MySql,
    Postgres,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Encryption {
    Off,
    IfOffered,
    /// With any certificate, as JDBC's `require` has it.
    Required,
    /// With a certificate for the host's name, by the authority in this file or else by a well-known one.
    Verified(Option<String>),
}

#[derive(Clone)]
pub(crate) struct DatabaseUrl {
    pub(super) product: Product,
    /// Tried in order.
    pub(super) hosts: Vec<(String, u16)>,
    pub(super) database: String,
    pub(super) schema: Option<String>,
    pub(super) user: String,
    pub(super) password: Option<String>,
    pub(super) encryption: Encryption,
    pub(super) creates_database: bool,
}

/// The refusal of a URL that a site file has for Hive's own use.
pub(super) fn hives_own(database: &str) -> Error {
    Error::invalid(format!(
        "{DATABASE_URL} names {database}; it was left untouched. To use those tables, start Hive's metastore \
         service and set hive.metastore.uris to its address. For a new catalog, name an empty MySQL or PostgreSQL \
         database, or pass --hiveconf {DATABASE_URL}= for the embedded one"
    ))
}

/// The URL may hold a password, so no message repeats it.
fn malformed(problem: &str) -> Error {
    Error::invalid(format!("{DATABASE_URL} {problem}; it should look like jdbc:postgresql://HOST:PORT/DATABASE"))
}

impl DatabaseUrl {
    pub fn parse(text: &str, settings: &Properties) -> Result<Self> {
        let driver = text.strip_prefix("jdbc:").and_then(|rest| rest.split_once(':'));
        let (product, default_port, rest) = match driver.ok_or_else(|| malformed("is not a JDBC URL"))? {
            ("mysql" | "mariadb", rest) => (Product::MySql, 3306, rest),
            ("postgresql", rest) => (Product::Postgres, 5432, rest),
            ("derby", _) => return Err(hives_own("a Derby database, which only Hive can open")),
            _ => return Err(hives_own("a database other than MySQL, MariaDB or PostgreSQL")),
        };
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let address = address.strip_prefix("//").ok_or_else(|| malformed("names no host"))?;
        let (hosts, database) = (address.split_once('/').filter(|(_, name)| !name.is_empty()))
            .ok_or_else(|| malformed("names no database"))?;
        if address.contains(['@', ';']) {
            return Err(malformed("has a login or an option before its ?"));
        }
        let host = |text| {
            let url = url::Url::parse(&format!("jdbc://{text}")).ok()?;
            Some((url.host_str()?.trim_matches(['[', ']']).to_owned(), url.port().unwrap_or(default_port)))
        };
        let hosts =
            hosts.split(',').map(host).collect::<Option<_>>().ok_or_else(|| malformed("has a bad host or port"))?;
        let options = url::form_urlencoded::parse(query.as_bytes());
        let options: HashMap<_, _> = options.map(|(key, value)| (key.to_lowercase(), value.into_owned())).collect();
        let login =
            |option: &str, key: &str| options.get(option).or(settings.get(key)).filter(|v| !v.is_empty()).cloned();
        let user = login("user", "javax.jdo.option.ConnectionUserName");
        Ok(Self {
            product,
            hosts,
            database: database.to_owned(),
            schema: options.get("currentschema").cloned(),
            user: user.ok_or_else(|| Error::invalid("javax.jdo.option.ConnectionUserName is not set"))?,
            password: login("password", "javax.jdo.option.ConnectionPassword"),
            encryption: encryption(&options, product)?,
            creates_database: options.get("createdatabaseifnotexist").is_some_and(|value| value == "true"),
        })
    }

    pub(super) fn unreachable(&self, cause: impl fmt::Display) -> Error {
        Error::Metastore(format!("cannot connect to {self} as {}: {cause}", self.user))
    }
}

/// What the options of the three JDBC drivers ask for.
fn encryption(options: &HashMap<String, String>, product: Product) -> Result<Encryption> {
    let option = |name: &str| options.get(name).map(|value| value.to_lowercase().replace('_', "-"));
    let flag = |name| option(name).map(|value| value != "false");
    let verified = Encryption::Verified(options.get("sslrootcert").or(options.get("serversslcert")).cloned());
    Ok(match option("sslmode").as_deref() {
        Some("disable" | "disabled") => Encryption::Off,
        Some("allow" | "prefer" | "preferred") => Encryption::IfOffered,
        Some("require" | "required" | "trust") => Encryption::Required,
        Some("verify-ca" | "verify-full" | "verify-identity") => verified,
        Some(_) => return Err(malformed("has an unknown sslmode")),
        None if flag("ssl").or(flag("usessl")) == Some(false) => Encryption::Off,
        None if flag("verifyservercertificate") == Some(true) => verified,
        None if flag("ssl") == Some(true) && product == Product::Postgres => verified,
        None if flag("usessl").or(flag("requiressl")) == Some(true) => Encryption::Required,
        None => Encryption::IfOffered,
    })
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts = self.hosts.iter().map(|(host, port)| format!("{host}:{port}")).join(",");
        write!(f, "the database {} at {hosts}", self.database)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<DatabaseUrl> {
        DatabaseUrl::parse(text, &[("javax.jdo.option.ConnectionUserName".to_owned(), "ann".to_owned())].into())
    }

    #[test]
    fn the_urls_of_site_files_are_read() {
        let url = parse("jdbc:mysql://a,[::1]:7/hive?createDatabaseIfNotExist=true&useSSL=false").unwrap();
        assert_eq!(url.hosts, [("a".to_owned(), 3306), ("::1".to_owned(), 7)]);
        assert_eq!((url.user.as_str(), url.encryption, url.creates_database), ("ann", Encryption::Off, true));
        let url = parse("jdbc:postgresql://a/d?user=bo&password=p%26q&ssl=true&sslrootcert=/Ca.pem").unwrap();
        assert_eq!((url.user.as_str(), url.password.as_deref()), ("bo", Some("p&q")));
        assert_eq!(url.encryption, Encryption::Verified(Some("/Ca.pem".to_owned())));
    }

    #[test]
    fn a_refusal_never_repeats_the_url() {
        for (text, cause) in [
            ("jdbc:derby:;databaseName=metastore_db;password=sesame", "hive.metastore.uris"),
            ("jdbc:oracle:thin:ann/sesame@host", "hive.metastore.uris"),
            ("jdbc:mysql://ann:sesame@host/d", "a login"),
            ("jdbc:mysql://host:sesame/d", "a bad host"),
            ("jdbc:mysql://host?password=sesame", "no database"),
            ("sesame", "not a JDBC URL"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("sesame"), "{message}");
        }
    }
}
