//! The account of each call, for logs and metrics.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hyper::StatusCode;
use hyper::header::HeaderValue;
use snugfit::{Exchange, Format, Report};

use super::Proxy;
use super::failure::Failure;
use crate::Upstream;

/// Hears of every call to a model once, however it ends.
pub trait Observer: Send + Sync {
    /// Runs on the runtime's threads, so it must not block.
    fn finished(&self, call: &FinishedCall<'_>);
}

/// A call that has ended. It holds no message text, credential, path or query.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FinishedCall<'a> {
    /// The configured URL of its upstream.
    pub upstream: &'a str,
    /// The format that its path implies.
    pub format: Format,
    /// The last attempt's report, with the findings from the reply. `None` if the body was not read.
    pub report: Option<&'a Report>,
    /// The HTTP status that the client got, if it got one.
    pub status: Option<u16>,
    /// How it ended.
    pub ending: Ending,
    /// Why it failed, if it did.
    pub failure: Option<&'a str>,
    /// When the request's head arrived.
    pub started: SystemTime,
    /// From then to its end.
    pub duration: Duration,
    /// The time spent on fitting, summaries included, over all attempts.
    pub fitting: Duration,
    /// The request's W3C `traceparent` header, unchecked.
    pub traceparent: Option<&'a str>,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// The upstream's whole reply was passed on, whatever its status.
    Delivered,
    /// The request did not fit, or its options could not be used.
    Refused,
    /// The request could not be taken in, or the upstream failed or fell silent.
    Failed,
    /// The client left, or the proxy stopped.
    Cancelled,
}

impl Ending {
    /// The name that logs and metrics use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Delivered => "delivered",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// What is known of a call so far. Dropping it tells the observers.
pub(super) struct Record {
    pub proxy: Arc<Proxy>,
    pub upstream: Arc<Upstream>,
    pub format: Format,
    pub tenant: String,
    /// Names what is remembered about this tenant's use of this model.
    pub key: String,
    /// Absent until the body is read, and while another thread fits it.
    pub exchange: Option<Box<Exchange>>,
    /// The report of a request that was refused.
    pub refusal: Option<Report>,
    pub status: Option<StatusCode>,
    pub ending: Ending,
    pub fitting: Duration,
    failure: Option<String>,
    started: Instant,
    traceparent: Option<String>,
}

impl Record {
    pub fn new(
        proxy: Arc<Proxy>,
        upstream: Arc<Upstream>,
        format: Format,
        tenant: String,
        traceparent: Option<&HeaderValue>,
    ) -> Self {
        Self {
            proxy,
            upstream,
            format,
            tenant,
            key: String::new(),
            exchange: None,
            refusal: None,
            status: None,
            ending: Ending::Cancelled,
            fitting: Duration::ZERO,
            failure: None,
            started: Instant::now(),
            traceparent: traceparent.and_then(|value| value.to_str().ok()).map(str::to_owned),
        }
    }

    pub fn exchange(&mut self) -> &mut Exchange {
        self.exchange.as_mut().expect("the exchange is opened before it is used")
    }

    pub fn report(&self) -> Option<&Report> {
        self.refusal.as_ref().or_else(|| self.exchange.as_ref()?.report())
    }

    pub fn fail(&mut self, failure: &Failure) {
        (self.ending, self.failure) = (Ending::Failed, Some(failure.to_string()));
    }

    /// Remembers what the replies have taught. The future, if there is one, shares it with other replicas.
    pub fn learn(&mut self) -> Option<impl Future<Output = ()> + use<>> {
        let exchange = self.exchange.as_mut()?;
        if exchange.suspects_truncation() {
            self.proxy.windows.doubt(&self.key);
        }
        Some(self.proxy.memory.learn(&self.tenant, &self.key, exchange.poll_lesson()?))
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        if let Some(sharing) = self.learn()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(sharing);
        }
        let duration = self.started.elapsed();
        let call = FinishedCall {
            upstream: self.upstream.url(),
            format: self.format,
            report: self.report(),
            status: self.status.map(|status| status.as_u16()),
            ending: self.ending,
            failure: self.failure.as_deref(),
            started: SystemTime::now() - duration,
            duration,
            fitting: self.fitting,
            traceparent: self.traceparent.as_deref(),
        };
        self.proxy.observers.iter().for_each(|observer| observer.finished(&call));
    }
}
