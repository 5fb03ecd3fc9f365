//! `jdbc:hive2://host:port/database;option=value?setting=value#variable=value`

use std::str::FromStr;

use hive_serde::Properties;

use super::ClientError;

/// Options of Hive's driver that choose a way to connect which we lack.
const UNSUPPORTED_OPTIONS: [(&str, &str); 5] = [
    ("principal", "Kerberos"),
    ("servicediscoverymode", "discovery through ZooKeeper"),
    ("twoway", "TLS with client certificates"),
    ("initfile", "initFile (use -i)"),
    ("mode", "HPL/SQL"),
];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Url {
    /// The host and port. `None` asks for a session inside this process.
    pub address: Option<(String, u16)>,
    pub database: String,
    /// By their names in lower case.
    pub options: Properties,
    pub settings: Properties,
    pub variables: Properties,
}

impl Url {
    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn has(&self, name: &str, value: &str) -> bool {
        self.option(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }
}

impl FromStr for Url {
    type Err = ClientError;

    /// Errors do not repeat the URL, which may hold a password.
    fn from_str(text: &str) -> Result<Self, ClientError> {
        let malformed = || ClientError::new("the URL must look like jdbc:hive2://HOST:PORT/DATABASE");
        let rest = text.trim_matches(['"', '\'']).strip_prefix("jdbc:hive2://").ok_or_else(malformed)?;
        let (rest, variables) = pairs_after(rest, '#');
        let (rest, settings) = pairs_after(rest, '?');
        let (rest, options) = pairs_after(rest, ';');
        let options = options.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)).collect();
        let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
        let mut url = Self { address: None, database: database.to_owned(), options, settings, variables };
        if let Some((_, feature)) =
            UNSUPPORTED_OPTIONS.iter().find(|(name, _)| url.option(name).is_some() && !url.has(name, "false"))
        {
            return Err(ClientError::new(format!("{feature} is not supported")));
        }
        if let Some(method) = url
            .option("auth")
            .filter(|_| !["nosasl", "none", "ldap", "plain", "custom"].iter().any(|known| url.has("auth", known)))
        {
            return Err(ClientError::new(format!("auth={method} is not supported")));
        }
        if !authority.is_empty() {
            let (host, port) =
                authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, "10000"));
            url.address = Some((host.trim_matches(['[', ']']).to_owned(), port.parse().map_err(|_| malformed())?));
        }
        Ok(url)
    }
}

/// The text before `mark`, and the pairs after it.
fn pairs_after(text: &str, mark: char) -> (&str, Properties) {
    let (before, after) = text.split_once(mark).unwrap_or((text, ""));
    let pairs = after.split(';').filter_map(|pair| pair.split_once('='));
    (before, pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_is_read() {
        let url: Url =
            r#""jdbc:hive2://[::1]:9/sales;transportMode=http;auth=noSasl?a=1;b=x=y#day=2""#.parse().unwrap();
        assert_eq!((url.address.clone(), url.database.as_str()), (Some(("::1".to_owned(), 9)), "sales"));
        assert!(url.has("transportmode", "HTTP"));
        assert_eq!((url.settings["b"].as_str(), url.variables["day"].as_str()), ("x=y", "2"));
        assert_eq!("jdbc:hive2://".parse::<Url>().unwrap().address, None);
    }

    #[test]
    fn other_ways_to_connect_are_refused_by_name() {
        let refusal = |url: &str| url.parse::<Url>().err().unwrap().to_string();
        assert!(refusal("jdbc:hive2://localhost/;principal=hive/_HOST@REALM").contains("Kerberos"));
        assert!(refusal("jdbc:hive2://localhost/;auth=browser").contains("auth=browser"));
        assert!(refusal("localhost:10000").contains("jdbc:hive2://"));
    }
}
