//! The exchange loop: fit, send, look at the reply, and try again where that helps. It does no I/O,
//! so the proxy and every binding share it.

mod error_reply;
mod fields;
mod learn;
mod lesson;
mod route;

use std::borrow::Cow;

pub use self::error_reply::{ErrorReply, error_reply};
use self::fields::{BINDING_BETA, Fields};
pub use self::lesson::{Lesson, Lessons};
pub use self::route::Route;
use crate::fit::{Conditions, Facts};
use crate::json::Body;
use crate::reply::Reader;
use crate::request::Request;
use crate::{
    Delta, Error, Finding, FindingKind, Fitted, Fitting, Format, Invalid, InvalidKind, Options, Progress,
    Report, Summarizer, SummaryRequest,
};

/// How an [`Exchange`] treats its request.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// The options to fit with. The body's own win over them.
    pub options: Options,
    /// Where summaries come from, if anywhere.
    pub summarizer: Option<Summarizer>,
    /// Measure, but never cut, refuse or retry.
    pub observe: bool,
    /// Whether a signature covers the body, as SigV4's does. It is then sent as it is, or refused.
    pub is_signed: bool,
}

/// One call to a model, with its retries.
///
/// 1. Give it what is known: [`handle_lesson`](Self::handle_lesson), [`handle_served_window`](Self::handle_served_window).
/// 2. [`poll`](Self::poll) until it says what to send.
/// 3. Show it the reply: [`handle_status`](Self::handle_status), [`handle_chunk`](Self::handle_chunk),
///    [`handle_end`](Self::handle_end). On [`Verdict::Retry`], go back to 2.
/// 4. Keep what [`poll_lesson`](Self::poll_lesson) gives, and read the [`report`](Self::report).
pub struct Exchange {
    format: Format,
    setting: Setting,
    fields: Fields,
    fitting: Fitting,
    served_window: Option<u64>,
    lesson: Lesson,
    /// The lesson as the host last saw it.
    told: Lesson,
    /// A ceiling that holds for this call alone until a retry under it succeeds.
    trial: Lesson,
    retries: u8,
    /// Why each earlier attempt was refused.
    recoveries: Vec<Finding>,
    attempt: Option<Attempt>,
}

/// What was sent, and what has come back.
struct Attempt {
    report: Report,
    facts: Facts,
    uses_binding: bool,
    reader: Option<Reader>,
    verdict: Verdict,
}

/// What the host is to do next.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub enum Action<'a> {
    /// Ask the summariser, pass its reply to [`Exchange::handle_summary`], and poll again.
    Summarize(SummaryRequest),
    /// Send this.
    Send(Outgoing<'a>),
}

/// A request that is ready to send.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outgoing<'a> {
    /// `None` if snugfit cannot read the body. It goes as it came, for the provider to judge.
    pub fitted: Option<Fitted<'a>>,
    /// A value to add to the `anthropic-beta` header.
    pub beta: Option<&'static str>,
}

/// What to do with the reply so far. A host that has delivered a reply ignores a later `Retry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Keep it back, and show more.
    Hold,
    /// Pass it on, and go on showing what arrives.
    Deliver,
    /// Discard it, and poll again.
    Retry,
}

impl Exchange {
    const MOST_RETRIES: u8 = 2;

    /// Starts the exchange for a `body` that is posted to `route`.
    pub fn new(body: &[u8], route: Route, mut setting: Setting) -> Self {
        let fields = Body::split(body).map(|body| Fields::of(&body)).unwrap_or_default();
        setting.options.format = Some(route.format);
        setting.options.model = setting.options.model.or(fields.model.clone()).or(route.model);
        setting.options.strict |= setting.is_signed;

        Self {
            format: route.format,
            fitting: Fitting::new(setting.summarizer.as_ref()),
            setting,
            fields,
            served_window: None,
            lesson: Lesson::default(),
            told: Lesson::default(),
            trial: Lesson::default(),
            retries: 0,
            recoveries: Vec::new(),
            attempt: None,
        }
    }

    /// The model that the request is for, as the upstream knows it.
    pub fn model(&self) -> Option<&str> {
        self.fields.model.as_deref().or(self.setting.options.model.as_deref())
    }

