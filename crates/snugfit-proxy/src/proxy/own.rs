//! The routes that the proxy answers itself.

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::{Method, Request, Response, StatusCode};
use serde_json::json;
use snugfit::output::{Answer, OutputBudget, ReadMore};
use snugfit_store::Outputs;

use super::Proxy;
use super::body::{Body, json_reply};
use super::failure::Failure;
use super::tenant::Caller;
use crate::Upstream;

/// Searching a large output takes longer than a call to a model would wait for the store.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) async fn answer(
    proxy: &Arc<Proxy>,
    upstream: &Upstream,
    name: &str,
    request: Request<Incoming>,
) -> Result<Response<Body>, Failure> {
    match name {
        "health" => Ok(health(proxy)),
        "read_more" if request.method() == Method::POST => read_more(proxy, upstream, request).await,
        _ => Err(Failure::NoRoute),
    }
}

/// A proxy whose store is down still fits requests, so it is healthy.
pub(super) fn health(proxy: &Proxy) -> Response<Body> {
    let store =
        proxy.memory.keeper.as_ref().map_or("none", |keeper| if keeper.is_down() { "down" } else { "ok" });
    let health = json!({"status": "ok", "version": env!("CARGO_PKG_VERSION"), "store": store});
    json_reply(StatusCode::OK, health.to_string())
}

/// The body is the arguments of a model's call. What is wrong with those is an answer for the model.
async fn read_more(
    proxy: &Arc<Proxy>,
    upstream: &Upstream,
    request: Request<Incoming>,
) -> Result<Response<Body>, Failure> {
    let (head, body) = request.into_parts();
    let Caller { tenant, .. } = Caller::of(upstream, &head.headers, head.uri.query());
    let arguments = proxy.read_body(&head.headers, body).await?;
    let query = head.uri.query().unwrap_or_default().as_bytes();
    let parameter = |name| form_urlencoded::parse(query).find(|(key, _)| key == name).map(|(_, value)| value);
    let tokens = parameter("budget").map_or(Ok(OutputBudget::DEFAULT_TOKENS), |tokens| tokens.parse());
    let tokens =
        tokens.map_err(|_| Failure::BadRequest("budget: expected a whole number of tokens".into()))?;
    let budget = OutputBudget::new(tokens, parameter("model").as_deref())
        .map_err(|invalid| Failure::BadRequest(invalid.to_string()))?;
    let keeper = proxy.memory.keeper.as_ref().map(|keeper| keeper.insistent(SEARCH_TIMEOUT));
    let keeper = keeper.ok_or_else(|| Failure::BadRequest("the proxy was started without a store".into()))?;
    let answer = match ReadMore::parse(&String::from_utf8_lossy(&arguments.plain)) {
        Ok(query) => {
            let read = keeper
                .run(move |store| Outputs { tenant: &tenant, ..Outputs::new(store) }.answer(&query, &budget));
            read.await.unwrap_or_else(|| Answer::failure("The store cannot be reached; try again later"))
        }
        Err(invalid) => invalid.into(),
    };
    let answer = json!({"text": answer.to_string(), "is_error": answer.is_error, "next": answer.next});
    Ok(json_reply(StatusCode::OK, answer.to_string()))
}
