//! A mock upstream, a running proxy, and a client.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::channel::{Channel, Sender};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use snugfit::{Options, Report};
use snugfit_proxy::{Config, Ending, FinishedCall, Observer, Proxy, Upstream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

pub const CHAT: &str = "/v1/chat/completions";
pub const SHORT: Duration = Duration::from_millis(200);

pub type Reply = Response<BoxBody<Bytes, io::Error>>;
pub type Feed = Sender<Bytes, io::Error>;

/// A request as the upstream got it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Seen {
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub fn tokens(&self) -> u64 {
        snugfit::count(&self.body, &Options::default()).unwrap().tokens
    }
}

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

pub fn listener() -> (TcpListener, SocketAddr) {
    let listener = snugfit_proxy::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

impl Mock {
    pub fn new(answer: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let ((listener, address), answer) = (listener(), Arc::new(answer));
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = seen.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let (log, answer) = (log.clone(), answer.clone());
            async move {
                let (head, body) = request.into_parts();
                let body = body.collect().await?.to_bytes();
                let seen = Seen { uri: head.uri.to_string(), headers: head.headers, body };
                log.lock().unwrap().push(seen.clone());
                Ok::<_, hyper::Error>(answer(&seen))
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let builder = hyper::server::conn::http1::Builder::new();
                tokio::spawn(builder.serve_connection(TokioIo::new(stream), service.clone()));
            }
        });
        Self { url: format!("http://{address}"), seen }
    }

    pub fn ok() -> Self {
        Self::new(|_| reply(200, json!({})))
    }

    /// Begins a stream for each request, and hands the test its writing end.
    pub fn streaming() -> (Self, mpsc::UnboundedReceiver<Feed>) {
        let (sender, feeds) = mpsc::unbounded_channel();
        let mock = Self::new(move |_| {
            let (feed, reply) = stream();
            sender.send(feed).unwrap();
            reply
        });
        (mock, feeds)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn last(&self) -> Seen {
        self.seen().pop().unwrap()
    }

    pub fn config(&self, options: Options) -> Config {
        config(&self.url, options)
    }
}

/// One upstream, which is not probed.
pub fn config(url: &str, options: Options) -> Config {
    let mut config = Config::new(Options::default());
    config.upstreams.push(Upstream::new(url, options).unwrap());
    config.upstreams[0].probe = false;
    config
}

pub fn reply(status: u16, body: Value) -> Reply {
    let body = Full::from(body.to_string()).map_err(|never: Infallible| match never {}).boxed();
    Response::builder().status(status).header("content-type", "application/json").body(body).unwrap()
}

pub fn stream() -> (Feed, Reply) {
    let (feed, body) = Channel::new(8);
    (feed, Response::builder().header("content-type", "text/event-stream").body(body.boxed()).unwrap())
}

/// An upstream that refuses more than `limit` tokens in OpenAI's words.
pub fn limited_to(limit: u64) -> Mock {
    Mock::new(move |seen| match seen.tokens() {
        tokens if tokens <= limit => reply(200, json!({"choices": [], "usage": {"prompt_tokens": tokens}})),
        tokens => {
            let message = format!(
                "This model's maximum context length is {limit} tokens. However, your messages resulted in {tokens} tokens."
            );
            reply(400, json!({"error": {"message": message, "code": "context_length_exceeded"}}))
        }
    })
}

pub fn hello() -> String {
    r#"{"model":  "gpt-4o", "messages": [{"role": "user", "content": "Grüße"}]}"#.into()
}

/// Alternate turns of about 200 tokens each, with the user's first and last.
pub fn turns(pairs: usize) -> impl Iterator<Item = (bool, String)> {
    (0..=2 * pairs)
        .map(|turn| (turn % 2 == 0, format!("Turn {turn}. {}", "Some more words here. ".repeat(40))))
}

pub fn conversation(model: &str, pairs: usize) -> Value {
    let message =
        |(is_user, text)| json!({"role": if is_user { "user" } else { "assistant" }, "content": text});
    json!({"model": model, "messages": turns(pairs).map(message).collect::<Vec<_>>()})
}

type Finished = (Ending, Option<Report>);

struct Collector(mpsc::UnboundedSender<Finished>);

impl Observer for Collector {
    fn finished(&self, call: &FinishedCall<'_>) {
        let _ = self.0.send((call.ending, call.report.cloned()));
    }
}

pub struct Running {
    pub address: SocketAddr,
    pub finished: mpsc::UnboundedReceiver<Finished>,
    pub stop: oneshot::Sender<()>,
    pub served: JoinHandle<usize>,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub json: Value,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Running {
    pub fn new(config: Config) -> Self {
        Self::of(Proxy::new(config))
    }

    pub fn of(proxy: Proxy) -> Self {
        let ((listener, address), (stop, stopped)) = (listener(), oneshot::channel());
        let (sender, finished) = mpsc::unbounded_channel();
        let proxy = proxy.with_observer(Arc::new(Collector(sender)));
        let served = tokio::spawn(proxy.serve(listener, async { stopped.await.unwrap_or_default() }));
        Self { address, finished, stop, served }
    }

    pub async fn open(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Bytes>,
    ) -> Response<Incoming> {
        let stream = TokioIo::new(TcpStream::connect(self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        let request =
            headers.iter().fold(Request::post(path), |request, &(name, value)| request.header(name, value));
        sender.send_request(request.body(Full::new(body.into())).unwrap()).await.unwrap()
    }

    pub async fn post_with(&self, path: &str, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Answer {
        let (head, body) = self.open(path, headers, body).await.into_parts();
        let json = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap();
        Answer { status: head.status.as_u16(), headers: head.headers, json }
    }

    pub async fn post(&self, path: &str, body: impl ToString) -> Answer {
        self.post_with(path, &[], body.to_string()).await
    }

    pub async fn write(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        stream
    }

    pub async fn ending(&mut self) -> Ending {
        self.finished.recv().await.unwrap().0
    }
}

/// Reads up to the first `end`, or to where the other side closes.
pub async fn read_until(stream: &mut TcpStream, end: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end.as_bytes()) {
        let Ok(byte) = stream.read_u8().await else { break };
        bytes.push(byte);
    }
    String::from_utf8(bytes).unwrap()
}

pub async fn next_data(body: &mut Incoming) -> Bytes {
    body.frame().await.unwrap().unwrap().into_data().unwrap()
}

pub fn raw_post(path: &str, body: &str) -> String {
    format!("POST {path} HTTP/1.1\r\nhost: proxy\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}
