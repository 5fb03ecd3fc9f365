//! What is never shown: the values of some settings and environment variables, and the passwords in addresses.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::is_system_key;

/// Keys that hold one of these never have their value shown.
const SECRET_WORDS: [&str; 10] = [
    "password",
    "secret",
    "access.key",
    "accesskey",
    "account.key",
    "private.key",
    "encryption.key",
    "token",
    "credential",
    ".sas.",
];
const CLOUD_VARIABLES: [&str; 3] = ["AWS_", "AZURE_", "GOOGLE_"];

/// `scheme://user:PASSWORD@host`, where a port and a path are no password, and `?password=PASSWORD`.
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    let login = r#"://[^\s/:@'"]*:(?:\d+/|([^\s/'"]+|[^\s@'"]+)@)"#;
    let parameter = r#"(?:[?&;][\w.-]*(?:password|pwd|secret|token|\bsig)|[,(]password)=([^\s&;'"]+)"#;
    Regex::new(&format!("(?i){login}|{parameter}")).expect("the pattern is valid")
});

pub(crate) fn is_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let key = key.trim_start_matches("spark.hadoop.");
    (is_system_key(key) || key.starts_with("google.cloud.")) && SECRET_WORDS.iter().any(|word| key.contains(word))
}

/// Whether the environment variable holds a credential for storage.
pub(crate) fn is_secret_variable(name: &str) -> bool {
    CLOUD_VARIABLES.iter().any(|prefix| name.starts_with(prefix))
        && ["SECRET", "KEY", "TOKEN"].iter().any(|word| name.contains(word))
}

/// The value of a setting as it may be shown, if it may. The user's own keys are left as they are.
pub(crate) fn shown<'a>(key: &str, value: &'a str) -> Option<Cow<'a, str>> {
    (!is_secret(key)).then(|| if is_system_key(key) { without_passwords(value) } else { value.into() })
}

/// Puts stars in the place of each password in an address, byte for byte.
pub(crate) fn without_passwords(text: &str) -> Cow<'_, str> {
    PASSWORD.replace_all(text, |found: &Captures| {
        let (mut whole, start) = (found[0].to_owned(), found.get(0).map_or(0, |whole| whole.start()));
        if let Some(password) = found.get(1).or(found.get(2)) {
            whole.replace_range(password.start() - start..password.end() - start, &"*".repeat(password.len()));
        }
        whole
    })
}

/// A statement as it may be echoed or logged.
pub fn without_secrets(statement: &str) -> Cow<'_, str> {
    let mut assignments = statement.match_indices('=').map(|(at, _)| at);
    let is_of_secret = |at: &usize| {
        let name = statement[..*at].trim_end().rsplit(|c: char| c.is_whitespace() || c == ':').next();
        name.is_some_and(is_secret)
    };
    match assignments.find(is_of_secret) {
        Some(at) => format!("{}=***", without_passwords(&statement[..at])).into(),
        None => without_passwords(statement),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_in_addresses_become_stars() {
        for (text, expected) in [
            ("jdbc:mysql://ann:h@sh@db/x", "jdbc:mysql://ann:****@db/x"),
            ("'s3a://id:a/b@bucket/x'", "'s3a://id:***@bucket/x'"),
            (
                "jdbc:postgresql://db/x?user=a&Password=hush&ssl=true",
                "jdbc:postgresql://db/x?user=a&Password=****&ssl=true",
            ),
            ("jdbc:derby:x;password=é", "jdbc:derby:x;password=**"),
            ("hdfs://name:8020/mail=a@b", "hdfs://name:8020/mail=a@b"),
            ("abfs://box@account/x", "abfs://box@account/x"),
        ] {
            assert_eq!(without_passwords(text), expected);
        }
    }

    #[test]
    fn the_credentials_of_every_store_are_secret() {
        let keys = "fs.s3a.bucket.b.secret.key fs.s3n.awsAccessKeyId fs.s3a.server-side-encryption.key fs.azure.sas.c.a \
                    google.cloud.auth.service.account.private.key javax.jdo.option.ConnectionPassword";
        for key in keys.split(' ') {
            assert_eq!(without_secrets(&format!("SET hiveconf:{key} = a=b")), format!("SET hiveconf:{key} =***"));
        }
        assert_eq!(without_secrets("SET my.token=1"), "SET my.token=1");
    }
}
