//! One fit, which may stop to ask for summaries.

use napi_derive::napi;
use snugfit::{ContextOverflow, Delta, Error, Fitted, Options, Progress, SummaryRequest};

use crate::exchange::Reply;
use crate::failure::{Result, invalid};
use crate::report::Report;
use crate::{Settings, Store};

/// The outcome of one poll. `src/native.ts` describes the fields.
#[napi(object, object_from_js = false)]
#[derive(Default)]
#[expect(missing_docs, reason = "they are described where they are read")]
pub struct Step {
    pub summary: Option<Summary>,
    pub report: Option<Report>,
    pub breakdown: Option<String>,
    pub is_rejected: Option<bool>,
    pub body: Option<String>,
    pub field: Option<String>,
    pub history: Option<History>,
    pub warning: Option<String>,
    pub beta: Option<String>,
    pub reply: Option<Reply>,
}

/// A [`SummaryRequest`].
#[napi(object)]
pub struct Summary {
    pub key: String,
    pub instructions: String,
    pub text: String,
    pub max_tokens: f64,
}

/// A [`Delta::History`].
#[napi(object)]
pub struct History {
    pub field: Option<String>,
    /// A JSON array, with the position of each message that is unchanged and the whole of any other.
    pub entries: String,
}

impl Step {
    pub(crate) fn summarize(request: SummaryRequest) -> Self {
        let SummaryRequest { key, instructions, text, max_tokens, .. } = request;
        let summary = Summary { key, instructions, text, max_tokens: max_tokens as f64 };
        Self { summary: Some(summary), ..Self::default() }
    }

    pub(crate) fn overflow(overflow: &ContextOverflow) -> Self {
        let breakdown = Some(serde_json::json!(overflow.breakdown).to_string());
        Self {
            breakdown,
            report: Some(Report::worded(&overflow.report, overflow.to_string())),
            ..Self::default()
        }
    }

    pub(crate) fn rejected(rejection: &snugfit::Rejection) -> Self {
        Self { is_rejected: Some(true), report: Some(Report::new(&rejection.report)), ..Self::default() }
    }

    fn fitted(fitted: Fitted<'_>, has_objects: bool) -> Self {
        let step = Self { report: Some(Report::new(&fitted.report)), ..Self::default() };
        match fitted.delta {
            Delta::Same if has_objects => step,
            Delta::History { field, entries } if has_objects => {
                let entries = entries.iter().filter_map(|entry| {
                    entry.json().map(Into::into).or_else(|| entry.index().map(|index| index.to_string()))
                });
                let entries = format!("[{}]", entries.collect::<Vec<_>>().join(","));
                Self { history: Some(History { field: field.map(Into::into), entries }), ..step }
            }
            Delta::Field(field) if has_objects => {
                Self { body: Some(fitted.body.into_owned()), field: Some(field.into()), ..step }
            }
            _ => Self { body: Some(fitted.body.into_owned()), ..step },
        }
    }
}

/// One fit.
#[napi]
pub struct Fitting {
    inner: snugfit::Fitting,
    options: Options,
    store: Option<Store>,
    has_objects: bool,
}

#[napi]
impl Fitting {
    /// If the caller `has_objects`, the result is given in terms of them where it can be.
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: &mut Settings, has_objects: bool) -> Self {
        let Settings { setting, store } = settings.take();
        let inner = snugfit::Fitting::new(setting.summarizer.as_ref());
        Self { inner, options: setting.options, store, has_objects }
    }

    /// Goes as far as it can. Every poll takes the same body.
    #[napi(catch_unwind)]
    pub fn poll(&mut self, body: &[u8]) -> Result<Step> {
        let step = self.advance(body);
        if !step.as_ref().is_ok_and(|step| step.summary.is_some()) {
            // As in `Settings::take`.
            (self.options, self.inner) = (Options::default(), snugfit::Fitting::new(None));
        }
        step
    }

    fn advance(&mut self, body: &[u8]) -> Result<Step> {
        match self.inner.poll(body, &self.options) {
            Ok(Progress::Summarize(request)) => Ok(Step::summarize(request)),
            Ok(Progress::Done(fitted)) => {
                let Some(warning) = Store::keep(self.store.as_ref(), &fitted) else {
                    return Ok(Step::fitted(fitted, self.has_objects));
                };
                self.inner.forgo_handles();
                Ok(Step { warning: Some(warning), ..self.advance(body)? })
            }
            Err(Error::Overflow(overflow)) => Ok(Step::overflow(&overflow)),
            Err(Error::Rejected(rejection)) => Ok(Step::rejected(&rejection)),
            Err(Error::Invalid(error)) => Err(invalid(error)),
        }
    }

    /// Takes a summary, or why there is none.
    #[napi(catch_unwind)]
    pub fn handle_summary(&mut self, text: String, is_failure: bool) {
        self.inner.handle_summary(if is_failure { Err(&text) } else { Ok(&text) });
    }
}
