//! The core's exchange loop, for the HTTP transports and the boto3 hook to drive.

use std::borrow::Cow;
use std::time::SystemTime;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use snugfit::{Action, Error, Format, Outgoing, Route, Setting, Verdict, error_reply};

use crate::account::{Account, Content, raise};
use crate::settings::{Settings, SummaryRequest};
use crate::unlock::unlocked_if_large;
use crate::warn;

type Headers = Vec<(&'static str, &'static str)>;

/// What replies have taught one client.
#[pyclass(frozen, module = "snugfit._native")]
#[derive(Default)]
pub struct Lessons(snugfit::Lessons);

#[pymethods]
impl Lessons {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

#[pyfunction]
pub fn is_model_call(path: &str) -> bool {
    Route::of(path).is_some()
}

#[pyclass(module = "snugfit._native")]
pub struct Exchange {
    body: PyBackedBytes,
    format: Format,
    settings: Py<Settings>,
    lessons: Py<Lessons>,
    lesson_key: String,
    exchange: snugfit::Exchange,
    refusal: Option<Error>,
}

#[pymethods]
impl Exchange {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by name")]
    fn new(
        py: Python<'_>,
        body: PyBackedBytes,
        path: &str,
        upstream: &str,
        credential: &str,
        is_signed: bool,
        observe: bool,
        settings: Py<Settings>,
        lessons: Py<Lessons>,
    ) -> PyResult<Self> {
        let route =
            Route::of(path).ok_or_else(|| PyValueError::new_err("not the path of a call to a model"))?;
        let Settings { options, summarizer, .. } = settings.get();
        let setting =
            Setting { options: options.clone(), summarizer: summarizer.clone(), observe, is_signed };
        let format = route.format;
        let mut exchange =
            unlocked_if_large(py, body.len(), || snugfit::Exchange::new(&body, route, setting));
        let lesson_key = exchange.lesson_key(upstream, credential.as_bytes());
        if let Some(lesson) = lessons.get().0.get(&lesson_key, SystemTime::now()) {
            exchange.handle_lesson(lesson);
        }
        Ok(Self { body, format, settings, lessons, lesson_key, exchange, refusal: None })
    }

    /// A request for a summary, or the body to send (`None` for the one that came) and a beta to name.
    fn poll<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (exchange, body) = (&mut self.exchange, &*self.body);
        match unlocked_if_large(py, body.len(), || exchange.poll(body)) {
            Ok(Action::Summarize(request)) => SummaryRequest::from(request).into_bound_py_any(py),
            Ok(Action::Send(Outgoing { fitted: None, beta, .. })) => {
                warn(py, "a request could not be read, and was sent as it is")?;
                (py.None(), beta).into_bound_py_any(py)
            }
            Ok(Action::Send(Outgoing { fitted: Some(fitted), beta, .. })) => {
                if !self.settings.get().keep(py, &fitted.outputs)? {
                    self.exchange.forgo_handles();
                    return self.poll(py);
                }
                let is_new = matches!(fitted.body, Cow::Owned(_));
                (is_new.then(|| PyBytes::new(py, fitted.body.as_bytes())), beta).into_bound_py_any(py)
            }
            Err(error) => Err(raise(py, self.refusal.insert(error).clone())),
        }
    }

    fn handle_summary(&mut self, text: &str, has_failed: bool) {
        self.exchange.handle_summary(if has_failed { Err(text) } else { Ok(text) });
    }

    fn handle_status(&mut self, status: u16) -> &'static str {
        name(self.exchange.handle_status(status))
    }

    fn handle_chunk(&mut self, chunk: &[u8]) -> &'static str {
        let verdict = self.exchange.handle_chunk(chunk);
        self.keep_lesson();
        name(verdict)
    }

    fn handle_end(&mut self) -> &'static str {
        let verdict = self.exchange.handle_end();
        self.keep_lesson();
        name(verdict)
    }

    fn account(&self) -> Option<Account> {
        self.exchange.report().map(|report| Account(Content::Fit(report.clone())))
    }

    /// The status, headers and body that tell a client why `poll` raised.
    fn error_reply(&self) -> Option<(u16, Headers, String)> {
        let reply = error_reply(self.format, self.refusal.as_ref()?);
        Some((reply.status, reply.headers, reply.body))
    }
}

impl Exchange {
    fn keep_lesson(&mut self) {
        if let Some(lesson) = self.exchange.poll_lesson() {
            self.lessons.get().0.put(&self.lesson_key, lesson, SystemTime::now());
        }
    }
}

fn name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Hold => "hold",
        Verdict::Deliver => "deliver",
        Verdict::Retry => "retry",
    }
}
