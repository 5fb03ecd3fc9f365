//! URLs as `java.net.URL` splits them: nothing is decoded or normalised.

use std::net::Ipv6Addr;

use crate::Function;
use crate::bind::{Optional, TEXT};
use crate::string::tuple::{Cells, tuple};

pub(crate) const FUNCTIONS: &[Function] = &[Function::scalar("parse_url", "UDFParseUrl", |call| {
    call.map_text((TEXT, TEXT, Optional(TEXT)), |(url, part, key), out| {
        let url = Url::parse(url)?;
        let found = match key {
            Some(key) => url.parameter(key).filter(|_| part == "QUERY"),
            None => url.part(part),
        };
        found.map(|text| out.push_str(text))
    })
})
.doc(
    "parse_url(url, part[, key])",
    "The HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO of a URL, or the value of a key in its QUERY.",
)
.example("parse_url('https://example.org/t?from=Oslo&to=Kiel', 'QUERY', 'to')", "Kiel"),
Function::table("parse_url_tuple", "GenericUDTFParseUrlTuple", |call| tuple(call, parts))
    .doc("parse_url_tuple(url, part, ...)", "One row with the parts that parse_url knows. QUERY:key is the value of a key.")
    .example("parse_url_tuple('https://example.org/t?to=Kiel', 'HOST', 'QUERY:to')", "example.org\tKiel")];

/// Java refuses any other.
const PROTOCOLS: [&str; 7] = ["http", "https", "ftp", "file", "jar", "mailto", "netdoc"];

fn parts(url: &str, cells: &mut Cells<'_>) {
    if let Some(url) = Url::parse(url) {
        cells.fill(|part, out| {
            let found = part.strip_prefix("QUERY:").map_or_else(|| url.part(part), |key| url.parameter(key));
            found.map(|text| out.push_str(text))
        });
    }
}

struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: &'a str,
    /// The path and the query.
    file: &'a str,
    fragment: Option<&'a str>,
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (mut scheme, mut rest) = text.trim_matches(|letter| letter <= ' ').split_once(':')?;
        if scheme.eq_ignore_ascii_case("url") {
            (scheme, rest) = rest.split_once(':')?;
        }
        let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
        let (rest, fragment) = rest.split_once('#').map_or((rest, None), |(rest, fragment)| (rest, Some(fragment)));
        let (authority, file) = match rest.strip_prefix("//").filter(|rest| !rest.starts_with("//")) {
            Some(rest) => {
                let (authority, file) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                (Some(authority), file)
            }
            None => (None, rest),
        };
        let (user, address) = match authority.unwrap_or_default().split_once('@') {
            Some((_, address)) if address.contains('@') => (None, ""),
            Some((user, address)) => (Some(user), address),
            None => (None, authority.unwrap_or_default()),
        };
        Some(Self { protocol, authority, user, host: host_of(address)?, file, fragment })
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => Some(self.protocol),
            "AUTHORITY" => self.authority,
            "USERINFO" => self.user,
            "HOST" => Some(self.host),
            "FILE" => Some(self.file),
            "PATH" => self.file.split('?').next(),
            "QUERY" => self.file.split_once('?').map(|(_, query)| query),
            "REF" => self.fragment,
            _ => None,
        }
    }

    fn parameter(&self, key: &str) -> Option<&'a str> {
        self.part("QUERY")?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

/// The host of `host[:port]`, if both are well formed.
fn host_of(address: &str) -> Option<&str> {
    let end = match address.strip_prefix('[') {
        Some(rest) => {
            let (literal, _) = rest.split_once(']')?;
            literal.split('%').next()?.parse::<Ipv6Addr>().ok().map(|_| literal.len() + 2)?
        }
        None => address.find(':').unwrap_or(address.len()),
    };
    let (host, port) = address.split_at(end);
    let is_port = |digits: &str| digits.is_empty() || digits.parse::<i32>().is_ok_and(|port| port >= -1);
    (port.is_empty() || port.strip_prefix(':').is_some_and(is_port)).then_some(host)
}
