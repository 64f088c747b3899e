//! The HTTP proxy: it fits calls to models, and passes everything else through.

mod body;
mod call;
mod failure;
mod fitting;
mod headers;
mod intake;
mod memory;
mod own;
mod pass;
mod probe;
mod record;
mod relay;
mod server;
mod tenant;
mod windows;

use std::num::NonZero;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::UPGRADE;
use hyper::{Method, Request, Response, StatusCode};
use snugfit::Route;
use snugfit_store::Store;
use tokio::sync::Semaphore;

use self::body::Body;
use self::failure::Failure;
use self::intake::Buffers;
use self::memory::Memory;
pub use self::record::{Ending, FinishedCall, Observer};
use self::server::Seat;
pub use self::server::bind;
use self::tenant::Caller;
use self::windows::Windows;
use crate::client::{Client, cause, client, root};
use crate::keeper::Keeper;
use crate::{Config, HttpSummarizer, Limits, Upstream};

/// The proxy answers for the paths under this one itself.
pub(crate) const OWN_PATH: &str = "/snugfit/";

/// The proxy. Set it up, then [`serve`](Self::serve).
pub struct Proxy {
    upstreams: Vec<Arc<Upstream>>,
    limits: Limits,
    client: Client<Body>,
    buffers: Buffers,
    /// Turns at fitting off the async threads. More at once would take memory, and end no sooner.
    workers: Arc<Semaphore>,
    windows: Windows,
    memory: Memory,
    observers: Vec<Arc<dyn Observer>>,
}

impl Proxy {
    /// A proxy that keeps what it learns in its own memory.
    pub fn new(config: Config) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            upstreams: config.upstreams.into_iter().map(Arc::new).collect(),
            limits: config.limits,
            client: client(),
            buffers: Buffers::new(config.limits.buffer_bytes),
            workers: Arc::new(Semaphore::new(2 * cores)),
            windows: Windows::new(),
            memory: Memory::new(),
            observers: Vec::new(),
        }
    }

    /// Keeps learned limits, summaries and cut outputs in `store`, which replicas may share. `warn` hears
    /// why it fails, at most once a minute.
    #[must_use]
    pub fn with_store(mut self, store: Arc<dyn Store>, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.memory.keeper = Some(Keeper::new(store, self.limits.store_timeout, warn));
        self
    }

    /// Summarises what has to go. Each tenant gets summaries of its own.
    #[must_use]
    pub fn with_summarizer(mut self, summarizer: HttpSummarizer) -> Self {
        self.memory.summarizer = Some(summarizer);
        self
    }

    /// Tells `observer` of each call to a model as it ends.
    #[must_use]
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers.push(observer);
        self
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>, seat: Arc<Seat>) -> Response<Body> {
        self.dispatch(request, seat).await.unwrap_or_else(|failure| failure.reply(None))
    }

    /// Only the path chooses an upstream. The `Host` header and a URI's own authority are not read.
    async fn dispatch(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        seat: Arc<Seat>,
    ) -> Result<Response<Body>, Failure> {
        let uri = request.uri().clone();
        if request.method() == Method::CONNECT || !uri.path().starts_with('/') {
            return Err(Failure::BadTarget);
        }
        if uri.path().strip_prefix(OWN_PATH) == Some("health") {
            return Ok(own::health(&self));
        }
        let (upstream, path) = Upstream::choose(&self.upstreams, uri.path()).ok_or(Failure::NoUpstream)?;
        if let Some(name) = path.strip_prefix(OWN_PATH) {
            return own::answer(&self, upstream, name, request).await;
        }
        *request.uri_mut() = upstream.target(path, uri.query()).ok_or(Failure::BadTarget)?;
        let route = Route::of(request.uri().path()).filter(|_| request.method() == Method::POST);
        match route {
            Some(route) if !upstream.observe || self.buffers.can_read(&request) => {
                let caller = Caller::of(upstream, request.headers(), uri.query());
                Ok(call::answer(self.clone(), upstream.clone(), caller, route, request).await)
            }
            _ => pass::through(&self, request, seat).await,
        }
    }

    /// Dropping the future, or the reply's body, closes the connection and so cancels the call.
    async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>, Failure> {
        let may_switch = request.headers().contains_key(UPGRADE);
        let limit = self.limits.upstream_timeout;
        let reply = tokio::time::timeout(limit, self.client.request(request)).await;
        let reply = reply.map_err(|_| Failure::SlowUpstream(limit))?.map_err(|error| {
            // The fault may lie in the client's body, which is passed on as it arrives.
            root(&error).downcast_ref().cloned().unwrap_or_else(|| Failure::Upstream(cause(&error)))
        })?;
        if reply.status() == StatusCode::SWITCHING_PROTOCOLS && !may_switch {
            return Err(Failure::Upstream("it switched protocols unasked".into()));
        }
        Ok(reply)
    }
}
