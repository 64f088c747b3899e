//! Where summaries come from, and how that server is spoken to.

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::{Method, Request, Uri};
use serde_json::{Value, json};
use snugfit::SummaryRequest;

use super::Failure;
use crate::client::base_url;

/// The APIs that a summariser may speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// OpenAI's Chat Completions, as most servers offer it.
    OpenAiChat,
    /// Anthropic's Messages.
    Anthropic,
}

/// Why an endpoint cannot be used. It repeats neither the URL nor the key, as both may be secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EndpointError {
    /// The URL is malformed or has another scheme.
    #[error("expected a URL that starts with http:// or https://")]
    Url,
    /// The URL has a user name or password.
    #[error("the URL holds credentials; give an API key instead")]
    Credentials,
    /// An upstream's URL has a query.
    #[error("expected a URL without a query; clients send their own")]
    Query,
    /// The key cannot be sent in a header.
    #[error("the API key is empty or has characters that a header cannot hold")]
    Key,
}

/// A model on a server.
#[derive(Clone)]
pub struct Endpoint {
    uri: Uri,
    api: Api,
    headers: HeaderMap,
    pub(super) model: String,
}

impl Endpoint {
    /// `url` is a base URL as the provider's SDK takes it, or the whole URL of the call. Without
    /// `api`, it is Anthropic's if the URL says so.
    ///
    /// # Errors
    /// If the URL or the key cannot be used.
    pub fn new(url: &str, api: Option<Api>, model: &str, key: Option<&str>) -> Result<Self, EndpointError> {
        let (scheme, authority, base) = base_url(url)?;
        let path = base.path().trim_end_matches('/');
        let is_anthropic = path.ends_with("/messages") || authority.host() == "api.anthropic.com";
        let api = api.unwrap_or(if is_anthropic { Api::Anthropic } else { Api::OpenAiChat });
        let rest = match api {
            Api::OpenAiChat if path.ends_with("/chat/completions") => "",
            Api::OpenAiChat if path.is_empty() => "/v1/chat/completions",
            Api::OpenAiChat => "/chat/completions",
            Api::Anthropic if path.ends_with("/messages") => "",
            Api::Anthropic if path.ends_with("/v1") => "/messages",
            Api::Anthropic => "/v1/messages",
        };
        let query = base.query().map(|query| format!("?{query}")).unwrap_or_default();
        let uri =
            format!("{scheme}://{authority}{path}{rest}{query}").parse().map_err(|_| EndpointError::Url)?;
        Ok(Self { uri, api, headers: headers(api, key)?, model: model.into() })
    }

    pub(super) fn request(&self, summary: &SummaryRequest) -> Request<Full<Bytes>> {
        let user = json!({"role": "user", "content": summary.text});
        let mut body = match self.api {
            Api::OpenAiChat => {
                json!({"messages": [{"role": "system", "content": summary.instructions}, user]})
            }
            Api::Anthropic => json!({"system": summary.instructions, "messages": [user]}),
        };
        body["model"] = self.model.as_str().into();
        body[self.limit_field()] = summary.max_tokens.into();
        let mut request = Request::new(Full::from(body.to_string()));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.uri.clone();
        *request.headers_mut() = self.headers.clone();
        request
    }

    /// OpenAI's newer models refuse `max_tokens`, and many other servers know no other name for it.
    fn limit_field(&self) -> &'static str {
        let host = self.uri.host().unwrap_or_default();
        let is_openai = host.ends_with(".openai.com") || host.ends_with(".azure.com");
        if is_openai && self.api == Api::OpenAiChat { "max_completion_tokens" } else { "max_tokens" }
    }

    /// The text of a reply that the model finished.
    pub(super) fn read(&self, reply: &[u8]) -> Result<String, Failure> {
        let reply: Value = serde_json::from_slice(reply).map_err(|_| Failure::Shape)?;
        let (content, stop) = match self.api {
            Api::OpenAiChat => {
                (&reply["choices"][0]["message"]["content"], &reply["choices"][0]["finish_reason"])
            }
            Api::Anthropic => (&reply["content"], &reply["stop_reason"]),
        };
        match (stop.as_str(), content) {
            (Some("length" | "max_tokens" | "model_context_window_exceeded"), _) => Err(Failure::CutShort),
            (Some("content_filter" | "refusal" | "error"), _) => Err(Failure::Declined),
            (_, Value::String(text)) => Ok(text.clone()),
            (_, Value::Array(parts)) => Ok(parts
                .iter()
                .filter(|part| part["type"] == "text")
                .filter_map(|part| part["text"].as_str())
                .collect()),
            _ => Err(Failure::Shape),
        }
    }
}

fn headers(api: Api, key: Option<&str>) -> Result<HeaderMap, EndpointError> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    // A key that was read from a file often ends in a line break.
    let Some(key) = key.map(str::trim) else { return Ok(headers) };
    let secret = |value: &str| {
        let mut value =
            HeaderValue::from_str(value).ok().filter(|_| !key.is_empty()).ok_or(EndpointError::Key)?;
        value.set_sensitive(true);
        Ok(value)
    };
    match api {
        Api::OpenAiChat => headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}"))?),
        Api::Anthropic => headers.insert("x-api-key", secret(key)?),
    };
    Ok(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_and_a_whole_one_lead_to_the_same_call() {
        for (url, api, called) in [
            ("http://host:1", None, "http://host:1/v1/chat/completions"),
            ("http://[::1]/v1/", None, "http://[::1]/v1/chat/completions"),
            ("https://host/beta/openai?v=2", None, "https://host/beta/openai/chat/completions?v=2"),
            ("https://host/chat/completions", None, "https://host/chat/completions"),
            ("https://api.anthropic.com", None, "https://api.anthropic.com/v1/messages"),
            ("https://host/v1", Some(Api::Anthropic), "https://host/v1/messages"),
            ("https://host/v1/messages", None, "https://host/v1/messages"),
        ] {
            assert_eq!(Endpoint::new(url, api, "m", None).unwrap().uri, called);
        }
    }

    #[test]
    fn only_openai_gets_its_newer_name_for_the_limit() {
        let field = |url| Endpoint::new(url, None, "m", None).unwrap().limit_field();
        assert_eq!(field("https://api.openai.com/v1"), "max_completion_tokens");
        assert_eq!(field("http://localhost:11434/v1"), "max_tokens");
    }

    #[test]
    fn unusable_urls_and_keys_are_refused() {
        let error = |url, key| Endpoint::new(url, None, "m", key).err();
        for url in ["", "host:80", "/v1", "ftp://host", "http://host:99999", "http://:80"] {
            assert_eq!(error(url, None), Some(EndpointError::Url), "{url}");
        }
        assert_eq!(error("http://me:pw@host", None), Some(EndpointError::Credentials));
        for key in [" ", "a\r\nb: c"] {
            assert_eq!(error("http://host", Some(key)), Some(EndpointError::Key));
        }
    }
}
