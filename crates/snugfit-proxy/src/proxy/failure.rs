//! The proxy's own errors. None repeats anything from the request.

use std::time::Duration;

use hyper::header::{HeaderValue, RETRY_AFTER};
use hyper::{Response, StatusCode};
use serde_json::json;
use snugfit::Format;

use super::body::{Body, json_reply};

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("expected a path without `..`; use the proxy as the base URL, and not as a forward proxy")]
    BadTarget,
    #[error("no upstream is configured for this path")]
    NoUpstream,
    #[error("the proxy's own routes are GET /snugfit/health and POST /snugfit/read_more")]
    NoRoute,
    #[error("{0}")]
    BadRequest(String),
    #[error("the request's body broke off")]
    BrokenBody,
    #[error("the request is over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the request's Content-Encoding must be gzip, deflate or zstd, or absent")]
    Encoding,
    #[error("the request did not arrive within {0:?}")]
    SlowClient(Duration),
    #[error("the proxy's buffer for requests is full; try again, or raise buffer_mib")]
    Busy,
    #[error("the connection to the upstream failed ({0})")]
    Upstream(String),
    #[error("the upstream was silent for {0:?}")]
    SlowUpstream(Duration),
    #[error("the proxy failed while it read the request; this is a bug")]
    Bug,
}

impl Failure {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::BadTarget | Self::BadRequest(_) | Self::BrokenBody => StatusCode::BAD_REQUEST,
            Self::NoUpstream | Self::NoRoute => StatusCode::NOT_FOUND,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Encoding => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::SlowClient(_) => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Upstream(_) => StatusCode::BAD_GATEWAY,
            Self::SlowUpstream(_) => StatusCode::GATEWAY_TIMEOUT,
            Self::Bug => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// The message stands where the format's SDKs look for one.
    pub fn reply(&self, format: Option<Format>) -> Response<Body> {
        let message = format!("snugfit: {self}");
        let body = match format {
            Some(Format::Ollama) => json!({"error": message}),
            Some(Format::BedrockConverse) => json!({"message": message}),
            _ => json!({"type": "error", "error": {"type": "proxy_error", "message": message}}),
        };
        let mut reply = json_reply(self.status(), body.to_string());
        reply.headers_mut().insert("x-snugfit-status", HeaderValue::from_static("failed"));
        if matches!(self, Self::Busy) {
            reply.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1));
        }
        reply
    }
}
