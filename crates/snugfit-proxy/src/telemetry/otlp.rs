//! Sending spans to a collector, as OTLP over HTTP with JSON.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Uri};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use snugfit::Attribute;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::Losses;
use super::span::{key_value, span};
use crate::client::{Client, base_url, cause, client};
use crate::{EndpointError, FinishedCall, Observer};

const MOST_WAITING: usize = 4096;
const BATCH: usize = 512;
/// How long a span waits for others to fill its batch.
const LINGER: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
/// The pauses before the second and third attempts, unless the collector asks for another.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MOST_REPLY_BYTES: usize = 64 << 10;
const TRACES_PATH: &str = "/v1/traces";

/// A header that cannot be sent. It is given by position, since it may hold a key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("header {0} is malformed; expected name=value, with commas between headers")]
pub struct HeaderError(usize);

/// Where spans go.
#[derive(Clone)]
pub struct Collector {
    uri: Uri,
    headers: HeaderMap,
    /// The `service.name` of the spans.
    pub service: String,
}

impl Collector {
    /// The collector at `url`, to which `/v1/traces` is added unless it ends so.
    ///
    /// # Errors
    /// If the URL cannot be used.
    pub fn new(url: &str) -> Result<Self, EndpointError> {
        let (scheme, authority, base) = base_url(url)?;
        let path = base.path().trim_end_matches('/').trim_end_matches(TRACES_PATH);
        let query = base.query().map(|query| format!("?{query}")).unwrap_or_default();
        let uri = format!("{scheme}://{authority}{path}{TRACES_PATH}{query}");
        let uri = uri.parse().map_err(|_| EndpointError::Url)?;
        Ok(Self { uri, headers: HeaderMap::new(), service: "snugfit".into() })
    }

    /// Adds headers that are written as in `OTEL_EXPORTER_OTLP_HEADERS`.
    ///
    /// # Errors
    /// At the first that is malformed.
    pub fn with_headers(mut self, list: &str) -> Result<Self, HeaderError> {
        let parse = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            let value: Vec<u8> = percent_decode_str(value.trim()).collect();
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value).ok())
        };
        for (index, pair) in list.split(',').enumerate().filter(|(_, pair)| !pair.trim().is_empty()) {
            let (name, value) = parse(pair).ok_or(HeaderError(index + 1))?;
            self.headers.append(name, value);
        }
        Ok(self)
    }
}

/// An [`Observer`] that queues a span for each call. When the queue is full, the span is lost.
pub struct Traces {
    queue: mpsc::Sender<String>,
    tally: Arc<Tally>,
}

struct Tally {
    /// Spans in the queue or on their way.
    waiting: AtomicU64,
    lost: Losses,
}

impl Tally {
    fn settle(&self, spans: u64, lost: u64) {
        self.waiting.fetch_sub(spans, Ordering::Relaxed);
        self.lost.add(lost);
    }
}

/// The task that sends what [`Traces`] has queued.
pub struct Exporter {
    task: JoinHandle<()>,
    is_ending: watch::Sender<bool>,
    tally: Arc<Tally>,
}

impl Traces {
    /// Starts exporting, on the current Tokio runtime. `warn` hears why, each time that exports begin to fail.
    pub fn start(collector: Collector, lost: Losses, warn: fn(String)) -> (Self, Exporter) {
        let ((queue, spans), (is_ending, ending)) = (mpsc::channel(MOST_WAITING), watch::channel(false));
        let tally = Arc::new(Tally { waiting: AtomicU64::new(0), lost });
        let sender = Sender { client: client(), collector, tally: tally.clone(), warn };
        let task = tokio::spawn(sender.run(spans, ending));
        (Self { queue, tally: tally.clone() }, Exporter { task, is_ending, tally })
    }
}

impl Observer for Traces {
    fn finished(&self, call: &FinishedCall<'_>) {
        let [Ok(high), Ok(low), Ok(id)] = [(); 3].map(|()| getrandom::u64()) else {
            return self.tally.lost.add(1);
        };
        let Some(span) = span(call, (u128::from(high) << 64 | u128::from(low), id)) else { return };
        self.tally.waiting.fetch_add(1, Ordering::Relaxed);
        if self.queue.try_send(span.to_string()).is_err() {
            self.tally.settle(1, 1);
        }
    }
}