    /// The name under which to keep this call's [`Lesson`]. It reveals nothing of `credential`.
    pub fn lesson_key(&self, upstream: &str, credential: &[u8]) -> String {
        let mut digest = blake3::Hasher::new_derive_key("snugfit lesson");
        for field in [upstream.as_bytes(), self.model().unwrap_or_default().as_bytes(), credential] {
            digest.update(&(field.len() as u64).to_le_bytes()).update(field);
        }
        digest.finalize().to_hex().to_string()
    }

    /// Takes what earlier calls have taught.
    pub fn handle_lesson(&mut self, lesson: Lesson) {
        self.told = lesson.clone();
        self.lesson = lesson;
    }

    /// Takes the window that the server says it serves this model with.
    pub fn handle_served_window(&mut self, window: u64) {
        self.served_window = Some(window).filter(|&window| window > 0);
    }

    /// Fits the request. Every poll takes the body that [`new`](Self::new) was given.
    ///
    /// # Errors
    /// If the request must not be sent. [`error_reply`] words that for the client.
    pub fn poll<'a>(&mut self, body: &'a [u8]) -> Result<Action<'a>, Error> {
        self.attempt = None;
        if self.setting.is_signed && self.fields.has_options {
            let why =
                "removing these options would break the request's signature; fit it before it is signed";
            return Err(Invalid::new(InvalidKind::Option, "snugfit", why).into());
        }
        let conditions = self.conditions();
        let mut facts = None;
        let inspect = |request: &Request<'_, '_>| facts = Some(Facts::of(request, &conditions));
        let (mut fitted, facts) =
            match (self.fitting.poll_under(body, &self.setting.options, &conditions, inspect), facts) {
                (Ok(Progress::Done(fitted)), Some(facts)) => (fitted, facts),
                (Ok(Progress::Summarize(request)), _) => return Ok(Action::Summarize(request)),
                (Err(error), _) if self.must_stop_for(&error) => return Err(self.disclosed(error)),
                _ => return Ok(Action::Send(Outgoing { fitted: None, beta: None })),
            };
        let uses_binding =
            fitted.report.findings.iter().any(|finding| finding.kind == FindingKind::StaleThinking);
        if uses_binding {
            fitted.body = Cow::Owned(fields::with_drop_block(&fitted.body)?);
            fitted.delta = Delta::Other;
        }
        let report = &mut fitted.report;
        self.disclose(report);
        self.attempt = Some(Attempt {
            report: report.clone(),
            facts,
            uses_binding,
            reader: None,
            verdict: Verdict::Hold,
        });
        Ok(Action::Send(Outgoing { fitted: Some(fitted), beta: uses_binding.then_some(BINDING_BETA) }))
    }

    /// As [`Fitting::handle_summary`].
    pub fn handle_summary(&mut self, reply: Result<&str, &str>) -> bool {
        self.fitting.handle_summary(reply)
    }

    /// As [`Fitting::forgo_handles`].
    pub fn forgo_handles(&mut self) {
        self.fitting.forgo_handles();
    }

    /// Takes the status of the reply.
    pub fn handle_status(&mut self, status: u16) -> Verdict {
        let Some(attempt) = &mut self.attempt else { return Verdict::Deliver };
        let reader = attempt.reader.insert(Reader::new(self.format, status));
        // Responses reports an overflow inside a stream that began well. Holding back the stream's
        // opening events is worth it only for a request near its limit.
        let report = &attempt.report;
        let may_fail_late = self.format == Format::OpenAiResponses && report.at_most >= report.budget / 2;
        attempt.verdict =
            if reader.is_success() && !may_fail_late { Verdict::Deliver } else { Verdict::Hold };
        attempt.verdict
    }

    /// Takes the next bytes of the reply's body, decompressed.
    pub fn handle_chunk(&mut self, chunk: &[u8]) -> Verdict {
        let Some(Attempt { reader: Some(reader), verdict, .. }) = &mut self.attempt else {
            return self.handle_end();
        };
        reader.feed(chunk);
        if *verdict != Verdict::Hold
            || !(reader.has_whole_head() || (reader.is_success() && reader.has_begun()))
        {
            return *verdict;
        }
        if reader.error().is_some() {
            return self.handle_end();
        }
        *verdict = Verdict::Deliver;
        *verdict
    }

    /// Takes the end of the reply, and learns from it. The verdict is never [`Verdict::Hold`].
    pub fn handle_end(&mut self) -> Verdict {
        let Some(mut attempt) = self.attempt.take() else { return Verdict::Deliver };
        if let Some(reader) = attempt.reader.take() {
            let may_retry =
                self.retries < Self::MOST_RETRIES && !self.setting.observe && !self.setting.is_signed;
            attempt.verdict = Verdict::Deliver;
            match reader.error().map(|error| self.learn_from_refusal(&error, &attempt)) {
                Some(Some(finding)) if may_retry => {
                    self.retries += 1;
                    self.recoveries.push(finding.clone());
                    attempt.report.findings.push(finding);
                    attempt.verdict = Verdict::Retry;
                }
                Some(finding) => attempt.report.findings.extend(finding),
                None => self.learn_from_success(&reader, &mut attempt),
            }
        }
        let verdict = if attempt.verdict == Verdict::Retry { Verdict::Retry } else { Verdict::Deliver };
        self.attempt = Some(attempt);
        verdict
    }

    /// The lesson to keep, if anything has been learned since the last call to this.
    pub fn poll_lesson(&mut self) -> Option<Lesson> {
        (self.lesson != self.told).then(|| {
            self.told = self.lesson.clone();
            self.lesson.clone()
        })
    }

    /// The report of what was last sent, with what its reply has shown.
    pub fn report(&self) -> Option<&Report> {
        self.attempt.as_ref().map(|attempt| &attempt.report)
    }

    /// Whether the server read far less than was sent, so that it is worth asking for its window.
    pub fn suspects_truncation(&self) -> bool {
        self.report().is_some_and(|report| {
            report.findings.iter().any(|finding| finding.kind == FindingKind::TruncatedUpstream)
        })
    }

    /// A request that asks the provider to manage its context may be oversized on purpose.
    fn managed_by(&self) -> Option<&'static str> {
        self.fields.managed_by.filter(|_| !self.lesson.overflows_when_managed)
    }

    fn conditions(&self) -> Conditions {
        let may_edit = !self.setting.observe && !self.setting.is_signed;
        Conditions {
            served_window: self.served_window,
            learned_window: self.lesson.window,
            ceiling: self.lesson.ceiling.into_iter().chain(self.trial.ceiling).min(),
            percent: self.lesson.percent,
            may_lack_window: true,
            only_observes: self.setting.observe,
            managed_by: self.managed_by(),
            stale_thinking: if may_edit { self.lesson.stale_thinking.clone() } else { Vec::new() },
            provider_drops_thinking: self.format == Format::Anthropic
                && self.fields.takes_binding
                && !self.lesson.lacks_binding,
        }
    }

    /// A body that snugfit cannot read may yet be one that the provider can, unless it has options
    /// that only snugfit knows.
    fn must_stop_for(&self, error: &Error) -> bool {
        let is_unreadable = matches!(error, Error::Invalid(invalid) if matches!(invalid.kind, InvalidKind::Syntax | InvalidKind::Shape | InvalidKind::Limit | InvalidKind::NoRoom));
        self.fields.has_options || !(is_unreadable || self.setting.observe)
    }

    fn disclose(&self, report: &mut Report) {
        report.retries = self.retries;
        report.findings.extend(self.recoveries.iter().cloned());
    }

    fn disclosed(&self, mut error: Error) -> Error {
        if let Error::Overflow(overflow) = &mut error {
            self.disclose(&mut overflow.report);
            if self.setting.is_signed {
                let remedy = "Fit the request before it is signed, or use a bearer token: a cut would break its signature.";
                overflow.breakdown.remedies.retain(|remedy| !remedy.contains("`strict`"));
                overflow.breakdown.remedies.insert(0, remedy.into());
            }
        }
        error
    }
}
