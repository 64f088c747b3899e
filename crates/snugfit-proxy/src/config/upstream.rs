//! A server that requests go to, and which requests those are.

use hyper::Uri;
use hyper::http::uri::{Authority, Scheme};
use snugfit::Options;

use crate::EndpointError;
use crate::client::base_url;

/// Providers whose windows are in the catalogue, and who offer none of the local servers' routes.
const HOSTED: &[&str] = &[
    "amazonaws.com",
    "anthropic.com",
    "api.aws",
    "azure.com",
    "cerebras.ai",
    "cohere.com",
    "deepseek.com",
    "fireworks.ai",
    "googleapis.com",
    "groq.com",
    "mistral.ai",
    "ollama.com",
    "openai.com",
    "openrouter.ai",
    "perplexity.ai",
    "together.ai",
    "together.xyz",
    "x.ai",
];

/// A server that requests go to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Upstream {
    scheme: Scheme,
    authority: Authority,
    base_path: String,
    url: String,
    /// It gets the requests under this path, which is taken off. Empty, or without a slash at its end.
    pub prefix: String,
    /// Measure, and change nothing.
    pub observe: bool,
    /// Ask the server which window it gives a model.
    pub probe: bool,
    /// How its requests are fitted.
    pub options: Options,
    /// Options in place of those, by a model's name, or by the start of one and `*`.
    pub models: Vec<(String, Options)>,
}

impl Upstream {
    /// The server at `url`, for every path.
    ///
    /// # Errors
    /// If the URL cannot be used.
    pub fn new(url: &str, options: Options) -> Result<Self, EndpointError> {
        let (scheme, authority, base) = base_url(url)?;
        if base.query().is_some() {
            return Err(EndpointError::Query);
        }
        let base_path = base.path().trim_end_matches('/').to_owned();
        let host = authority.host().to_ascii_lowercase();
        let is_hosted = HOSTED
            .iter()
            .filter_map(|domain| host.strip_suffix(domain))
            .any(|rest| rest.is_empty() || rest.ends_with('.'));
        Ok(Self {
            url: format!("{scheme}://{authority}{base_path}"),
            scheme,
            authority,
            base_path,
            prefix: String::new(),
            observe: false,
            probe: !is_hosted,
            options,
            models: Vec::new(),
        })
    }

    /// Its URL, which holds no credential.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The upstream with the longest prefix of `path`, and what follows that prefix.
    pub(crate) fn choose<'u, 'p, U: AsRef<Self>>(all: &'u [U], path: &'p str) -> Option<(&'u U, &'p str)> {
        all.iter()
            .filter_map(|upstream| Some((upstream, below(path, &upstream.as_ref().prefix)?)))
            .min_by_key(|(_, rest)| rest.len())
    }

    /// Where a request for `path` goes. `None` if a server could read it as outside the URL's own path.
    pub(crate) fn target(&self, path: &str, query: Option<&str>) -> Option<Uri> {
        if climbs(path) {
            return None;
        }
        // Both base URLs often end in `/v1`, and no API has that twice.
        let path = below(path, &self.base_path).unwrap_or(path);
        let slash = if self.base_path.is_empty() && path.is_empty() { "/" } else { "" };
        let (mark, query) = query.map_or(("", ""), |query| ("?", query));
        self.at(format!("{}{path}{slash}{mark}{query}", self.base_path))
    }

    /// One of the server's own routes, which lie beside its `/v1`.
    pub(crate) fn beside(&self, path: &str) -> Option<Uri> {
        let root = self.base_path.strip_suffix("/v1").or(self.base_path.strip_suffix("/api"));
        self.at(format!("{}{path}", root.unwrap_or(&self.base_path)))
    }

    fn at(&self, path: String) -> Option<Uri> {
        let server = Uri::builder().scheme(self.scheme.clone()).authority(self.authority.clone());
        server.path_and_query(path).build().ok()
    }

    /// A model's own options: those under its name, or else under the longest start of it.
    pub(crate) fn options_for(&self, model: &str) -> Option<&Options> {
        let closeness = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => model.starts_with(start).then_some(start.len()),
            None => (pattern == model).then_some(usize::MAX),
        };
        let matches =
            self.models.iter().filter_map(|(pattern, options)| Some((closeness(pattern)?, options)));
        matches.max_by_key(|&(closeness, _)| closeness).map(|(_, options)| options)
    }
}

fn below<'p>(path: &'p str, prefix: &str) -> Option<&'p str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn climbs(path: &str) -> bool {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    decoded.split(['/', '\\', ';']).any(|segment| segment == "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn upstream(url: &str) -> Upstream {
        Upstream::new(url, Options::default()).unwrap()
    }

    #[test]
    fn a_path_stays_under_the_upstreams_url() {
        for (url, path, target) in [
            ("http://up", "", Some("http://up/")),
            ("http://up/", "//other/x", Some("http://up//other/x")),
            ("http://up/v1", "/v1/models", Some("http://up/v1/models")),
            ("http://up/v1", "/models", Some("http://up/v1/models")),
            ("http://up/v1", "/v1beta/a..b", Some("http://up/v1/v1beta/a..b")),
            ("http://up/team", "/../admin", None),
            ("http://up/team", "/%2E%2e%2fadmin", None),
            ("http://up/team", "/..;/admin", None),
        ] {
            let found = upstream(url).target(path, None).map(|uri| uri.to_string());
            assert_eq!(found.as_deref(), target, "{url} {path}");
        }
    }

    #[test]
    fn hosted_providers_are_not_probed() {
        assert!(!upstream("https://API.openai.com/v1").probe);
        assert!(!upstream("https://openrouter.ai/api").probe);
        assert!(upstream("https://box.ai").probe);
    }
}
