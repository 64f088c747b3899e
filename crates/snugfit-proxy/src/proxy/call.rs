//! One call to a model: fit it, send it, and try again if the reply asks for that.

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use snugfit::{Error, Exchange, Format, Route, Setting, error_reply};

use super::body::{Body, json_reply, whole};
use super::failure::Failure;
use super::fitting::Ready;
use super::intake::Buffered;
use super::probe::{Probe, ollama_options};
use super::record::{Ending, Record};
use super::relay::Held;
use super::tenant::Caller;
use super::{Proxy, headers};
use crate::{HttpSummarizer, Upstream};

enum Outcome {
    Reply(Held),
    Refusal(Error),
}

/// `request` already has the upstream's URI.
pub(super) async fn answer(
    proxy: Arc<Proxy>,
    upstream: Arc<Upstream>,
    caller: Caller,
    route: Route,
    request: Request<Incoming>,
) -> Response<Body> {
    let traceparent = request.headers().get("traceparent");
    let mut record = Record::new(proxy, upstream, route.format, caller.tenant, traceparent);
    let reply = match attempt(&mut record, route, caller.is_signed, request).await {
        Ok(Outcome::Reply(held)) => return held.deliver(record),
        Ok(Outcome::Refusal(error)) => refuse(&mut record, error),
        Err(failure) => {
            record.fail(&failure);
            failure.reply(Some(record.format))
        }
    };
    record.status = Some(reply.status());
    reply
}

async fn attempt(
    record: &mut Record,
    route: Route,
    is_signed: bool,
    request: Request<Incoming>,
) -> Result<Outcome, Failure> {
    let (mut head, body) = request.into_parts();
    let body = Arc::new(record.proxy.read_body(&head.headers, body).await?);
    headers::strip_request(&mut head.headers);
    // A signature may cover this header.
    if !is_signed {
        head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    let summarizer = record.proxy.memory.summarizer(&record.tenant);
    open(record, route, is_signed, summarizer.as_ref(), &body).await?;
    recall(record, &head, &body).await;
    // Gemini streams one JSON array, which only the path tells from a plain reply.
    let is_stream = head.uri.path().ends_with(":streamGenerateContent");
    loop {
        let began = Instant::now();
        let ready = record.fit(&body, summarizer.as_ref()).await;
        record.fitting += began.elapsed();
        let request = match ready? {
            Ok(ready) => outgoing(&head, &body, ready),
            Err(error) => return Ok(Outcome::Refusal(error)),
        };
        let reply = record.proxy.send(request).await?;
        if let Some(held) = Held::judge(reply, record, is_stream).await? {
            return Ok(Outcome::Reply(held));
        }
        // Other calls need not be refused too while this one's reply is on its way.
        if let Some(sharing) = record.learn() {
            sharing.await;
        }
    }
}

async fn open(
    record: &mut Record,
    route: Route,
    is_signed: bool,
    summarizer: Option<&HttpSummarizer>,
    body: &Arc<Buffered>,
) -> Result<(), Failure> {
    let (upstream, body, size) = (record.upstream.clone(), body.clone(), body.plain.len());
    let has_store = record.proxy.memory.keeper.is_some();
    let summarizer = summarizer.map(|summarizer| summarizer.core().clone());
    let opening = move || {
        let new = |options: &snugfit::Options| {
            let options = snugfit::Options { has_store, ..options.clone() };
            let setting =
                Setting { options, summarizer: summarizer.clone(), observe: upstream.observe, is_signed };
            Box::new(Exchange::new(&body.plain, route.clone(), setting))
        };
        let exchange = new(&upstream.options);
        exchange.model().and_then(|model| upstream.options_for(model)).map_or(exchange, new)
    };
    let exchange = record.proxy.compute(size, opening).await?;
    record.key = exchange.lesson_key(record.upstream.url(), record.tenant.as_bytes());
    record.exchange = Some(exchange);
    Ok(())
}

/// Tells the exchange what earlier calls learned, and what the server says of its window.
async fn recall(record: &mut Record, head: &Parts, body: &Buffered) {
    let model = record.exchange().model().unwrap_or_default().to_owned();
    let Record { proxy, upstream, format, tenant, key, .. } = &*record;
    let options = || if *format == Format::Ollama { ollama_options(&body.plain) } else { Default::default() };
    // The request sets its own window, and loading the model with another would load it twice.
    let sets_window = *format == Format::Ollama
        && memchr::memmem::find(&body.plain, b"\"num_ctx\"").is_some()
        && options().get("num_ctx").is_some_and(|window| !window.is_null());
    let window = if upstream.probe && !sets_window {
        let probe = Probe { proxy, upstream, headers: &head.headers, model: &model };
        proxy.windows.get(key, || Box::pin(probe.ask(options()))).await
    } else {
        None
    };
    if let Some(lesson) = proxy.memory.lesson(tenant, key).await {
        record.exchange().handle_lesson(lesson);
    }
    if let Some(window) = window {
        record.exchange().handle_served_window(window);
    }
}

fn outgoing(head: &Parts, body: &Buffered, ready: Ready) -> Request<Body> {
    let mut headers = head.headers.clone();
    if ready.edited.is_some() {
        headers::strip_body_facts(&mut headers);
    }
    if let Some(beta) = ready.beta {
        headers::add_beta(&mut headers, beta);
    }
    let bytes = ready.edited.unwrap_or_else(|| body.sent.clone());
    headers.insert(CONTENT_LENGTH, bytes.len().into());
    let mut request = Request::new(whole(bytes));
    (*request.method_mut(), *request.uri_mut()) = (head.method.clone(), head.uri.clone());
    *request.headers_mut() = headers;
    request
}

fn refuse(record: &mut Record, error: Error) -> Response<Body> {
    let refusal = error_reply(record.format, &error);
    let mut reply =
        json_reply(StatusCode::from_u16(refusal.status).unwrap_or(StatusCode::BAD_REQUEST), refusal.body);
    for (name, value) in refusal.headers {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    record.ending = Ending::Refused;
    match error {
        Error::Overflow(overflow) => {
            headers::add_report(reply.headers_mut(), Some(&overflow.report));
            record.refusal = Some(overflow.report);
        }
        Error::Rejected(rejection) => {
            headers::add_report(reply.headers_mut(), Some(&rejection.report));
            record.refusal = Some(rejection.report);
        }
        Error::Invalid(_) => {
            reply.headers_mut().insert("x-snugfit-status", HeaderValue::from_static("invalid"));
        }
    }
    reply
}
