//! Which headers cross the proxy, and those that it adds.

use std::collections::BTreeSet;

use hyper::header::{self, AsHeaderName, HeaderMap, HeaderName, HeaderValue};
use snugfit::Report;

const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// The items of a header that is a list, over all its lines.
pub(super) fn items(headers: &HeaderMap, name: impl AsHeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

/// The compressions that were applied to a body.
pub(super) fn encodings(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    items(headers, header::CONTENT_ENCODING).filter(|name| !name.eq_ignore_ascii_case("identity"))
}

/// Removes what concerns only the connection that a message came on.
pub(super) fn strip_hop(headers: &mut HeaderMap) {
    let named: Vec<HeaderName> =
        items(headers, header::CONNECTION).filter_map(|name| name.parse().ok()).collect();
    // A chunked message's length is not the one that it states.
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
    for name in named.iter().map(HeaderName::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// Readies a request's headers for the upstream. The HTTP client sets `Host`, and the server answers `Expect`.
pub(super) fn strip_request(headers: &mut HeaderMap) {
    strip_hop(headers);
    headers.remove(header::HOST);
    headers.remove(header::EXPECT);
}

/// Removes what was true only of the body's old bytes.
pub(super) fn strip_body_facts(headers: &mut HeaderMap) {
    for name in ["content-encoding", "content-md5", "content-digest", "repr-digest", "digest"] {
        headers.remove(name);
    }
}

/// Adds one of Anthropic's betas to those that the client asked for.
pub(super) fn add_beta(headers: &mut HeaderMap, beta: &str) {
    const NAME: &str = "anthropic-beta";
    let betas: Vec<_> = items(headers, NAME).filter(|&other| other != beta).chain([beta]).collect();
    if let Ok(value) = betas.join(",").try_into() {
        headers.insert(NAME, value);
    }
}

pub(super) fn add_report(headers: &mut HeaderMap, report: Option<&Report>) {
    let status = report.map_or("unread", |report| report.status.name());
    headers.insert("x-snugfit-status", HeaderValue::from_static(status));
    let Some(report) = report else { return };
    for (name, figure) in [
        ("x-snugfit-requested", Some(report.requested)),
        ("x-snugfit-tokens", Some(report.tokens)),
        ("x-snugfit-budget", Some(report.budget).filter(|&budget| budget > 0)),
        ("x-snugfit-used", report.used),
        ("x-snugfit-retries", Some(u64::from(report.retries)).filter(|&retries| retries > 0)),
    ] {
        if let Some(figure) = figure {
            headers.insert(name, figure.into());
        }
    }
    let changes: BTreeSet<_> = report.changes.iter().map(|change| change.kind.name()).collect();
    let findings: BTreeSet<_> = report.findings.iter().map(|finding| finding.kind.name()).collect();
    for (name, kinds) in [("x-snugfit-changes", changes), ("x-snugfit-findings", findings)] {
        if !kinds.is_empty()
            && let Ok(value) = Vec::from_iter(kinds).join(", ").try_into()
        {
            headers.insert(name, value);
        }
    }
}
