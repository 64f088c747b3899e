//! Asking llama.cpp, vLLM, Ollama or LM Studio which window it gives a model. That is seldom the
//! size that the model was trained for, which they also report.

use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::Proxy;
use super::body::whole;
use super::tenant::CREDENTIAL_HEADERS;
use crate::Upstream;

const PATIENCE: Duration = Duration::from_secs(2);
const MOST_REPLY_BYTES: usize = 1 << 20;

/// What a server said, from most to least telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    Window(u64),
    /// It is starting, or has not loaded the model.
    NotYet,
    Late,
    Nothing,
}

impl Found {
    fn least<'v>(windows: impl Iterator<Item = &'v Value>, otherwise: Self) -> Self {
        windows.filter_map(Value::as_u64).filter(|&window| window > 0).min().map_or(otherwise, Self::Window)
    }
}

/// The `options` of a request in Ollama's format, which say how the model is to be loaded.
pub(super) fn ollama_options(body: &[u8]) -> Map<String, Value> {
    #[derive(Deserialize)]
    struct Request {
        options: Map<String, Value>,
    }
    serde_json::from_slice(body).map(|request: Request| request.options).unwrap_or_default()
}

pub(super) struct Probe<'a> {
    pub proxy: &'a Proxy,
    pub upstream: &'a Upstream,
    /// The call's own, whose credentials the server may ask for here too.
    pub headers: &'a HeaderMap,
    pub model: &'a str,
}

impl Probe<'_> {
    pub async fn ask(&self, ollama_options: Map<String, Value>) -> Found {
        let answers =
            tokio::join!(self.llama_cpp(), self.vllm(), self.ollama(ollama_options), self.lm_studio());
        let answers = [answers.0, answers.1, answers.2, answers.3];
        answers.into_iter().map(|(Ok(found) | Err(found))| found).fold(Found::Nothing, Found::min)
    }

    async fn llama_cpp(&self) -> Result<Found, Found> {
        let model: String = form_urlencoded::byte_serialize(self.model.as_bytes()).collect();
        let props = self.get(&format!("/props?model={model}")).await?;
        Ok(Found::least([&props["default_generation_settings"]["n_ctx"]].into_iter(), Found::Nothing))
    }

    /// SGLang answers alike. An adapter has the window of the model that it adapts.
    async fn vllm(&self) -> Result<Found, Found> {
        let list = self.get("/v1/models").await?;
        let models = elements(&list["data"]);
        let parent =
            models.iter().find(|model| model["id"] == self.model).and_then(|model| model["parent"].as_str());
        let name = parent.unwrap_or(self.model);
        let named = models.iter().filter(|model| models.len() == 1 || model["id"] == name);
        Ok(Found::least(named.map(|model| &model["max_model_len"]), Found::Nothing))
    }

    /// The model is loaded first even if it is running, since another client's `num_ctx` may have set
    /// the window that it has now, and this call would reload it with the default.
    async fn ollama(&self, options: Map<String, Value>) -> Result<Found, Found> {
        if self.get("/api/ps").await?.get("models").is_none() {
            return Ok(Found::Nothing);
        }
        let load = json!({"model": self.model, "options": options, "stream": false});
        let loaded = self.fetch("/api/generate", Some(load), self.proxy.limits.upstream_timeout).await;
        loaded.map_err(|_| Found::NotYet)?;
        let running = self.get("/api/ps").await?;
        let plain = |name: &str| name.strip_suffix(":latest").unwrap_or(name).to_lowercase();
        let named = elements(&running["models"])
            .iter()
            .filter(|model| model["name"].as_str().is_some_and(|name| plain(name) == plain(self.model)));
        Ok(Found::least(named.map(|model| &model["context_length"]), Found::Nothing))
    }

    async fn lm_studio(&self) -> Result<Found, Found> {
        let list = self.get("/api/v1/models").await?;
        let models = elements(&list["models"]);
        let instances = models.iter().flat_map(|model| {
            let named = move |instance: &&Value| model["key"] == self.model || instance["id"] == self.model;
            elements(&model["loaded_instances"]).iter().filter(named)
        });
        let is_listed = models.iter().any(|model| model["key"] == self.model);
        let otherwise = if is_listed { Found::NotYet } else { Found::Nothing };
        Ok(Found::least(instances.map(|instance| &instance["config"]["context_length"]), otherwise))
    }

    async fn get(&self, path: &str) -> Result<Value, Found> {
        self.fetch(path, None, PATIENCE).await
    }

    async fn fetch(&self, path: &str, post: Option<Value>, patience: Duration) -> Result<Value, Found> {
        let mut request = Request::new(whole(post.as_ref().map(Value::to_string).unwrap_or_default()));
        *request.uri_mut() = self.upstream.beside(path).ok_or(Found::Nothing)?;
        if post.is_some() {
            *request.method_mut() = Method::POST;
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        for name in CREDENTIAL_HEADERS {
            if let Some(value) = self.headers.get(name) {
                request.headers_mut().insert(name, value.clone());
            }
        }
        let exchange = async {
            let (head, body) = self.proxy.send(request).await.map_err(|_| Found::NotYet)?.into_parts();
            let body = Limited::new(body, MOST_REPLY_BYTES).collect().await.map_err(|_| Found::Nothing)?;
            match head.status {
                StatusCode::OK => serde_json::from_slice(&body.to_bytes()).map_err(|_| Found::Nothing),
                StatusCode::SERVICE_UNAVAILABLE => Err(Found::NotYet),
                _ => Err(Found::Nothing),
            }
        };
        timeout(patience, exchange).await.unwrap_or(Err(Found::Late))
    }
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