impl Exporter {
    /// Sends what is queued. What has not gone after `patience` is counted as lost.
    pub async fn finish(mut self, patience: Duration) {
        self.is_ending.send_replace(true);
        if timeout(patience, &mut self.task).await.is_err() {
            self.task.abort();
            let _ = self.task.await;
            self.tally.lost.add(self.tally.waiting.load(Ordering::Relaxed));
        }
    }
}

struct Sender {
    client: Client,
    collector: Collector,
    tally: Arc<Tally>,
    warn: fn(String),
}

enum Fault {
    /// Another attempt may work, after the pause that the collector asked for, if any.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Sender {
    async fn run(self, mut spans: mpsc::Receiver<String>, mut ending: watch::Receiver<bool>) {
        let (mut batch, mut is_failing) = (Vec::new(), false);
        loop {
            let filling = async {
                batch.extend(spans.recv().await);
                let _ = timeout(LINGER, fill(&mut batch, &mut spans)).await;
            };
            let is_ending = tokio::select! {
                () = filling => false,
                _ = ending.wait_for(|&is_ending| is_ending) => true,
            };
            if is_ending {
                spans.close();
                fill(&mut batch, &mut spans).await;
            }
            if batch.is_empty() {
                return;
            }
            let (count, sent) = (batch.len() as u64, self.send(&batch).await);
            batch.clear();
            self.tally.settle(count, sent.as_ref().map_or(count, |&rejected| rejected.min(count)));
            if let (false, Err(why)) = (std::mem::replace(&mut is_failing, sent.is_err()), sent) {
                let warn = self.warn;
                let _ = tokio::task::spawn_blocking(move || warn(why)).await;
            }
        }
    }

    /// Returns how many spans the collector rejected, or why it took none.
    async fn send(&self, spans: &[String]) -> Result<u64, String> {
        let service = key_value("service.name", &Attribute::Text(self.collector.service.clone()));
        let scope = json!({"name": "snugfit", "version": env!("CARGO_PKG_VERSION")});
        let body = Bytes::from(format!(
            r#"{{"resourceSpans":[{{"resource":{{"attributes":[{service}]}},"scopeSpans":[{{"scope":{scope},"spans":[{}]}}]}}]}}"#,
            spans.join(",")
        ));
        let mut pauses = PAUSES.into_iter();
        loop {
            let silence = |_| Err(Fault::Passing(format!("no answer in {PATIENCE:?}"), None));
            match (timeout(PATIENCE, self.post(body.clone())).await.unwrap_or_else(silence), pauses.next()) {
                (Ok(rejected), _) => return Ok(rejected),
                (Err(Fault::Passing(_, asked)), Some(pause)) => {
                    sleep(asked.unwrap_or(pause).min(LONGEST_PAUSE)).await;
                }
                (Err(Fault::Passing(why, _) | Fault::Lasting(why)), _) => return Err(why),
            }
        }
    }

    async fn post(&self, body: Bytes) -> Result<u64, Fault> {
        let mut request = Request::new(Full::new(body));
        (*request.method_mut(), *request.uri_mut()) = (Method::POST, self.collector.uri.clone());
        *request.headers_mut() = self.collector.headers.clone();
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let reply =
            self.client.request(request).await.map_err(|error| Fault::Passing(cause(&error), None))?;
        let why = format!("HTTP {}", reply.status());
        match reply.status().as_u16() {
            200..300 => {
                let body = Limited::new(reply.into_body(), MOST_REPLY_BYTES).collect().await.ok();
                Ok(body.and_then(|body| rejected(&body.to_bytes())).unwrap_or(0))
            }
            429 | 502..=504 => {
                let asked =
                    reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                Err(Fault::Passing(why, asked.map(Duration::from_secs)))
            }
            _ => Err(Fault::Lasting(why)),
        }
    }
}

/// Ends when the batch is full, or the queue is closed and empty.
async fn fill(batch: &mut Vec<String>, spans: &mut mpsc::Receiver<String>) {
    while let room @ 1.. = BATCH - batch.len()
        && spans.recv_many(batch, room).await > 0
    {}
}

fn rejected(reply: &[u8]) -> Option<u64> {
    let count = &serde_json::from_slice::<Value>(reply).ok()?["partialSuccess"]["rejectedSpans"];
    count.as_u64().or_else(|| count.as_str()?.parse().ok())
}
