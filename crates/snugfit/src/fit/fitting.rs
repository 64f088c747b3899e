//! A fit that may stop to ask for a summary, so that sync and async hosts share one.

use std::borrow::Cow;

use super::ladder::{Climb, climb};
use super::{Conditions, Fitted};
use crate::request::Request;
use crate::summary::{Job, Outcomes};
use crate::{Error, Options, Summarizer, SummaryRequest};

/// One fit with summaries. Call [`poll`](Self::poll) until it is done, and answer each request for a
/// summary with [`handle_summary`](Self::handle_summary). [`fit_with_summaries`] is that loop.
pub struct Fitting {
    summarizer: Option<Summarizer>,
    job: Option<Box<Job>>,
    outcomes: Outcomes,
    may_name_handles: bool,
}

/// Where a [`Fitting`] stands.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub enum Progress<'a> {
    /// The request is within its budget.
    Done(Fitted<'a>),
    /// The host is to ask the summariser for this.
    Summarize(SummaryRequest),
}

impl Fitting {
    /// Starts a fit. With no summariser, the first poll ends it.
    pub fn new(summarizer: Option<&Summarizer>) -> Self {
        Self {
            summarizer: summarizer.cloned(),
            job: None,
            outcomes: Outcomes::default(),
            may_name_handles: true,
        }
    }

    /// Goes as far as it can. Every poll takes the same body and options.
    ///
    /// # Errors
    /// As for [`fit`](crate::fit).
    pub fn poll<'a>(
        &mut self,
        body: &'a (impl AsRef<[u8]> + ?Sized),
        options: &Options,
    ) -> Result<Progress<'a>, Error> {
        self.poll_under(body.as_ref(), options, &Conditions::default(), |_| {})
    }

    /// Polls under an exchange's conditions, and shows it the request once that is fitted.
    pub(crate) fn poll_under<'a>(
        &mut self,
        body: &'a [u8],
        options: &Options,
        conditions: &Conditions,
        inspect: impl FnOnce(&Request<'_, '_>),
    ) -> Result<Progress<'a>, Error> {
        loop {
            if let Some(request) = self.job.as_mut().and_then(|job| job.poll()) {
                return Ok(Progress::Summarize(request));
            }
            if let Some(job) = self.job.take() {
                self.outcomes.finish(*job);
            }
            let summaries = self.summarizer.as_ref().map(|summarizer| (summarizer, &self.outcomes));
            let options = match options.has_store && !self.may_name_handles {
                true => Cow::Owned(Options { has_store: false, ..options.clone() }),
                false => Cow::Borrowed(options),
            };
            let request = Request::read(body, &options)?;
            match climb(&request, conditions, summaries) {
                Ok(Climb::Done(fitted)) => {
                    inspect(&request);
                    return Ok(Progress::Done(fitted));
                }
                Ok(Climb::Wants(job)) => self.job = Some(job),
                // Markers without handles are shorter, which may be just enough.
                Err(Error::Overflow(_)) if request.outline.head.names_handles && !request.options.strict => {
                    self.forgo_handles()
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Makes later polls name no handles. Call it if a fit's [`outputs`](Fitted::outputs) cannot be kept.
    pub fn forgo_handles(&mut self) {
        self.may_name_handles = false;
    }

    /// Takes the summariser's reply, or why there is none. That reason goes into the report, so it
    /// must hold no message text or key. Returns whether the reply was accepted.
    pub fn handle_summary(&mut self, reply: Result<&str, &str>) -> bool {
        self.job.as_mut().is_some_and(|job| job.handle(reply))
    }
}

/// Like [`fit`](crate::fit), with summaries from `summarize` in place of dropped history and of the
/// middle of oversized user input. Where one fails, the request is fitted without it.
///
/// ```
/// # let body = r#"{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello!"}]}"#;
/// # let ask_model = |_: &str, _: &str, _: u64| Ok::<_, String>("A summary.".to_owned());
/// let summarizer = snugfit::Summarizer::new("gpt-4o-mini", 128_000)?;
/// let options = snugfit::Options::with_budget(32_000);
/// let fitted = snugfit::fit_with_summaries(body, &options, &summarizer, |request| {
///     ask_model(&request.instructions, &request.text, request.max_tokens)
/// })?;
/// # assert_eq!(fitted.body, body);
/// # Ok::<(), snugfit::Error>(())
/// ```
///
/// # Errors
/// As for [`fit`](crate::fit).
pub fn fit_with_summaries<'a>(
    body: &'a (impl AsRef<[u8]> + ?Sized),
    options: &Options,
    summarizer: &Summarizer,
    mut summarize: impl FnMut(&SummaryRequest) -> Result<String, String>,
) -> Result<Fitted<'a>, Error> {
    let mut fitting = Fitting::new(Some(summarizer));
    loop {
        match fitting.poll(body, options)? {
            Progress::Done(fitted) => return Ok(fitted),
            Progress::Summarize(request) => {
                fitting.handle_summary(summarize(&request).as_deref().map_err(String::as_str))
            }
        };
    }
}
