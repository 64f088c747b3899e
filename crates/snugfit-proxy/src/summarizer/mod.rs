//! Answers the core's requests for summaries by asking a model over HTTP.

mod endpoint;
mod shelf;

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::StatusCode;
use snugfit::{Error, Fitted, Fitting, Invalid, Options, Progress, Summarizer, SummaryRequest};
use snugfit_store::Store;

pub use self::endpoint::{Api, Endpoint, EndpointError};
use self::shelf::Shelf;
use crate::client::{Client, cause, client};
use crate::keeper::Keeper;

/// Room for any summary, and for the reasoning that some servers send with it.
const MOST_REPLY_MIB: usize = 4;

/// Why a call gave no summary. This goes into reports, so nothing that the server wrote is in it:
/// servers echo keys and prompts in their errors.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the connection failed ({0})")]
    Connection(String),
    #[error("no whole reply came within {0:?}")]
    Timeout(Duration),
    #[error("it answered with status {0}")]
    Status(StatusCode),
    #[error("its reply is over {MOST_REPLY_MIB} MiB")]
    TooLarge,
    #[error("its reply is not a message in the expected format")]
    Shape,
    #[error("its reply stopped at the token limit")]
    CutShort,
    #[error("it declined to finish its reply")]
    Declined,
}

/// Fits requests with summaries from one endpoint. Clones share their summaries and connections.
#[derive(Clone)]
pub struct HttpSummarizer {
    endpoint: Endpoint,
    summarizer: Summarizer,
    window: u64,
    timeout: Duration,
    client: Client,
    shelf: Option<Shelf>,
}

impl HttpSummarizer {
    /// `window` is the one that the server gives the model. `timeout` is for each call, from
    /// connecting to the reply's last byte.
    ///
    /// # Errors
    /// If the window is too small to summarise in.
    pub fn new(endpoint: Endpoint, window: u64, timeout: Duration) -> Result<Self, Invalid> {
        let summarizer = Summarizer::new(&endpoint.model, window)?;
        Ok(Self { endpoint, summarizer, window, timeout, client: client(), shelf: None })
    }

    /// Also keeps accepted summaries in `store`, for other processes and later runs.
    #[must_use]
    pub fn with_store(self, store: Arc<dyn Store>, tenant: &str) -> Self {
        Self {
            shelf: Some(Shelf { keeper: Keeper::new(store, self.timeout, |_| {}), tenant: tenant.into() }),
            ..self
        }
    }

    /// The same endpoint and connections, with summaries that are this tenant's alone.
    pub(crate) fn for_tenant(&self, tenant: &str, keeper: Option<Keeper>) -> Result<Self, Invalid> {
        let shelf = keeper.map(|keeper| Shelf { keeper, tenant: tenant.into() });
        Ok(Self { summarizer: Summarizer::new(&self.endpoint.model, self.window)?, shelf, ..self.clone() })
    }

    pub(crate) fn core(&self) -> &Summarizer {
        &self.summarizer
    }

    /// Like [`snugfit::fit_with_summaries`]. It computes between calls, on the thread that polls it.
    ///
    /// # Errors
    /// As for [`snugfit::fit`]. A summary that fails is a finding, and no error.
    pub async fn fit<'a>(&self, body: &'a [u8], options: &Options) -> Result<Fitted<'a>, Error> {
        let mut fitting = Fitting::new(Some(&self.summarizer));
        loop {
            match fitting.poll(body, options)? {
                Progress::Done(fitted) => return Ok(fitted),
                Progress::Summarize(request) => {
                    self.answer(&request, |reply| fitting.handle_summary(reply)).await
                }
            }
        }
    }

    /// Gives `accept` a summary, or why there is none. It says whether the summary is worth keeping.
    pub(crate) async fn answer(
        &self,
        request: &SummaryRequest,
        accept: impl FnOnce(Result<&str, &str>) -> bool,
    ) {
        if let Some(shelf) = &self.shelf
            && let Some(summary) = shelf.get(&request.key).await
        {
            accept(Ok(&summary));
            return;
        }
        let reply = tokio::time::timeout(self.timeout, self.ask(request)).await;
        let reply =
            reply.unwrap_or(Err(Failure::Timeout(self.timeout))).map_err(|failure| failure.to_string());
        if accept(reply.as_deref().map_err(String::as_str))
            && let (Some(shelf), Ok(summary)) = (&self.shelf, reply)
        {
            shelf.put(&request.key, summary).await;
        }
    }

    async fn ask(&self, request: &SummaryRequest) -> Result<String, Failure> {
        let response = self.client.request(self.endpoint.request(request)).await;
        let response = response.map_err(|error| Failure::Connection(cause(&error)))?;
        if !response.status().is_success() {
            return Err(Failure::Status(response.status()));
        }
        match Limited::new(response.into_body(), MOST_REPLY_MIB << 20).collect().await {
            Ok(reply) => self.endpoint.read(&reply.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => Err(Failure::TooLarge),
            Err(error) => Err(Failure::Connection(cause(&*error))),
        }
    }
}
