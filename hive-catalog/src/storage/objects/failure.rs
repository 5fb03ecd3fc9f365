//! Words a failed request as its address and its cause.
//!
//! The client's own text is never passed on: it quotes the service's answer, and that can quote the credentials.

use std::error::Error;
use std::io::{self, ErrorKind};

use object_store::client::HttpError;
use url::Url;

use crate::storage::network::{Failure, Outlook};

/// The paths at which a cloud's machine hands out its credentials.
const CREDENTIAL_PATHS: [&str; 4] = ["/latest/api/", "/latest/meta-data/", "/computeMetadata/", "/metadata/identity/"];

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

pub(super) fn explain(error: &object_store::Error, address: &str, secrets: &[String]) -> Failure {
    let causes = || std::iter::successors(Some(error as &(dyn Error + 'static)), |&cause| cause.source());
    let (text, innermost) = (error.to_string(), causes().last().map(ToString::to_string).unwrap_or_default());
    let url = text.split_whitespace().filter(|word| word.starts_with("http")).find_map(|word| Url::parse(word).ok());
    let asked = url.as_ref().map_or(address.to_owned(), |url| url.origin().ascii_serialization());
    let status = between(&text, "status code: ", ":");
    let element = |name| between(&text, &format!("<{name}>"), "</").and_then(|text| text.lines().next());
    let details = status.into_iter().chain(element("Code")).chain(element("Message")).collect::<Vec<_>>().join(": ");
    let is_busy = |status: &str| ["5", "408", "429"].iter().any(|start| status.starts_with(start));
    let (outlook, mut message) = match status {
        Some(status) if is_busy(status) && !status.starts_with("501") => {
            (Outlook::Passing, format!("{asked} answered {details}"))
        }
        None if causes().any(|cause| cause.is::<HttpError>()) => {
            (Outlook::Unanswered, format!("{asked} cannot be reached: {innermost}"))
        }
        _ if details.is_empty() => (Outlook::Lasting, format!("{asked}: {innermost}")),
        _ => (Outlook::Lasting, format!("{asked} answered {details}")),
    };
    let mut kind = match error {
        object_store::Error::NotFound { .. } => ErrorKind::NotFound,
        object_store::Error::PermissionDenied { .. } => ErrorKind::PermissionDenied,
        _ => ErrorKind::Other,
    };
    if url.is_some_and(|url| CREDENTIAL_PATHS.iter().any(|path| url.path().starts_with(path))) {
        message = format!("no setting or environment variable gives credentials, nor does this machine: {message}");
        kind = ErrorKind::Other;
    }
    let message = secrets.iter().fold(message, |message, secret| message.replace(secret, "***"));
    Failure { error: io::Error::new(kind, message), outlook }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(answer: &str) -> (String, Outlook) {
        let source = format!("Error performing GET http://127.0.0.1:9/b?list-type=2 in 1ms - {answer}").into();
        let failure = explain(&object_store::Error::Generic { store: "S3", source }, "", &["AKIA7".to_owned()]);
        (failure.error.to_string(), failure.outlook)
    }

    #[test]
    fn only_the_code_and_message_of_an_answer_are_shown() {
        let refusal = "Server returned non-2xx status code: 403 Forbidden: <Error><Code>Denied</Code><Message>not AKIA7\
                       </Message><CanonicalRequest>x-amz-security-token:t0ken</CanonicalRequest></Error>";
        let shown = "http://127.0.0.1:9 answered 403 Forbidden: Denied: not ***";
        assert_eq!(explained(refusal), (shown.to_owned(), Outlook::Lasting));
        assert_eq!(explained("Server returned non-2xx status code: 503 Service Unavailable: ").1, Outlook::Passing);
    }
}
